#pragma once

#include <algorithm>
#include <cmath>
#include <optional>

#include <infolith/detail/routes/bracket_sampler.hpp>

namespace infolith::detail {

/// The mean of a control, from draws of its own.
struct ControlMean {
  static constexpr double first_outer = 4 * pilot_outer;

  explicit ControlMean(const BracketSampler& control) : tally(control, 0) {}

  /// Draws until the margin is within `goal` or the budget ends. It takes at least `least_outer`
  /// samples, since a rare event that the control explains shows nowhere but here.
  void draw(double goal, double least_outer, Estimation& estimation) {
    for (;;) {
      const double have = tally.outer();
      const double growth = std::pow(estimation.z() * mean.error / goal, 2) - 1;
      const double for_margin = growth > 0 ? std::clamp(growth, 0.1, 8.0) * have : 0;
      const double more =
          std::min(std::max(for_margin, std::max(least_outer, first_outer) - have), largest_batch);
      if (more <= 0 || !estimation.affords(tally.most_cost(more))) {
        return;
      }
      tally.draw(more, estimation);
      mean = tally.mean(&GroupMeans::lower);
    }
  }

  Tally tally;
  Mean mean{0, infinity};
};

/// Drives one sampler towards the tolerance, a batch at a time: the gap between its lower and upper
/// means sets the inner size, and their variance the outer. A new inner size starts a new tally.
class Refinement {
 public:
  /// Sample sizes that should reach some accuracy, and the cost of getting there from here.
  struct Plan {
    double outer = 0;
    Index inner = 0;
    Cost cost;
  };

  Refinement(const BracketSampler& sampler, Estimation& estimation)
      : sampler_(sampler), estimation_(estimation), tally_(sampler, sampler.first_inner) {
    estimation.note_route(sampler.route);
  }

  /// Draws one batch; false if the budget allows none that would help.
  bool advance() {
    const std::optional<Step> step = next_step();
    if (!step) {
      return false;
    }
    if (step->inner != tally_.inner()) {
      tally_ = Tally(sampler_, step->inner);
    }
    tally_.draw(step->outer, estimation_);
    if (!control_) {
      offer();
    }
    if (control_pays()) {
      control_.emplace(*sampler_.control);
    }
    if (control_) {
      control_->draw(control_share * estimation_.tolerance(), tally_.outer(), estimation_);
      offer();
    }
    return true;
  }

  [[nodiscard]] bool saturated() const { return !(gap() <= 2 * plain_gap); }

  /// The cheaper of keeping the inner size and of raising it until the gap takes its best share.
  [[nodiscard]] Plan plan(double goal) const {
    const auto inner = static_cast<double>(tally_.inner());
    const double gap_now = saturated() ? std::exp(std::min(gap(), widest_trusted_gap)) : gap();
    const double room = goal - lasting_gap() / 2;
    const double raised =
        std::min(static_cast<double>(sampler_.most_inner),
                 inner * std::max(2.0, gap_now / (best_gap_share * std::abs(room))));
    const Plan keep = plan_at(inner, goal - reach_across(lasting_gap() + gap_now));
    const Plan raise =
        plan_at(raised, goal - reach_across(lasting_gap() + gap_now * inner / raised));
    return raised > inner && effort(raise.cost) <= effort(keep.cost) ? raise : keep;
  }

  /// Lower is more promising. The cap keeps a gloomy first look from starving a route.
  [[nodiscard]] double priority() const {
    const std::optional<Step> step = next_step();
    if (!step) {
      return infinity;
    }
    const Cost next = tally_.likely_cost(step->outer, step->inner);
    return std::min(effort(plan(estimation_.tolerance()).cost), most_gloom * effort(next));
  }

  [[nodiscard]] double effort(Cost cost) const { return effort_of(sampler_, cost); }

 private:
  /// The share of the goal that a raised inner size leaves to the gap. Cost goes as 1 / gap times
  /// 1 / (goal - gap / 2)^2, which is least near this.
  static constexpr double best_gap_share = 0.6;
  /// A saturated gap g calls for about e^g times the inner samples; a plan trusts g this far.
  static constexpr double widest_trusted_gap = 8;
  /// A batch multiplies the inner or the outer size by at most this, as its plan rests on the last.
  static constexpr Index most_growth = 8;
  /// A first look at a new inner size takes this share of the planned outer samples, or its square
  /// if that size is not yet the planned one.
  static constexpr double look_share = 1.0 / 8;
  /// Plans aim at this share of their slack, so that a batch seldom falls just short.
  static constexpr double aim = 0.95;
  /// A route's priority is at most this many times the effort of its next batch.
  static constexpr double most_gloom = 100;
  /// A goal that the budget cannot buy is relaxed by this factor at a time, and given up once it
  /// would leave more than `least_progress` of the present interval.
  static constexpr double relaxation = 1.15;
  static constexpr double least_progress = 0.85;
  /// The goal is at least this share of the lasting gap, half of which lies on either side.
  static constexpr double lasting_goal = 0.7;

  /// The margin of a control's own mean, as a share of the tolerance.
  static constexpr double control_share = 0.6;

  struct Step {
    double outer = 0;
    Index inner = 0;
  };

  /// A control is worth having if it leaves no more than this share of the error.
  static constexpr double most_error_left = 0.7;

  /// What is taken off each term: nothing, the outcome's share of the control, whose mean is 0, or
  /// the whole control, whose mean must then be drawn.
  enum class Less { nothing, noise, control };

  /// The mean of lower or upper terms.
  [[nodiscard]] Mean mean(double GroupMeans::*side, Less less) const {
    return tally_.mean([&](const GroupMeans& group) {
      return group.*side - (less == Less::nothing ? 0 : group.coarse) +
             (less == Less::noise ? group.averaged : 0);
    });
  }

  [[nodiscard]] bool cuts_error(Less less, double error) const {
    return sampler_.control && mean(&GroupMeans::lower, less).error < most_error_left * error;
  }

  [[nodiscard]] Mean control_mean() const { return control_ ? control_->mean : Mean{}; }

  void offer() {
    const double plain_error = mean(&GroupMeans::lower, Less::nothing).error;
    const Less less = control_                               ? Less::control
                      : cuts_error(Less::noise, plain_error) ? Less::noise
                                                             : Less::nothing;
    low_ = mean(&GroupMeans::lower, less);
    high_ = mean(&GroupMeans::upper, less);
    const double count =
        control_ ? std::min(tally_.outer(), control_->tally.outer()) : tally_.outer();
    estimate_ =
        estimation_.bracket(low_ + control_mean(), high_ + control_mean(), tally_.degrees(), count);
    estimation_.offer(estimate_, sampler_.route, sampler_.sobol);
  }

  /// Whether a control that is not yet in use would save much of the effort that is left.
  [[nodiscard]] bool control_pays() const {
    constexpr double most_effort = 0.5;
    if (!sampler_.control || control_ || estimation_.converged() ||
        gap() > 2 * estimation_.tolerance()) {
      return false;
    }
    const double error = tally_.mean(&GroupMeans::averaged).error;
    const double growth =
        std::pow(estimation_.z() * error / (control_share * estimation_.tolerance()), 2);
    const Cost cost = Tally(*sampler_.control, 0)
                          .most_cost(std::max(growth * tally_.outer(), ControlMean::first_outer));
    return cuts_error(Less::control, low_.error) &&
           effort(cost) < most_effort * effort(plan(estimation_.tolerance()).cost) &&
           estimation_.affords(2 * cost);
  }

  [[nodiscard]] double lasting_gap() const {
    return std::clamp(high_.value - low_.value, 0.0, sampler_.lasting_gap);
  }

  /// The part that a larger inner size would close.
  [[nodiscard]] double gap() const {
    return std::max(high_.value - low_.value - sampler_.lasting_gap, 0.0);
  }

  /// The outer size at which the margin for sampling error falls within `slack`.
  [[nodiscard]] Plan plan_at(double inner, double slack) const {
    constexpr double hopeless = 1e15;
    constexpr double search_step = 1.1;
    const double error = saturated() ? low_.error : std::max(low_.error, high_.error);
    const double z = estimation_.z();
    const double spread =
        student_quantile(z, 2 * Tally::least_groups) * error * std::sqrt(tally_.outer());
    const auto margin = [&](double outer) {
      const double sampling = std::hypot(spread / std::sqrt(outer), z * control_mean().error);
      return std::max(estimation_.upper_margin(sampling, outer),
                      estimation_.lower_margin(sampling, outer, estimate_.value));
    };
    double outer = slack > z * control_mean().error ? pilot_outer : hopeless;
    while (outer < hopeless && !(margin(outer) <= aim * slack)) {
      outer *= search_step;
    }
    const auto size = static_cast<Index>(inner);
    const double have = size == tally_.inner() ? tally_.outer() : 0;
    return {outer, size, tally_.likely_cost(std::max(outer - have, 1.0), size)};
  }

  [[nodiscard]] bool affords(const Step& step) const {
    return estimation_.affords(Tally(sampler_, step.inner).most_cost(step.outer));
  }

  /// `step`, with fewer outer and then fewer inner samples until the budget allows it.
  [[nodiscard]] std::optional<Step> within_budget(Step step, double least_outer,
                                                  Index least_inner) const {
    while (!affords(step) && step.outer / 2 >= least_outer) {
      step.outer /= 2;
    }
    while (!affords(step) && step.inner / 2 >= least_inner) {
      step.inner /= 2;
    }
    return affords(step) ? std::optional(step) : std::nullopt;
  }

  [[nodiscard]] std::optional<Step> next_step() const {
    const Index inner = tally_.inner();
    if (tally_.outer() == 0) {
      return within_budget({pilot_outer, inner}, 2 * Tally::least_groups, 2);
    }
    const Index next_inner = std::min(most_growth * inner, sampler_.most_inner);
    if (saturated()) {
      return next_inner > inner
                 ? within_budget({pilot_outer, next_inner}, pilot_outer / 2, 2 * inner)
                 : std::nullopt;
    }
    // Where the budget or the lasting gap rules out the tolerance, aim for the best there is.
    double goal = std::max(estimation_.tolerance(), lasting_goal * lasting_gap());
    if (goal > estimation_.tolerance() && estimate_.upper - estimate_.lower <= 2 * goal) {
      return std::nullopt;
    }
    Plan best = plan(goal);
    while (!estimation_.affords(best.cost)) {
      goal *= relaxation;
      if (goal > least_progress * reach_of(estimate_)) {
        return std::nullopt;
      }
      best = plan(goal);
    }
    if (best.inner > inner) {
      const double look =
          std::clamp(best.outer * look_share * (best.inner > next_inner ? look_share : 1),
                     pilot_outer, largest_batch);
      return within_budget({look, std::min(best.inner, next_inner)}, pilot_outer / 2, inner + 1);
    }
    const double have = tally_.outer();
    const double more = std::min(
        std::clamp(best.outer - have, have / most_growth, most_growth * have), largest_batch);
    return within_budget({more, inner},
                         std::max<double>(have / (most_growth * most_growth), Tally::least_groups),
                         inner);
  }

  const BracketSampler& sampler_;
  Estimation& estimation_;
  Tally tally_;
  std::optional<ControlMean> control_;
  Mean low_;  // this and the next are less whatever is in use
  Mean high_;
  Information estimate_;
};

/// Refines one sampler until it converges or the budget ends.
inline void refine(const BracketSampler& sampler, Estimation& estimation) {
  Refinement refinement(sampler, estimation);
  while (!estimation.converged() && refinement.advance()) {
  }
}

}  // namespace infolith::detail
