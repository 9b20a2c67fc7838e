#pragma once

// Brings outcomes into a particle set: reweight, and temper, resample and move as needed (Chopin
// 2002; Del Moral, Doucet and Jasra 2006).

#include <cmath>
#include <optional>
#include <utility>

#include <infolith/core/log_space.hpp>
#include <infolith/detail/belief/adaptive_move.hpp>
#include <infolith/detail/belief/survey.hpp>
#include <infolith/detail/belief/temperature.hpp>

namespace infolith::detail {

/// Whether the built-in move can keep to the prior's support. Every process must ask, or none.
[[nodiscard]] inline bool has_known_support(const UpdateJob& job, const Store& latents) {
  bool known = false;
  together(job.options.executor, [&] { known = !support_of(job.prior, latents).unknown; });
  return known;
}

/// What bringing outcomes in left and did.
struct TemperedRun {
  ParticleSet set;
  UpdateReport report{};  ///< Without its flags and its acceptance.
  double accepted = 0;    ///< The built-in move's acceptance, summed over its sweeps.
  Index best = 0;         ///< The particle of some weight that best explains the outcomes.
  /// The moves carried the particles far beyond where any had been.
  bool dragged = false;
  bool lagged = false;  ///< As a move found, so the evidence is too low.
};

class Tempering {
 public:
  Tempering(ParticleSet particles, const TemperedDensity& density, const UpdateJob& job, Rng& rng)
      : run_{std::move(particles)},
        density_(density),
        job_(job),
        options_(job.options),
        rng_(rng) {}

  /// `log_likelihoods` are those of the newest outcomes at the particles, if they are at hand.
  /// Nothing if the outcomes are impossible under every particle.
  [[nodiscard]] std::optional<TemperedRun> run(std::optional<Eigen::ArrayXd> log_likelihoods) && {
    newest_ = log_likelihoods ? std::move(*log_likelihoods) : evaluate_newest();
    run_.report.stages = 0;
    for (double temperature = 0; temperature < 1;) {
      const double greatest = newest_[best_above(newest_, weights().logs, -infinity)];
      if (greatest == -infinity) {
        return std::nullopt;
      }
      temperature = reweight(temperature, greatest);
      if ((temperature < 1 || weights().effective_size < resampling_size()) && is_movable()) {
        resample_and_move(temperature);
      }
    }
    if (move_) {
      run_.set.points = density_.latents_at(cloud_.latents);
      run_.dragged = cloud_.earlier.mean() < least_earlier_ - dragged_nats;
    }
    if (run_.report.stages >= most_stages) {
      run_.set.health.risk = 1;
    }
    run_.best = best_above(newest_, weights().values, 1e-12);
    return std::move(run_);
  }

 private:
  static constexpr Index most_stages = 1000;
  static constexpr double dragged_nats = 5;

  [[nodiscard]] Index size() const { return run_.set.points->size(); }
  [[nodiscard]] const ParticleWeights& weights() const { return run_.set.weights; }

  [[nodiscard]] double resampling_size() const {
    return options_.resample_below * static_cast<double>(size());
  }

  [[nodiscard]] bool is_movable() const {
    return job_.movable && size() > 1 && (job_.move || has_known_support(job_, *run_.set.points));
  }

  [[nodiscard]] Eigen::ArrayXd evaluate_newest() const {
    return map_numbers(size(), "reweighting", [&](Chunk run) {
      return log_likelihoods(density_.newest, run_.set.points, run);
    });
  }

  [[nodiscard]] Eigen::ArrayXd map_numbers(Index count, std::string_view stage,
                                           const std::function<Eigen::ArrayXd(Chunk)>& work) const {
    const Columns row = map_particles(
        Chunks{count, particle_chunks(size()).length}, options_, stage, [&](Chunk run) {
          const Eigen::ArrayXd numbers = work(run);
          return filled_matrix(1, run.size, [&](Index, Index k) { return numbers[k]; });
        });
    return Eigen::ArrayXd::Map(row.data(), count);
  }

  /// Takes the next stage and returns its temperature. `greatest` is taken out of the log
  /// likelihoods, since huge ones would swallow the weights' digits.
  double reweight(double temperature, double greatest) {
    const Eigen::ArrayXd relative = (newest_ - greatest).min(0.0);
    const double remaining = 1 - temperature;
    double step = remaining;
    Eigen::VectorXd logs = tempered(weights(), relative, step);
    ParticleWeights next = weights_from_logs(logs);
    if (++run_.report.stages < most_stages && options_.tempering &&
        next.effective_size < 0.5 * resampling_size() && is_movable()) {
      step = tempering_step(weights(), relative, remaining);
      logs = tempered(weights(), relative, step);
      next = weights_from_logs(logs);
    }
    run_.report.log_predictive +=
        step * greatest + logs.maxCoeff() + (next.log_total - weights().log_total);
    run_.set.weights = std::move(next);
    return step == remaining ? 1 : temperature + step;
  }

  [[nodiscard]] Indices draw_ancestors() {
    Indices ancestors;
    together(options_.executor, [&] { ancestors = options_.resampler(weights().values, rng_); });
    belief_update.size("the resampler's result", std::ssize(ancestors), size());
    for (const Index ancestor : ancestors) {
      belief_update.index("an ancestor from the resampler", ancestor, size());
      belief_update.that(weights().logs[ancestor] > -infinity, "the resampler chose particle ",
                         ancestor, ", whose weight is 0");
    }
    return ancestors;
  }

  void resample_and_move(double temperature) {
    Indices ancestors = draw_ancestors();
    const double noise = static_cast<double>(size()) / weights().effective_size;
    run_.set.weights = weights_from_logs(Eigen::VectorXd::Zero(size()));
    ++run_.report.resamplings;
    if (job_.move) {
      move_as_told(*run_.set.points->pick(ancestors), temperature);
    } else {
      if (!std::is_sorted(ancestors.begin(), ancestors.end())) {
        std::sort(ancestors.begin(), ancestors.end());  // which keeps copies in one half
      }
      record(move_adaptively(ancestors, temperature), noise);
    }
  }

  void move_as_told(const Store& starts, double temperature) {
    const Index steps = options_.move_steps.value_or(1);
    const auto move = [&, key = rng_()](Chunk run) {
      return job_.move(starts, run, temperature, steps, key);
    };
    run_.set.points = map_chunks(particle_chunks(size()), move, options_.executor,
                                 options_.progress, "moving particles");
    run_.report.move_steps += steps;
    newest_ = evaluate_newest();
  }

  /// Runs the earlier observations only at the particles that have offspring.
  void start_cloud(Indices survivors) {
    survivors.erase(std::unique(survivors.begin(), survivors.end()), survivors.end());
    const Eigen::ArrayXd logs =
        map_numbers(std::ssize(survivors), "moving particles", [&](Chunk run) {
          const Stored some = run_.set.points->pick({&at(survivors, run.begin), to_size(run.size)});
          return log_posteriors(density_.prior, density_.earlier, *some);
        });
    cloud_ = {run_.set.points->coordinates(belief_update), Eigen::ArrayXd::Zero(size()), newest_};
    for (Index k = 0; k < logs.size(); ++k) {
      cloud_.earlier[at(survivors, k)] = logs[k];
      least_earlier_ = logs[k] > -infinity ? std::min(least_earlier_, logs[k]) : least_earlier_;
    }
    move_.emplace(density_, support_of(job_.prior, *run_.set.points), options_, cloud_.latents);
  }

  [[nodiscard]] MoveResult move_adaptively(const Indices& ancestors, double temperature) {
    if (!move_) {
      start_cloud(ancestors);
    }
    cloud_ = {columns_at(cloud_.latents, ancestors),
              filled_vector(size(), [&](Index k) { return cloud_.earlier[at(ancestors, k)]; }),
              filled_vector(size(), [&](Index k) { return cloud_.newest[at(ancestors, k)]; })};
    const MoveResult result = move_->run(cloud_, temperature, rng_);
    newest_ = cloud_.newest;
    return result;
  }

  /// A resampling adds `noise` to the drift, and a move keeps the share that it remembers. By the
  /// theory of branching, a mode of n particles dies out with probability exp(-2 n / drift).
  void record(const MoveResult& move, double noise) {
    constexpr double safe_ratio = 6;       // of n to the drift; 2.3 would do if that were even
    constexpr double least_worth = 100;    // independent particles: a share is within 0.05
    constexpr double always_allowed = 20;  // what a small belief gathers in ten stages
    const auto count = static_cast<double>(size());
    double& drift = run_.set.health.drift;
    drift = (drift + noise) * move.memory * move.memory;
    const double allowed = std::min(std::max(count / least_worth, always_allowed),
                                    count / static_cast<double>(move.cells) / safe_ratio);
    const bool stuck = (move.unmoved > 0.5 || !move.settled) && !options_.move_steps;
    const double risk = stuck ? 1 : run_.set.health.is_mixing() ? 0 : drift / allowed;
    run_.set.health.risk = std::max(run_.set.health.risk, risk);
    run_.lagged = run_.lagged || move.lagged;
    run_.report.move_steps += move.sweeps;
    run_.report.refused += move.refused;
    run_.accepted += move.acceptance;
  }

  TemperedRun run_;
  const TemperedDensity& density_;
  const UpdateJob& job_;
  const BeliefOptions& options_;
  Rng& rng_;
  Eigen::ArrayXd newest_;  // each particle's log likelihood of the newest outcomes

  std::optional<AdaptiveMove> move_;
  Cloud cloud_;                      // the particles, once the built-in move has them
  double least_earlier_ = infinity;  // the least log density of a survivor before these outcomes
};

}  // namespace infolith::detail
