#pragma once

#include <functional>
#include <string>
#include <vector>

#include "support/experiment.hpp"

namespace mrf {

struct Contestant {
  std::string name;
  std::function<Eigen::ArrayXd(programs::Index steps, infolith::Rng rng)> loop;
};

/// Prints each contestant's information, and its share of the first one's.
inline void compare(int argc, char** argv, const std::vector<Contestant>& contestants) {
  const programs::Experiment experiment = programs::parse_experiment(
      argc, argv, "Chooses how to read each node of a Gaussian tree, beside exact planning.",
      {6, 25}, {100, 25}, 30);
  std::vector<programs::Curves> all;
  for (const Contestant& contestant : contestants) {
    const auto trial = [&](infolith::Rng rng) { return contestant.loop(experiment.steps, rng); };
    all.emplace_back(contestant.name, experiment.run(contestant.name, trial));
  }
  if (experiment.json) {
    programs::print_json(programs::json_by_planner(all));
    return;
  }
  const Eigen::ArrayXd exact = all.front().mean();
  programs::print_curves(
      fmt::format("Nats gained, and their share of exact planning's: mean of {} trials",
                  experiment.trials),
      all, [&](const programs::Curves& curves, programs::Index step) {
        const double nats = curves.mean()[step];
        return fmt::format("{:5.2f} {:5.1f}%", nats, 100 * nats / exact[step]);
      });
}

}  // namespace mrf
