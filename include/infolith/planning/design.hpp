#pragma once

#include <functional>
#include <optional>
#include <vector>

#include <infolith/information/mutual_information.hpp>
#include <infolith/model/combined_likelihoods.hpp>
#include <infolith/planning/box.hpp>

namespace infolith {

struct DesignOptions {
  Index count = 1;         ///< How many actions to take, fixed ones included.
  double min_spacing = 0;  ///< The least Euclidean distance between two different actions.
  /// Whether an action may be taken more than once. By default only without a spacing.
  std::optional<bool> repeats{};
  BoxPoints fixed{};                ///< Actions that are part of the design whatever is found.
  BoxPoints guesses{};              ///< Actions to try as well, such as those of an earlier design.
  std::vector<Index> log_scaled{};  ///< This and the next two are as in `BoxOptions`.
  std::vector<Index> whole{};
  BoxTest feasible{};
  double tolerance = 0.02;  ///< Of the design's information, in nats.
  Executor executor{};
  ProgressCallback progress{};
  /// The runs of a `simulator` for each action that the search tries. Eight times as many value the
  /// design.
  Index simulations = 1024;
};

template <class Action>
struct Design {
  /// Numbers ascend, and vectors do so by their first coordinates. With a state, they are in the
  /// order in which to take them.
  std::vector<Action> actions{};
  double information = 0;  ///< Of all their outcomes, from samples that the search did not see.
  double standard_error = 0;
  double lower = 0;  ///< With `upper`, covers bias and sampling error at 95%.
  double upper = detail::infinity;
  bool converged = false;  ///< Both lie within the tolerance.
  /// The search could not tell good designs from bad ones to the end, so a better one may exist.
  bool saturated = false;
};

namespace detail {

/// A likelihood with a state, as a design's search needs it.
struct Course {
  /// The likelihood of all the outcomes of some actions in turn.
  std::function<SharedChannel(const Points& actions)> channel_along;
  /// Simulates the actions in turn at one latent, and shows `visit` the channel of each.
  std::function<void(const Store& latents, Index which, const Points& actions, Rng& rng,
                     const std::function<void(const Channel&)>& visit)>
      walk;
};

/// Nothing for a likelihood without a state. The course refers to the likelihood.
template <class X, class L, class Shape>
[[nodiscard]] std::optional<Course> course_of([[maybe_unused]] const Checks& check,
                                              [[maybe_unused]] const L& likelihood,
                                              [[maybe_unused]] const Shape& shape) {
  using Action = BoxAction<Shape>;
  static_assert(!AbsorbingLikelihood<L, X, Action>,
                "infolith: a design needs outcomes that are independent given the latent and the "
                "state, which those of a likelihood with absorb() are not");
  if constexpr (StatefulLikelihood<L, X, Action>) {
    const auto channel_along = [check, shape,
                                all = repeated_likelihood(likelihood)](const Points& actions) {
      return owning_channel<X>(
          check, all, mapped(actions, [&](const Point& one) { return shaped_like(shape, one); }));
    };
    const auto walk = [check, shape, &likelihood](
                          const Store& latents, Index which, const Points& actions, Rng& rng,
                          const std::function<void(const Channel&)>& visit) {
      L now = likelihood;
      for (const Point& point : actions) {
        const Action action = shaped_like(shape, point);
        visit(ChannelOf<L, X, Action>(check, now, action));
        now.advance(action, now.sample(at(items_of<X>(latents), which), action, rng));
      }
    };
    return Course{channel_along, walk};
  } else {
    return std::nullopt;
  }
}

struct DesignProblem : BoxProblem {
  std::optional<Course> course;
};

/// The arguments are those of `box_problem`.
template <class Belief, class P, class L, class Shape>
[[nodiscard]] DesignProblem design_problem(const Checks& check, const P& prior, const L& likelihood,
                                           const Shape& shape, Point lower, Point upper) {
  return {box_problem<Belief>(check, prior, likelihood, shape, std::move(lower), std::move(upper)),
          course_of<LatentOf<P>>(check, likelihood, shape)};
}

/// The actions of an experiment that is under way.
struct Schedule {
  Points taken{};
  Points planned{};
};

/// Plans the remaining actions afresh, starting from those planned, and takes one.
[[nodiscard]] INFOLITH_ENGINE Schedule look_ahead(const DesignProblem& problem, Schedule schedule,
                                                  Rng rng, const DesignOptions& options);

/// Unless `valued`, it leaves the information unknown.
[[nodiscard]] INFOLITH_ENGINE Design<Point> search_design(const DesignProblem& problem, Rng rng,
                                                          const DesignOptions& options,
                                                          bool valued);

}  // namespace detail

/// The `count` actions between the corners `lower` and `upper` whose outcomes together hold the
/// most information. `prior` may be a belief. With a `StatefulLikelihood` it is a sequence, which
/// starts from the likelihood's present state.
/// @throws std::invalid_argument if the box is empty, an option is out of range, no action is
/// feasible, or so many do not fit at that spacing.
template <class P, class L, class Lower, class Upper>
[[nodiscard]] INFOLITH_FRONT auto best_design_in_box(const P& prior, const L& likelihood,
                                                     const Lower& lower, const Upper& upper,
                                                     Rng& rng, const DesignOptions& options = {}) {
  using Action = detail::BoxAction<Lower>;
  Design<Action> result;
  if constexpr (detail::checked_planning<P, L, Action>()) {
    const auto shape = detail::owned_copy(lower);
    const auto& object = as_prior(detail::prior_in(prior));
    const Design<detail::Point> found = detail::search_design(
        detail::design_problem<P>(detail::Checks{"best_design_in_box"}, object, likelihood, shape,
                                  detail::point_of(lower), detail::point_of(upper)),
        Rng{rng()}, detail::for_this_file(options), true);
    const auto shaped = [&](const detail::Point& one) { return detail::shaped_like(shape, one); };
    result = {detail::mapped(found.actions, shaped),
              found.information,
              found.standard_error,
              found.lower,
              found.upper,
              found.converged,
              found.saturated};
  }
  return result;
}

}  // namespace infolith

#ifndef INFOLITH_SEPARATE_COMPILATION
#include <infolith/detail/design/design.ipp>
#endif
