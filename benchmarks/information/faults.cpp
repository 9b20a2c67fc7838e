// A search for wrong answers of mutual_information, over generated problems of known information.
// Arguments: how many problems, the first seed, and "all" to list every problem instead of the
// misses and the failures. Each call has one thread and five seconds of processor time.

#include <cstdio>
#include <ctime>
#include <map>
#include <string>

#include "support/generated_information.hpp"

namespace il = infolith;

namespace {

constexpr double tolerance = 0.05;
constexpr double most_seconds = 5;

struct Count {
  int problems = 0;
  int converged = 0;
  int missed = 0;
  double worst = 0;
  double seconds = 0;

  void add(const il::test::InformationTrial& trial, double taken) {
    ++problems;
    seconds += taken;
    if (trial.result.converged) {
      converged += taken <= most_seconds ? 1 : 0;
      missed += trial.covered() ? 0 : 1;
      worst = std::max(worst, std::abs(trial.result.value - trial.truth) / tolerance);
    }
  }
};

}  // namespace

int main(int argc, char** argv) {
  const il::Index count = argc > 1 ? std::stol(argv[1]) : 2000;
  const il::Index first = argc > 2 ? std::stol(argv[2]) : 0;
  std::map<std::string, Count> counts;
  for (il::Index seed = first; seed < first + count; ++seed) {
    const il::test::GeneratedProblem problem(seed);
    const auto seconds = [start = std::clock()] {
      return static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC;
    };
    il::test::InformationTrial trial{"out of time", 0, {}};
    try {
      trial = il::test::information_trial(
          problem, seed,
          {.tolerance = tolerance,
           .executor = il::Executor::serial(),
           .progress = [&](const il::Progress&) { return seconds() < most_seconds; }});
    } catch (const il::Cancelled&) {
      trial.result.lower = 0;
    }
    const double taken = seconds();
    const il::MutualInformation& result = trial.result;
    const std::string route(result.converged ? to_string(result.route) : "none");
    counts[route].add(trial, taken);
    counts["All"].add(trial, taken);
    if (argc > 3 || !result.converged || !trial.covered()) {
      std::fprintf(stderr, "%td: %s; %s by %s: %.3f in [%.3f, %.3f]%s, %.2f s\n", seed,
                   problem.description().c_str(), trial.offer.c_str(), route.c_str(), trial.truth,
                   result.lower, result.upper, trial.covered() ? "" : " MISSED", taken);
    }
  }
  std::puts("| Route | Problems | Converged in time | Missed | Worst, in tolerances | Mean s |");
  std::puts("|---|---|---|---|---|---|");
  for (const auto& [route, sum] : counts) {
    std::printf("| %s | %d | %d | %d | %.2f | %.2f |\n", route.c_str(), sum.problems, sum.converged,
                sum.missed, sum.worst, sum.seconds / sum.problems);
  }
}
