#pragma once

// The choice among a list of actions, for `best_action` and for a Planner.

#include <infolith/detail/search/race.hpp>
#include <infolith/detail/search/run_off.hpp>
#include <infolith/detail/search/sample_race.hpp>
#include <infolith/planning/best_action.hpp>

namespace infolith::detail {

[[nodiscard]] inline Choice choose_by_samples(const Checks& check, const Source& source,
                                              const ActionChannels& actions, Rng rng,
                                              const ChoiceOptions& options) {
  const Utilities utilities(options);
  SampleRace race(check, source, actions, options, true, rng);
  const std::vector<RaceRound> rounds = race.run(indices_of({0, actions.count}), utilities);
  Choice choice = settle_race(rounds, utilities, rng);
  choice.evaluations = race.evaluations();
  return choice;
}

[[nodiscard]] inline Choice choose_by_densities(const Checks& check, const Source& source,
                                                const ActionChannels& actions, Rng rng,
                                                const ChoiceOptions& options,
                                                const PredictionCache* cache) {
  Contest contest(check, source, actions, options, rng, cache);
  std::optional<Resolver> resolver;
  bool tried = options.max_evaluations.has_value();  // the race leaves nothing of a budget
  const auto has_run_off = [&] {
    if (!std::exchange(tried, true)) {
      resolver = Resolver::of(check, source, options.executor, Rng{rng()});
    }
    return resolver.has_value();
  };
  std::vector<RaceRound> rounds = Race(contest, options).run(actions.count, has_run_off);
  Choice choice = settle_race(rounds, Utilities(options), rng);
  Index evaluations = contest.evaluations();
  if (choice.saturated && has_run_off()) {
    const Pool& pool = contest.final_pool(RunOff::last_size(options));
    evaluations += RunOff(*resolver, pool, actions, options, rounds).run(rng());
    choice = settle_race(rounds, Utilities(options), rng);
  }
  choice.evaluations = evaluations;
  return choice;
}

INFOLITH_ENGINE Choice choose_action(const Checks& check, const Source& source,
                                     const ActionChannels& actions, Rng rng,
                                     const ChoiceOptions& options, const PredictionCache* cache) {
  const bool by_samples = values_by_samples(source, *actions.at(0));
  if (by_samples && options.max_evaluations) {
    check.at_least("max_evaluations, without a density,", *options.max_evaluations,
                   least_sample_rows * actions.count);
  }
  check_choice_options(check, options, actions.count);
  Choice choice = by_samples ? choose_by_samples(check, source, actions, rng, options)
                             : choose_by_densities(check, source, actions, rng, options, cache);
  choice.saturated = choice.saturated || separates_rows(check, source, options.executor);
  return choice;
}

INFOLITH_ENGINE std::shared_ptr<const PredictionCache> cache_predictions(
    const ActionChannels& actions, const Stored& latents, const ChoiceOptions& options) {
  constexpr Index always_narrow = 8;
  constexpr Index most_entries = 1 << 25;  // over all actions
  const auto cache = std::make_shared<PredictionCache>(
      PredictionCache{latents, std::vector<Stored>(to_size(actions.count), latents), {}});
  if (actions.at(0)->traits.predictive) {
    extend_predictions(cache->predictions, actions, indices_of({0, actions.count}), latents, 0,
                       options);
  }
  const auto small_table = [&](Index action) {
    std::optional<MassTable> table = blaming(actions, action, [&] {
      return scoring_table(*actions.at(action), *at(cache->predictions, action));
    });
    const bool small = table && table->entries() <= std::max(always_narrow * latents->size(),
                                                             most_entries / actions.count);
    return small ? std::move(table) : std::nullopt;
  };
  cache->tables = options.executor.map(actions.count, small_table);
  return cache;
}

INFOLITH_ENGINE Stored cached_predictions(const PredictionCache* cache, const Stored& latents,
                                          Index action) {
  return cache != nullptr && cache->latents == latents ? at(cache->predictions, action) : nullptr;
}

}  // namespace infolith::detail
