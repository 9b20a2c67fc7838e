#include "support/problems.hpp"
#include "support/statistics.hpp"

namespace infolith::test {

TEST_CASE("every reference problem converges to its tolerance") {
  Rng rng{1};
  for (const Problem& problem : reference_problems()) {
    const MutualInformation result = problem.adaptive(rng, {.tolerance = problem.tolerance()});
    CAPTURE(problem.name, to_string(result.route));
    CHECK(result.converged);
    // The tolerance is at least 2.2 standard errors; this allows 4, as there are 30 problems.
    const double allowed = std::max(problem.tolerance(), 4 * result.standard_error);
    CHECK_THAT(result.value, WithinAbs(problem.truth, allowed + problem.truth_error));
  }
}

TEST_CASE("intervals and tolerances are missed no more often than stated") {
  constexpr Index seeds = 10;
  constexpr double tolerance = 0.15;
  std::vector<Problem> problems = awkward_problems();
  for (const Problem& problem : scalar_problems()) {
    problems.push_back(problem);
  }
  Rng rng{2};
  double misses = 0;
  for (const Problem& problem : problems) {
    const auto missed = collect(seeds, [&](Index) {
      const auto result =
          problem.adaptive(rng, {.tolerance = tolerance, .max_evaluations = 500'000});
      return !problem.covered_by(result) ||
             (result.converged && std::abs(result.value - problem.truth) > tolerance);
    });
    CAPTURE(problem.name);
    CHECK(missed.sum() <= 3);  // 4 or more of 10 has probability 0.001 at the stated rate
    misses += missed.sum();
  }
  CHECK(misses <= allowed_misses(seeds * std::ssize(problems), 0.05));
}

TEST_CASE("a small budget is kept, and leaves a bracket that holds") {
  const Index budget = GENERATE(1, 100, 5000);
  Rng rng{3};
  for (const auto& problems : {reference_problems(), awkward_problems()}) {
    for (const Problem& problem : problems) {
      const auto result = problem.adaptive(
          rng, {.tolerance = 1e-4, .confidence = 0.9999, .max_evaluations = budget});
      CAPTURE(problem.name, budget, result.lower, result.upper);
      CHECK(result.evaluations <= budget);
      CHECK(problem.covered_by(result));
      CHECK(result.converged == result.guaranteed);
    }
  }
}

TEST_CASE("a rare event is never a confident zero") {
  const Sampler rare = [](Rng& rng) { return rng.uniform() < 0.002 ? 1.0 : 0.0; };
  Rng rng{4};
  const auto missed = collect(40, [&](Index) {
    const auto result =
        mutual_information(rare, bernoulli_likelihood(scaled), 1.0, rng, {.tolerance = 0.002});
    CHECK(result.value > 0.01);
    return std::abs(result.value - 0.01443) > 0.002;
  });
  CHECK(missed.sum() <= allowed_misses(40, 0.05));
}

}  // namespace infolith::test
