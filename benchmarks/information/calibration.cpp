// How often mutual_information's interval and tolerance miss the truth, over many seeds.
// Arguments: the number of seeds, a factor on the tolerances, and a part of the names to run.
// Or the one argument "nested".

#include <algorithm>
#include <cstdio>
#include <set>
#include <string>

#include "support/problems.hpp"

namespace il = infolith;

namespace {

void calibrate(const il::test::Problem& problem, il::Index seeds, double loosening) {
  const double tolerance = loosening * problem.tolerance();
  const auto results = il::Executor{}.map(seeds, [&](il::Index seed) {
    il::Rng rng = il::Rng::stream(1, seed);
    return problem.adaptive(rng, {.tolerance = tolerance, .executor = il::Executor::serial()});
  });
  int converged = 0;
  int uncovered = 0;
  int too_far = 0;
  double squares = 0;
  double evaluations = 0;
  double pairs = 0;
  std::set<il::Route> routes;
  for (const il::MutualInformation& result : results) {
    const double error = std::abs(result.value - problem.truth);
    converged += result.converged ? 1 : 0;
    uncovered += problem.covered_by(result) ? 0 : 1;
    too_far += result.converged && error > tolerance + problem.truth_error ? 1 : 0;
    squares += error * error;
    evaluations += static_cast<double>(result.evaluations);
    pairs += static_cast<double>(result.pairs);
    routes.insert(result.route);
  }
  std::string names;
  for (const il::Route route : routes) {
    names += (names.empty() ? "" : ", ") + std::string(to_string(route));
  }
  const auto count = static_cast<double>(seeds);
  std::printf("| %s | %.4g | %g | %s | %d | %d | %d | %.2g | %.2g | %.2g |\n", problem.name.c_str(),
              problem.truth, tolerance, names.c_str(), converged, uncovered, too_far,
              std::sqrt(squares / count), evaluations / count, pairs / count);
  std::fflush(stdout);
}

/// The same for nested_information's bracket at N = M = 1000.
void calibrate_nested(const il::test::Problem& problem) {
  const auto covered = il::Executor{}.map(200, [&](il::Index seed) {
    il::Rng rng = il::Rng::stream(1, seed);
    return problem.covered_by(problem.nested(rng, {.outer = 1000, .inner = 1000}));
  });
  std::printf("| %s | %td |\n", problem.name.c_str(),
              std::count(covered.begin(), covered.end(), false));
}

}  // namespace

int main(int argc, char** argv) {
  if (argc > 1 && std::string(argv[1]) == "nested") {
    std::puts("| Model | Misses in 200 |\n|---|---|");
    for (const il::test::Problem& problem : il::test::reference_problems()) {
      if (problem.nested) {
        calibrate_nested(problem);
      }
    }
    return 0;
  }
  const il::Index seeds = argc > 1 ? std::stol(argv[1]) : 200;
  const double loosening = argc > 2 ? std::stod(argv[2]) : 1;
  const std::string wanted = argc > 3 ? argv[3] : "";
  std::puts(
      "| Model | Nats | Tolerance | Route | Converged | Interval missed | Tolerance missed "
      "| RMSE | Evaluations | Pairs |\n|---|---|---|---|---|---|---|---|---|---|");
  for (const auto& problems : {il::test::reference_problems(), il::test::awkward_problems()}) {
    for (const il::test::Problem& problem : problems) {
      if (problem.name.find(wanted) != std::string::npos) {
        calibrate(problem, seeds, loosening);
      }
    }
  }
}
