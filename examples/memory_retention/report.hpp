#pragma once

#include <array>
#include <string>
#include <vector>

#include "support/experiment.hpp"

namespace retention {

using programs::Index;

struct Contestant {
  std::string name;
  Eigen::ArrayXd (*loop)(Index model, Index steps, infolith::Rng rng);
};

inline std::string quartile_cell(const programs::Curves& curves, Index step) {
  return fmt::format("{:.2f} ({:.2f}-{:.2f})", curves.quantile(0.5)[step],
                     curves.quantile(0.25)[step], curves.quantile(0.75)[step]);
}

/// Runs every contestant on participants of each kind, and prints how soon it finds the model.
inline void compare(int argc, char** argv, const std::vector<Contestant>& contestants) {
  const programs::Experiment experiment = programs::parse_experiment(
      argc, argv, "Tells two models of memory apart by choosing when to test recall.", {10, 50},
      {500, 100});
  const std::array<std::string, 2> truths{"power", "exponential"};
  std::vector<programs::Json::Member> results;
  for (Index model = 0; model < 2; ++model) {
    const std::string& truth = truths[static_cast<std::size_t>(model)];
    std::vector<programs::Curves> all;
    for (const Contestant& contestant : contestants) {
      const auto trial = [&](infolith::Rng rng) {
        return contestant.loop(model, experiment.steps, rng);
      };
      all.emplace_back(contestant.name, experiment.run(contestant.name, trial));
    }
    if (experiment.json) {
      results.emplace_back(truth, programs::json_by_planner(all));
    } else {
      programs::print_curves(
          fmt::format("Probability of the true {} model: median (quartiles) of {} trials", truth,
                      experiment.trials),
          all, quartile_cell);
    }
  }
  if (experiment.json) {
    programs::print_json(programs::Json::object(results));
  }
}

}  // namespace retention
