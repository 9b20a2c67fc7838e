#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include <infolith/planning/best_action.hpp>
#include <infolith/planning/box_points.hpp>

namespace infolith {

struct BoxOptions {
  /// Points spread over the box before the search narrows; by default 32 for each dimension.
  std::optional<Index> candidates{};
  Index starts = 4;  ///< The least number of separate hills to climb, if there are so many.
  /// The coarsest last step, as a share of each side. On a narrow peak the search goes finer.
  double resolution = 1e-3;
  /// The most latents for any point. They value the winner; the search takes fewer.
  Index samples = 2048;
  Executor executor{};
  ProgressCallback progress{};
  BoxPoints guesses{};                     ///< Actions to try as well.
  std::optional<Index> max_evaluations{};  ///< The most model evaluations in all.
  std::vector<Index> log_scaled{};         ///< The coordinates to search by their logarithms.
  std::vector<Index> whole{};              ///< The coordinates that take whole numbers only.
  BoxTest feasible{};                      ///< The model never runs at an action that fails it.
};

template <class Action>
struct BoxChoice {
  Action action{};
  double information = 0;  ///< In nats, from random numbers that the search did not see.
  double standard_error = 0;
  Index evaluations = 0;
  bool saturated = false;  ///< As in `Choice`.
};

namespace detail {

/// The type of an action between corners of type Corner.
template <class Corner>
using BoxAction =
    decltype(shaped_like(std::declval<const OwnedCopy<Corner>&>(), Eigen::VectorXd()));

/// A likelihood at the action with given coordinates.
using ChannelAt = std::function<SharedChannel(const Point&)>;

/// What a search in a box knows of the user's problem.
struct BoxProblem {
  Checks check;
  Source source;
  ChannelAt channel_at;
  Point lower;
  Point upper;
  Points recent{};  ///< The last actions that a belief has seen, whatever their size.
};

/// The channel of a likelihood at an action that it owns. It refers to the likelihood.
template <class X, class L, class Action>
[[nodiscard]] SharedChannel owning_channel(const Checks& check, const L& likelihood,
                                           Action action) {
  struct Owner {
    Owner(const Checks& function, const L& model, Action&& taken)
        : action(std::move(taken)), channel(function, model, action) {}
    Action action;
    ChannelOf<L, X, Action> channel;
  };
  const auto owner = std::make_shared<const Owner>(check, likelihood, std::move(action));
  return {owner, &owner->channel};
}

/// `prior` is the object that `as_prior` gives for a `Belief`, and `shape` is an action. The
/// problem refers to the prior and to the likelihood.
template <class Belief, class P, class L, class Action>
[[nodiscard]] BoxProblem box_problem(const Checks& check, const P& prior, const L& likelihood,
                                     const Action& shape, Point lower, Point upper) {
  BoxProblem problem{check, planning_source<Belief>(check, prior),
                     [check, &likelihood, shape](const Point& point) {
                       return owning_channel<LatentOf<P>>(check, likelihood,
                                                          shaped_like(shape, point));
                     },
                     std::move(lower), std::move(upper)};
  if constexpr (std::derived_from<P, ParticleBelief<LatentOf<P>>>) {
    constexpr std::size_t most_recent = 4;
    const Observations& history =
        BeliefAccess::history(static_cast<const ParticleBelief<LatentOf<P>>&>(prior));
    for (const auto& seen : std::span(history).last(std::min(history.size(), most_recent))) {
      problem.recent.push_back(point_of(seen->action));
    }
  }
  return problem;
}

[[nodiscard]] INFOLITH_ENGINE BoxChoice<Point> search_box(const BoxProblem& problem, Rng rng,
                                                          const BoxOptions& options);

}  // namespace detail

/// The most informative action between the corners `lower` and `upper`, two numbers or two Eigen
/// vectors. It tries points all over the box and where the belief hints at a narrow peak, evolves
/// and climbs from the best on the same random numbers, and races the peaks on fresh ones.
/// @throws std::invalid_argument unless lower <= upper, both finite, the options are in range, and
/// some action is feasible.
template <class Belief, class L, class Lower, class Upper>
[[nodiscard]] INFOLITH_FRONT auto best_action_in_box(const Belief& belief, const L& likelihood,
                                                     const Lower& lower, const Upper& upper,
                                                     Rng& rng, const BoxOptions& options = {}) {
  using Action = detail::BoxAction<Lower>;
  BoxChoice<Action> result;
  if constexpr (detail::checked_planning<Belief, L, Action>()) {
    const auto shape = detail::owned_copy(lower);
    const auto& prior = as_prior(detail::prior_in(belief));
    const BoxChoice<detail::Point> found = detail::search_box(
        detail::box_problem<Belief>(detail::Checks{"best_action_in_box"}, prior, likelihood, shape,
                                    detail::point_of(lower), detail::point_of(upper)),
        Rng{rng()}, detail::for_this_file(options));
    result = {detail::shaped_like(shape, found.action), found.information, found.standard_error,
              found.evaluations, found.saturated};
  }
  return result;
}

}  // namespace infolith

#ifndef INFOLITH_SEPARATE_COMPILATION
#include <infolith/detail/box/best_action.ipp>
#endif
