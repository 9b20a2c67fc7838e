#pragma once

#include <numbers>

#include <infolith/detail/numeric/bisection.hpp>
#include <infolith/detail/regression/posterior/new_rows.hpp>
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

/// Normal intervals for a given noise variance, and Student's for an estimated one.
[[nodiscard]] inline RegressionIntervals intervals_around(const Checks& check, const Vector& values,
                                                          const Vector& variances,
                                                          double degrees_of_freedom,
                                                          double confidence) {
  check.open_unit("confidence", confidence);
  check.positive("degrees_of_freedom", std::min(degrees_of_freedom, 1.0));
  const double degrees = std::min(degrees_of_freedom, 1e17);
  const double quantile = least_double(
      0, infinity, [&](double t) { return student_tails(t, degrees) <= 1 - confidence; });
  const Vector widths = quantile * variances.cwiseSqrt();
  return {values, values - widths, values + widths};
}

/// The estimates and variances of some linear functions, under a model and its covariance.
using Functions = std::function<std::pair<Vector, Vector>(const SparseModel&, const Matrix&)>;

[[nodiscard]] inline RegressionIntervals coefficient_intervals(const RegressionFit& fit,
                                                               double confidence,
                                                               const Functions& functions) {
  const auto under = [&](const SparseModel& model, const Matrix& covariance) {
    const auto [values, variances] = functions(model, covariance);
    return intervals_around(Checks{"credible_intervals"}, values, variances, fit.degrees_of_freedom,
                            confidence);
  };
  RegressionIntervals intervals = under(fit, fit.covariance);
  if (fit.prior_was_tuned) {
    const RegressionIntervals unshrunk = under(fit.unshrunk, fit.unshrunk_covariance);
    intervals.lower = intervals.lower.cwiseMin(unshrunk.lower);
    intervals.upper = intervals.upper.cwiseMax(unshrunk.upper);
  }
  return intervals;
}

INFOLITH_ENGINE RegressionIntervals
combination_intervals(const RegressionFit& fit, const Design& combinations,
                      const RegressionIntervalOptions& options) {
  const Indices rows =
      checked_rows(Checks{"credible_intervals"}, combinations, fit.coefficients.size());
  const Matrix used = combinations.gather(rows, fit.support);
  return coefficient_intervals(
      fit, options.confidence, [&](const SparseModel& model, const Matrix& covariance) {
        return std::pair(predict({model.support, model.coefficients}, combinations),
                         quadratic_forms(used, Vector::Zero(used.cols()), covariance));
      });
}

INFOLITH_ENGINE RegressionIntervals new_row_intervals(const RegressionFit& fit,
                                                      const Design& design,
                                                      const RegressionIntervalOptions& options) {
  const Checks check{"predictive_intervals"};
  const Vector weights = new_weights(check, options.weights, design.rows());
  const Vector means = predict(fit, design);
  Vector variances = variance_of_mean(fit, design);
  add_scaled(variances, fit.noise_variance, Vector(weights.cwiseInverse()));
  return intervals_around(check, means, variances, fit.degrees_of_freedom, options.confidence);
}

}  // namespace detail::regression

INFOLITH_ENGINE RegressionIntervals credible_intervals(const RegressionFit& fit,
                                                       const RegressionIntervalOptions& options) {
  RegressionIntervals intervals = detail::regression::coefficient_intervals(
      fit, options.confidence, [](const SparseModel& model, const detail::Columns& covariance) {
        return std::pair<Eigen::VectorXd, Eigen::VectorXd>(
            detail::entries_at(model.coefficients, model.support), covariance.diagonal());
      });
  for (Index slot = 0; slot < fit.lower_bounds.size(); ++slot) {
    intervals.lower(slot) = std::max(intervals.lower(slot), fit.lower_bounds(slot));
    intervals.upper(slot) = std::min(intervals.upper(slot), fit.upper_bounds(slot));
  }
  return intervals;
}

}  // namespace infolith
