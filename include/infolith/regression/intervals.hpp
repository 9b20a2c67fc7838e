#pragma once

#include <infolith/regression/fit.hpp>

namespace infolith {

struct RegressionIntervalOptions {
  double confidence = 0.95;  ///< Two-sided.
};

/// Intervals that take the support as given. They leave out the chance that it is the wrong one.
struct RegressionIntervals {
  Eigen::VectorXd value{};
  Eigen::VectorXd lower{};
  Eigen::VectorXd upper{};
};

namespace detail::regression {

/// Normal intervals for a given noise variance, and Student's for an estimated one.
[[nodiscard]] INFOLITH_ENGINE RegressionIntervals intervals_around(const Checks& check,
                                                                   const Vector& values,
                                                                   const Vector& variances,
                                                                   double degrees_of_freedom,
                                                                   double confidence);

}  // namespace detail::regression

/// Credible intervals for the coefficients of `fit.support`, in its order, given that support.
/// @throws std::invalid_argument unless 0 < confidence < 1.
[[nodiscard]] INFOLITH_ENGINE RegressionIntervals
credible_intervals(const RegressionFit& fit, const RegressionIntervalOptions& options = {});

/// Intervals for a new observation at each row of `x`, given the support.
/// @throws std::invalid_argument unless 0 < confidence < 1, and `x` is finite and has all the
/// columns.
template <detail::regression::Table X>
[[nodiscard]] RegressionIntervals predictive_intervals(
    const RegressionFit& fit, const X& x, const RegressionIntervalOptions& options = {}) {
  return detail::regression::intervals_around(detail::Checks{"predictive_intervals"},
                                              fit.predict(x), fit.predictive_variance(x),
                                              fit.degrees_of_freedom, options.confidence);
}

}  // namespace infolith

#ifndef INFOLITH_SEPARATE_COMPILATION
#include <infolith/detail/regression/posterior/intervals.ipp>
#endif
