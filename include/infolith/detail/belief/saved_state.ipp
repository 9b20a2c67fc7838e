#pragma once

// The layout of BeliefState::checks: a format number, the belief's health, a digest of a few
// particles, and for each observation in the history a digest of its likelihood at those particles.

#include <algorithm>
#include <cmath>

#include <infolith/detail/belief/witnesses.hpp>

namespace infolith::detail {

struct SavedChecks {
  enum Entry : Index {
    format,
    drift,
    strain,
    strain_limit,
    risk,
    lost,
    retry_at,
    witnesses,
    first_digest
  };
  static constexpr double this_format = 1;
};

INFOLITH_ENGINE std::vector<double> saved_checks(const ParticleSet& set,
                                                 const Observations& history,
                                                 const std::vector<double>& awaited) {
  const Stored witnesses = witnesses_of(set);
  const BeliefHealth& health = set.health;
  std::vector<double> checks{SavedChecks::this_format,
                             health.drift,
                             std::min(health.strain, 1e300),
                             health.strain_limit,
                             health.risk,
                             health.lost ? 1.0 : 0.0,
                             static_cast<double>(health.retry_at),
                             digest_of(*witnesses)};
  for (std::size_t k = 0; k < std::max(history.size(), awaited.size()); ++k) {
    checks.push_back(awaited.empty() ? digest_of(witnesses, history[k]) : awaited[k]);
  }
  return checks;
}

INFOLITH_ENGINE std::vector<double> restore_checks(const Checks& check,
                                                   const std::vector<double>& checks,
                                                   ParticleSet& set) {
  if (checks.empty()) {
    return {};
  }
  const auto entry = [&](Index k) { return at(checks, k); };
  check.that(
      std::ssize(checks) >= SavedChecks::first_digest &&
          entry(SavedChecks::format) == SavedChecks::this_format &&
          std::all_of(checks.begin(), checks.end(), [](double x) { return std::isfinite(x); }) &&
          entry(SavedChecks::retry_at) >= 0 && entry(SavedChecks::retry_at) < 0x1p53,
      "the state's checks must be empty, or as state() gave them");
  set.health = {entry(SavedChecks::drift),        entry(SavedChecks::strain),
                entry(SavedChecks::strain_limit), entry(SavedChecks::risk),
                entry(SavedChecks::lost) != 0,    static_cast<Index>(entry(SavedChecks::retry_at))};
  if (!digests_agree(entry(SavedChecks::witnesses), digest_of(*witnesses_of(set)), 0)) {
    return {};  // the user has changed the particles, so the digests are of other points
  }
  return {checks.begin() + SavedChecks::first_digest, checks.end()};
}

INFOLITH_ENGINE bool is_remembered(const ParticleSet& set,
                                   const std::shared_ptr<const Observation>& seen, double digest) {
  return digests_agree(digest, digest_of(witnesses_of(set), seen), 1);
}

}  // namespace infolith::detail
