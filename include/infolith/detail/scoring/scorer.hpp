#pragma once

// The one scorer over weighted points. It gives what an action's outcome adds to the outcomes of
// the actions that its experiments have already taken; for a single action, there are none.

#include <memory>
#include <optional>

#include <infolith/detail/scoring/divergence_terms.hpp>
#include <infolith/detail/scoring/gaussian_terms.hpp>
#include <infolith/detail/scoring/one_output_score.hpp>
#include <infolith/detail/scoring/tabulated_score.hpp>

namespace infolith::detail {

/// The random numbers that all actions share, and what the actions taken so far have shown.
/// Gaussian outcomes are kept as further outputs of one measurement, and any others as posteriors.
struct Experiments : TruePoints {
  Experiments(const Pool& pool, Index count, Rng rng)
      : TruePoints(true_points(pool, count, rng)), key(rng()) {}

  std::uint64_t key;      ///< Of the noise.
  bool may_stack = true;  ///< False keeps posteriors for Gaussian noise too.
  std::shared_ptr<const GaussPoints> outputs;
  std::shared_ptr<const Posteriors> posteriors;
  Score total;              ///< Of all actions taken.
  double within_cells = 0;  ///< The most that one of them is seen to add to that. See `CellTrends`.
};

/// A table, where that is cheaper than simulating outcomes.
[[nodiscard]] inline std::optional<MassTable> scoring_table(const Channel& channel,
                                                            const Store& predictions) {
  constexpr Index always_narrow = 16;
  constexpr Index widest = 4096;
  return tabulate(channel, predictions,
                  std::clamp(most_table_entries / predictions.size(), always_narrow, widest));
}

/// By the chain rule, what an action adds is its mean information under the experiments'
/// posteriors.
[[nodiscard]] inline Score tabulated_gain(const MassTable& table, const Pool& pool,
                                          const Experiments& experiments) {
  if (!experiments.posteriors) {
    return tabulated_score(table, pool, pool.weights);
  }
  SimulatedTerms simulated(experiments.weights);
  double by_chance = 0;
  for (Index k = 0; k < simulated.terms.size(); ++k) {
    const Score score = tabulated_score(table, pool, at(*experiments.posteriors, k));
    simulated.terms[k] = score.value;
    simulated.hidden_errors += experiments.weights[k] * score.errors;
    by_chance += experiments.weights[k] * score.by_chance;
  }
  Score gain = simulated_score(simulated, pool, experiments.sources);
  gain.by_chance = by_chance;
  return gain;
}

/// The action's outputs after those that the experiments already have.
[[nodiscard]] inline GaussianTerms gaussian_terms(const Pool& pool, const Experiments& experiments,
                                                  const Channel& channel,
                                                  const Store& predictions) {
  GaussPoints own = gauss_points(as_gaussian(channel), predictions);
  return {pool,
          experiments.outputs ? stacked(*experiments.outputs, std::move(own)) : std::move(own)};
}

/// What an action adds is the information of all outputs, less that of the earlier ones.
[[nodiscard]] inline Score gaussian_gain(const GaussianTerms& terms, const Pool& pool,
                                         const Experiments& experiments) {
  Score gain = simulated_score(terms(experiments, experiments.key), pool, experiments.sources);
  gain.add(experiments.total, -1);
  return gain;
}

/// Scores one action by simulated outcomes, on any number of sets of fresh experiments. It refers
/// to the pool and to the channel.
[[nodiscard]] inline std::function<Score(const Experiments&)> simulating_scorer(
    const Pool& pool, const Channel& channel, const Stored& predictions) {
  if (channel.is_gaussian()) {
    return [&pool, terms = GaussianTerms(pool, gauss_points(as_gaussian(channel), *predictions))](
               const Experiments& fresh) { return gaussian_gain(terms, pool, fresh); };
  }
  return [&pool, &channel, predictions](const Experiments& fresh) {
    return simulated_score(divergence_terms(pool, channel, *predictions, fresh, fresh.key, nullptr),
                           pool, fresh.sources);
  };
}

/// What the action would add to the experiments. `predictions` are those at the pool's latents.
[[nodiscard]] inline Score score_action(const Pool& pool, const Experiments& experiments,
                                        const Channel& channel, const Store& predictions) {
  const bool is_first = !experiments.outputs && !experiments.posteriors;
  if (const auto normals =
          is_first && !pool.exact ? one_output(channel, predictions) : std::nullopt) {
    return one_output_score(*normals, pool);
  }
  if (channel.is_gaussian() && !experiments.posteriors) {
    return gaussian_gain(gaussian_terms(pool, experiments, channel, predictions), pool,
                         experiments);
  }
  if (const std::optional<MassTable> table = scoring_table(channel, predictions)) {
    return tabulated_gain(*table, pool, experiments);
  }
  return simulated_score(divergence_terms(pool, channel, predictions, experiments, experiments.key,
                                          experiments.posteriors.get()),
                         pool, experiments.sources);
}

/// Gives each experiment an outcome of the action, and returns what that added.
inline Score take_action(const Pool& pool, Experiments& experiments, const Channel& channel,
                         const Store& predictions) {
  Score gain;
  if (channel.is_gaussian() && experiments.may_stack) {
    const GaussianTerms terms = gaussian_terms(pool, experiments, channel, predictions);
    gain = gaussian_gain(terms, pool, experiments);
    experiments.outputs = std::make_shared<const GaussPoints>(terms.points());
  } else {
    Posteriors after(experiments.sources.size());
    SimulatedTerms simulated =
        divergence_terms(pool, channel, predictions, experiments, experiments.key,
                         experiments.posteriors.get(), &after);
    const std::optional<MassTable> table = scoring_table(channel, predictions);
    if (table) {  // its sum replaces the terms, and the outcomes only show the shares
      simulated.terms.setZero();
      simulated.hidden_errors.setZero();
    }
    gain = simulated_score(simulated, pool, experiments.sources);
    const Score summed = table ? tabulated_gain(*table, pool, experiments) : Score{};
    gain.add(summed);
    gain.value += summed.by_chance;         // the shares have made up for that already
    if (pool.subject == Subject::target) {  // what chance did to an earlier step stays in the total
      gain.doubt = std::max({gain.doubt, summed.by_chance, experiments.total.doubt});
    }
    experiments.posteriors = std::make_shared<const Posteriors>(std::move(after));
    experiments.key = Rng{experiments.key}();
  }
  experiments.total.add(gain);
  experiments.total.doubt = gain.doubt;
  return gain;
}

}  // namespace infolith::detail
