#pragma once

// `best_batch`: the scorer as an objective of the greedy selection, which brings the budget, the
// lazy search and the certificate.

#include <algorithm>
#include <map>
#include <memory>
#include <numeric>
#include <vector>

#include <infolith/detail/scoring/merging.hpp>
#include <infolith/detail/search/saturated_batch.hpp>
#include <infolith/planning/batch.hpp>
#include <infolith/selection/greedy_select.hpp>

namespace infolith::detail {

struct BatchProblem {
  const ActionChannels& actions;
  const BatchOptions& options;
  Pool pool;
  /// That any one estimate of the certificate is too low by more than its margin.
  double risk = 1;

  /// Returns what the action added. `on_yardstick` takes it too, if the pool has one,
  /// and `merged` is then the loss of all actions taken.
  Score take(Experiments& experiments, Index action, Experiments* on_yardstick = nullptr) const {
    const SharedChannel channel = actions.at(action);
    return blaming(actions, action, [&] {
      const Stored predictions = predict_all(*channel, pool.latents, options.executor, {});
      Score gain;
      together(options.executor, [&] {
        gain = take_action(pool, experiments, *channel, *predictions);
        if (on_yardstick != nullptr && pool.yardstick) {
          take_action(*pool.yardstick, *on_yardstick, *channel, *predictions);
          gain.merged = loss_with_detail(
              pool, *channel, *predictions, experiments.key,
              merging_loss(experiments.total, *pool.yardstick, on_yardstick->total));
        }
      });
      return gain;
    });
  }

  /// How far the truth may lie above an estimate from so many experiments.
  [[nodiscard]] double margin(const Score& score, Index experiments) const {
    if (!options.confidence || (score.tabulated && pool.exact)) {
      return 0;
    }
    // Outcomes of probability p go unseen in n experiments with probability exp(-n p).
    const double unseen = unseen_gain(std::sqrt(-std::log(risk)), static_cast<double>(experiments));
    return score_margin(student_quantile(-normal_quantile(risk), score_groups - 1) * score.error(),
                        unseen) +
           score.doubt;
  }
};

/// Item k is action k modulo their number, so that an action can be repeated.
class BatchState final : public ObjectiveState {
 public:
  BatchState(const BatchProblem& problem, Experiments experiments)
      : problem_(problem), experiments_(std::move(experiments)) {}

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
    const auto score = [&](Index k) {
      const SharedChannel channel = problem_.actions.at(at(unknown, k));
      return blaming(problem_.actions, at(unknown, k), [&] {
        return score_action(problem_.pool, experiments_, *channel,
                            *predict_all(*channel, problem_.pool.latents));
      });
    };
    const std::vector<Score> fresh = problem_.options.executor.map(
        std::ssize(unknown), score, problem_.options.progress, "scoring actions");
    for (std::size_t k = 0; k < fresh.size(); ++k) {
      scores_->at(unknown[k]) = fresh[k];
    }
    std::vector<double> values;
    for (const Index item : items) {
      const double value = scores_->at(action_of(item)).value;
      values.push_back(value > least_gain ? value : 0);
    }
    return values;
  }

  void add(Index item) override {
    problem_.take(experiments_, action_of(item));
    scores_ = std::make_shared<std::map<Index, Score>>();
  }

 private:
  static constexpr double least_gain = 1e-5;  // of the kernel's rounding

  [[nodiscard]] Index action_of(Index item) const { return item % problem_.actions.count; }
  [[nodiscard]] double margin(const Score& score) const {
    return problem_.margin(score, std::ssize(experiments_.sources));
  }

  const BatchProblem& problem_;
  Experiments experiments_;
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
  if (source.subject != Subject::target && !choice.saturated) {
    batch.upper_bound = best.information + choice.expected_loss;
  }
  return batch;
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
  BatchProblem problem{
      actions, options,
      growing.grow(options.samples.value_or(whole ? most_exact_latents : default_latents))};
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

  const Index copies = options.repeats ? most : 1;
  const bool submodular = source.subject != Subject::target;
  const Selection chosen =
      select_by_state(check, std::make_unique<BatchState>(problem, fresh_experiments()),
                      actions.count * copies, batch_limits(options, actions.count, copies),
                      {.monotone = true,
                       .submodular = submodular,
                       .batched = true,
                       .estimated = true,
                       .least_batch = 8 * copies});

  // The search favours actions whose outcomes were lucky, so fresh ones measure what it chose.
  Batch batch;
  Experiments experiments = fresh_experiments();
  Experiments on_yardstick = experiments;
  double merged = 0;
  Index resolved = 0;  // so many of the first actions leave the pool unsaturated
  for (const Index item : chosen.items) {
    batch.indices.push_back(item % actions.count);
    const Score gain = problem.take(experiments, batch.indices.back(), &on_yardstick);
    batch.gains.push_back(gain.value);
    merged = std::max(merged, gain.merged);
    resolved = experiments.total.at_ceiling() ? resolved : std::ssize(batch.gains);
    report(options.executor, options.progress,
           {"valuing the batch", std::ssize(batch.gains), std::ssize(chosen.items)});
  }
  experiments.total.add_merging_loss(merged);
  batch.information = std::max(experiments.total.value, 0.0);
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

INFOLITH_ENGINE Batch choose_batch(const Checks& check, const Source& source,
                                   const ActionChannels& actions, Rng rng,
                                   const BatchOptions& options) {
  check_batch_options(check, options, actions.count);
  const bool plain_choice = options.count == 1 && options.forced.empty() && !options.confidence;
  Batch batch = plain_choice ? choose_one(check, source, actions, rng, options)
                             : choose_several(check, source, actions, rng, options);
  for (const Index action : batch.indices) {
    batch.cost += options.costs.empty() ? 0 : at(options.costs, action);
  }
  return batch;
}

}  // namespace infolith::detail
