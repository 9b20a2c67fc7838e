#pragma once

// A few draws from the prior that are never resampled. They notice when a region that early
// outcomes ruled out has come to explain all of them best, as happens with sorted readings.
//
// Their mean likelihood over the evidence is a martingale of mean 1, so for a sound belief it ever
// exceeds exp(k) with probability at most exp(-k), by Ville's inequality.

#include <cmath>

#include <infolith/core/log_space.hpp>
#include <infolith/detail/belief/densities.hpp>

namespace infolith::detail {

/// The scouts after all of the job's observations. They have a fixed seed and add one observation
/// at a time, so a resumed belief finds the same again.
[[nodiscard]] inline Scouts caught_up(Scouts scouts, const UpdateJob& job,
                                      const Stored& particles) {
  constexpr Index particles_for_each = 16;
  constexpr Index most = 1024;
  if (!scouts.points) {
    const Index count = std::clamp<Index>(particles->size() / particles_for_each, 1, most);
    Rng rng;
    together(job.options.executor, [&] { scouts.points = job.prior.source.draw(count, rng); });
    scouts.log_likelihoods = Eigen::VectorXd::Zero(count);
  }
  const Index last = std::ssize(job.history);
  const auto sum = [&](Index) {
    Eigen::VectorXd sums = scouts.log_likelihoods;
    for (Index k = scouts.seen; k <= last; ++k) {
      const ObservationSpan one(k < last ? &at(job.history, k) : &job.newest, 1);
      sums.array() += proposed_log_likelihoods(job.prior.source, one, scouts.points, particles);
    }
    return sums;
  };
  return {scouts.points, job.options.executor.map(1, sum).front(), last + 1};
}

/// Whether they show that the true log evidence is far above this one.
[[nodiscard]] inline bool outdo(const Scouts& scouts, double log_evidence) {
  constexpr double decisive = 8;
  const auto count = static_cast<double>(scouts.log_likelihoods.size());
  return scouts.log_likelihoods.maxCoeff() - std::log(count) > log_evidence + decisive;
}

}  // namespace infolith::detail
