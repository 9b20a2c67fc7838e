#pragma once

// One update of a particle set: reweight, and temper, resample and move as needed (Chopin 2002; Del
// Moral, Doucet and Jasra 2006). The belief passes a copy, so a failure leaves it as it was.

#include <cmath>
#include <functional>
#include <optional>
#include <utility>

#include <infolith/core/log_space.hpp>
#include <infolith/detail/belief/adaptive_move.hpp>
#include <infolith/detail/belief/update.hpp>
#include <infolith/detail/numeric/filled.hpp>
#include <infolith/detail/problem/calls.hpp>

namespace infolith::detail {

INFOLITH_ENGINE ParticleWeights weights_from_logs(const Eigen::VectorXd& logs) {
  ParticleWeights weights{(logs.array() - logs.maxCoeff()).matrix(), {}};
  weights.values = exp_or_zero(weights.logs.array()).matrix();
  const double total = weights.values.sum();
  weights.values *= 1 / total;
  weights.log_total = std::log(total);
  weights.effective_size = 1 / weights.values.squaredNorm();
  return weights;
}

INFOLITH_ENGINE ParticleSet first_particles(const Checks& check, const Source& prior,
                                            std::uint64_t key, const BeliefOptions& options) {
  check_belief_options(check, options);
  if (prior.points) {
    const Eigen::VectorXd weights = checked_weights(check, prior);
    const Eigen::VectorXd logs =
        filled_vector(weights.size(), [&](Index k) { return std::log(weights[k]); });
    return {prior.points(indices_of({0, logs.size()})),
            {logs, weights, 0, 1 / weights.squaredNorm()}};
  }
  const auto draw = [&](Chunk run) {
    Rng rng = Rng::stream(key, run.begin);
    return prior.draw(run.size, rng);
  };
  return {map_chunks(particle_chunks(options.particles), draw, options.executor, options.progress,
                     "drawing"),
          weights_from_logs(Eigen::VectorXd::Zero(options.particles))};
}

/// The position of the greatest of `values` among those whose `weights` exceed `least`.
[[nodiscard]] inline Index best_above(const Eigen::ArrayXd& values, const Eigen::VectorXd& weights,
                                      double least) {
  Index best = -1;
  double greatest = -infinity;
  for (Index k = 0; k < values.size(); ++k) {
    if ((values[k] > greatest || best < 0) && weights[k] > least) {
      greatest = values[k];
      best = k;
    }
  }
  return best;
}

/// The log weights after `step` more of the temperature.
[[nodiscard]] inline Eigen::VectorXd tempered(const ParticleWeights& weights,
                                              const Eigen::ArrayXd& log_likelihoods, double step) {
  return (weights.logs.array() + step * log_likelihoods).matrix();
}

/// The greatest power of the likelihood, up to `remaining`, that keeps half the effective sample
/// size of the particles under which the outcome is possible.
[[nodiscard]] inline double tempering_step(const ParticleWeights& weights,
                                           const Eigen::ArrayXd& log_likelihoods,
                                           double remaining) {
  const auto size_at = [&](double step) {
    return weights_from_logs(tempered(weights, log_likelihoods, step)).effective_size;
  };
  double low = 1e-300;
  const double wanted = 0.5 * size_at(low);
  if (size_at(remaining) >= wanted) {
    return remaining;
  }
  for (double high = remaining; high > 1.05 * low;) {
    const double middle = std::sqrt(low) * std::sqrt(high);
    (size_at(middle) >= wanted ? low : high) = middle;
  }
  return low;
}

/// The log likelihood of an observation at a run of latents.
[[nodiscard]] inline Eigen::ArrayXd log_likelihoods(const Observation& seen, const Stored& latents,
                                                    Chunk run) {
  return log_densities(*seen.channel, *seen.outcome, 0, *seen.channel->predict(latents, run));
}

INFOLITH_ENGINE Eigen::ArrayXd log_posteriors(const Source& prior, const Observations& history,
                                              const Store& latents) {
  Eigen::ArrayXd logs = log_priors(Checks{"ParticleBelief"}, prior, latents);
  Indices possible = indices_of({0, logs.size()});
  std::erase_if(possible, [&](Index k) { return logs[k] == -infinity; });
  const Stored inside = latents.pick(possible);
  for (const auto& observation : history) {
    const Eigen::ArrayXd own = log_likelihoods(*observation, inside, {0, inside->size()});
    for (Index k = 0; k < own.size(); ++k) {
      logs[at(possible, k)] += own[k];
    }
  }
  return logs;
}

/// Whether an outcome is far less likely under one latent than the outcomes that it gives itself.
[[nodiscard]] inline bool contradicts(const Observation& seen, const Stored& latents, Index which,
                                      std::uint64_t key) {
  constexpr std::size_t draws = 16;
  constexpr double least_nats = 8;  // beyond three standard deviations
  const Stored prediction = seen.channel->predict(latents, {which, 1});
  const Eigen::ArrayXd own = seen.channel->simulate(*prediction, Indices(draws), key).own;
  const double spread = std::sqrt((own - own.mean()).square().mean());
  return log_densities(*seen.channel, *seen.outcome, 0, *prediction)[0] <
         own.mean() - 3 * spread - least_nats;
}

class ParticleUpdate {
 public:
  ParticleUpdate(ParticleSet& particles, const UpdateJob& job, Rng rng)
      : set_(particles),
        job_(job),
        options_(job.options),
        movable_(job.movable && options_.resample_below > 0 && size() > 1),
        rng_(rng) {}

  /// False if the outcome is impossible under every particle.
  [[nodiscard]] bool run() {
    if (job_.predictions) {
      newest_ = log_densities(*job_.newest.channel, *job_.newest.outcome, 0, *job_.predictions);
    } else {
      evaluate_newest();
    }
    report_.stages = 0;
    for (double temperature = 0; temperature < 1;) {
      const double greatest = newest_[best_above(newest_, set_.weights.logs, -infinity)];
      if (greatest == -infinity) {
        return false;
      }
      temperature = reweight(temperature, greatest);
      if (movable_ && (temperature < 1 || set_.weights.effective_size < resampling_size())) {
        resample_and_move(temperature);
      }
    }
    finish_report();
    return true;
  }

  [[nodiscard]] const UpdateReport& report() const { return report_; }

 private:
  static constexpr Checks check{"ParticleBelief::update"};
  static constexpr Index most_stages = 1000;

  [[nodiscard]] double resampling_size() const {
    return options_.resample_below * static_cast<double>(size());
  }

  [[nodiscard]] Index size() const { return set_.points->size(); }

  /// The columns that `work(run)` gives for the chunks of all particles, end to end.
  [[nodiscard]] Eigen::ArrayXXd map_particles(
      std::string_view stage, const std::function<Eigen::ArrayXXd(Chunk)>& work) const {
    const Chunks chunks = particle_chunks(size());
    const auto parts = options_.executor.map(
        chunks.count(), [&](Index chunk) { return work(chunks[chunk]); }, options_.progress, stage);
    Eigen::ArrayXXd all(size(), parts.front().cols());
    for (Index chunk = 0; chunk < chunks.count(); ++chunk) {
      all.middleRows(chunks[chunk].begin, chunks[chunk].size) = at(parts, chunk);
    }
    return all;
  }

  void evaluate_newest() {
    newest_ = map_particles(
        "reweighting", [&](Chunk run) { return log_likelihoods(job_.newest, set_.points, run); });
  }

  /// The densities of a Cloud, for a run of its rows.
  [[nodiscard]] Eigen::ArrayXXd cloud_densities(const Eigen::ArrayXXd& rows, Chunk run) const {
    const Supported inside = within_support(check, job_.prior, *set_.points,
                                            rows.middleRows(run.begin, run.size).transpose());
    const Chunk all{0, inside.latents->size()};
    Eigen::ArrayXd earlier = Eigen::ArrayXd::Zero(all.size);
    for (const auto& observation : job_.history) {
      earlier += log_likelihoods(*observation, inside.latents, all);
    }
    const Eigen::ArrayXd newest = log_likelihoods(job_.newest, inside.latents, all);
    Eigen::ArrayXXd densities = Eigen::ArrayXXd::Constant(run.size, 2, -infinity);
    for (Index k = 0; k < all.size; ++k) {
      const Index row = at(inside.columns, k);
      densities(row, 0) = inside.log_priors[row] + earlier[k];
      densities(row, 1) = newest[k];
    }
    return densities;
  }

  /// Takes the next stage and returns its temperature. `greatest` is taken out of the log
  /// likelihoods, since huge ones would swallow the weights' digits.
  double reweight(double temperature, double greatest) {
    const Eigen::ArrayXd relative = (newest_ - greatest).min(0.0);
    const double remaining = 1 - temperature;
    double step = remaining;
    Eigen::VectorXd logs = tempered(set_.weights, relative, step);
    ParticleWeights next = weights_from_logs(logs);
    if (++report_.stages < most_stages && movable_ && options_.tempering &&
        next.effective_size < 0.5 * resampling_size()) {
      step = tempering_step(set_.weights, relative, remaining);
      logs = tempered(set_.weights, relative, step);
      next = weights_from_logs(logs);
    }
    report_.log_predictive +=
        step * greatest + logs.maxCoeff() + (next.log_total - set_.weights.log_total);
    set_.weights = std::move(next);
    return step == remaining ? 1 : temperature + step;
  }

  [[nodiscard]] std::vector<Index> draw_ancestors() {
    std::vector<Index> ancestors;
    together(options_.executor, [&] { ancestors = options_.resampler(set_.weights.values, rng_); });
    check.size("the resampler's result", std::ssize(ancestors), size());
    for (const Index ancestor : ancestors) {
      check.index("an ancestor from the resampler", ancestor, size());
      check.that(set_.weights.logs[ancestor] > -infinity, "the resampler chose particle ", ancestor,
                 ", whose weight is 0");
    }
    return ancestors;
  }

  void resample_and_move(double temperature) {
    const std::vector<Index> ancestors = draw_ancestors();
    set_.weights = weights_from_logs(Eigen::VectorXd::Zero(size()));
    ++report_.resamplings;
    if (job_.move) {
      move_as_told(*set_.points->pick(ancestors), temperature);
    } else {
      move_adaptively(ancestors, temperature);
    }
  }

  void move_as_told(const Store& starts, double temperature) {
    const Index steps = options_.move_steps.value_or(1);
    const auto move = [&, key = rng_()](Chunk run) {
      return job_.move(starts, run, temperature, steps, key);
    };
    set_.points = map_chunks(particle_chunks(size()), move, options_.executor, options_.progress,
                             "moving particles");
    report_.move_steps += steps;
    evaluate_newest();
  }

  void move_adaptively(const Indices& ancestors, double temperature) {
    if (!move_) {
      const auto evaluate = [this](const Eigen::ArrayXXd& rows) {
        return map_particles("moving particles",
                             [&](Chunk run) { return cloud_densities(rows, run); });
      };
      cloud_.points = set_.points->coordinates(check).transpose();
      move_.emplace(cloud_.points, evaluate);
      cloud_.densities = evaluate(cloud_.points);
      for (Index row = 0; row < size(); ++row) {
        least_earlier_ = cloud_.densities(row, 0) > -infinity
                             ? std::min(least_earlier_, cloud_.densities(row, 0))
                             : least_earlier_;
      }
    }
    const Cloud before = cloud_;
    for (Index row = 0; row < size(); ++row) {
      cloud_.points.row(row) = before.points.row(at(ancestors, row));
      cloud_.densities.row(row) = before.densities.row(at(ancestors, row));
    }
    move_->run(cloud_, temperature, options_.move_steps, tally_, rng_);
    Indices kept;
    set_.points = set_.points->with_coordinates(cloud_.points.transpose(), kept);
    check.that(std::ssize(kept) == size(), "every particle must be finite");
    newest_ = cloud_.densities.col(1);
  }

  void finish_report() {
    const auto count = static_cast<double>(size());
    report_.effective_size = set_.weights.effective_size;
    report_.degenerate = report_.effective_size < std::clamp(0.1 * count, 1.5, 50.0) ||
                         tally_.stuck || report_.stages >= most_stages;
    if (tally_.sweeps > 0) {
      report_.move_steps = tally_.sweeps;
      report_.acceptance = tally_.acceptance / static_cast<double>(tally_.sweeps);
      report_.surprising = cloud_.densities.col(0).mean() < least_earlier_ - 5;
    }
    const Index best = best_above(newest_, set_.weights.values, 1e-12);
    const auto judge = [&, key = rng_()](Index) {
      return contradicts(job_.newest, set_.points, best, key);
    };
    report_.surprising = options_.executor.map(1, judge).front() || report_.surprising;
  }

  ParticleSet& set_;
  const UpdateJob& job_;
  const BeliefOptions& options_;
  bool movable_;
  Rng rng_;
  UpdateReport report_;
  Eigen::ArrayXd newest_;  // each particle's log likelihood of the newest outcome

  std::optional<AdaptiveMove> move_;
  Cloud cloud_;
  MoveTally tally_;
  double least_earlier_ =
      infinity;  // the least log density that a particle had before this outcome
};

INFOLITH_ENGINE std::optional<UpdateReport> update_particles(ParticleSet& particles,
                                                             const UpdateJob& job, Rng rng) {
  ParticleUpdate update(particles, job, rng);
  return update.run() ? std::optional(update.report()) : std::nullopt;
}

}  // namespace infolith::detail
