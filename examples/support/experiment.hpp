#pragma once

// Flags and printing for the programs that compare planners over many simulated trials.

#include <algorithm>
#include <cmath>
#include <optional>
#include <string>
#include <vector>

#include <infolith/core/executor.hpp>
#include <infolith/core/random.hpp>

#include "support/flags.hpp"
#include "support/json.hpp"
#include "support/output.hpp"

namespace programs {

struct ExperimentSize {
  Index trials = 0;
  Index steps = 0;
};

struct Experiment {
  Index trials = 0;
  Index steps = 0;
  Index seed = 1;
  bool json = false;

  /// The results of `trial(rng)`, over all threads. Every planner gets the same engines, so they
  /// can be compared trial by trial.
  template <class Trial>
  [[nodiscard]] auto run(std::string_view name, const Trial& trial) const {
    const auto work = [&](Index k) {
      return trial(infolith::Rng::stream(static_cast<std::uint64_t>(seed), k));
    };
    return infolith::Executor{}.map(trials, work, progress_bar(), name);
  }
};

[[nodiscard]] inline Experiment parse_experiment(int argc, char** argv,
                                                 const std::string& description,
                                                 ExperimentSize quick, ExperimentSize full,
                                                 Index most_steps = 1000) {
  Experiment experiment;
  bool whole = false;
  std::optional<Index> trials;
  std::optional<Index> steps;
  Flags flags(description);
  flags.flag("--full", whole,
             fmt::format("The paper's size: {} trials of {} steps", full.trials, full.steps));
  flags.option("--trials", trials, fmt::format("By default {}", quick.trials), between(2, 10'000));
  flags.option("--steps", steps, fmt::format("By default {}", quick.steps),
               between(1, static_cast<double>(most_steps)));
  flags.option("--seed", experiment.seed, "Of all random numbers", at_least(0));
  flags.flag("--json", experiment.json, "Print every step as JSON");
  flags.parse(argc, argv);
  experiment.trials = trials.value_or((whole ? full : quick).trials);
  experiment.steps = steps.value_or((whole ? full : quick).steps);
  return experiment;
}

/// One measure of one planner: a row for each trial and a column for each step.
struct Curves {
  std::string planner;
  Eigen::ArrayXXd values;

  /// `curve(trial)` gives one trial's value after each step.
  template <class Trial, class Curve = std::identity>
  Curves(std::string name, const std::vector<Trial>& trials, const Curve& curve = {})
      : planner(std::move(name)),
        values(std::ssize(trials), std::invoke(curve, trials.front()).size()) {
    for (Index row = 0; row < values.rows(); ++row) {
      values.row(row) = std::invoke(curve, trials[static_cast<std::size_t>(row)]).transpose();
    }
  }

  [[nodiscard]] Eigen::ArrayXd mean() const { return values.colwise().mean().transpose(); }

  [[nodiscard]] Eigen::ArrayXd quantile(double level) const {
    const double place = level * static_cast<double>(values.rows() - 1);
    const auto below = static_cast<Index>(place);
    return Eigen::ArrayXd::NullaryExpr(values.cols(), [&](Index step) {
      Eigen::ArrayXd sorted = values.col(step);
      std::sort(sorted.begin(), sorted.end());
      return std::lerp(sorted[below], sorted[below + 1], place - std::floor(place));
    });
  }

  [[nodiscard]] Json json() const {
    std::vector<Eigen::ArrayXd> trials;
    for (Index row = 0; row < values.rows(); ++row) {
      trials.emplace_back(values.row(row).transpose());
    }
    return Json::object({{"mean", mean()}, {"median", quantile(0.5)}, {"trials", trials}});
  }
};

[[nodiscard]] inline Json json_by_planner(const std::vector<Curves>& all) {
  std::vector<Json::Member> members;
  members.reserve(all.size());
  for (const Curves& curves : all) {
    members.emplace_back(curves.planner, curves.json());
  }
  return Json::object(members);
}

/// A column for each planner and a row for some of the steps, filled by `cell(curves, step)`.
template <class Cell>
void print_curves(const std::string& title, const std::vector<Curves>& all, const Cell& cell) {
  std::vector<std::string> header{"step"};
  for (const Curves& curves : all) {
    header.push_back(curves.planner);
  }
  std::vector<std::vector<std::string>> rows;
  const Index steps = all.front().values.cols();
  for (Index step = (steps - 1) % ((steps + 4) / 5); step < steps; step += (steps + 4) / 5) {
    rows.push_back({std::to_string(step + 1)});
    for (const Curves& curves : all) {
      rows.back().push_back(cell(curves, step));
    }
  }
  fmt::print("{}\n", title);
  print_table(header, rows);
  fmt::print("\n");
}

[[nodiscard]] inline std::string mean_cell(const Curves& curves, Index step) {
  return fmt::format("{:.3f}", curves.mean()[step]);
}

}  // namespace programs
