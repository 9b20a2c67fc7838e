#pragma once

// What the steps of `best_batch` share: the actions, the limits and the pool of latents.

#include <string_view>
#include <vector>

#include <infolith/detail/scoring/merging.hpp>
#include <infolith/detail/scoring/scorer.hpp>
#include <infolith/planning/batch.hpp>

namespace infolith::detail {

/// A smaller gain may be the kernel's rounding.
inline constexpr double rounding_gain = 1e-5;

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
          const double seen =
              std::max(experiments.within_cells,
                       pool.trends.information(*channel, *predictions, experiments.key));
          gain.value += seen - std::exchange(experiments.within_cells, seen);
          gain.merged = loss_left(
              pool, *channel, *predictions, experiments.key,
              merging_loss(experiments.total, *pool.yardstick, on_yardstick->total), seen);
        }
      });
      return gain;
    });
  }

  /// What each of the candidates would add to the experiments.
  [[nodiscard]] std::vector<Score> score(const Experiments& experiments, IndexSpan candidates,
                                         std::string_view stage) const {
    const auto one = [&](Index k) {
      const SharedChannel channel = actions.at(at(candidates, k));
      return blaming(actions, at(candidates, k), [&] {
        return score_action(pool, experiments, *channel, *predict_all(*channel, pool.latents));
      });
    };
    return options.executor.map(std::ssize(candidates), one, options.progress, stage);
  }

  /// The actions that the budget and the rule on repeats allow beside `others`.
  [[nodiscard]] Indices additions_to(IndexSpan others) const {
    std::vector<bool> barred(to_size(actions.count));
    double spent = 0;
    for (const Index action : others) {
      barred[to_size(action)] = !options.repeats;
      spent += options.budget ? at(options.costs, action) : 0;
    }
    Indices allowed = indices_of({0, actions.count});
    std::erase_if(allowed, [&](Index action) {
      return barred[to_size(action)] ||
             (options.budget && spent + at(options.costs, action) > with_rounding(*options.budget));
    });
    return allowed;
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

}  // namespace infolith::detail
