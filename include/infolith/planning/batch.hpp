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
  std::vector<double> costs{};     ///< One for each action.
  std::optional<double> budget{};  ///< The greatest total cost. `count` still applies, so raise it.
  std::vector<Index> forced{};     ///< Actions that the batch starts with.
  /// If given, `upper_bound` also allows for the error of the estimates, with this confidence.
  std::optional<double> confidence{};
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
  const Index most = 1000 + std::ssize(options.forced);
  check.at_least("count", options.count, 1);
  check.at_most("count", options.count,
                options.repeats || options.budget ? most : std::min(actions, most));
  check_samples(check, options.samples, 8192);
  check.open_unit("confidence", options.confidence.value_or(0.5));
  check.non_negative("budget", options.budget.value_or(0));
  if (options.budget || !options.costs.empty()) {
    check.size("costs", std::ssize(options.costs), actions);
  }
  for (const double cost : options.costs) {
    check.non_negative("every cost", cost);
  }
  check.at_most("the number of forced actions", std::ssize(options.forced), options.count);
  for (const Index action : options.forced) {
    check.index("a forced action", action, actions);
  }
}

[[nodiscard]] INFOLITH_ENGINE Batch choose_batch(const Checks& check, const Source& source,
                                                 const ActionChannels& actions, Rng rng,
                                                 const BatchOptions& options);

}  // namespace detail

/// Several actions to take at once, chosen greedily for the information in their outcomes together.
/// The outcomes must be independent given the latent. A batch of one is `best_action`'s choice.
/// @throws std::invalid_argument unless 1 <= count <= 1000, with enough actions, repeats or a
/// budget.
template <class Belief, class L, class Actions>
[[nodiscard]] INFOLITH_FRONT Batch best_batch(const Belief& belief, const L& likelihood,
                                              Actions&& actions, Rng& rng,
                                              const BatchOptions& options) {
  using Action = detail::ListedAction<Actions>;
  if constexpr (detail::checked_planning<Belief, L, Action>()) {
    using Latent = LatentOf<detail::PriorIn<Belief>>;
    static_assert(!AbsorbingLikelihood<L, Latent, Action>,
                  "infolith: best_batch needs outcomes that are independent given the latent, "
                  "which those of a likelihood with absorb() are not");
    const detail::Checks check{"best_batch"};
    const auto list = detail::action_list(check, actions);
    const auto& prior = as_prior(detail::prior_in(belief));
    return detail::choose_batch(check, detail::source_about<Belief>(check, prior),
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
