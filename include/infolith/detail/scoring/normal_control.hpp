#pragma once

// A control variate for an exact pool under constant Gaussian noise: the divergence that an outcome
// would give if the predictions were normal, with the mean and the covariance that they have. Its
// own mean depends on those two alone, so it is known.

#include <array>

#include <infolith/detail/density/mixture.hpp>
#include <infolith/detail/numeric/contiguous.hpp>
#include <infolith/detail/scoring/pool.hpp>

namespace infolith::detail {

class NormalControl {
 public:
  /// It does nothing for other pools, for many outputs, or if some point lies so far out that
  /// experiments which missed it would leave much of the control's mean unaccounted for.
  NormalControl(const Pool& pool, const GaussPoints& points) {
    constexpr Index most_outputs = 32;
    constexpr double widest_variance = 1e8;  // keeps half the digits through the factorisation
    const Columns& centres = points.centres;
    const Index size = centres.rows();
    if (!pool.exact || pool.subject != Subject::latent || points.precisions.size() > 0 ||
        size > most_outputs) {
      return;
    }
    mean_.setZero(size);
    for (Index k = 0; k < pool.size(); ++k) {
      add_scaled(mean_, pool.weights[k], centres.col(k));
    }
    Columns covariance = Columns::Identity(size, size);
    Eigen::VectorXd scratch(size);
    for (Index k = 0; k < pool.size(); ++k) {
      scratch = centres.col(k) - mean_;
      for (Index j = 0; j < size; ++j) {
        add_scaled(covariance.col(j), pool.weights[k] * scratch[j], scratch);
      }
    }
    active_ = covariance.trace() < widest_variance && cholesky_factor(covariance, factor_);
    const auto farthest = static_cast<double>(64 + 8 * size);  // far beyond any normal sample
    for (Index k = 0; active_ && k < pool.size(); ++k) {
      active_ = value(&centres(0, k), scratch) < farthest;
    }
    for (Index j = 0; active_ && j < size; ++j) {  // the columns of the factor have the covariance
      const Eigen::VectorXd point = mean_ + factor_.col(j);
      expected_ += value(point.data(), scratch);
    }
  }

  /// Takes off the part of each term that the control explains; columns 2k and 2k + 1 of `outcomes`
  /// belong to term k. The slope comes from the terms of the other parity, so it adds no bias.
  void apply(const Columns& outcomes, Eigen::ArrayXd& terms) const {
    constexpr Index least_terms = 64;
    if (!active_ || terms.size() < least_terms) {
      return;
    }
    Eigen::VectorXd scratch(mean_.size());
    Eigen::ArrayXd controls(terms.size());
    const double mean = terms.mean();
    std::array<double, 2> products{};
    std::array<double, 2> squares{};
    for (Index k = 0; k < terms.size(); ++k) {
      controls[k] =
          ((value(&outcomes(0, 2 * k), scratch) + value(&outcomes(0, 2 * k + 1), scratch)) / 2 -
           expected_) /
          2;
      at(products, k % 2) += controls[k] * (terms[k] - mean);
      at(squares, k % 2) += controls[k] * controls[k];
    }
    for (Index k = 0; k < terms.size(); ++k) {
      const double slope = at(products, 1 - k % 2) / (at(squares, 1 - k % 2) + 1e-300);
      terms[k] -= std::clamp(slope, 0.0, 1.0) * controls[k];
    }
  }

 private:
  /// u' (S^-1 - S^-2) u, for u = y - mean and the outcome's covariance S. It is twice the
  /// divergence, up to a constant.
  [[nodiscard]] double value(const double* y, Eigen::VectorXd& u) const {
    std::transform(y, y + u.size(), mean_.data(), u.data(), std::minus{});
    solve_lower(factor_, u.data());
    const double whitened = sum_of_squares(u);
    solve_transposed(factor_, u.data());
    return whitened - sum_of_squares(u);
  }

  bool active_ = false;
  Eigen::VectorXd mean_;
  Columns factor_;
  double expected_ = 0;
};

}  // namespace infolith::detail
