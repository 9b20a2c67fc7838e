#pragma once

#include <algorithm>
#include <cmath>

#include <infolith/detail/design/design_search.hpp>

namespace infolith::detail {

inline void check_design_options(const DesignProblem& problem, const DesignOptions& options) {
  constexpr Index longest = 1000;
  const Checks& check = problem.check;
  check.at_least("count", options.count, 1);
  check.at_most("count", options.count, longest);
  check.that(std::ssize(options.fixed.points()) <= options.count, "count is ", options.count,
             ", but must include the ", options.fixed.points().size(), " fixed actions");
  check.non_negative("min_spacing", options.min_spacing);
  check.positive("tolerance", options.tolerance);
  check.at_least("simulations", options.simulations, 2 * least_sample_rows);
  check.at_most("simulations", options.simulations, most_choice_samples / 8);
  check.that(!problem.course || Spacing(options).is_free(),
             "a likelihood with a state takes its actions in turn, so min_spacing must be 0 and ",
             "repeats allowed");
}

/// A belief's particles are only a sample, so it is valued as a choice is: with their error, and by
/// its density if the design saturates them.
[[nodiscard]] inline MutualInformation design_information(const BoxProblem& problem,
                                                          const SharedChannel& channel,
                                                          const DesignOptions& options,
                                                          ProgressCallback progress, Rng& rng) {
  constexpr Index most_evaluations = 30'000'000;  // this and the next take a few seconds
  constexpr Index most_pairs = 4'000'000'000;
  constexpr Index belief_samples = 8192;
  constexpr double z = 2.04;  // Student's t over the scorer's groups
  if (values_by_samples(problem.source, *channel)) {
    return estimate_information({problem.source, *channel, {}}, rng(),
                                {.tolerance = options.tolerance,
                                 .max_evaluations = 8 * options.simulations,
                                 .executor = options.executor,
                                 .progress = std::move(progress)});
  }
  if (!problem.source.points || problem.source.exact) {
    const double closer = std::max(1.0, std::pow(DesignOptions{}.tolerance / options.tolerance, 3));
    const auto budget = [&](Index usual) {
      return static_cast<Index>(std::min(closer * static_cast<double>(usual), 1e18));
    };
    return estimate_information(
        {problem.source, *channel, {}}, rng(),
        {.tolerance = options.tolerance,
         .max_evaluations = budget(most_evaluations),
         .max_pairs = budget(most_pairs / (channel->is_gaussian() ? 1 : 20)),
         .executor = options.executor,
         .progress = std::move(progress)});
  }
  const Choice choice =
      choose_action(problem.check, problem.source, {1, [&](Index) { return channel; }}, Rng{rng()},
                    {.samples = belief_samples,
                     .race = false,
                     .executor = options.executor,
                     .progress = std::move(progress)});
  const ActionEstimate& estimate = choice.estimates.front();
  const double margin = z * estimate.standard_error;
  return {
      {estimate.information, estimate.standard_error, std::max(estimate.information - margin, 0.0),
       choice.saturated ? infinity : estimate.information + margin},
      !choice.saturated && margin <= options.tolerance};
}

INFOLITH_ENGINE Design<Point> search_design(const DesignProblem& problem, Rng rng,
                                            const DesignOptions& options, bool valued) {
  check_design_options(problem, options);
  SteadyProgress progress(options.executor, options.progress, "searching for a design");
  const Given given{options.fixed.points()};
  DesignSearch search(problem, options, given, options.guesses.points(), progress, rng);
  const Index count = options.count - std::ssize(given.fixed);
  Design<Point> design;
  if (problem.course) {
    design.actions = search.find_sequence(count);
  } else {
    design.actions = count > 0 ? joined(given.fixed, search.find_set(count)) : given.fixed;
    std::sort(design.actions.begin(), design.actions.end(), precedes);
  }
  if (valued) {
    progress.next_phase(1);
    const SharedChannel channel = problem.course ? problem.course->channel_along(design.actions)
                                                 : joint_channel(problem, design.actions);
    const MutualInformation found =
        design_information(problem, channel, options, progress.loop(), rng);
    design = {std::move(design.actions),
              found.value,
              found.standard_error,
              found.lower,
              found.upper,
              found.converged,
              found.saturated || search.is_saturated(found.value)};
  }
  progress.finish();
  return design;
}

/// The position among the planned actions of the one that tells the most by itself.
[[nodiscard]] inline Index most_telling(const BoxProblem& problem, const Points& planned,
                                        const Executor& executor, Rng& rng) {
  constexpr Index samples = 512;
  return choose_action(
             problem.check, problem.source,
             {std::ssize(planned), [&](Index k) { return problem.channel_at(at(planned, k)); }},
             Rng{rng()}, {.samples = samples, .race = false, .executor = executor})
      .index;
}

/// Without a state the order is free, so the most telling of the planned actions comes first. While
/// the stand-in misjudges even one action, the posterior is far from normal and will change much
/// with each outcome, so the best single action is taken instead.
[[nodiscard]] inline Schedule look_ahead_in_set(const DesignProblem& problem, Schedule schedule,
                                                const DesignOptions& options,
                                                SteadyProgress& progress, Rng& rng) {
  constexpr double faithful_share = 0.15;
  constexpr double faithful_nats = 0.02;
  const Given given{.taken = schedule.taken};
  DesignSearch search(problem, options, given, schedule.planned, progress, rng);
  const Spacing spacing(options);
  const auto is_allowed = [&](const Point& action) {
    return spacing.allows(action, given.taken) && options.feasible(action);
  };
  const BoxChoice<Point> greedy = search_box(problem, Rng{rng()},
                                             {.executor = options.executor,
                                              .guesses = schedule.planned,
                                              .log_scaled = options.log_scaled,
                                              .whole = options.whole,
                                              .feasible = is_allowed});
  const double misjudged = std::abs(
      search.stand_in_value(greedy.action).value_or(greedy.information) - greedy.information);
  if (misjudged > faithful_share * greedy.information + faithful_nats ||
      schedule.planned.size() == 1) {
    // It takes the place of a planned action that it crowds, and may crowd no more.
    Points rest = schedule.planned;
    std::erase_if(rest,
                  [&](const Point& action) { return !spacing.allows(action, {greedy.action}); });
    if (rest.size() + 1 >= schedule.planned.size()) {
      rest.resize(schedule.planned.size() - 1);
      return {joined(std::move(schedule.taken), {greedy.action}), std::move(rest)};
    }
  }
  Points planned = search.revise_set(std::move(schedule.planned));
  const auto first = planned.begin() + most_telling(problem, planned, options.executor, rng);
  schedule.taken.push_back(*first);
  planned.erase(first);
  return {std::move(schedule.taken), std::move(planned)};
}

INFOLITH_ENGINE Schedule look_ahead(const DesignProblem& problem, Schedule schedule, Rng rng,
                                    const DesignOptions& options) {
  SteadyProgress progress(options.executor, options.progress, "looking ahead");
  Points& planned = schedule.planned;
  if (schedule.taken.size() < options.fixed.points().size()) {  // those come first, in their order
    const Point& fixed = options.fixed.points()[schedule.taken.size()];
    std::iter_swap(planned.begin(),
                   std::find_if(planned.begin(), planned.end(),
                                [&](const Point& one) { return coincide(one, fixed); }));
  } else if (problem.course) {
    const Given none;
    planned = DesignSearch(problem, options, none, planned, progress, rng).revise_sequence(planned);
  } else {
    return look_ahead_in_set(problem, std::move(schedule), options, progress, rng);
  }
  schedule.taken.push_back(planned.front());
  planned.erase(planned.begin());
  return schedule;
}

}  // namespace infolith::detail
