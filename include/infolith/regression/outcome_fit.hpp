#pragma once

#include <infolith/detail/regression/outcomes/link.hpp>
#include <infolith/regression/fit.hpp>

namespace infolith {

/// What the fits of other outcomes share. The coefficients are the mode of the posterior on the
/// support, and the covariance is Laplace's approximation there.
struct OutcomeFit : RegressionFit {
  double log_likelihood = 0;  ///< At those coefficients; Cox's is the partial one.
  bool separated = false;     ///< The likelihood has no peak: only the prior keeps them finite.
  bool converged = false;     ///< Whether Newton's method reached the mode.

  /// The intercept plus each row of `x` times the coefficients, plus any offset.
  /// @throws std::invalid_argument unless `x` is finite and has all the columns.
  template <detail::regression::Table X>
  [[nodiscard]] Eigen::VectorXd linear_predictor(const X& x,
                                                 const Eigen::VectorXd& offsets = {}) const {
    return detail::regression::with_offsets(SparseModel::predict(x), offsets);
  }
};

}  // namespace infolith
