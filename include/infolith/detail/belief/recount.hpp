#pragma once

// The integral of a density from draws of it, by a bridge to a mixture that is fitted to others.
// Tempering's own count of the evidence misses whatever mass the moves found only afterwards.

#include <optional>
#include <utility>

#include <infolith/detail/belief/cloud_mixture.hpp>
#include <infolith/detail/belief/densities.hpp>
#include <infolith/detail/laplace/normaliser.hpp>

namespace infolith::detail {

/// Pairs draws of the prior after the observations `seen` with as many of the mixture.
[[nodiscard]] inline BridgeDraws bridge_draws(const Checks& check, const Source& prior,
                                              ObservationSpan seen, const Stored& own,
                                              const CloudMixture& mixture, Rng& rng) {
  Columns points = mixture.points_of(own->coordinates(check), rng);
  Eigen::ArrayXd at_own = log_priors(check, prior, *own) +
                          log_likelihoods(seen, own, {0, own->size()}) -
                          mixture.log_densities(points);
  FramedLatents other = mixture.draw(own->size(), rng);
  const Columns found = TemperedDensity(prior, seen, {}, own).at_proposals(other.latents);
  Eigen::ArrayXd at_other = mixture.log_densities(other.points);
  for (Index k = 0; k < at_other.size(); ++k) {
    at_other[k] = found(TemperedDensity::earlier_row, k) - at_other[k];
  }
  return {{std::move(points), std::move(at_own)}, {std::move(other.points), std::move(at_other)}};
}

/// As `prior_normaliser`, against a mixture that is fitted to the prior.
[[nodiscard]] inline std::optional<Mean> prior_normaliser(const Checks& check, const Source& prior,
                                                          const CloudMixture& mixture, double goal,
                                                          Index most, Rng& rng) {
  const auto draw = [&](Index count, Rng& random) {
    return bridge_draws(check, prior, {}, prior.draw(count, random), mixture, random);
  };
  return prior_normaliser(prior, draw, goal, most, rng);
}

/// The log evidence of the observations `seen`, from particles of their posterior. Its error is
/// infinite if it cannot be had.
[[nodiscard]] inline Mean recounted_evidence(const Source& prior, const PriorSupport& support,
                                             ObservationSpan seen, const ParticleSet& set,
                                             Rng rng) {
  constexpr Index draws = 2048;
  constexpr double prior_error = 0.05;
  constexpr Index least_particles = 100;
  const Mean unknown{0, infinity};
  const Index count = set.points->size();
  if (!CloudMixture::suits(support) || count < least_particles) {
    return unknown;
  }
  const CloudMixture of_prior(support, prior.draw(draws, rng)->coordinates(belief_update),
                              Eigen::VectorXd::Constant(draws, 1.0 / draws), rng);
  const std::optional<Mean> normaliser =
      prior_normaliser(belief_update, prior, of_prior, prior_error, draws, rng);
  if (!normaliser) {
    return unknown;
  }
  // A fit to the bridge's own draws would flatter them, so each takes half of the particles.
  const Indices all =
      systematic_indices(entries_of(set.weights.values), std::min(count, 2 * draws), rng.uniform());
  const IndexSpan fitted = IndexSpan(all).first(all.size() / 2);
  const Stored own = set.points->pick(IndexSpan(all).subspan(fitted.size()));
  const CloudMixture mixture(
      support, set.points->pick(fitted)->coordinates(belief_update),
      Eigen::VectorXd::Constant(std::ssize(fitted), 1 / static_cast<double>(fitted.size())), rng);
  Bridge bridge([&](Index, Rng& random) {
    return bridge_draws(belief_update, prior, seen, own, mixture, random);
  });
  bridge.draw(own->size(), rng);
  const Mean integral = bridge.log_constant();
  const Mean evidence{integral.value - normaliser->value,
                      std::hypot(integral.error, normaliser->error)};
  return std::isfinite(evidence.value + evidence.error) ? evidence : unknown;
}

}  // namespace infolith::detail
