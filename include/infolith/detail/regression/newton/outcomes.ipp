#pragma once

#include <infolith/detail/regression/newton/describe.hpp>
#include <infolith/regression/outcomes.hpp>

namespace infolith {

namespace detail::regression {

/// Efron's estimate of each stratum's cumulative hazard, at a linear predictor of 0.
[[nodiscard]] inline std::vector<BaselineSurvival> baselines_of(const Cox& outcome,
                                                                const Cox::RiskSets& sets,
                                                                const Indices& strata) {
  std::map<Index, BaselineSurvival> found;
  for (const Index stratum : strata) {
    found[stratum].stratum = stratum;
  }
  for (auto event = sets.events.rbegin(); event != sets.events.rend(); ++event) {
    BaselineSurvival& own = found[outcome.stratum_of(*event)];
    if (own.times.empty() || own.times.back() != outcome.time_of(*event)) {
      own.cumulative_hazard.push_back(own.times.empty() ? 0 : own.cumulative_hazard.back());
      own.times.push_back(outcome.time_of(*event));
    }
    own.cumulative_hazard.back() += std::exp(std::log(event->weight / event->at_risk) - sets.top);
  }
  std::vector<BaselineSurvival> baselines;
  for (auto& [stratum, own] : found) {
    own.survival = mapped(own.cumulative_hazard, [](double hazard) { return std::exp(-hazard); });
    baselines.push_back(std::move(own));
  }
  return baselines;
}

/// Only Cox's model has baselines.
INFOLITH_ENGINE CoxFit fit_outcome(const Checks& check, Family family, const Design& design,
                                   Vector y, const Vector& event, RegressionOptions options) {
  const auto outcome = make_outcome(check, family, design, std::move(y), event, options);
  Matrix intercept = intercept_of(family, design, options);
  const OutcomeCall call{check, design, *outcome, std::move(intercept), options};
  const Vector& weights = call.job().weights;
  ModeFinder finder{call.job(), weights};
  const OutcomeSolution solution = solve(finder);
  CoxFit fit{describe(call, finder, solution,
                      outcome->best_log_likelihood(weights) / solution.dispersion)};
  // With few rows for each column, or hardly any overdispersion, the residuals only add noise.
  if (family == Family::poisson && solution.dispersion > 1.5 && !solution.separated &&
      !options.noise_variance && design.rows() > 10 * std::ssize(fit.support)) {
    fit.unshrunk_covariance = covariance_of(
        call.job().task, solution.mode.columns,
        sandwich_at(finder, solution.unshrunk, solution.dispersion), solution.dispersion);
  }
  if (family == Family::cox) {
    const auto& cox = static_cast<const Cox&>(*outcome);
    fit.baselines =
        baselines_of(cox, cox.risk_sets(solution.mode.predictors, weights), options.strata);
  }
  return fit;
}

INFOLITH_ENGINE RegressionIntervals outcome_intervals(Family family, const OutcomeFit& fit,
                                                      const Design& design,
                                                      const RegressionIntervalOptions& options) {
  Checks{"predictive_intervals"}.open_unit("confidence", options.confidence);
  const double tail = (1 - options.confidence) / 2;
  const Vector centres = with_offsets(predict(fit, design), options.offsets);
  const Vector variances = variance_of_mean(fit, design);
  const Vector widths = -normal_quantile(tail) * variances.cwiseSqrt();
  RegressionIntervals intervals{expected(family, centres), expected(family, centres - widths),
                                expected(family, centres + widths)};
  for (Index row = 0; family == Family::poisson && row < centres.size(); ++row) {
    const double mean = intervals.value(row) * std::exp(variances(row) / 2);
    const double variance = mean * (fit.noise_variance + mean * std::expm1(variances(row)));
    intervals.lower(row) = count_quantile(mean, variance, tail);
    intervals.upper(row) = count_quantile(mean, variance, 1 - tail);
  }
  return intervals;
}

}  // namespace detail::regression

INFOLITH_ENGINE Eigen::MatrixXd CoxFit::survival_at(const Eigen::VectorXd& log_ratios,
                                                    const std::vector<double>& times,
                                                    const std::vector<Index>& strata) const {
  using detail::at;
  const detail::Checks check{"CoxFit::survival"};
  if (baselines.size() != 1 || !strata.empty()) {
    check.size("strata", std::ssize(strata), log_ratios.size());
  }
  for (const double time : times) {
    check.that(time >= 0, "a time must not be negative, but is ", time);
  }
  return detail::filled_matrix(log_ratios.size(), std::ssize(times), [&](Index row, Index column) {
    const Index stratum = strata.empty() ? baselines.front().stratum : at(strata, row);
    const auto own =
        std::partition_point(baselines.begin(), baselines.end(),
                             [&](const auto& other) { return other.stratum < stratum; });
    check.that(own != baselines.end() && own->stratum == stratum, "the stratum ", stratum,
               " of row ", row, " was not fitted");
    const Index passed = std::upper_bound(own->times.begin(), own->times.end(), at(times, column)) -
                         own->times.begin();
    return passed == 0 ? 1.0
                       : std::exp(-std::exp(std::log(at(own->cumulative_hazard, passed - 1)) +
                                            log_ratios(row)));
  });
}

INFOLITH_ENGINE Eigen::MatrixXd MultinomialFit::probabilities_at(
    const detail::regression::Design& design) const {
  Eigen::MatrixXd chances(design.rows(), std::ssize(classes));
  for (Index own = 0; own < chances.cols(); ++own) {
    chances.col(own) = detail::regression::predict(detail::at(classes, own), design);
  }
  for (Index row = 0; row < chances.rows(); ++row) {
    const Eigen::VectorXd logs = chances.row(row);
    const double total = log_sum_exp(logs);
    for (Index own = 0; own < chances.cols(); ++own) {
      chances(row, own) = std::exp(logs(own) - total);
    }
  }
  return chances;
}

}  // namespace infolith
