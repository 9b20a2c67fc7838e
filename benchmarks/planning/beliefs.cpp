// Simulation-based calibration of beliefs on generated problems. The arguments are the number of
// problems, and optionally the least number of modes that they must have.

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <ctime>
#include <string>
#include <vector>

#include "support/generated_beliefs.hpp"

namespace {

namespace il = infolith;
using il::Index;
using il::test::BeliefTrial;

/// The share of the trials for which `holds`, with its binomial standard error.
template <class Predicate>
void print_share(const std::string& name, const std::vector<BeliefTrial>& trials,
                 const Predicate& holds) {
  const auto count = static_cast<double>(trials.size());
  const double share =
      static_cast<double>(std::count_if(trials.begin(), trials.end(), holds)) / count;
  std::printf("%-50s %5.1f%% +- %.1f of %zu\n", name.c_str(), 100 * share,
              100 * std::sqrt(share * (1 - share) / count), trials.size());
}

void print_summary(std::vector<BeliefTrial> trials, std::vector<double> seconds) {
  print_share("refitted", trials, [](const BeliefTrial& trial) { return trial.refits > 0; });
  print_share("flagged", trials, [](const BeliefTrial& trial) { return trial.flagged; });
  std::erase_if(trials, [](const BeliefTrial& trial) { return trial.flagged; });
  for (std::size_t k = 0; k < BeliefTrial::quantities.size(); ++k) {
    print_share(std::string("unflagged, covers ") + BeliefTrial::quantities[k], trials,
                [&](const BeliefTrial& trial) { return trial.covered[k]; });
  }
  print_share("unflagged, lost a mode", trials,
              [](const BeliefTrial& trial) { return trial.lost_modes > 0; });
  std::sort(seconds.begin(), seconds.end());
  std::printf("processor seconds: median %.3f, 9 in 10 below %.3f, most %.1f\n",
              seconds[seconds.size() / 2], seconds[seconds.size() * 9 / 10], seconds.back());
}

}  // namespace

int main(int argc, char** argv) {
  const std::vector<std::string> words(argv + 1, argv + argc);
  const Index count = words.empty() ? 1000 : std::stol(words[0]);
  const Index least_modes = words.size() > 1 ? std::stol(words[1]) : 1;
  if (count < 1 || least_modes > 64) {
    std::fputs("Give at least 1 problem, and at most 64 modes.\n", stderr);
    return 2;
  }
  std::vector<BeliefTrial> trials;
  std::vector<double> seconds;
  for (Index seed = 0; std::ssize(trials) < count; ++seed) {
    const il::test::GeneratedProblem problem(seed);
    if (Index{1} << problem.mirrors < least_modes) {
      continue;
    }
    const std::clock_t start = std::clock();
    const BeliefTrial& trial =
        trials.emplace_back(il::test::belief_trial(problem, il::Rng::stream(1, seed)));
    seconds.push_back(static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC);
    if (trial.flagged || trial.refits > 0 || trial.lost_modes > 0) {
      std::printf("problem %td (%s): %td refits, %td modes lost, %.1f s%s\n", seed,
                  problem.description().c_str(), trial.refits, trial.lost_modes, seconds.back(),
                  trial.flagged ? ", flagged" : "");
    }
  }
  print_summary(trials, seconds);
}
