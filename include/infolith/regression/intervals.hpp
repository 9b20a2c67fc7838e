#pragma once

#include <boost/math/distributions/students_t.hpp>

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
template <class Real>
[[nodiscard]] RegressionIntervals intervals_around(const Checks& check, const Vector& values,
                                                   const Vector& variances, Real degrees_of_freedom,
                                                   double confidence) {
  check.open_unit("confidence", confidence);
  const boost::math::students_t_distribution<Real> errors{degrees_of_freedom};
  const Vector widths = -quantile(errors, (1 - confidence) / 2) * variances.cwiseSqrt();
  return {values, values - widths, values + widths};
}

}  // namespace detail::regression

/// Credible intervals for the coefficients of `fit.support`, in its order, given that support.
/// @throws std::invalid_argument unless 0 < confidence < 1.
template <class = void>
[[nodiscard]] RegressionIntervals credible_intervals(
    const RegressionFit& fit, const RegressionIntervalOptions& options = {}) {
  return detail::regression::intervals_around(
      detail::Checks{"credible_intervals"}, fit.coefficients(fit.support),
      fit.covariance.diagonal(), fit.degrees_of_freedom, options.confidence);
}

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
