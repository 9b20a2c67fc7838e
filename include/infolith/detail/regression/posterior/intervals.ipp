#pragma once

#include <boost/math/distributions/students_t.hpp>

#include <infolith/regression/intervals.hpp>

namespace infolith {

INFOLITH_ENGINE RegressionIntervals detail::regression::intervals_around(const Checks& check,
                                                                         const Vector& values,
                                                                         const Vector& variances,
                                                                         double degrees_of_freedom,
                                                                         double confidence) {
  check.open_unit("confidence", confidence);
  const boost::math::students_t errors{degrees_of_freedom};
  const Vector widths = -quantile(errors, (1 - confidence) / 2) * variances.cwiseSqrt();
  return {values, values - widths, values + widths};
}

INFOLITH_ENGINE RegressionIntervals credible_intervals(const RegressionFit& fit,
                                                       const RegressionIntervalOptions& options) {
  return detail::regression::intervals_around(
      detail::Checks{"credible_intervals"}, fit.coefficients(fit.support),
      fit.covariance.diagonal(), fit.degrees_of_freedom, options.confidence);
}

}  // namespace infolith
