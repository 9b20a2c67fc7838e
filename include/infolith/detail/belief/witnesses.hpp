#pragma once

// A few particles at which a resumed belief compares its model with the saved one. Saved states and
// files hold these digests, so they must never change.

#include <algorithm>
#include <cmath>

#include <infolith/detail/belief/densities.hpp>

namespace infolith::detail {

/// The first, the middle and the last of the particles that have weight.
[[nodiscard]] inline Indices witness_indices(const ParticleSet& set) {
  Indices alive = indices_of({0, set.points->size()});
  std::erase_if(alive, [&](Index k) { return set.weights.logs[k] == -infinity; });
  return {alive.front(), alive[alive.size() / 2], alive.back()};
}

[[nodiscard]] inline Stored witnesses_of(const ParticleSet& set) {
  return set.points->pick(witness_indices(set));
}

/// A finite sum of the values, with unequal factors so that changes do not cancel.
[[nodiscard]] inline double digest_of(const double* values, Index count) {
  double sum = 0;
  for (Index k = 0; k < count; ++k) {
    const double value = std::isnan(values[k]) ? 0 : std::clamp(values[k], -1e290, 1e290);
    sum += value / std::sqrt(static_cast<double>(k + 1));
  }
  return sum;
}

[[nodiscard]] inline double digest_of(const Stored& witnesses,
                                      const std::shared_ptr<const Observation>& seen) {
  const Eigen::ArrayXd logs = log_likelihoods({&seen, 1}, witnesses, {0, witnesses->size()});
  return digest_of(logs.data(), logs.size());
}

[[nodiscard]] inline double digest_of(const Store& witnesses) {
  double sum = 0;
  for (Index k = 0; k < witnesses.size(); ++k) {  // one by one, since their lengths may differ
    const Columns numbers = witnesses.pick({&k, 1})->coordinates(belief_update);
    sum += digest_of(numbers.data(), numbers.size());
  }
  return sum;
}

/// Another build of the same model may round differently.
[[nodiscard]] inline bool digests_agree(double saved, double found, double floor) {
  return std::abs(saved - found) <= 1e-6 * (floor + std::abs(saved));
}

}  // namespace infolith::detail
