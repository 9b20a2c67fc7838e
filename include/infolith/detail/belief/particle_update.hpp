#pragma once

// One update of a particle set: reweight, and temper, resample and move as needed (Chopin 2002; Del
// Moral, Doucet and Jasra 2006). It works on copies, so a failure leaves the belief as it was.

#include <cmath>
#include <functional>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include <infolith/core/log_space.hpp>
#include <infolith/detail/belief/adaptive_move.hpp>
#include <infolith/planning/belief_options.hpp>
#include <infolith/planning/moves.hpp>

namespace infolith::detail {

/// Weights that sum to 1, with their logarithms, which keep what underflows.
struct ParticleWeights {
  Eigen::VectorXd logs;  ///< Too high by `log_total`.
  Eigen::VectorXd values;
  double log_total = 0;

  [[nodiscard]] static ParticleWeights equal(Index count) {
    return from_logs(Eigen::ArrayXd::Zero(count));
  }

  /// Its own `logs` give the same bits again, so a resumed belief has them too.
  [[nodiscard]] static ParticleWeights from_logs(const Eigen::ArrayXd& logs) {
    ParticleWeights weights{(logs - logs.maxCoeff()).matrix(), {}};
    weights.values = exp_or_zero(weights.logs.array()).matrix();
    const double total = weights.values.sum();
    weights.values *= 1 / total;
    weights.log_total = std::log(total);
    return weights;
  }

  [[nodiscard]] double effective_size() const { return 1 / values.squaredNorm(); }
};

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

[[nodiscard]] inline double effective_size_of_logs(const Eigen::ArrayXd& logs) {
  const Eigen::ArrayXd weights = (logs - logs.maxCoeff()).max(-100.0).exp();
  return weights.sum() * weights.sum() / weights.square().sum();
}

/// The greatest power of the likelihood, up to `remaining`, that keeps half the effective sample
/// size of the particles under which the outcome is possible.
[[nodiscard]] inline double tempering_step(const Eigen::ArrayXd& log_weights,
                                           const Eigen::ArrayXd& log_likelihoods,
                                           double remaining) {
  const auto size_at = [&](double step) {
    return effective_size_of_logs(log_weights + step * log_likelihoods);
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

/// What a belief keeps of its prior.
template <class Latent>
struct ErasedPrior {
  std::function<double(const Latent&)> log_density{};
  std::function<Latent(const Latent&, const Posterior<Latent>&, Rng&)> move{};
  bool finite = false;
};

template <class Latent>
struct ParticleSet {
  std::shared_ptr<const std::vector<Latent>> points;
  ParticleWeights weights;

  [[nodiscard]] Index size() const { return std::ssize(*points); }
};

template <class Latent>
[[nodiscard]] std::shared_ptr<const std::vector<Latent>> share_points(std::vector<Latent> points) {
  return std::make_shared<const std::vector<Latent>>(std::move(points));
}

/// `make(index)` for each of `count` particles.
template <class Latent, class Make>
[[nodiscard]] std::vector<Latent> make_particles(const BeliefOptions& options, Index count,
                                                 std::string_view stage, const Make& make) {
  const Chunks chunks = particle_chunks(count);
  const auto make_chunk = [&](Index chunk) {
    std::vector<Latent> points;
    points.reserve(to_size(chunks[chunk].size));
    for (Index k = 0; k < chunks[chunk].size; ++k) {
      points.push_back(make(chunks[chunk].begin + k));
    }
    return points;
  };
  return flatten(options.executor.map(chunks.count(), make_chunk, options.progress, stage));
}

/// The densities of a Cloud. Rows outside the prior's support never reach a likelihood.
template <class Latent>
struct CloudDensities {
  PosteriorParts<Latent> parts;
  const BeliefOptions& options;
  Latent shape;

  [[nodiscard]] Eigen::ArrayXXd operator()(const Eigen::ArrayXXd& rows) const {
    const auto work = [&](Chunk run) { return of_run(rows, run); };
    return map_particles(options.executor, rows.rows(), work, options.progress, "moving particles");
  }

  [[nodiscard]] Eigen::ArrayXXd of_run(const Eigen::ArrayXXd& rows, Chunk run) const {
    Eigen::ArrayXXd densities = Eigen::ArrayXXd::Constant(run.size, 2, -infinity);
    const Posterior<Latent> posterior(parts, 1);
    std::vector<Latent> points;
    std::vector<Index> places;
    points.reserve(to_size(run.size));
    places.reserve(to_size(run.size));
    Latent x = shape;
    for (Index k = 0; k < run.size; ++k) {
      if (assign_coordinates(x, rows, run.begin + k)) {
        densities(k, 0) = posterior.log_prior(x);
      }
      if (densities(k, 0) > -infinity) {
        points.push_back(x);
        places.push_back(k);
      }
    }
    if (const Chunk all{0, std::ssize(points)}; all.size > 0) {
      Eigen::ArrayXd earlier = Eigen::ArrayXd::Zero(all.size);
      for (const auto& observation : parts.history) {
        earlier += observation->log_likelihoods(points, all);
      }
      const Eigen::ArrayXd newest = parts.newest.log_likelihoods(points, all);
      for (Index k = 0; k < all.size; ++k) {
        densities(at(places, k), 0) += earlier[k];
        densities(at(places, k), 1) = newest[k];
      }
    }
    return densities;
  }
};

template <class Latent>
class ParticleUpdate {
 public:
  /// `movable` says whether the particles may be resampled.
  ParticleUpdate(ParticleSet<Latent> particles, const ErasedPrior<Latent>& prior,
                 PosteriorParts<Latent> parts, const BeliefOptions& options, bool movable, Rng rng)
      : set_(std::move(particles)),
        prior_(prior),
        parts_(parts),
        options_(options),
        movable_(movable && options.resample_below > 0 && set_.size() > 1),
        rng_(rng) {}

  /// False if the outcome is impossible under every particle. `known` holds the particles' log
  /// likelihoods, or is empty.
  [[nodiscard]] bool run(std::span<const double> known) {
    if (known.empty()) {
      evaluate_newest();
    } else {
      newest_ = Eigen::ArrayXd::Map(known.data(), std::ssize(known));
    }
    report_.stages = 0;
    for (double temperature = 0; temperature < 1;) {
      const double greatest = newest_[best_above(newest_, set_.weights.logs, -infinity)];
      if (greatest == -infinity) {
        return false;
      }
      temperature = reweight(temperature, greatest);
      if (movable_ && (temperature < 1 || set_.weights.effective_size() < resampling_size())) {
        resample_and_move(temperature);
      }
    }
    finish_report();
    return true;
  }

  [[nodiscard]] ParticleSet<Latent>& particles() { return set_; }
  [[nodiscard]] const UpdateReport& report() const { return report_; }

 private:
  static constexpr Checks check{"ParticleBelief::update"};
  static constexpr Index most_stages = 1000;

  [[nodiscard]] double resampling_size() const {
    return options_.resample_below * static_cast<double>(set_.size());
  }

  void evaluate_newest() {
    const auto work = [&](Chunk run) { return parts_.newest.log_likelihoods(*set_.points, run); };
    newest_ = map_particles(options_.executor, set_.size(), work, options_.progress, "reweighting");
  }

  /// Takes the next stage and returns its temperature. `greatest` is taken out of the log
  /// likelihoods, since huge ones would swallow the weights' digits.
  double reweight(double temperature, double greatest) {
    const Eigen::ArrayXd relative = (newest_ - greatest).min(0.0);
    const double remaining = 1 - temperature;
    double step = remaining;
    Eigen::ArrayXd logs;
    const auto stepped = [&] {
      logs = set_.weights.logs.array() + step * relative;
      return ParticleWeights::from_logs(logs);
    };
    ParticleWeights next = stepped();
    if (++report_.stages < most_stages && movable_ && options_.tempering &&
        next.effective_size() < 0.5 * resampling_size()) {
      step = tempering_step(set_.weights.logs.array(), relative, remaining);
      next = stepped();
    }
    report_.log_predictive +=
        step * greatest + logs.maxCoeff() + (next.log_total - set_.weights.log_total);
    set_.weights = std::move(next);
    return step == remaining ? 1 : temperature + step;
  }

  [[nodiscard]] std::vector<Index> draw_ancestors() {
    std::vector<Index> ancestors;
    together(options_.executor, [&] { ancestors = options_.resampler(set_.weights.values, rng_); });
    check.size("the resampler's result", std::ssize(ancestors), set_.size());
    for (const Index ancestor : ancestors) {
      check.index("an ancestor from the resampler", ancestor, set_.size());
      check.that(set_.weights.logs[ancestor] > -infinity, "the resampler chose particle ", ancestor,
                 ", whose weight is 0");
    }
    return ancestors;
  }

  void resample_and_move(double temperature) {
    const std::vector<Index> ancestors = draw_ancestors();
    set_.weights = ParticleWeights::equal(set_.size());
    ++report_.resamplings;
    if (prior_.move) {
      move_as_told(ancestors, temperature);
    } else if constexpr (HasCoordinates<Latent>) {
      move_adaptively(ancestors, temperature);
    }
  }

  void move_as_told(const std::vector<Index>& ancestors, double temperature) {
    const Posterior<Latent> posterior(parts_, temperature);
    const Index steps = options_.move_steps.value_or(1);
    const std::uint64_t key = rng_();
    const auto moved = [&](Index k) {
      Rng rng = Rng::stream(key, k);
      Latent x = at(*set_.points, at(ancestors, k));
      for (Index step = 0; step < steps; ++step) {
        x = prior_.move(x, posterior, rng);
      }
      return x;
    };
    set_.points =
        share_points(make_particles<Latent>(options_, set_.size(), "moving particles", moved));
    report_.move_steps += steps;
    evaluate_newest();
  }

  void move_adaptively(const std::vector<Index>& ancestors, double temperature) {
    std::vector<Latent> points = *set_.points;
    if (!move_) {
      cloud_.points = coordinate_table(check, points, std::identity{});
      move_.emplace(cloud_.points, CloudDensities<Latent>{parts_, options_, points.front()});
      cloud_.densities = move_->densities(cloud_.points);
      least_earlier_ = (cloud_.densities.col(0) > -infinity)
                           .select(cloud_.densities.col(0), infinity)
                           .minCoeff();
    }
    const Cloud before = cloud_;
    for (Index row = 0; row < set_.size(); ++row) {
      cloud_.points.row(row) = before.points.row(at(ancestors, row));
      cloud_.densities.row(row) = before.densities.row(at(ancestors, row));
    }
    move_->run(cloud_, temperature, options_.move_steps, tally_, rng_);
    Latent x = points.front();
    for (Index row = 0; row < set_.size(); ++row) {
      std::ignore = assign_coordinates(x, cloud_.points, row);
      at(points, row) = x;
    }
    set_.points = share_points(std::move(points));
    newest_ = cloud_.densities.col(1);
  }

  void finish_report() {
    const auto count = static_cast<double>(set_.size());
    report_.effective_size = set_.weights.effective_size();
    report_.degenerate = report_.effective_size < std::clamp(0.1 * count, 1.5, 50.0) ||
                         tally_.stuck || report_.stages >= most_stages;
    if (tally_.sweeps > 0) {
      report_.move_steps = tally_.sweeps;
      report_.acceptance = tally_.acceptance / static_cast<double>(tally_.sweeps);
      report_.surprising = cloud_.densities.col(0).mean() < least_earlier_ - 5;
    }
    const Index best = best_above(newest_, set_.weights.values, 1e-12);
    const auto contradicts = [&](Index) {
      Rng rng = rng_;
      return parts_.newest.contradicts(at(*set_.points, best), rng);
    };
    report_.surprising = options_.executor.map(1, contradicts).front() || report_.surprising;
  }

  ParticleSet<Latent> set_;
  const ErasedPrior<Latent>& prior_;
  PosteriorParts<Latent> parts_;
  const BeliefOptions& options_;
  bool movable_;
  Rng rng_;
  UpdateReport report_;
  Eigen::ArrayXd newest_;  // each particle's log likelihood of the newest outcome

  std::optional<AdaptiveMove<CloudDensities<Latent>>> move_;
  Cloud cloud_;
  MoveTally tally_;
  double least_earlier_ = 0;  // the least log density that a particle had before this outcome
};

}  // namespace infolith::detail
