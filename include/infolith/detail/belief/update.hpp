#pragma once

// What a belief hands to the engine for one update, and its weighted summaries.

#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <stdexcept>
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

/// The signs, gathered over updates, that particles no longer stand for the posterior.
struct BeliefHealth {
  /// A sound belief's strain reaches this about once in 100,000 updates.
  static constexpr double first_strain_limit = 15;

  /// The variance that resampling has added and moves have not taken away, in units of the variance
  /// of as many independent particles.
  double drift = 0;
  double strain = 0;  ///< The misfit of recent outcomes, beyond chance.
  double strain_limit = first_strain_limit;
  /// The greatest drift since the last fit from the prior, as a share of what would lose modes.
  double risk = 0;
  bool lost = false;   ///< A repair has failed.
  Index retry_at = 0;  ///< The number of observations before which no repair is tried again.

  /// Whether the recent moves have kept up with resampling.
  [[nodiscard]] bool is_mixing() const { return drift < 1; }
};

/// See scouts.hpp.
struct Scouts {
  Stored points{};
  Eigen::VectorXd log_likelihoods{};  ///< Of the first `seen` observations.
  Index seen = 0;
};

struct ParticleSet {
  Stored points;
  ParticleWeights weights;
  BeliefHealth health{};
  Scouts scouts{};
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
  Columns action{};  ///< Its coordinates, if it has any.
};

using Observations = std::vector<std::shared_ptr<const Observation>>;
using ObservationSpan = std::span<const std::shared_ptr<const Observation>>;

/// The log density of the prior and of all observations at each latent, up to a constant. It is
/// -infinity outside the prior's support, where no likelihood is called.
[[nodiscard]] INFOLITH_ENGINE Eigen::ArrayXd log_posteriors(const Source& prior,
                                                            ObservationSpan history,
                                                            const Store& latents);

template <class... Kinds>
[[nodiscard]] bool is_any_of(const std::exception& fault) {
  return ((dynamic_cast<const Kinds*>(&fault) != nullptr) || ...);
}

/// Whether an exception says that some value was out of range, as the library's own about a model
/// and Boost.Math's do. At a point that was only proposed, that rules the point out.
[[nodiscard]] inline bool is_range_fault(const std::exception& fault) {
  return is_any_of<std::domain_error, std::invalid_argument, std::out_of_range, std::range_error,
                   std::overflow_error, std::underflow_error>(fault);
}

struct PriorSupport;

/// A prior with a density, and its support once that has been needed.
struct SurveyedPrior {
  Source source{};
  mutable std::mutex surveying{};
  mutable std::shared_ptr<const PriorSupport> support{};
};

enum class SupportKind {
  solid,    ///< The density is one over all coordinates.
  thin,     ///< Some coordinates are discrete, fixed or tied, in a way that moves keep to.
  unknown,  ///< The draws lie on a surface that no move can follow.
};

/// `latents` show the latent's size.
[[nodiscard]] INFOLITH_ENGINE SupportKind support_kind(const SurveyedPrior& prior,
                                                       const Store& latents);

/// Makes `steps` of the user's move from each of a run of latents.
using UserMove = std::function<Stored(const Store& latents, Chunk run, double temperature,
                                      Index steps, std::uint64_t key)>;

struct UpdateJob {
  const SurveyedPrior& prior;
  const Observations& history;
  std::shared_ptr<const Observation> newest;
  const BeliefOptions& options;
  double log_evidence = 0;  ///< Of the history.
  Stored predictions{};     ///< The newest channel's at the particles, if they are at hand.
  bool movable = false;     ///< Whether the particles may be resampled.
  UserMove move{};
};

struct UpdatedParticles {
  ParticleSet set;
  UpdateReport report;
};

/// The particles given the newest outcome; nothing if that is impossible under them all.
[[nodiscard]] INFOLITH_ENGINE std::optional<UpdatedParticles> update_particles(
    const ParticleSet& particles, const UpdateJob& job, Rng rng);

struct FittedObservation {
  SharedChannel channel;
  bool outside = false;  ///< No run came near the outcome.
  bool poor_fit = false;
};

/// A channel with a density, for an observation whose channel is a simulator's.
[[nodiscard]] INFOLITH_ENGINE FittedObservation fit_observation(const Source& belief,
                                                                const Observation& simulated,
                                                                Rng rng,
                                                                const BeliefOptions& options);

/// A state's `checks`. `awaited` are the digests of a history that is not yet whole.
[[nodiscard]] INFOLITH_ENGINE std::vector<double> saved_checks(const ParticleSet& set,
                                                               const Observations& history,
                                                               const std::vector<double>& awaited);
/// Gives the set its saved health. Returns a digest of each observation in the history, or none.
[[nodiscard]] INFOLITH_ENGINE std::vector<double> restore_checks(const Checks& check,
                                                                 const std::vector<double>& checks,
                                                                 ParticleSet& set);
[[nodiscard]] INFOLITH_ENGINE bool is_remembered(const ParticleSet& set,
                                                 const std::shared_ptr<const Observation>& seen,
                                                 double digest);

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
#include <infolith/detail/belief/fitted_observation.ipp>
#include <infolith/detail/belief/saved_state.ipp>
#include <infolith/detail/belief/summaries.ipp>
#include <infolith/detail/belief/update.ipp>
#endif
