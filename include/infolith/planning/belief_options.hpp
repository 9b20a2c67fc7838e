#pragma once

#include <optional>
#include <vector>

#include <infolith/core/executor.hpp>
#include <infolith/planning/resampling.hpp>

namespace infolith {

struct BeliefOptions {
  Index particles = 2000;  ///< A finite prior and a saved state keep their own number.
  /// Resample and move when the effective sample size falls below this share of the particles.
  double resample_below = 0.5;
  bool tempering = true;  ///< Bring a sharp outcome in by stages, with a move after each.
  /// Moves of each particle after a resampling. By default the built-in move runs until the
  /// particles have forgotten their start, and the user's own runs once.
  std::optional<Index> move_steps{};
  Resampler resampler = systematic_resample;
  Executor executor{};
  ProgressCallback progress{};
  /// The most fresh fits from the prior in one update, when the particles seem to have lost modes
  /// or the truth. Each has four times the particles of the one before. With 0 it only flags that.
  Index max_refits = 3;
  /// Keep every action and outcome, which `save_belief` needs. Turning it off stops a belief that
  /// cannot move from growing with its updates.
  bool keep_readings = true;
  Index simulations = 4096;  ///< The runs of a `simulator` for each update with one.
};

struct UpdateReport {
  double log_predictive = 0;  ///< The log density of the outcome under the belief before it.
  double effective_size = 0;  ///< After the update.
  Index stages = 1;           ///< More than 1 if the outcome was tempered.
  Index resamplings = 0;      ///< Each is followed by a move.
  Index move_steps = 0;       ///< For each particle, over all stages.
  /// The share of the built-in move's proposals that were accepted, if it ran.
  std::optional<double> acceptance{};
  /// No particle explains the outcome, or only where the belief had nearly no mass. Suspect the
  /// reading or the model.
  bool surprising = false;
  /// The summaries cannot be trusted: too few distinct particles carry the weight, or the belief
  /// has lost modes or the truth and could not repair that.
  bool degenerate = false;
  Index refits = 0;       ///< Fresh fits from the prior. The counts above include their work.
  bool refitted = false;  ///< One of them replaced the particles, and the evidence with them.
  Index refused = 0;      ///< The built-in move's proposals at which the model threw or gave NaN.
  bool approximate = false;  ///< The likelihood was a `simulator`, so its density was fitted.
};

/// All that a belief holds besides its prior, its options and its observations.
template <class Latent>
struct BeliefState {
  std::vector<Latent> points{};
  Eigen::VectorXd log_weights{};  ///< Up to a constant.
  double log_evidence = 0;
  Index observations = 0;  ///< How many updates led here.
  /// Finite numbers, to be saved as they are. They let `remember` notice a wrong observation, and
  /// keep a lost belief `degenerate`. A state without them resumes too.
  std::vector<double> checks{};
};

namespace detail {

inline constexpr Index most_particles = 100'000'000;

inline void check_belief_options(const Checks& check, const BeliefOptions& options) {
  check.at_least("particles", options.particles, 1);
  check.at_most("particles", options.particles, most_particles);
  check.that(options.resample_below >= 0 && options.resample_below <= 1,
             "resample_below must lie in [0, 1], but is ", options.resample_below);
  check.at_least("move_steps", options.move_steps.value_or(1), 1);
  check.at_least("simulations", options.simulations, 100);
  check.at_most("simulations", options.simulations, most_particles);
  check.at_least("max_refits", options.max_refits, 0);
  check.that(static_cast<bool>(options.resampler), "resampler must not be empty");
}

}  // namespace detail
}  // namespace infolith
