#pragma once

// The integral of a density from draws of it, by a bridge to a mixture that is fitted to others.
// Tempering's own count of the evidence misses whatever mass the moves found only afterwards.

#include <algorithm>
#include <cmath>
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

/// The log integral of the prior's density times the likelihood of `seen`, from `draws` of that
/// product. Its error is infinite if it cannot be had.
[[nodiscard]] inline Mean log_integral(const Source& prior, const PriorSupport& support,
                                       ObservationSpan seen, const Store& draws, Rng& rng) {
  constexpr Index least_draws = 100;
  // A density does not count values with mass of their own, such as a gamma's draws that underflow.
  const Columns all = draws.coordinates(belief_update);
  Indices free = indices_of({0, all.cols()});
  std::erase_if(free, [&](Index k) {
    return !std::all_of(support.free.begin(), support.free.end(),
                        [&](const FreeCoordinate& coordinate) {
                          return coordinate.can_leave(all(coordinate.row, k));
                        });
  });
  if (std::ssize(free) < least_draws) {
    return {0, infinity};
  }
  // A fit to the bridge's own draws would flatter them, so each takes half.
  const Index half = std::ssize(free) / 2;
  const CloudMixture mixture(support, columns_at(all, IndexSpan(free).first(to_size(half))),
                             Eigen::VectorXd::Constant(half, 1 / static_cast<double>(half)), rng);
  const Stored own = draws.pick(IndexSpan(free).last(to_size(half)));
  Bridge bridge([&](Index, Rng& random) {
    return bridge_draws(belief_update, prior, seen, own, mixture, random);
  });
  bridge.draw(half, rng);
  const auto count = static_cast<double>(free.size());
  const double share = count / static_cast<double>(all.cols());
  const Mean integral =
      bridge.log_constant() + Mean{-std::log(share), std::sqrt((1 - share) / count)};
  return std::isfinite(integral.value + integral.error) ? integral : Mean{0, infinity};
}

/// The log evidence of the observations `seen`, from particles of their posterior.
[[nodiscard]] inline Mean recounted_evidence(const Source& prior, const PriorSupport& support,
                                             ObservationSpan seen, const ParticleSet& set,
                                             Rng rng) {
  constexpr Index draws = 4096;  // one batch of a Bridge holds half of them
  constexpr double errors_to_show = 4;
  const Indices chosen = systematic_indices(entries_of(set.weights.values),
                                            std::min(set.points->size(), draws), rng.uniform());
  const Mean evidence = log_integral(prior, support, seen, *set.points->pick(chosen), rng);
  // A prior is meant to be normalised, so one that may be counts as exactly so.
  const Mean constant = log_integral(prior, support, {}, *prior.draw(draws, rng), rng);
  return std::abs(constant.value) > errors_to_show * constant.error
             ? evidence + Mean{-constant.value, constant.error}
             : evidence;
}

}  // namespace infolith::detail
