#pragma once

// Regression for outcomes that are not measurements: yes or no, classes, counts and survival times.

#include <infolith/detail/numeric/values.hpp>
#include <infolith/regression/intervals.hpp>
#include <infolith/regression/outcome_fit.hpp>
#include <infolith/regression/split_columns.hpp>

namespace infolith {

/// The coefficients are log odds ratios.
struct LogisticFit : OutcomeFit {
  /// The probability of a 1 at each row of `x`.
  template <detail::regression::Table X>
  [[nodiscard]] Eigen::VectorXd predict(const X& x, const Eigen::VectorXd& offsets = {}) const {
    return detail::regression::expected(Family::logistic, linear_predictor(x, offsets));
  }
};

/// The coefficients are log rate ratios. `noise_variance` is the dispersion: variance over mean.
struct PoissonFit : OutcomeFit {
  /// The expected count at each row of `x`. Without `offsets`, for an exposure of 1.
  template <detail::regression::Table X>
  [[nodiscard]] Eigen::VectorXd predict(const X& x, const Eigen::VectorXd& offsets = {}) const {
    return detail::regression::expected(Family::poisson, linear_predictor(x, offsets));
  }
};

/// The survival of a row whose log hazard ratio is 0, in one stratum.
struct BaselineSurvival {
  Index stratum = 0;
  std::vector<double> times{};              ///< Those of the events, ascending.
  std::vector<double> survival{};           ///< The probability of outliving each.
  std::vector<double> cumulative_hazard{};  ///< -log of that.
};

/// The coefficients are log hazard ratios, and `predict` gives a row's against the mean row.
struct CoxFit : OutcomeFit {
  std::vector<BaselineSurvival> baselines{};  ///< By ascending stratum.

  /// The probability that each row of `x` outlives each of `times`, a column for each time. Past
  /// the last event the curve stays level, since the data say no more.
  /// @throws std::invalid_argument for a stratum that was not fitted, or for none if there are
  /// several.
  template <detail::regression::Table X>
  [[nodiscard]] Eigen::MatrixXd survival(const X& x, const std::vector<double>& times,
                                         const std::vector<Index>& strata = {}) const {
    return survival_at(predict(x), times, strata);
  }

 private:
  [[nodiscard]] INFOLITH_ENGINE Eigen::MatrixXd survival_at(const Eigen::VectorXd& log_ratios,
                                                            const std::vector<double>& times,
                                                            const std::vector<Index>& strata) const;
};

/// Several classes on one support.
struct MultinomialFit {
  std::vector<Index> support{};  ///< Ascending.
  std::vector<double> labels{};  ///< Those of y, ascending.
  /// For each label, its log probability up to a term that all share. A column's coefficients sum
  /// to 0 over the classes, and `credible_intervals` takes each class's fit.
  std::vector<OutcomeFit> classes{};

  /// A row of probabilities for each row of `x`, and a column for each label.
  /// @throws std::invalid_argument unless `x` is finite and has all the columns.
  template <detail::regression::Table X>
  [[nodiscard]] Eigen::MatrixXd predict(const X& x) const {
    return probabilities_at(*detail::regression::design_of(x, Executor::serial()));
  }

 private:
  [[nodiscard]] INFOLITH_ENGINE Eigen::MatrixXd probabilities_at(
      const detail::regression::Design& design) const;
};

namespace detail::regression {

[[nodiscard]] INFOLITH_ENGINE CoxFit fit_outcome(const Checks& check, Family family,
                                                 const Design& design, Vector y,
                                                 const Vector& event, RegressionOptions options);
[[nodiscard]] INFOLITH_ENGINE MultinomialFit fit_classes(const Checks& check, const Design& design,
                                                         const Vector& labels,
                                                         const RegressionOptions& options);
[[nodiscard]] INFOLITH_ENGINE RegressionIntervals
outcome_intervals(Family family, const OutcomeFit& fit, const Design& design,
                  const RegressionIntervalOptions& options);

template <class X, class Y>
[[nodiscard]] INFOLITH_FRONT CoxFit
fit_outcome(const Checks& check, Family family, const X& x, const Y& y, const Vector& event,
            const RegressionOptions& options) requires Predictors<X> {
  RegressionOptions own = for_this_file(options);
  const OwnedDesign design = design_of(x, own.executor);
  return fit_outcome(check, family, *design, as_vector(check, "y", y), event, std::move(own));
}

}  // namespace detail::regression

/// The few columns of `x` that explain whether `y` is 1 or 0. A share between them, with the number
/// of trials as the row's weight, stands for several such rows.
/// @throws std::invalid_argument for a wrong shape, option or value, or if `y` has one class only.
/// @throws Cancelled if `options.progress` returns false.
template <detail::regression::Predictors X, detail::Values Y>
[[nodiscard]] INFOLITH_FRONT LogisticFit
logistic_regression(const X& x, const Y& y, const RegressionOptions& options = {}) {
  return {detail::regression::fit_outcome(detail::Checks{"logistic_regression"}, Family::logistic,
                                          x, y, {}, options)};
}

/// The few columns of `x` that explain the counts `y`, which may vary more than Poisson's.
/// @throws std::invalid_argument for a wrong shape or option, a negative count, or only zeros.
template <detail::regression::Predictors X, detail::Values Y>
[[nodiscard]] INFOLITH_FRONT PoissonFit poisson_regression(const X& x, const Y& y,
                                                           const RegressionOptions& options = {}) {
  return {detail::regression::fit_outcome(detail::Checks{"poisson_regression"}, Family::poisson, x,
                                          y, {}, options)};
}

/// The few columns of `x` that explain how soon an event comes. `event` is 1 if it came at `time`,
/// and 0 if the row was last seen then without it.
/// @throws std::invalid_argument for a wrong shape or option, a negative time, or no event.
template <detail::regression::Predictors X, detail::Values Times, detail::Values Events>
[[nodiscard]] INFOLITH_FRONT CoxFit cox_regression(const X& x, const Times& time,
                                                   const Events& event,
                                                   const RegressionOptions& options = {}) {
  const detail::Checks check{"cox_regression"};
  return detail::regression::fit_outcome(check, Family::cox, x, time,
                                         detail::as_vector(check, "event", event), options);
}

/// The few columns of `x` that tell several classes apart. Equal values of `y` are one class.
/// @throws std::invalid_argument for a wrong shape or option, or unless there are 2 to 20 classes.
template <detail::regression::Predictors X, detail::Values Y>
[[nodiscard]] INFOLITH_FRONT MultinomialFit
multinomial_regression(const X& x, const Y& y, const RegressionOptions& options = {}) {
  namespace core = detail::regression;
  const detail::Checks check{"multinomial_regression"};
  const RegressionOptions own = detail::for_this_file(options);
  return core::fit_classes(check, *core::design_of(x, own.executor),
                           detail::as_vector(check, "y", y), own);
}

/// Intervals for the probability at each row of `x`, given the support.
template <detail::regression::Table X>
[[nodiscard]] RegressionIntervals predictive_intervals(
    const LogisticFit& fit, const X& x, const RegressionIntervalOptions& options = {}) {
  namespace core = detail::regression;
  return core::outcome_intervals(Family::logistic, fit, *core::design_of(x, Executor::serial()),
                                 options);
}

/// Intervals for a new count at each row of `x`, given the support.
template <detail::regression::Table X>
[[nodiscard]] RegressionIntervals predictive_intervals(
    const PoissonFit& fit, const X& x, const RegressionIntervalOptions& options = {}) {
  namespace core = detail::regression;
  return core::outcome_intervals(Family::poisson, fit, *core::design_of(x, Executor::serial()),
                                 options);
}

/// Intervals for the log hazard ratio of each row of `x`, given the support.
template <detail::regression::Table X>
[[nodiscard]] RegressionIntervals predictive_intervals(
    const CoxFit& fit, const X& x, const RegressionIntervalOptions& options = {}) {
  namespace core = detail::regression;
  return core::outcome_intervals(Family::cox, fit, *core::design_of(x, Executor::serial()),
                                 options);
}

}  // namespace infolith

#ifndef INFOLITH_SEPARATE_COMPILATION
#include <infolith/detail/regression/newton/classes.ipp>
#include <infolith/detail/regression/newton/outcomes.ipp>
#endif
