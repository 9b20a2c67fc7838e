#pragma once

#include <deque>
#include <optional>
#include <vector>

#include <infolith/planning/particle_belief.hpp>

namespace infolith {

/// How an action's cost enters its utility.
enum class CostRule {
  ratio,       ///< Information per unit of cost. Costs are positive.
  difference,  ///< Information less the cost, which is in nats.
};

struct ChoiceOptions {
  std::vector<double> costs{};  ///< One for each action. Without them, utility is information.
  CostRule cost_rule = CostRule::ratio;
  /// The most latents, and simulated outcomes, for any one action. By default from 512 to 32768,
  /// or all the points of a finite prior if the outcomes can be listed.
  std::optional<Index> samples{};
  std::optional<Index> max_evaluations{};  ///< The most model evaluations in all.
  bool race = true;                        ///< Stop sampling an action once it is clearly behind.
  Executor executor{};
  ProgressCallback progress{};
};

struct ActionEstimate {
  double information = 0;     ///< In nats.
  double standard_error = 0;  ///< Differences between actions are known far better than this.
  double utility = 0;
  Index samples = 0;  ///< Behind this estimate; few for an action that left the race early.
};

struct Choice {
  Index index = 0;  ///< Of the action with the greatest utility; the lowest of any that tie.
  /// That no action has a greater true utility, shared among ties. It is an estimate, and covers
  /// the error of a belief's particles too.
  double probability_best = 1;
  double expected_loss = 0;  ///< The best action's utility less the chosen one's, on average.
  std::vector<ActionEstimate> estimates{};  ///< One for each action.
  Index evaluations = 0;  ///< How many pairs of a latent and an action went through the model.
  /// The outcome of the winner or a rival tells the latents, or the cells of a target, apart one by
  /// one, and no density made up for that. Its information is then unreliable, mostly too low, and
  /// contenders may be misranked. It is also set by a poor fit to a simulator's runs, and by a real
  /// target that tells the points of a finite prior apart; see `as_sample`.
  bool saturated = false;
};

namespace detail {

inline constexpr Index most_choice_samples = 10'000'000;
inline constexpr Index most_actions = 1'000'000;
inline constexpr Index least_choice_samples = 16;

/// The actions of any range, owned. Unlike a vector, a deque gives references to bools too.
template <class Actions>
[[nodiscard]] auto action_list(const Checks& check, Actions&& actions) {
  std::deque<decltype(owned_copy(*std::begin(actions)))> list;
  for (const auto& action : actions) {
    check.that(std::ssize(list) < most_actions, "actions must have at most ", most_actions,
               " entries");
    list.push_back(owned_copy(action));
  }
  check.that(!list.empty(), "actions must not be empty");
  return list;
}

template <class Actions>
using ListedAction = typename decltype(action_list(std::declval<const Checks&>(),
                                                   std::declval<Actions&>()))::value_type;

template <class Belief, class L, class Action>
consteval bool checked_planning() {
  return checked_measurement<PriorIn<Belief>, L, Action>();
}

/// `source_about`, with the density by which actions are valued if they saturate the sample.
template <class Belief, class P>
[[nodiscard]] Source planning_source(const Checks& check, const P& prior) {
  Source source = source_about<Belief>(check, prior);
  if constexpr (std::derived_from<P, ParticleBelief<LatentOf<P>>> && !TargetPrior<P>) {
    source.log_densities =
        BeliefAccess::log_density(static_cast<const ParticleBelief<LatentOf<P>>&>(prior));
    source.density_runs = prior.observations();
  } else if constexpr (DensityPrior<P> && !FinitePrior<P> && !TargetPrior<P>) {
    add_density<LatentOf<P>>(source, prior);
  }
  return source;
}

inline void check_samples(const Checks& check, std::optional<Index> samples, Index most) {
  check.at_least("samples", samples.value_or(most), least_choice_samples);
  check.at_most("samples", samples.value_or(most), most);
}

inline void check_choice_options(const Checks& check, const ChoiceOptions& options, Index actions) {
  check_samples(check, options.samples, most_choice_samples);
  if (options.max_evaluations) {
    check.at_least("max_evaluations", *options.max_evaluations, least_choice_samples * actions);
  }
  if (!options.costs.empty()) {
    check.size("costs", std::ssize(options.costs), actions);
  }
  for (const double cost : options.costs) {
    if (options.cost_rule == CostRule::ratio) {
      check.positive("every cost", cost);
    }
    check.finite("every cost", cost);
  }
}

}  // namespace detail
}  // namespace infolith
