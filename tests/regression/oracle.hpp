#pragma once

// The textbook computation, with explicit matrices, to test against.

#include <bit>
#include <numbers>

#include <Eigen/Cholesky>

#include <infolith/regression.hpp>

#include "support/catch.hpp"

namespace infolith::test {

using Eigen::MatrixXd;
using Eigen::VectorXd;
using Columns = std::vector<Index>;

struct Simulated {
  MatrixXd x;
  VectorXd y;
  Columns support;
};

/// Neighbouring columns have the given correlation, and evenly spaced ones an effect of 1 or -1.
inline Simulated simulate(std::uint64_t seed, Index rows, Index columns, Index size,
                          double correlation = 0, double noise = 1) {
  Rng rng{seed};
  Simulated data{
      detail::normal_matrix(rows, columns, rng), noise * detail::normal_vector(rows, rng), {}};
  for (Index column = 1; column < columns; ++column) {
    data.x.col(column) = correlation * data.x.col(column - 1) +
                         std::sqrt(1 - correlation * correlation) * data.x.col(column);
  }
  for (Index effect = 0; effect < size; ++effect) {
    data.support.push_back(effect * (columns / size));
    data.y += (effect % 2 == 0 ? 1.0 : -1.0) * data.x.col(data.support.back());
  }
  for (Index column = 0; column < columns; ++column) {
    data.x.col(column) = (0.5 + rng.uniform()) * (data.x.col(column).array() + rng.normal());
  }
  return data;
}

inline MatrixXd random_precision(std::uint64_t seed, Index size) {
  Rng rng{seed};
  const MatrixXd root = detail::normal_matrix(size + 2, size, rng);
  return root.transpose().lazyProduct(root);
}

inline double relative_distance(const MatrixXd& left, const MatrixXd& right) {
  REQUIRE((left.rows() == right.rows() && left.cols() == right.cols()));
  return (left - right).norm() / std::max(right.norm(), 1e-300);
}

inline Columns order_of(const RegressionFit& fit) {
  Columns order;
  for (const PathStep& step : fit.path) {
    order.insert(order.end(), step.columns.begin(), step.columns.end());
  }
  return order;
}

inline Columns sorted(Columns columns) {
  std::sort(columns.begin(), columns.end());
  return columns;
}

/// The posterior precision and the vector r of all standardised columns.
class Oracle {
 public:
  Oracle(const MatrixXd& x, const VectorXd& y, double noise_variance, MatrixXd prior,
         bool intercept = true, bool standardise = true)
      : prior_(std::move(prior)), z_(x), y_(y), noise_(noise_variance), scales_(x.cols()) {
    y_.array() -= intercept ? y.mean() : 0.0;
    for (Index column = 0; column < x.cols(); ++column) {
      z_.col(column).array() -= intercept ? x.col(column).mean() : 0.0;
      const double spread = z_.col(column).norm() / std::sqrt(static_cast<double>(x.rows()));
      scales_(column) = standardise ? spread : 1.0;
      z_.col(column) /= scales_(column);
    }
    precision_ = prior_ + z_.transpose().lazyProduct(z_) / noise_;
    r_ = z_.transpose() * y_ / noise_;
  }

  [[nodiscard]] double objective(const Columns& support) const {
    return log_integral(precision_(support, support), r_(support)) +
           static_cast<double>(support.size()) * std::log(2 * std::numbers::pi) / 2;
  }

  /// The log density of y with the coefficients integrated out, from its n x n covariance.
  [[nodiscard]] double log_evidence(const Columns& support) const {
    const MatrixXd used = z_(detail::indices_of({0, z_.rows()}), support);
    const MatrixXd spread = used.lazyProduct(inverse(prior_(support, support)));
    const MatrixXd covariance =
        noise_ * MatrixXd::Identity(z_.rows(), z_.rows()) + spread.lazyProduct(used.transpose());
    return log_integral(covariance, 0 * y_) - y_.dot(inverse(covariance) * y_) / 2 -
           static_cast<double>(y_.size()) * std::log(2 * std::numbers::pi) / 2;
  }

  [[nodiscard]] VectorXd coefficients(const Columns& support) const {
    const VectorXd mean = inverse(precision_(support, support)) * VectorXd(r_(support));
    return mean.cwiseQuotient(scales_(support));
  }

  [[nodiscard]] MatrixXd covariance(const Columns& support) const {
    const VectorXd scales = scales_(support);
    return inverse(precision_(support, support))
        .cwiseQuotient(scales.lazyProduct(scales.transpose()));
  }

  [[nodiscard]] Columns greedy(Index size, Columns order = {}) const {
    while (std::ssize(order) < size) {
      order.push_back(best_addition(order));
    }
    return order;
  }

  [[nodiscard]] Index best_addition(const Columns& support) const {
    VectorXd values = VectorXd::Constant(r_.size(), -detail::infinity);
    for (Index column = 0; column < r_.size(); ++column) {
      if (std::count(support.begin(), support.end(), column) == 0) {
        Columns larger = support;
        larger.push_back(column);
        values(column) = objective(larger);
      }
    }
    return std::max_element(values.begin(), values.end()) - values.begin();
  }

  /// The greatest J among the supports of `size` columns that hold those of the mask `held`.
  [[nodiscard]] double best(Index size, unsigned held = 0) const {
    double most = -detail::infinity;
    for (unsigned mask = 0; mask < 1U << r_.size(); ++mask) {
      if (std::popcount(mask) == size && (mask & held) == held) {
        Columns support = detail::indices_of({0, r_.size()});
        std::erase_if(support, [&](Index column) { return (mask >> column & 1U) == 0; });
        most = std::max(most, objective(support));
      }
    }
    return most;
  }

  [[nodiscard]] static MatrixXd inverse(const MatrixXd& matrix) {
    return Eigen::LLT<detail::regression::Matrix>(matrix).solve(
        detail::regression::Matrix::Identity(matrix.rows(), matrix.cols()));
  }

 private:
  [[nodiscard]] static double log_integral(const MatrixXd& matrix, const VectorXd& side) {
    const Eigen::LLT<detail::regression::Matrix> factor(matrix);
    return side.dot(factor.solve(side)) / 2 - factor.matrixLLT().diagonal().array().log().sum();
  }

  MatrixXd prior_;
  MatrixXd z_;
  VectorXd y_;
  double noise_;
  VectorXd scales_;
  MatrixXd precision_;
  VectorXd r_;
};

inline RegressionOptions fixed(Index size, Search search = Search::greedy,
                               const PriorPrecision& prior = 1.0) {
  return {.support_size = size, .noise_variance = 1.0, .prior_precision = prior, .search = search};
}

inline Oracle oracle_of(const Simulated& data) {
  return {data.x, data.y, 1, MatrixXd::Identity(data.x.cols(), data.x.cols())};
}

inline void require_same_model(const RegressionFit& fit, const RegressionFit& expected,
                               double tolerance = 1e-9) {
  REQUIRE(fit.support == expected.support);
  CHECK(relative_distance(fit.coefficients, expected.coefficients) <= tolerance);
  CHECK_THAT(fit.intercept, WithinRel(expected.intercept, 100 * tolerance));
  CHECK(relative_distance(fit.covariance, expected.covariance) <= tolerance);
}

}  // namespace infolith::test
