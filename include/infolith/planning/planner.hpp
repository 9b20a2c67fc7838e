#pragma once

#include <deque>
#include <memory>
#include <utility>
#include <vector>

#include <infolith/planning/best_action.hpp>
#include <infolith/planning/particle_belief.hpp>

namespace infolith {

/// `best_action` for a loop whose likelihood and actions stay the same. It keeps every particle's
/// prediction for every action until the particles move, so most steps never run the model. That
/// takes memory in proportion to particles times actions. It is not thread-safe.
template <class Latent, class L, class Action>
class Planner {
 public:
  /// `belief` only shows the latent's type.
  /// @throws std::invalid_argument as `best_action` does, and for a budget: all particles are run.
  template <class Belief, class Actions = std::vector<Action>>
  Planner(const Belief& /*belief*/, L likelihood, Actions&& actions, ChoiceOptions options = {})
      : likelihood_(std::move(likelihood)),
        actions_(detail::action_list(check, actions)),
        options_(std::move(options)) {
    static_assert(detail::checked_likelihood<L, Latent, Action>());
    detail::check_choice_options(check, options_, size());
    check.that(!options_.max_evaluations,
               "a planner runs every particle, so it takes no max_evaluations");
  }

  /// `belief` is a ParticleBelief or a ModelBelief, with or without a target.
  template <class Belief>
  [[nodiscard]] INFOLITH_FRONT Choice choose(const Belief& belief, Rng& rng) {
    const auto& particles = detail::prior_in(belief);
    const detail::Stored points = detail::BeliefAccess::shared_points(particles);
    const detail::ActionChannels channels =
        detail::channels_of<Latent>(check, likelihood_, actions_);
    const ChoiceOptions options = detail::for_this_file(options_);
    const Rng own{rng()};
    const bool moved = !detail::cached_predictions(cache_.get(), points, 0);
    if (moved) {
      cache_.reset();
      cache_ = detail::cache_predictions(channels, points, options);
    }
    Choice choice = detail::choose_action(check, detail::planning_source<Belief>(check, particles),
                                          channels, own, options, cache_.get());
    choice.evaluations += moved ? size() * points->size() : 0;
    return choice;
  }

  /// `belief.update` for the action at `index`, from the predictions at hand.
  /// @throws std::invalid_argument if there is no such action, and as `belief.update` does.
  template <class Belief, class Outcome>
  INFOLITH_FRONT UpdateReport update(Belief& belief, Index index, const Outcome& outcome,
                                     Rng& rng) const {
    const Action& taken = action(index);
    const detail::Stored known = detail::cached_predictions(
        cache_.get(), detail::BeliefAccess::shared_points(belief), index);
    return detail::BeliefAccess::update(belief, likelihood_, taken, outcome, rng,
                                        PredictiveLikelihood<L, Latent, Action> ? known : nullptr);
  }

  /// @throws std::invalid_argument if there is no such action.
  [[nodiscard]] const Action& action(Index index) const {
    check.index("index", index, size());
    return detail::at(actions_, index);
  }
  [[nodiscard]] Index size() const { return std::ssize(actions_); }
  [[nodiscard]] const L& likelihood() const { return likelihood_; }

 private:
  static constexpr detail::Checks check{"Planner"};

  L likelihood_;
  std::deque<Action> actions_;
  ChoiceOptions options_;
  std::shared_ptr<const detail::PredictionCache> cache_;
};

template <class Belief, class L, class Actions>
Planner(const Belief&, L, Actions&&, ChoiceOptions = {})
    -> Planner<LatentOf<detail::PriorIn<Belief>>, L, detail::ListedAction<Actions>>;

}  // namespace infolith
