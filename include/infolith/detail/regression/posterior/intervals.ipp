#pragma once

#include <numbers>

#include <infolith/detail/numeric/bisection.hpp>
#include <infolith/regression/intervals.hpp>

namespace infolith {
namespace detail::regression {

/// P(|T| > t) for Student's t; Boost's takes seconds to compile.
/// It is the mean of a normal tail over the logarithm w of the estimated standard deviation, for
/// which the trapezoid rule is exact to rounding.
[[nodiscard]] inline double student_tails(double t, double degrees) {
  const double width = std::min(0.1, 0.3 / std::sqrt(degrees));
  double tails = std::erfc(t / std::numbers::sqrt2);
  double total = 1;
  for (const double step : {-width, width}) {
    for (double w = step, weight = 1; weight > 1e-16 * tails; w += step) {
      total += weight = std::exp(degrees * (w - 0.5 * std::expm1(2 * w)));
      tails += weight * std::erfc(t * std::exp(w) / std::numbers::sqrt2);
    }
  }
  return tails / total;
}

INFOLITH_ENGINE RegressionIntervals intervals_around(const Checks& check, const Vector& values,
                                                     const Vector& variances,
                                                     double degrees_of_freedom, double confidence) {
  check.open_unit("confidence", confidence);
  check.positive("degrees_of_freedom", std::min(degrees_of_freedom, 1.0));
  const double degrees = std::min(degrees_of_freedom, 1e17);
  const double quantile = least_double(
      0, infinity, [&](double t) { return student_tails(t, degrees) <= 1 - confidence; });
  const Vector widths = quantile * variances.cwiseSqrt();
  return {values, values - widths, values + widths};
}

}  // namespace detail::regression

INFOLITH_ENGINE RegressionIntervals credible_intervals(const RegressionFit& fit,
                                                       const RegressionIntervalOptions& options) {
  return detail::regression::intervals_around(
      detail::Checks{"credible_intervals"}, detail::entries_at(fit.coefficients, fit.support),
      fit.covariance.diagonal(), fit.degrees_of_freedom, options.confidence);
}

}  // namespace infolith
