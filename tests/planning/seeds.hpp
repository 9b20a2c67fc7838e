#pragma once

// Checks of a belief against an exact posterior, on the mean over several seeds.

#include "planning/models.hpp"

namespace planning_tests {

/// Checks the mean over seeds of each entry of `run(rng)`, which should be 0, and its spread.
template <class Run>
void check_unbiased(Index seeds, double widest, const Run& run) {
  std::vector<VectorXd> errors;
  for (Index seed = 0; seed < seeds; ++seed) {
    il::Rng rng = il::Rng::stream(1, seed);
    errors.push_back(run(rng));
  }
  for (Index k = 0; k < errors.front().size(); ++k) {
    CAPTURE(k);
    const Eigen::ArrayXd draws =
        collect(seeds, [&](Index seed) { return il::detail::at(errors, seed)[k]; });
    check_mean(draws, 0);
    CHECK(il::test::deviation_of(draws) < widest);
  }
}

inline VectorXd errors_of(const Belief& belief, double mean, double variance, double log_evidence) {
  return Eigen::Vector3d((belief.mean() - mean) / std::sqrt(variance),
                         belief.variance() / variance - 1, belief.log_evidence() - log_evidence);
}

}  // namespace planning_tests
