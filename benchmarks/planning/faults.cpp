// A search for wrong choices of best_action and best_batch, over generated problems of known
// information. Arguments: "choices" or "batches", how many problems, the first seed, and "all" to
// list every problem instead of the doubtful ones.

#include <cstdio>
#include <ctime>
#include <map>
#include <string>

#include "support/generated_plans.hpp"

namespace il = infolith;
using il::test::GeneratedProblem;
using il::test::PlanTrial;

namespace {

/// About the most that a few thousand latents can show.
constexpr double ceiling = 6;

bool far_off(const PlanTrial& trial) {
  return std::abs(trial.information - trial.chosen) > 3 * trial.standard_error + 0.001;
}

struct Count {
  int problems = 0;
  int flagged = 0;
  int sure = 0;
  int sure_and_right = 0;
  int far = 0;
  double loss = 0;
  double expected_loss = 0;
  double seconds = 0;

  void add(const PlanTrial& trial, double taken) {
    ++problems;
    seconds += taken;
    flagged += trial.saturated ? 1 : 0;
    if (!trial.saturated) {
      sure += trial.sure() ? 1 : 0;
      sure_and_right += trial.sure() && trial.right() ? 1 : 0;
      far += far_off(trial) ? 1 : 0;
      loss += trial.best - trial.chosen;
      expected_loss += trial.expected_loss;
    }
  }
};

}  // namespace

int main(int argc, char** argv) {
  const bool batches = argc > 1 && std::string(argv[1]) == "batches";
  const il::Index count = argc > 2 ? std::stol(argv[2]) : 2000;
  const il::Index first = argc > 3 ? std::stol(argv[3]) : 0;
  std::map<std::string, Count> counts;
  for (il::Index seed = first; seed < first + count; ++seed) {
    const GeneratedProblem problem(seed);
    if (batches && problem.core != GeneratedProblem::linear) {
      continue;
    }
    const std::clock_t start = std::clock();
    const PlanTrial trial = batches ? batch_trial(problem, seed) : choice_trial(problem, seed);
    const double taken = static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC;
    counts[trial.offer + (trial.best > ceiling ? ", over 6 nats" : ", up to 6 nats")].add(trial,
                                                                                          taken);
    counts["All"].add(trial, taken);
    if (argc > 4 || (trial.sure() && !trial.right()) || (!trial.saturated && far_off(trial))) {
      std::fprintf(stderr,
                   "%td: %s; %s: best %.3f, chosen %.3f as %.3f +- %.3f, P %.2f%s, %.2f s\n", seed,
                   problem.description().c_str(), trial.offer.c_str(), trial.best, trial.chosen,
                   trial.information, trial.standard_error, trial.probability_best,
                   trial.saturated ? ", saturated" : "", taken);
    }
  }
  std::puts(
      "| Prior | Problems | Flagged | Sure | Sure and right | Off by 3 errors | Mean loss | "
      "Expected | Mean s |");
  std::puts("|---|---|---|---|---|---|---|---|---|");
  for (const auto& [prior, sum] : counts) {
    const double unflagged = std::max(sum.problems - sum.flagged, 1);
    std::printf("| %s | %d | %d | %d | %d | %d | %.4f | %.4f | %.2f |\n", prior.c_str(),
                sum.problems, sum.flagged, sum.sure, sum.sure_and_right, sum.far,
                sum.loss / unflagged, sum.expected_loss / unflagged, sum.seconds / sum.problems);
  }
}
