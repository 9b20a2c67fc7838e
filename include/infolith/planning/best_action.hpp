#pragma once

#include <initializer_list>
#include <memory>
#include <span>

#include <infolith/core/log_space.hpp>
#include <infolith/planning/choice.hpp>

namespace infolith {
namespace detail {

struct PredictionCache;

/// Races the actions. With a cache, the source is the belief whose particles it was made for.
[[nodiscard]] INFOLITH_ENGINE Choice choose_action(const Checks& check, const Source& source,
                                                   const ActionChannels& actions, Rng rng,
                                                   const ChoiceOptions& options,
                                                   const PredictionCache* cache = nullptr);

[[nodiscard]] INFOLITH_ENGINE std::shared_ptr<const PredictionCache> cache_predictions(
    const ActionChannels& actions, const Stored& latents, const ChoiceOptions& options);

/// One action's predictions, or null unless there is a cache and it was made for these `latents`.
[[nodiscard]] INFOLITH_ENGINE Stored cached_predictions(const PredictionCache* cache,
                                                        const Stored& latents, Index action);

}  // namespace detail

/// The action, of any range of them, whose outcome holds the most information about the latent, or
/// about its target. `belief` is a belief or any other prior. All actions are scored on the same
/// random numbers, and the samples go to those still in contention.
/// @throws std::invalid_argument if there are no actions or an option is out of range.
/// @throws std::domain_error if the model gives NaN.
template <class Belief, class L, class Actions>
[[nodiscard]] INFOLITH_FRONT Choice best_action(const Belief& belief, const L& likelihood,
                                                Actions&& actions, Rng& rng,
                                                const ChoiceOptions& options = {}) {
  if constexpr (detail::checked_planning<Belief, L, detail::ListedAction<Actions>>()) {
    const detail::Checks check{"best_action"};
    const auto list = detail::action_list(check, actions);
    const auto& prior = as_prior(detail::prior_in(belief));
    return detail::choose_action(
        check, detail::planning_source<Belief>(check, prior),
        detail::channels_of<LatentOf<detail::PriorIn<Belief>>>(check, likelihood, list), Rng{rng()},
        detail::for_this_file(options));
  } else {
    return {};
  }
}

/// The same for actions listed in braces.
template <class Belief, class L, class Action>
[[nodiscard]] INFOLITH_FRONT Choice best_action(const Belief& belief, const L& likelihood,
                                                std::initializer_list<Action> actions, Rng& rng,
                                                const ChoiceOptions& options = {}) {
  return best_action(belief, likelihood, std::span(actions.begin(), actions.size()), rng, options);
}

}  // namespace infolith

#ifndef INFOLITH_SEPARATE_COMPILATION
#include <infolith/detail/search/choose.ipp>
#endif
