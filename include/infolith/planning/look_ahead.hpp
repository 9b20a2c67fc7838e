#pragma once

#include <utility>
#include <vector>

#include <infolith/planning/design.hpp>

namespace infolith {

/// Chooses each action of an experiment with the remaining ones in mind: it plans them all, takes
/// one, and starts the next plan from the rest. That matters when an action changes the system's
/// state, or when few steps are left. It is cheap to copy, so a policy can carry one.
template <class Action>
class LookAhead {
 public:
  /// Makes the first plan, of `options.count` steps, as `best_design_in_box` would.
  /// @throws std::invalid_argument as that does.
  template <class P, class L, class Lower, class Upper>
  INFOLITH_FRONT LookAhead(const P& prior, const L& likelihood, const Lower& lower,
                           const Upper& upper, Rng& rng, DesignOptions options)
      : lower_(detail::point_of(lower)),
        upper_(detail::point_of(upper)),
        shape_(detail::shaped_like(detail::owned_copy(lower), lower_)),
        options_(std::move(options)) {
    if constexpr (detail::checked_problem<detail::PriorIn<P>, L, Action>()) {
      const auto& object = as_prior(detail::prior_in(prior));
      schedule_.planned =
          detail::search_design(detail::design_problem<P>(detail::Checks{"LookAhead"}, object,
                                                          likelihood, shape_, lower_, upper_),
                                Rng{rng()}, detail::for_this_file(options_), false)
              .actions;
      // Copies may choose inside roll-outs, where other ranks and the caller's thread are not.
      options_.executor = detail::ExecutorAccess::over(nullptr, options_.executor);
      options_.progress = {};
    }
  }

  /// The action to take now, given the belief and the likelihood in their present states. It counts
  /// as taken. If this throws, the plan is unchanged.
  /// @throws std::invalid_argument if no step remains.
  template <class Belief, class L>
  [[nodiscard]] INFOLITH_FRONT Action next(const Belief& belief, const L& likelihood, Rng& rng) {
    if constexpr (detail::checked_problem<detail::PriorIn<Belief>, L, Action>()) {
      const detail::Checks check{"LookAhead::next"};
      check.that(remaining() > 0, "all ", options_.count, " steps have been taken");
      const auto& object = as_prior(detail::prior_in(belief));
      schedule_ = detail::look_ahead(
          detail::design_problem<Belief>(check, object, likelihood, shape_, lower_, upper_),
          schedule_, Rng{rng()}, detail::for_this_file(options_));
      return detail::shaped_like(shape_, schedule_.taken.back());
    } else {
      return shape_;
    }
  }

  [[nodiscard]] Index remaining() const { return std::ssize(schedule_.planned); }

  /// The remaining actions, as they are planned now.
  [[nodiscard]] std::vector<Action> planned() const {
    return detail::mapped(schedule_.planned, [&](const detail::Point& one) -> Action {
      return detail::shaped_like(shape_, one);
    });
  }

 private:
  detail::Point lower_;
  detail::Point upper_;
  Action shape_;
  DesignOptions options_;
  detail::Schedule schedule_;
};

template <class P, class L, class Lower, class Upper>
LookAhead(const P&, const L&, const Lower&, const Upper&, Rng&, DesignOptions)
    -> LookAhead<detail::BoxAction<Lower>>;

}  // namespace infolith
