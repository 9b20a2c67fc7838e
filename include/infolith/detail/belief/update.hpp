#pragma once

// What a belief hands to the engine for one update, and its weighted summaries.

#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include <infolith/detail/problem/channel.hpp>
#include <infolith/detail/problem/source.hpp>
#include <infolith/planning/belief_options.hpp>

namespace infolith::detail {

/// Weights that sum to 1, with their logarithms, which keep what underflows.
struct ParticleWeights {
  Eigen::VectorXd logs;  ///< Too high by `log_total`.
  Eigen::VectorXd values;
  double log_total = 0;
  double effective_size = 0;
};

/// The result's own `logs` give the same bits again, so a resumed belief has them too.
[[nodiscard]] INFOLITH_ENGINE ParticleWeights weights_from_logs(const Eigen::VectorXd& logs);

struct ParticleSet {
  Stored points;
  ParticleWeights weights;
};

/// Chunks of particles: enough for many ranks, and long enough for vector instructions.
[[nodiscard]] inline Chunks particle_chunks(Index count) {
  return {count, 16 * std::clamp<Index>(count / 512, 1, 64)};
}

/// Draws from the prior, or all the points of a finite one.
[[nodiscard]] INFOLITH_ENGINE ParticleSet first_particles(const Checks& check, const Source& prior,
                                                          std::uint64_t key,
                                                          const BeliefOptions& options);

/// A likelihood at one action, and a store of the one outcome that it gave.
struct Observation {
  SharedChannel channel;
  Stored outcome;
};

using Observations = std::vector<std::shared_ptr<const Observation>>;

/// The log density of the prior and of all observations at each latent, up to a constant. It is
/// -infinity outside the prior's support, where no likelihood is called.
[[nodiscard]] INFOLITH_ENGINE Eigen::ArrayXd log_posteriors(const Source& prior,
                                                            const Observations& history,
                                                            const Store& latents);

struct UpdateJob {
  const Source& prior;  ///< Only its density, if it has one.
  const Observations& history;
  const Observation& newest;
  const BeliefOptions& options;
  bool movable = false;  ///< Whether the particles may be resampled.
  /// The user's move, if there is one, for `steps` from each of a run of latents.
  std::function<Stored(const Store& latents, Chunk run, double temperature, Index steps,
                       std::uint64_t key)>
      move;
  Stored predictions;  ///< The newest channel's at the particles, if they are at hand.
};

/// Conditions the particles on the newest outcome; nothing if that is impossible under them all.
[[nodiscard]] INFOLITH_ENGINE std::optional<UpdateReport> update_particles(ParticleSet& particles,
                                                                           const UpdateJob& job,
                                                                           Rng rng);

/// Each takes a column for each particle. Points of weight 0 may have any value.
[[nodiscard]] INFOLITH_ENGINE Eigen::VectorXd weighted_means(const Columns& points,
                                                             const Eigen::VectorXd& weights);
[[nodiscard]] INFOLITH_ENGINE Eigen::VectorXd weighted_variances(const Columns& points,
                                                                 const Eigen::VectorXd& weights);
[[nodiscard]] INFOLITH_ENGINE Eigen::MatrixXd weighted_covariance(const Columns& points,
                                                                  const Eigen::VectorXd& weights);
/// For each coordinate, the least value of positive weight with at least `level` at or below it.
[[nodiscard]] INFOLITH_ENGINE Eigen::VectorXd weighted_quantiles(const Checks& check,
                                                                 const Columns& points,
                                                                 const Eigen::VectorXd& weights,
                                                                 double level);

}  // namespace infolith::detail

#ifndef INFOLITH_SEPARATE_COMPILATION
#include <infolith/detail/belief/summaries.ipp>
#include <infolith/detail/belief/update.ipp>
#endif
