#pragma once

#include <algorithm>
#include <cmath>

#include <infolith/detail/belief/update.hpp>

namespace infolith::detail {

INFOLITH_ENGINE Eigen::VectorXd weighted_means(const Columns& points,
                                               const Eigen::VectorXd& weights) {
  Eigen::VectorXd means = Eigen::VectorXd::Zero(points.rows());
  for (Index k = 0; k < points.cols(); ++k) {
    for (Index row = 0; weights[k] > 0 && row < points.rows(); ++row) {
      means[row] += weights[k] * points(row, k);
    }
  }
  return means;
}

/// A row for each point: its deviation from the mean, times the root of its weight.
[[nodiscard]] inline Eigen::ArrayXXd weighted_deviations(const Columns& points,
                                                         const Eigen::VectorXd& weights) {
  const Eigen::VectorXd means = weighted_means(points, weights);
  Eigen::ArrayXXd deviations(points.cols(), points.rows());
  for (Index k = 0; k < points.cols(); ++k) {
    for (Index row = 0; row < points.rows(); ++row) {
      deviations(k, row) =
          weights[k] > 0 ? std::sqrt(weights[k]) * (points(row, k) - means[row]) : 0;
    }
  }
  return deviations;
}

INFOLITH_ENGINE Eigen::VectorXd weighted_variances(const Columns& points,
                                                   const Eigen::VectorXd& weights) {
  const Eigen::ArrayXXd deviations = weighted_deviations(points, weights);
  Eigen::VectorXd variances(points.rows());
  for (Index k = 0; k < variances.size(); ++k) {
    variances[k] = (deviations.col(k) * deviations.col(k)).sum();
  }
  return variances;
}

INFOLITH_ENGINE Eigen::MatrixXd weighted_covariance(const Columns& points,
                                                    const Eigen::VectorXd& weights) {
  const Eigen::ArrayXXd deviations = weighted_deviations(points, weights);
  Eigen::MatrixXd products(points.rows(), points.rows());
  for (Index j = 0; j < points.rows(); ++j) {  // outside Eigen's threaded product
    for (Index k = 0; k <= j; ++k) {
      products(j, k) = products(k, j) = (deviations.col(j) * deviations.col(k)).sum();
    }
  }
  return products;
}

INFOLITH_ENGINE Eigen::VectorXd weighted_quantiles(const Checks& check, const Columns& points,
                                                   const Eigen::VectorXd& weights, double level) {
  check.that(level >= 0 && level <= 1, "level must lie in [0, 1], but is ", level);
  check.that(!points.hasNaN(), "the values must not be NaN");
  Indices order = indices_of({0, points.cols()});
  std::erase_if(order, [&](Index k) { return weights[k] == 0; });
  Eigen::VectorXd quantiles(points.rows());
  for (Index row = 0; row < points.rows(); ++row) {
    std::sort(order.begin(), order.end(),
              [&](Index a, Index b) { return points(row, a) < points(row, b); });
    double below = 0;
    const auto reached = [&](Index k) { return (below += weights[k]) >= level * (1 - 1e-12); };
    quantiles[row] = points(row, *std::find_if(order.begin(), order.end() - 1, reached));
  }
  return quantiles;
}

}  // namespace infolith::detail
