#pragma once

// Flags and printing for the programs that compare planners over many simulated trials.

#include <algorithm>
#include <cmath>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include <infolith/core/executor.hpp>
#include <infolith/core/random.hpp>

#include "support/flags.hpp"
#include "support/output.hpp"
#include "support/plots.hpp"

namespace programs {

/// A planner's whole loop for one trial. It returns a row for each step and a column for each
/// measure of how well it is doing.
struct Contestant {
  std::string name;
  std::function<Eigen::ArrayXXd(Index steps, infolith::Rng rng)> loop;
};

/// One measure of one planner: a row for each trial and a column for each step.
struct Curves {
  std::string planner;
  Eigen::ArrayXXd values;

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
    return Json::object(
        {{"mean", mean()}, {"median", quantile(0.5)}, {"trials", values.rowwise()}});
  }
};

/// One measure of all planners.
struct Comparison {
  std::string key;    ///< In the JSON; not needed if there is only one comparison.
  std::string title;  ///< Of its table; empty if it gets none.
  std::vector<Curves> planners;

  [[nodiscard]] Plot plot() const {
    const std::string measure = title.substr(0, title.find_first_of(":,"));
    Plot plot{key, measure, "Lines are medians over the trials, and bands reach to the quartiles.",
              "step", measure};
    for (const Curves& curves : planners) {
      const Eigen::ArrayXd median = curves.quantile(0.5);
      const Eigen::ArrayXd low = curves.quantile(0.25);
      const Eigen::ArrayXd high = curves.quantile(0.75);
      plot.series.push_back(
          {curves.planner, Mark::line, mapped(indices_below(median.size()), [&](Index step) {
             return PlotPoint{static_cast<double>(step + 1),
                              median[step],
                              {{low[step], high[step]}},
                              curves.planner};
           })});
    }
    return plot;
  }

  [[nodiscard]] Json json() const {
    return Json::object(mapped(planners, &Curves::planner), mapped(planners, &Curves::json));
  }
};

class Experiment {
 public:
  struct Size {
    Index trials = 0;
    Index steps = 0;
  };
  using Cell = std::function<std::string(const Curves&, Index step)>;

  /// Reads the command line.
  Experiment(int argc, char** argv, const std::string& description, Size quick, Size full,
             double most_steps = 1000)
      : description_(description) {
    bool whole = false;
    std::optional<Index> trials;
    std::optional<Index> steps;
    Flags flags(description);
    flags.flag("--full", whole,
               fmt::format("The paper's size: {} trials of {} steps", full.trials, full.steps));
    flags.option("--trials", trials, fmt::format("By default {}", quick.trials),
                 between(2, 10'000));
    flags.option("--steps", steps, fmt::format("By default {}", quick.steps),
                 between(1, most_steps));
    flags.option("--seed", seed_, "Of all random numbers", at_least(0));
    flags.output(json_, report_);
    flags.parse(argc, argv);
    trials_ = trials.value_or((whole ? full : quick).trials);
    steps_ = steps.value_or((whole ? full : quick).steps);
  }

  /// The curves by measure and by planner. The trials run on all threads, and every planner gets
  /// the same engines, so they can be compared trial by trial.
  [[nodiscard]] std::vector<std::vector<Curves>> run(
      const std::vector<Contestant>& contestants) const {
    std::vector<std::vector<Curves>> measures;
    for (const Contestant& contestant : contestants) {
      const auto work = [&](Index trial) {
        return contestant.loop(steps_,
                               infolith::Rng::stream(static_cast<std::uint64_t>(seed_), trial));
      };
      const auto results = infolith::Executor{}.map(trials_, work, progress_bar(), contestant.name);
      measures.resize(static_cast<std::size_t>(results[0].cols()));
      for (Index measure = 0; measure < std::ssize(measures); ++measure) {
        const auto value = [&](Index trial, Index step) {
          return at(results, trial)(step, measure);
        };
        at(measures, measure)
            .push_back({contestant.name, Eigen::ArrayXXd::NullaryExpr(trials_, steps_, value)});
      }
    }
    return measures;
  }

  /// As JSON, or as tables with a column for each planner and a row for some of the steps.
  void print(const std::vector<Comparison>& all, const Cell& cell) const {
    std::vector<Plot> plots = mapped(all, &Comparison::plot);
    std::erase_if(plots, [](const Plot& plot) { return plot.title.empty(); });
    write_report(report_, description_, plots);
    if (json_) {
      const std::vector<Json> parts = mapped(all, &Comparison::json);
      print_json(all.size() == 1 ? parts[0] : Json::object(mapped(all, &Comparison::key), parts));
      return;
    }
    for (const Comparison& comparison : all) {
      if (!comparison.title.empty()) {
        print_curves(comparison, cell);
      }
    }
  }

 private:
  void print_curves(const Comparison& comparison, const Cell& cell) const {
    std::vector<std::string> header = mapped(comparison.planners, &Curves::planner);
    header.insert(header.begin(), "step");
    TextRows rows;
    const Index stride = (steps_ + 4) / 5;
    for (Index step = (steps_ - 1) % stride; step < steps_; step += stride) {
      rows.push_back({std::to_string(step + 1)});
      for (const Curves& curves : comparison.planners) {
        rows.back().push_back(cell(curves, step));
      }
    }
    fmt::print("{} of {} trials\n", comparison.title, trials_);
    print_table(header, rows);
    fmt::print("\n");
  }

  Index trials_ = 0;
  Index steps_ = 0;
  Index seed_ = 1;
  bool json_ = false;
  std::string report_;
  std::string description_;
};

}  // namespace programs
