#pragma once

#include <algorithm>
#include <cmath>
#include <optional>
#include <vector>

#include <infolith/detail/policy/rollouts.hpp>
#include <infolith/detail/routes/margins.hpp>

namespace infolith::detail {

inline void check_policy_options(const Checks& check, const PolicyOptions& options) {
  constexpr Index most_steps = 100'000;
  constexpr Index most_terms = 100'000'000;
  constexpr Index most_inner = 10'000'000;
  check.at_least("steps", options.steps, 1);
  check.at_most("steps", options.steps, most_steps);
  check.at_least("rollouts", options.rollouts, 2);
  check.at_most("rollouts", options.rollouts, most_terms / options.steps);
  check.at_least("inner", options.inner, least_choice_samples);
  check.at_most("inner", options.inner, most_inner);
  check.open_unit("confidence", options.confidence);
  check_belief_options(check, options.belief);
}

/// Roll-outs in groups. Those of one group share their inner sample, and so a part of their error.
using GroupedTerms = std::vector<std::vector<RolloutTerms>>;

/// The mean of one `side` after a step, with the error of independent groups.
[[nodiscard]] inline Mean grouped_mean(const GroupedTerms& groups, Index rollouts,
                                       std::vector<double> RolloutTerms::*side, Index step) {
  const auto per_group = static_cast<double>(rollouts) / static_cast<double>(groups.size());
  const auto sums_about = [&](double centre) {
    return mean_of(filled_vector(std::ssize(groups), [&](Index group) {
      double sum = 0;
      for (const RolloutTerms& terms : at(groups, group)) {
        sum += at(terms.*side, step) - centre;
      }
      return sum / per_group;
    }));
  };
  const double mean = sums_about(0).value;
  return {mean, sums_about(mean).error};
}

/// The bracket after one step, and its upper estimate.
[[nodiscard]] inline std::pair<Information, double> step_information(const GroupedTerms& groups,
                                                                     Index step,
                                                                     double shared_error,
                                                                     const PolicyOptions& options) {
  const auto count = static_cast<double>(options.rollouts);
  const Mean shared{0, shared_error};
  const Mean low = grouped_mean(groups, options.rollouts, &RolloutTerms::lower, step) + shared;
  const Mean high = grouped_mean(groups, options.rollouts, &RolloutTerms::upper, step) + shared;
  const double z = student_quantile(normal_quantile((1 + options.confidence) / 2),
                                    static_cast<double>(groups.size() - 1));
  const double value = std::max(low.value, 0.0);
  const double lower = value - score_margin(z * low.error, unseen_loss(z, count, value));
  const double upper = high.value + score_margin(z * high.error, unseen_gain(z, count));
  return {{value, low.error, std::max(lower, 0.0), std::max(upper, value)},
          std::max(high.value, value)};
}

INFOLITH_ENGINE PolicyInformation value_policy(const PolicyProblem& problem, Rng rng,
                                               const PolicyOptions& options) {
  check_policy_options(problem.check, options);
  const std::uint64_t key = rng();
  std::optional<Rollouts> rollouts;
  together(options.executor, [&] { rollouts.emplace(problem, options, rng); });
  const Index groups = rollouts->groups();
  const GroupedTerms all = options.executor.map(
      groups, [&](Index k) { return rollouts->run(block_of(options.rollouts, groups, k), key); },
      options.progress, "rolling out");

  PolicyInformation result;
  for (Index step = 0; step < options.steps; ++step) {
    std::tie(static_cast<Information&>(result), result.nested) =
        step_information(all, step, rollouts->shared_error(), options);
    result.by_step.push_back(static_cast<const Information&>(result));
  }
  result.saturated = result.nested - result.value > plain_gap;
  for (const std::vector<RolloutTerms>& group : all) {
    for (const RolloutTerms& terms : group) {
      result.by_rollout.push_back(terms.lower.back());
      result.degenerate += terms.degenerate ? 1 : 0;
    }
  }
  return result;
}

}  // namespace infolith::detail
