#pragma once

#include <algorithm>
#include <cmath>
#include <deque>
#include <functional>
#include <memory>
#include <numeric>
#include <optional>
#include <vector>

#include <infolith/detail/scoring/score.hpp>
#include <infolith/planning/choice.hpp>
#include <infolith/selection/greedy_select.hpp>

namespace infolith {

struct BatchOptions {
  Index count = 1;       ///< How many actions to choose.
  bool repeats = false;  ///< Whether an action may be chosen more than once.
  /// Latents, and simulated experiments; time and memory grow as its square. By default up to 2048
  /// latents and at least 1024 experiments.
  std::optional<Index> samples{};
  Executor executor{};
  ProgressCallback progress{};
};

struct Batch {
  std::vector<Index> indices{};  ///< Of the actions, in the order chosen.
  double information = 0;        ///< Of all their outcomes together, in nats.
  double standard_error = 0;
  std::vector<double> gains{};  ///< What each action added.
  /// No batch of this size holds more. It rests on estimated gains, and is absent for a target,
  /// where gains can grow, and when saturated.
  std::optional<double> upper_bound{};
  bool saturated = false;  ///< As in `Choice`.
};

namespace detail {

/// Simulated experiments, each with a true point and its posterior weights over the pool
/// given the outcomes of the actions added so far. By the chain rule, an action's gain is its mean
/// information under those posteriors.
template <class L, class Latent, class Action>
class SimulatedExperiments {
  using Path = Channel<L, Latent, Action>;
  using Posteriors = std::vector<Eigen::ArrayXd>;

 public:
  SimulatedExperiments(const L& likelihood, const std::vector<Latent>& points, const Pool& pool,
                       Index count, Rng rng)
      : likelihood_(likelihood),
        points_(points),
        pool_(pool),
        sources_(systematic_indices(entries_of(pool.weights), count, rng.uniform())),
        key_(rng()),
        posteriors_(std::make_shared<const Posteriors>(to_size(count), pool.weights)) {}

  /// Of each experiment; their mean is the gain.
  [[nodiscard]] Eigen::ArrayXd gain_terms(const Action& action) const {
    const Path channel("best_batch", likelihood_, action);
    return with_predictions(channel, points_, [&](const auto& predictions) {
      const std::optional<MassTable> table = tabulate(channel, predictions);
      Eigen::ArrayXd terms(std::ssize(sources_));
      for (Index k = 0; k < terms.size(); ++k) {
        const Eigen::ArrayXd& weights = at(*posteriors_, k);
        terms[k] = table ? (weights * expected_terms(*table, pool_, weights)).sum()
                         : next_posterior(channel, predictions, k).divergence();
      }
      return terms;
    });
  }

  void add(const Action& action, const Executor& executor) {
    const Path channel("best_batch", likelihood_, action);
    const auto predictions = predict_points(channel, points_, executor);
    Posteriors next;
    doubt_ = 0;
    together(executor, [&] {
      for (Index k = 0; k < std::ssize(sources_); ++k) {
        const PoolPosterior posterior = next_posterior(channel, predictions, k);
        const Index own = at(sources_, k);
        doubt_ += pool_.chance[own] * std::pow(posterior.share(pool_, own), 4);
        own_log_ratios_[k] += posterior.log_ratios[own];
        next.emplace_back(posterior.weights.max(1e-100));  // subnormals are slow
      }
    });
    posteriors_ = std::make_shared<const Posteriors>(std::move(next));
    key_ = Rng{key_}();
  }

  /// At least what sampling the pool adds to the variance of the information so far.
  [[nodiscard]] double pool_variance() const {
    return (own_log_ratios_ - own_log_ratios_.mean()).square().mean() *
           (pool_.chance * pool_.weights.square()).sum();
  }

  /// Whether the experiments have singled out their own points, which a sample should not allow.
  [[nodiscard]] bool saturated() const {
    return doubt_ > 0.1 * static_cast<double>(sources_.size());
  }

 private:
  /// After experiment k's next outcome.
  template <class Predictions>
  [[nodiscard]] PoolPosterior next_posterior(const Path& channel, const Predictions& predictions,
                                             Index k) const {
    Rng rng = Rng::stream(key_, k);
    const typename Path::Prediction& truth = at(predictions, at(sources_, k));
    const typename Path::Outcome y = channel.sample(truth, rng);
    Eigen::ArrayXd logs = log_densities(channel, y, predictions, {0, pool_.size()});
    logs -= channel.own_log_density(y, truth);
    return {pool_, at(*posteriors_, k), logs};
  }

  const L& likelihood_;
  const std::vector<Latent>& points_;
  const Pool& pool_;
  std::vector<Index> sources_;
  std::uint64_t key_;
  std::shared_ptr<const Posteriors> posteriors_;
  Eigen::ArrayXd own_log_ratios_ = Eigen::ArrayXd::Zero(std::ssize(sources_));
  double doubt_ = 0;
};

/// The gains of all actions after each step of the one greedy path.
using GainHistory = std::vector<std::vector<double>>;

/// An incremental objective whose item is an action, counted on through its repeats.
template <class Experiments, class Action>
struct BatchObjective {
  Experiments experiments;
  const std::deque<Action>& actions;
  const BatchOptions& options;
  GainHistory& history;
  Index step = 0;

  [[nodiscard]] double gain(Index item) const {
    if (step == std::ssize(history)) {
      const auto score = [&](Index k) { return experiments.gain_terms(at(actions, k)).mean(); };
      history.push_back(
          options.executor.map(std::ssize(actions), score, options.progress, "scoring actions"));
    }
    return at(at(history, step), item % std::ssize(actions));
  }

  void add(Index item) {
    experiments.add(at(actions, item % std::ssize(actions)), options.executor);
    ++step;
  }
};

/// For a monotone submodular objective, the optimum is at most the value at any step plus the
/// greatest gains there, and greedy reaches 1 - (1 - 1/k)^k of it (Nemhauser, Wolsey and Fisher).
[[nodiscard]] inline double batch_bound(GainHistory history, const Batch& batch, bool repeats) {
  const auto count = static_cast<double>(batch.indices.size());
  double bound = batch.information / (1 - std::pow(1 - 1 / count, count));
  double value = 0;
  for (std::size_t step = 0; step < batch.indices.size(); ++step) {
    std::vector<double>& gains = history[step];
    for (std::size_t earlier = 0; earlier < step && !repeats; ++earlier) {
      at(gains, batch.indices[earlier]) = 0;
    }
    std::sort(gains.begin(), gains.end(), std::greater{});
    double ceiling = value;
    for (std::size_t k = 0; k < batch.indices.size(); ++k) {
      ceiling += std::max(0.0, gains[repeats ? 0 : k]);
    }
    bound = std::min(bound, ceiling);
    value += batch.gains[step];
  }
  return std::max(bound, batch.information);
}

/// Fills in the gains of a batch from experiments that did not choose it.
template <class Experiments, class Action>
void assess_batch(Batch& batch, Experiments experiments, const std::deque<Action>& actions,
                  Index count, const Executor& executor) {
  Eigen::ArrayXd totals = Eigen::ArrayXd::Zero(count);
  for (const Index index : batch.indices) {
    const auto gain = [&](Index) { return experiments.gain_terms(at(actions, index)); };
    const Eigen::ArrayXd terms = executor.map(1, gain).front();
    batch.gains.push_back(terms.mean());
    totals += terms;
    experiments.add(at(actions, index), executor);
  }
  batch.information = totals.mean();
  batch.standard_error =
      std::sqrt((totals - totals.mean()).square().mean() / static_cast<double>(count - 1) +
                experiments.pool_variance());
  batch.saturated = experiments.saturated();
}

}  // namespace detail

/// Several actions to take at once, chosen greedily for the information in their outcomes together.
/// The outcomes must be independent given the latent.
/// @throws std::invalid_argument unless 1 <= count <= 1000, with enough actions or repeats.
template <class Belief, class L, class Actions>
[[nodiscard]] Batch best_batch(const Belief& belief, const L& likelihood, Actions&& actions,
                               Rng& rng, const BatchOptions& options) {
  using Action = detail::ListedAction<Actions>;
  Batch batch;
  if constexpr (detail::checked_planning<Belief, L, Action>()) {
    using Latent = LatentOf<detail::PriorIn<Belief>>;
    using Experiments = detail::SimulatedExperiments<L, Latent, Action>;
    static_assert(!AbsorbingLikelihood<L, Latent, Action>,
                  "infolith: best_batch needs outcomes that are independent given the latent, "
                  "which those of a likelihood with absorb() are not");
    const detail::Checks check{"best_batch"};
    const auto list = detail::action_list(check, actions);
    const Index size = std::ssize(list);
    check.at_least("count", options.count, 1);
    check.at_most("count", options.count, options.repeats ? 1000 : std::min<Index>(size, 1000));
    detail::check_samples(check, options.samples, 8192);

    Rng own{rng()};
    detail::LatentSource source(check, belief, own(), options.executor);
    const detail::Pool pool = source.grow(options.samples.value_or(2048));
    const Index count = options.samples.value_or(std::min<Index>((1 << 21) / pool.size(), 16384));
    const auto experiments = [&] {
      return Experiments(likelihood, source.points(), pool, count, Rng{own()});
    };
    detail::GainHistory history;
    const Selection chosen = greedy_select(
        detail::BatchObjective<Experiments, Action>{experiments(), list, options, history},
        options.repeats ? size * options.count : size, {.count = options.count});
    for (const Index item : chosen.items) {
      batch.indices.push_back(item % size);
    }
    detail::assess_batch(batch, experiments(), list, count, options.executor);
    if (pool.subject != detail::Subject::target && !batch.saturated) {
      batch.upper_bound = detail::batch_bound(std::move(history), batch, options.repeats);
    }
  }
  return batch;
}

}  // namespace infolith
