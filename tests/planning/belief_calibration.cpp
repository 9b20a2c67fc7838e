// A quick slice of the calibration that benchmarks/planning/beliefs.cpp runs at length.

#include "planning/models.hpp"
#include "support/generated_beliefs.hpp"

namespace planning_tests {

TEST_CASE("beliefs on generated problems cover the truth") {
  using il::test::BeliefTrial;
  constexpr Index problems = 100;
  std::array<double, BeliefTrial::quantities.size()> misses{};
  Index flagged = 0;
  for (Index seed = 0; seed < problems; ++seed) {
    const il::test::GeneratedProblem problem(seed);
    CAPTURE(seed, problem.description());
    const Index particles = std::max<Index>(300, 30 << problem.mirrors);
    const BeliefTrial trial = belief_trial(problem, il::Rng::stream(2, seed), few(particles));
    if (trial.flagged) {
      ++flagged;
      continue;
    }
    CHECK(trial.lost_modes == 0);
    for (std::size_t k = 0; k < misses.size(); ++k) {
      misses[k] += trial.covered[k] ? 0 : 1;
    }
  }
  CHECK(flagged <= problems / 10);
  for (const double count : misses) {
    CHECK(count <= allowed_misses(problems - flagged, 0.05));
  }
}

}  // namespace planning_tests
