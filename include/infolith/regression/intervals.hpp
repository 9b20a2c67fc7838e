#pragma once

#include <infolith/regression/fit.hpp>

namespace infolith {

struct RegressionIntervalOptions {
  double confidence = 0.95;   ///< Two-sided.
  Eigen::VectorXd weights{};  ///< Of the new rows, for predictive intervals; 1 by default.
  Eigen::VectorXd offsets{};  ///< Of the new rows, for logistic and Poisson models; 0 by default.
};

/// An estimate and its interval, for each coefficient or row.
struct RegressionIntervals {
  Eigen::VectorXd value{};
  Eigen::VectorXd lower{};
  Eigen::VectorXd upper{};
};

namespace detail::regression {

[[nodiscard]] INFOLITH_ENGINE RegressionIntervals combination_intervals(
    const RegressionFit& fit, const Design& combinations, const RegressionIntervalOptions& options);
[[nodiscard]] INFOLITH_ENGINE RegressionIntervals new_row_intervals(
    const RegressionFit& fit, const Design& design, const RegressionIntervalOptions& options);

}  // namespace detail::regression

/// Credible intervals for the coefficients of `fit.support`, in its order, given that support. A
/// prior that was tuned for prediction may shrink too hard, so they then reach as far as those of
/// `fit.unshrunk` too.
/// @throws std::invalid_argument unless 0 < confidence < 1.
[[nodiscard]] INFOLITH_ENGINE RegressionIntervals
credible_intervals(const RegressionFit& fit, const RegressionIntervalOptions& options = {});

/// The same for each row of `combinations` times the coefficients, such as a difference of two.
/// @throws std::invalid_argument unless 0 < confidence < 1, and `combinations` is finite and has
/// all the columns.
template <detail::regression::Table X>
[[nodiscard]] RegressionIntervals credible_intervals(
    const RegressionFit& fit, const X& combinations,
    const RegressionIntervalOptions& options = {}) {
  namespace core = detail::regression;
  return core::combination_intervals(fit, *core::design_of(combinations, Executor::serial()),
                                     options);
}

/// Intervals for a new observation at each row of `x`, given the support.
/// @throws std::invalid_argument unless 0 < confidence < 1, and `x` is finite and has all the
/// columns.
template <detail::regression::Table X>
[[nodiscard]] RegressionIntervals predictive_intervals(
    const RegressionFit& fit, const X& x, const RegressionIntervalOptions& options = {}) {
  namespace core = detail::regression;
  return core::new_row_intervals(fit, *core::design_of(x, Executor::serial()), options);
}

}  // namespace infolith

#ifndef INFOLITH_SEPARATE_COMPILATION
#include <infolith/detail/regression/posterior/intervals.ipp>
#endif
