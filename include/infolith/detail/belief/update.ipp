#pragma once

#include <cmath>
#include <optional>

#include <infolith/core/log_space.hpp>
#include <infolith/detail/belief/repair.hpp>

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

INFOLITH_ENGINE Eigen::ArrayXd log_posteriors(const Source& prior, ObservationSpan history,
                                              const Store& latents) {
  Eigen::ArrayXd logs = log_priors(belief_update, prior, latents);
  Indices possible = indices_of({0, logs.size()});
  std::erase_if(possible, [&](Index k) { return logs[k] == -infinity; });
  const Eigen::ArrayXd sums =
      log_likelihoods(history, latents.pick(possible), {0, std::ssize(possible)});
  for (Index k = 0; k < sums.size(); ++k) {
    logs[at(possible, k)] += sums[k];
  }
  return logs;
}

INFOLITH_ENGINE SupportKind support_kind(const SurveyedPrior& prior, const Store& latents) {
  const PriorSupport& support = support_of(prior, latents);
  if (support.unknown) {
    return SupportKind::unknown;
  }
  return support.is_solid() ? SupportKind::solid : SupportKind::thin;
}

INFOLITH_ENGINE std::optional<UpdatedParticles> update_particles(const ParticleSet& particles,
                                                                 const UpdateJob& job, Rng rng) {
  return WatchedUpdate(particles, job, rng).run();
}

}  // namespace infolith::detail
