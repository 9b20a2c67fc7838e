#pragma once

// One gene's level as a linear function of its parents', with the coefficients and the noise
// integrated out under a normal-inverse-gamma prior.

#include <cmath>
#include <numbers>

#include <Eigen/Core>
#include <boost/random/student_t_distribution.hpp>

#include <infolith/core/random.hpp>

namespace genes {

using infolith::Index;
using infolith::Rng;

inline constexpr Index gene_count = 10;
inline constexpr Index no_clamp = gene_count;  ///< Any lower action clamps that gene to 0.

using Levels = Eigen::Vector<double, gene_count>;
using GeneSet = unsigned;  ///< A bit for each gene.

[[nodiscard]] constexpr GeneSet only(Index gene) { return 1U << gene; }

/// The noise variance is inverse-gamma, and each coefficient's variance is it over `precision`.
inline constexpr double prior_shape = 2;
inline constexpr double prior_rate = 0.1;
inline constexpr double prior_precision = 0.05;

/// The sufficient statistics of the experiments in which one gene was free.
struct Scatter {
  /// Sums of products of the levels, and of a last entry that is always 1.
  Eigen::Matrix<double, gene_count + 1, gene_count + 1> products = decltype(products)::Zero();
  double shape = prior_shape;  ///< Of the posterior.
  /// log Gamma(shape + 1/2) - log Gamma(shape).
  double log_gamma_step = std::log(std::tgamma(prior_shape + 0.5) / std::tgamma(prior_shape));

  void add(const Levels& levels) {
    Eigen::Vector<double, gene_count + 1> row;
    row << levels, 1;
    products += row * row.transpose();
    log_gamma_step = std::log(shape) - log_gamma_step;  // as Gamma(x + 1) = x Gamma(x)
    shape += 0.5;
  }
};

/// Holds the Cholesky factor of the statistics of the intercept, the parents and, last, the gene.
class Regression {
 public:
  Regression(const Scatter& scatter, Index gene, GeneSet parents) : shape_(scatter.shape) {
    order_[size_++] = gene_count;
    for (Index parent = 0; parent < gene_count; ++parent) {
      order_[size_] = parent;
      size_ += (parents & only(parent)) != 0 ? 1 : 0;
    }
    order_[size_] = gene;
    double determinant = 1;  // of the posterior's precision over the prior's
    for (Index j = 0; j <= size_; ++j) {
      double pivot = scatter.products(order_[j], order_[j]);
      for (Index k = 0; k < j; ++k) {
        const double entry = scatter.products(order_[j], order_[k]);
        factor_(j, k) = (entry - partial_dot(j, &factor_(k, 0), k)) * factor_(k, k);
        pivot -= factor_(j, k) * factor_(j, k);
      }
      if (j < size_) {
        determinant *= 1 + pivot / prior_precision;
        factor_(j, j) = 1 / std::sqrt(pivot + prior_precision);  // the diagonal is kept inverted
      } else {
        rate_ = prior_rate + 0.5 * pivot;
      }
    }
    log_evidence_ = -0.5 * std::log(determinant) - shape_ * std::log(rate_);
    log_normaliser_ = scatter.log_gamma_step - 0.5 * std::log(2 * std::numbers::pi * rate_);
  }

  /// Up to a term that is the same for all sets of parents.
  [[nodiscard]] double log_evidence() const { return log_evidence_; }

  /// The next level is Student's t, given those of the parents.
  [[nodiscard]] double log_density(const Levels& levels) const {
    const auto [mean, inflation] = predict(levels);
    const double miss = levels[order_[size_]] - mean;
    return log_normaliser_ - 0.5 * std::log(inflation) -
           (shape_ + 0.5) * std::log(1 + miss * miss / (2 * rate_ * inflation));
  }

  [[nodiscard]] double sample(const Levels& levels, Rng& rng) const {
    const auto [mean, inflation] = predict(levels);
    return mean + std::sqrt(rate_ / shape_ * inflation) *
                      boost::random::student_t_distribution<>{2 * shape_}(rng);
  }

 private:
  struct Prediction {
    double mean = 0;
    double inflation = 1;  // of the variance, by the doubt about the coefficients
  };

  [[nodiscard]] double partial_dot(Index row, const double* values, Index count) const {
    double sum = 0;
    for (Index k = 0; k < count; ++k) {
      sum += factor_(row, k) * values[k];
    }
    return sum;
  }

  [[nodiscard]] Prediction predict(const Levels& levels) const {
    Levels solved;
    Prediction result;
    for (Index j = 0; j < size_; ++j) {
      const double level = j == 0 ? 1 : levels[order_[j]];
      solved[j] = (level - partial_dot(j, solved.data(), j)) * factor_(j, j);
      result.mean += factor_(size_, j) * solved[j];
      result.inflation += solved[j] * solved[j];
    }
    return result;
  }

  Eigen::Vector<Index, gene_count + 1> order_;
  Index size_ = 0;  // the number of coefficients
  Eigen::Matrix<double, gene_count + 1, gene_count, Eigen::RowMajor> factor_;
  double shape_;
  double rate_ = 0;
  double log_evidence_ = 0;
  double log_normaliser_ = 0;
};

}  // namespace genes
