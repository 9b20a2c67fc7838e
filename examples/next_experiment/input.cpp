#include <algorithm>
#include <cmath>

#include "next_experiment/command_line.hpp"

namespace next_experiment {
namespace {

constexpr double most_noise_widths = 1e12;
constexpr Index most_measurements = 100'000;
constexpr Index most_batch_gains = 20'000;

/// A drug's concentration hour by hour, for 500 pairs of rates of uptake and of clearance.
Table simulated_scenarios(const TableOptions& options) {
  const std::vector<double> hours{0.25, 0.5, 1, 2, 4, 8, 12, 24};
  infolith::Rng rng{1};
  Eigen::MatrixXd levels(500, std::ssize(hours));
  for (Index row = 0; row < levels.rows(); ++row) {
    const double uptake = 1.5 * std::exp(0.4 * rng.normal());
    const double clearance = 0.1 * std::exp(0.3 * rng.normal());
    for (Index k = 0; k < levels.cols(); ++k) {
      levels(row, k) =
          20 * (std::exp(-clearance * at(hours, k)) - std::exp(-uptake * at(hours, k)));
    }
  }
  const auto names = mapped(hours, [](double hour) { return fmt::format("hour {}", hour); });
  return simulated_table(names, levels, options);
}

void describe(const Targets& targets) {
  const std::string name = in_quotes(targets.names.front());
  const Index levels = std::ssize(targets.first.levels);
  if (targets.are_numbers) {
    note("learning {} as numbers, with the rows as a sample of runs", listed(targets.names));
    return;
  }
  note("{} has {} classes: {}", name, levels, listed(targets.first.levels));
  if (levels > 2 && 2 * levels > targets.values.rows()) {
    warn("{} takes {} values in {} rows, so learning it is nearly learning the scenario", name,
         levels, targets.values.rows());
  }
}

Problem read_scenarios(const Settings& settings) {
  Table table = settings.table.file.empty() ? simulated_scenarios(settings.table)
                                            : read_table(settings.table);
  const std::vector<Index> targets =
      mapped(settings.targets, [&](const std::string& name) { return table.column(name); });
  std::vector<Index> special = targets;
  if (!settings.weights.empty()) {
    special.push_back(table.column(settings.weights));
  }
  const std::vector<Index> columns = table.complete(special, table.numeric_variables(special));
  if (table.rows() < 2) {
    fail("{} needs at least two scenarios", table.file());
  }
  if (std::ssize(columns) > most_measurements) {
    fail("{} has {} measurements; the limit is {}", table.file(), columns.size(),
         most_measurements);
  }
  const Eigen::VectorXd weights = settings.weights.empty()
                                      ? Eigen::VectorXd::Ones(table.rows()).eval()
                                      : table.weights(special.back());
  if (weights.maxCoeff() == 0) {
    fail("{}: all weights are 0", table.file());
  }
  Problem problem{{table.matrix(columns), weights}, table.names(columns), table.lines()};
  warn_of_bookkeeping(problem.names);
  problem.includes_noise = !settings.noise && !settings.table.file.empty();
  if (problem.includes_noise && table.rows() < least_runs) {
    fail("{} has {} rows, but without --noise it needs {} or more", table.file(), table.rows(),
         least_runs);
  }
  if (!targets.empty()) {
    describe(problem.targets.emplace(table, targets));
  }
  return problem;
}

/// Among few rows, a sharp reading of any column at all gives away the row, and with it the class.
void warn_of_sharp_readings(const Problem& problem, double noise) {
  constexpr double notable_nats = 0.1;
  const Eigen::MatrixXd& table = problem.scenarios.predictions();
  const auto rows = static_cast<double>(table.rows());
  const double widest =
      (table.rowwise() - table.colwise().mean()).colwise().norm().maxCoeff() / std::sqrt(rows);
  const auto classes = static_cast<double>(problem.targets.value().first.levels.size());
  if (table.rows() >= least_runs && (classes - 1) * widest / noise / rows > notable_nats) {
    warn(
        "the rows are taken as all that can happen, and readings this sharp nearly tell which is "
        "true; if they are a sample of runs, pass --sample");
  }
}

void check_scale(const Problem& problem, const Measurement& measurement, double value) {
  const double largest =
      problem.scenarios.predictions().col(measurement.column).cwiseAbs().maxCoeff();
  if (measurement.noise > 0 &&
      std::max(largest, std::abs(value)) > most_noise_widths * measurement.noise) {
    fail("{} reaches {:g}, which is over {:g} times the noise; check the units",
         in_quotes(at(problem.names, measurement.column)), std::max(largest, std::abs(value)),
         most_noise_widths);
  }
}

}  // namespace

Settings read_settings(int argc, char** argv) {
  Settings settings;
  Flags flags("Says what to measure next, to learn which scenario is the true one.");
  flags.table(settings.table,
              "A row for each scenario, and a column for each possible measurement");
  flags.second_table(
      "--readings", settings.readings,
      "A CSV file with the columns measurement, value and perhaps noise, or with the "
      "scenarios' own column names",
      false);
  flags.option(
      "--noise", settings.noise,
      "The standard deviation of a reading. Leave it out if the rows already include the noise",
      positive);
  flags.option("--count", settings.count, "How many different measurements to make at once",
               between(1, 100));
  flags.option("--target", settings.targets,
               "Learn these columns of numbers or classes, not the whole scenario");
  flags.flag("--sample", settings.sample,
             "With a target of classes: the rows are a sample of runs, not all that can happen");
  flags.option("--weights", settings.weights, "The column of the scenarios' prior weights");
  flags.flag("--once", settings.once, "Do not suggest what has been read already");
  flags.option("--seed", settings.seed, "Of the random numbers", at_least(0));
  flags.output(settings.json, settings.report);
  flags.parse(argc, argv);
  take_file_from(settings.targets, settings.table);
  if (!settings.noise && !settings.table.file.empty() && settings.targets.empty()) {
    fail(
        "--noise is needed: the standard deviation of a reading, in the table's units; if the rows "
        "already include the noise, give --target instead");
  }
  return settings;
}

Problem read_problem(const Settings& settings) {
  Problem problem = read_scenarios(settings);
  const double noise = settings.noise.value_or(problem.includes_noise ? 0 : 0.5);
  if (!settings.readings.file.empty()) {
    read_readings(settings, noise, problem);
  }
  if (problem.targets && !problem.targets->are_numbers && !problem.includes_noise &&
      !settings.sample) {
    warn_of_sharp_readings(problem, noise);
  }
  std::vector<bool> open(problem.names.size(), true);
  for (const Reading& reading : problem.readings) {
    check_scale(problem, reading.measurement, reading.value);
    at(open, reading.measurement.column) = !settings.once && !problem.includes_noise;
  }
  for (Index column = 0; column < std::ssize(open); ++column) {
    if (at(open, column)) {
      check_scale(problem, problem.candidates.emplace_back(Measurement{column, noise}), 0);
    }
  }
  const Index candidates = std::ssize(problem.candidates);
  if (candidates < settings.count) {
    fail("--count is {}, but only {} measurements are open", settings.count, candidates);
  }
  if (settings.count > 1 && settings.count * candidates > most_batch_gains) {
    fail("--count times the {} measurements must be at most {}", candidates, most_batch_gains);
  }
  return problem;
}

}  // namespace next_experiment
