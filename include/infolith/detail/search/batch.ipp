#pragma once

// `best_batch`: the scorer as an objective of the greedy selection, which brings the budget, the
// lazy search and the certificate. Swaps then improve what it chose.

#include <algorithm>
#include <map>
#include <memory>
#include <numeric>
#include <vector>

#include <infolith/detail/search/batch_swaps.hpp>
#include <infolith/detail/search/sample_batch.hpp>
#include <infolith/detail/search/saturated_batch.hpp>
#include <infolith/planning/batch.hpp>
#include <infolith/selection/greedy_select.hpp>

namespace infolith::detail {

/// Item k is action k modulo their number, so that an action can be repeated.
class BatchState final : public ObjectiveState {
 public:
  /// Its copies all write to `record`.
  BatchState(const BatchProblem& problem, SearchRecord& record, Experiments experiments)
      : problem_(problem), record_(record), experiments_(std::move(experiments)) {}

  [[nodiscard]] std::unique_ptr<ObjectiveState> clone() const override {
    return std::make_unique<BatchState>(*this);
  }

  [[nodiscard]] double value() const override { return experiments_.total.value; }
  [[nodiscard]] double value_margin() const override { return margin(experiments_.total); }
  [[nodiscard]] double gain_margin(Index item) const override {
    return margin(scores_->at(action_of(item)));
  }
  [[nodiscard]] double group_gain(Items items) const override { return gains(items).front(); }

  [[nodiscard]] std::vector<double> gains(Items items) const override {
    Indices unknown;
    for (const Index item : items) {
      if (scores_->try_emplace(action_of(item)).second) {
        unknown.push_back(action_of(item));
      }
    }
    const std::vector<Score> fresh = problem_.score(experiments_, unknown, "scoring actions");
    record_.note_scores(taken_, unknown, fresh);
    for (std::size_t k = 0; k < fresh.size(); ++k) {
      scores_->at(unknown[k]) = fresh[k];
    }
    std::vector<double> values;
    for (const Index item : items) {
      const double value = scores_->at(action_of(item)).value;
      values.push_back(value > rounding_gain ? value : 0);
    }
    return values;
  }

  void add(Index item) override {
    problem_.take(experiments_, action_of(item));
    record_.note_take(std::ssize(taken_));
    taken_.push_back(action_of(item));
    scores_ = std::make_shared<std::map<Index, Score>>();
  }

 private:
  [[nodiscard]] Index action_of(Index item) const { return item % problem_.actions.count; }
  [[nodiscard]] double margin(const Score& score) const {
    return problem_.margin(score, std::ssize(experiments_.sources));
  }

  const BatchProblem& problem_;
  SearchRecord& record_;
  Experiments experiments_;
  Indices taken_;
  /// By action, at this subset. Copies share it until they add one.
  std::shared_ptr<std::map<Index, Score>> scores_ = std::make_shared<std::map<Index, Score>>();
};

/// The most actions that the count and the budget allow.
[[nodiscard]] inline Index most_chosen(const BatchOptions& options, Index actions) {
  Index count = options.repeats ? options.count : std::min(options.count, actions);
  if (options.budget) {
    std::vector<double> costs = options.costs;
    std::sort(costs.begin(), costs.end());
    double left = with_rounding(*options.budget);
    Index fitting = 0;
    while (fitting < count && (left -= at(costs, options.repeats ? 0 : fitting)) >= 0) {
      ++fitting;
    }
    count = std::max({fitting, std::ssize(options.forced), Index{1}});
  }
  return count;
}

/// The limits of a batch, for items that list all actions once for each possible repeat.
[[nodiscard]] inline SelectionOptions batch_limits(const BatchOptions& options, Index actions,
                                                   Index copies) {
  SelectionOptions limits{.count = options.count, .budget = options.budget};
  for (Index copy = 0; copy < copies; ++copy) {
    limits.costs.insert(limits.costs.end(), options.costs.begin(), options.costs.end());
  }
  Indices times(to_size(actions));
  for (const Index action : options.forced) {
    limits.forced.push_back(action + actions * at(times, action)++);
  }
  return limits;
}

/// The greedy pass, whose items are actions. It adds to those that `limits` force, up to `most`.
[[nodiscard]] inline Selection greedy_batch(const Checks& check, const BatchProblem& problem,
                                            const BatchState& start, const BatchOptions& limits,
                                            Index most, bool certify) {
  const Index actions = problem.actions.count;
  const Index copies = limits.repeats ? most : 1;
  Selection chosen =
      select_by_state(check, start.clone(), actions * copies, batch_limits(limits, actions, copies),
                      {.monotone = certify,
                       .submodular = problem.pool.subject != Subject::target,
                       .batched = true,
                       .estimated = true,
                       .least_batch = 8 * copies});
  for (Index& item : chosen.items) {
    item %= actions;
  }
  return chosen;
}

/// The actions of the batch as `items`, and the greedy pass's `upper_bound`, which holds for any.
[[nodiscard]] inline Selection search_batch(const Checks& check, const BatchProblem& problem,
                                            const Experiments& experiments, Index most) {
  const BatchOptions& options = problem.options;
  SearchRecord record(experiments.may_stack);
  const BatchState start(problem, record, experiments);
  Selection chosen = greedy_batch(check, problem, start, options, most, true);
  if (!options.swaps) {
    return chosen;
  }
  const Indices greedy = chosen.items;
  chosen.items = BatchSwaps(problem, record, greedy).run(experiments);
  if (chosen.items != greedy && std::ssize(greedy) < most &&
      !problem.additions_to(chosen.items).empty()) {
    BatchOptions rest = options;  // cheaper actions have left some of the budget
    rest.forced = chosen.items;
    chosen.items = greedy_batch(check, problem, start, rest, most, false).items;
  }
  return chosen;
}

/// A batch of one is a choice among the actions that the budget allows.
[[nodiscard]] inline Batch choose_one(const Checks& check, const Source& source,
                                      const ActionChannels& actions, Rng rng,
                                      const BatchOptions& options) {
  Indices allowed = indices_of({0, actions.count});
  std::erase_if(allowed, [&](Index k) {
    return options.budget && at(options.costs, k) > with_rounding(*options.budget);
  });
  if (allowed.empty()) {
    return {.upper_bound = 0};
  }
  const ActionChannels offered{std::ssize(allowed),
                               [&](Index k) { return actions.at(at(allowed, k)); },
                               [&](Index k) { return actions.name(at(allowed, k)); }};
  const Choice choice = choose_action(
      check, source, offered, rng,
      {.samples = options.samples, .executor = options.executor, .progress = options.progress});
  const ActionEstimate& best = at(choice.estimates, choice.index);
  Batch batch{{at(allowed, choice.index)},
              best.information,
              best.standard_error,
              {best.information},
              {},
              choice.saturated};
  if (source.subject != Subject::target && !choice.saturated &&
      !values_by_samples(source, *actions.at(0))) {
    batch.upper_bound = best.information + choice.expected_loss;
  }
  return batch;
}

/// A pool of `size` points, or a larger one where a target is nearly always in one class. The few
/// other points alone show what an outcome says of it.
[[nodiscard]] inline Pool pool_for_batch(GrowingPool& growing, Index size, Index largest) {
  constexpr double least_others = 64;
  Pool pool = growing.grow(size);
  while (pool.subject == Subject::target && size < std::min(largest, growing.available()) &&
         static_cast<double>(size) * (1 - pool.class_weights.maxCoeff()) < least_others) {
    size *= 2;
    pool = growing.grow(size);
  }
  return pool;
}

[[nodiscard]] inline Batch choose_several(const Checks& check, const Source& source,
                                          const ActionChannels& actions, Rng rng,
                                          const BatchOptions& options) {
  constexpr Index default_latents = 2048;
  constexpr Index most_exact_latents = 1 << 17;
  constexpr Index most_stacked_outputs = 64;  // beyond this, posteriors are the faster record
  constexpr Index most_posterior_weights = 1 << 24;
  constexpr Index default_pairs = 1 << 21;  // of a latent and an experiment, for one action
  constexpr Index most_experiments = 16384;
  constexpr Index least_experiments = 1024;

  const Index most = most_chosen(options, actions.count);
  const SharedChannel first = actions.at(0);
  GrowingPool growing(check, source, rng(), options.executor);
  const bool whole = source.exact && first->is_gaussian();
  const Index latents = options.samples.value_or(whole ? most_exact_latents : default_latents);
  // Posteriors take memory for every pair of a latent and an experiment.
  const Index most_latents =
      options.samples.value_or((first->is_gaussian() ? 16 : 4) * default_latents);
  BatchProblem problem{actions, options, pool_for_batch(growing, latents, most_latents)};
  const Index points = problem.pool.size();
  const Index count = options.samples.value_or(
      std::clamp(default_pairs / points, least_experiments, most_experiments));
  const auto outputs = [&](Index) {
    return blaming(actions, 0, [&] {
      return as_gaussian(*first).outputs(numbers_of(*first->predict(problem.pool.latents, {0, 1})));
    });
  };
  const bool stacks =
      first->is_gaussian() &&
      (points * count > most_posterior_weights ||
       (most - 1) * options.executor.map(1, outputs).front() <= most_stacked_outputs);
  const auto fresh_experiments = [&] {
    Experiments experiments(problem.pool, count, Rng{rng()});
    experiments.may_stack = stacks;
    return experiments;
  };
  // Every estimate that the bound may rest on has to hold.
  problem.risk =
      (1 - options.confidence.value_or(0)) / static_cast<double>((actions.count + 1) * (most + 1));

  const Selection chosen = search_batch(check, problem, fresh_experiments(), most);

  // The search favours actions whose outcomes were lucky, so fresh ones measure what it chose.
  Batch batch;
  Experiments experiments = fresh_experiments();
  Experiments on_yardstick = experiments;
  double merged = 0;
  Index resolved = 0;  // so many of the first actions leave the pool unsaturated
  for (const Index action : chosen.items) {
    batch.indices.push_back(action);
    const Score gain = problem.take(experiments, batch.indices.back(), &on_yardstick);
    batch.gains.push_back(gain.value);
    merged = std::max(merged, gain.merged);
    resolved = experiments.total.at_ceiling() ? resolved : std::ssize(batch.gains);
    report(options.executor, options.progress,
           {"valuing the batch", std::ssize(batch.gains), std::ssize(chosen.items)});
  }
  experiments.total.add_merging_loss(merged);
  batch.information = std::max(experiments.total.value + experiments.within_cells, 0.0);
  batch.standard_error = experiments.total.reported_error();
  batch.saturated = experiments.total.saturated();
  if (chosen.upper_bound && !batch.saturated) {
    batch.upper_bound = std::max(*chosen.upper_bound, batch.information);
  }
  if (batch.saturated) {
    resolve_batch(check, source, actions, rng, options, resolved, batch);
  }
  return batch;
}

/// With no density there are no swaps, and no bound.
[[nodiscard]] inline Batch choose_several_by_samples(const Checks& check, const Source& source,
                                                     const ActionChannels& actions, Rng rng,
                                                     const BatchOptions& options) {
  const Index copies = options.repeats ? most_chosen(options, actions.count) : 1;
  const SelectionOptions limits = batch_limits(options, actions.count, copies);
  SampleRace race(
      check, source, actions,
      {.samples = options.samples, .executor = options.executor, .progress = options.progress},
      false, rng);
  SampleBatchState state(race, actions.count,
                         options.budget ? limits.costs : std::vector<double>{});
  Batch batch;
  for (const Index item : select_by_state(check, state.clone(), actions.count * copies, limits,
                                          {.batched = true, .estimated = true})
                              .items) {
    state.add(item);
    batch.indices.push_back(item % actions.count);
    batch.gains.push_back(state.value() - std::exchange(batch.information, state.value()));
  }
  batch.standard_error = state.total().reported_error();
  batch.saturated = state.total().saturated();
  return batch;
}

INFOLITH_ENGINE Batch choose_batch(const Checks& check, const Source& source,
                                   const ActionChannels& actions, Rng rng,
                                   const BatchOptions& options) {
  check_batch_options(check, options, actions.count);
  const bool plain_choice = options.count == 1 && options.forced.empty() && !options.confidence;
  const auto choose = plain_choice                                ? choose_one
                      : values_by_samples(source, *actions.at(0)) ? choose_several_by_samples
                                                                  : choose_several;
  Batch batch = choose(check, source, actions, rng, options);
  if (!plain_choice) {  // a choice has looked already
    batch.saturated = batch.saturated || separates_rows(check, source, options.executor);
  }
  for (const Index action : batch.indices) {
    batch.cost += options.costs.empty() ? 0 : at(options.costs, action);
  }
  return batch;
}

}  // namespace infolith::detail
