#pragma once

#include <optional>
#include <vector>

#include <infolith/planning/best_action.hpp>
#include <infolith/selection/greedy_select.hpp>

namespace infolith {

struct BatchOptions {
  Index count = 1;  ///< How many actions to choose, forced ones included; the most, under a budget.
  bool repeats = false;  ///< Whether an action may be chosen more than once.
  /// Latents, and simulated experiments; time and memory grow as its square. By default 2048
  /// latents, or for Gaussian noise all the points of an exact prior, and 1024 or more experiments.
  std::optional<Index> samples{};
  Executor executor{};
  ProgressCallback progress{};
  std::vector<double> costs{};     ///< One for each action. They matter only under a budget.
  std::optional<double> budget{};  ///< The greatest total cost. `count` still applies, so raise it.
  std::vector<Index> forced{};     ///< Actions that the batch starts with.
  /// If given, `upper_bound` also allows for the error of the estimates, with this confidence.
  std::optional<double> confidence{};
  /// After the greedy pass, swap chosen actions for clearly better ones. That takes about as long
  /// again at most.
  bool swaps = true;
};

struct Batch {
  std::vector<Index> indices{};  ///< Of the actions, in the order chosen.
  double information = 0;        ///< Of all their outcomes together, in nats.
  double standard_error = 0;
  std::vector<double> gains{};  ///< What each action added.
  /// No batch within the limits holds more. It rests on estimated gains, and is absent for a
  /// target, where gains can grow, and when saturated.
  std::optional<double> upper_bound{};
  bool saturated = false;  ///< As in `Choice`.
  double cost = 0;
};

namespace detail {

inline void check_batch_options(const Checks& check, const BatchOptions& options, Index actions) {
  const Index forced = std::ssize(options.forced);
  check.at_least("count", options.count, 1);
  check.at_most("count", options.count, 1000 + forced);
  check.that(options.count <= actions || options.repeats || options.budget, "count is ",
             options.count, ", but there are ", actions, " actions and repeats is off");
  check.that(forced <= options.count, "count is ", options.count, ", but must include the ", forced,
             " forced actions");
  check_samples(check, options.samples, 8192);
  check.open_unit("confidence", options.confidence.value_or(0.5));
  check.non_negative("budget", options.budget.value_or(0));
  check.that(!options.budget || !options.costs.empty(), "a budget needs costs");
  if (!options.costs.empty()) {
    check.size("costs", std::ssize(options.costs), actions);
  }
  for (const double cost : options.costs) {
    check.non_negative("every cost", cost);
  }
  std::vector<bool> is_forced(to_size(actions));
  double forced_cost = 0;
  for (const Index action : options.forced) {
    check.index("a forced action", action, actions);
    check.that(options.repeats || !is_forced[to_size(action)], "action ", action,
               " is forced twice, but repeats is off");
    is_forced[to_size(action)] = true;
    forced_cost += options.budget ? at(options.costs, action) : 0;
  }
  check.that(forced_cost <= with_rounding(options.budget.value_or(0)), "the forced actions cost ",
             forced_cost, ", which exceeds the budget of ", options.budget.value_or(0));
}

[[nodiscard]] INFOLITH_ENGINE Batch choose_batch(const Checks& check, const Source& source,
                                                 const ActionChannels& actions, Rng rng,
                                                 const BatchOptions& options);

}  // namespace detail

/// Several actions to take at once, chosen for the information in their outcomes together:
/// greedily, and then by swaps. The outcomes must be independent given the latent. A batch of one
/// is `best_action`'s choice.
/// @throws std::invalid_argument unless 1 <= count <= 1000, with enough actions, repeats or a
/// budget.
template <class Belief, class L, class Actions>
[[nodiscard]] INFOLITH_FRONT Batch best_batch(const Belief& belief, const L& likelihood,
                                              Actions&& actions, Rng& rng,
                                              const BatchOptions& options = {}) {
  using Action = detail::ListedAction<Actions>;
  if constexpr (detail::checked_planning<Belief, L, Action>()) {
    using Latent = LatentOf<detail::PriorIn<Belief>>;
    static_assert(!AbsorbingLikelihood<L, Latent, Action>,
                  "infolith: best_batch needs outcomes that are independent given the latent, "
                  "which those of a likelihood with absorb() are not");
    static_assert(!StatefulLikelihood<L, Latent, Action>,
                  "infolith: the actions of a likelihood with a state come in turn, not in a "
                  "batch; see best_design_in_box");
    const detail::Checks check{"best_batch"};
    const auto list = detail::action_list(check, actions);
    const auto& prior = as_prior(detail::prior_in(belief));
    return detail::choose_batch(check, detail::planning_source<Belief>(check, prior),
                                detail::channels_of<Latent>(check, likelihood, list), Rng{rng()},
                                detail::for_this_file(options));
  } else {
    return {};
  }
}

}  // namespace infolith

#ifndef INFOLITH_SEPARATE_COMPILATION
#include <infolith/detail/search/batch.ipp>
#endif
