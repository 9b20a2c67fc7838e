#include <set>

#include <infolith/core/random.hpp>

#include "choose_sensors/command_line.hpp"

namespace choose_sensors {
namespace {

constexpr Index most_sensors_chosen = 1000;
constexpr Index most_scenarios = 100'000;
constexpr double simulated_noise = 1;

/// A plume of random place, width and strength along a road with a site at every kilometre.
Table simulated_plumes(const TableOptions& options) {
  infolith::Rng rng{1};
  const Eigen::ArrayXd sites = Eigen::ArrayXd::LinSpaced(25, 0, 24);
  Eigen::MatrixXd readings(500, sites.size());
  for (auto row : readings.rowwise()) {
    const double place = 12 + 5 * rng.normal();
    const double width = 2 + 3 * rng.uniform();
    row = 5 * std::exp(0.4 * rng.normal()) * (-((sites - place) / width).square()).exp();
  }
  const auto names = mapped(sites, [](double site) { return fmt::format("km{}", site); });
  return simulated_table(names, readings, options);
}

/// What is known of each column of the scenarios as a sensor.
struct SensorFacts {
  std::vector<std::optional<double>> noises;
  std::vector<std::optional<double>> costs;
};

void assign_pairs(const char* flag, const std::vector<std::string>& pairs, const Table& table,
                  std::vector<std::optional<double>>& values) {
  for (const std::string& pair : pairs) {
    const std::size_t sign = std::min(pair.rfind('='), pair.size());
    const std::string_view number = trimmed(std::string_view(pair).substr(sign));
    const bool plain = !number.empty() && number.find(',') == std::string_view::npos;
    const auto value = plain ? parse_number(trimmed(number.substr(1))) : std::nullopt;
    if (!value) {
      fail("{} needs NAME=NUMBER, but got {}", flag, in_quotes(pair));
    }
    at(values, table.column(pair.substr(0, sign))) = value;
  }
}

void read_sensor_file(const Table& list, const Table& table, SensorFacts& facts) {
  const Index name = list.find("name") ? list.column("name") : list.column("sensor");
  const std::optional<Index> noise = list.find("noise");
  const std::optional<Index> cost = list.find("cost");
  if (!noise && !cost) {
    fail("{} needs a column 'noise' or 'cost'", list.file());
  }
  list.warn_of_unused({name, noise, cost}, "'sensor', 'noise' and 'cost'");
  std::set<Index> seen;
  for (Index row = 0; row < list.rows(); ++row) {
    if (!table.find(list.text(row, name))) {
      fail("{}: {} has no sensor {}; {}", list.place(row, name), table.file(),
           in_quotes(list.text(row, name)),
           list.text(row, name).empty()
               ? "name it, or pass the line to --skip-lines"
               : suggestion(list.text(row, name), table.names(indices_below(table.columns()))));
    }
    const Index sensor = table.column(list.text(row, name));
    if (!seen.insert(sensor).second) {
      fail("{}: {} is listed twice", list.place(row, name), in_quotes(table.name(sensor)));
    }
    if (noise && !list.is_missing(row, *noise)) {
      at(facts.noises, sensor) = list.number(row, *noise);
    }
    if (cost && !list.is_missing(row, *cost)) {
      at(facts.costs, sensor) = list.number(row, *cost);
    }
  }
}

SensorFacts read_facts(const Settings& settings, const Table& table) {
  const auto columns = static_cast<std::size_t>(table.columns());
  SensorFacts facts{std::vector(columns, settings.noise),
                    std::vector<std::optional<double>>(columns)};
  if (!settings.sensor_file.file.empty()) {
    use_second_table(settings.sensor_file,
                     [&](Table& list) { read_sensor_file(list, table, facts); });
  }
  assign_pairs("--sensor-noise", settings.noises, table, facts.noises);
  assign_pairs("--cost", settings.costs, table, facts.costs);
  return facts;
}

void standardise(Eigen::MatrixXd::ColXpr readings, const std::string& name,
                 std::optional<double> noise) {
  if (!noise) {
    fail(
        "sensor {} has no noise; pass --noise with its standard deviation, or --target if the rows "
        "already include it",
        in_quotes(name));
  }
  if (!(*noise > 0 && std::isfinite(*noise))) {
    fail("the noise of {} must be positive and finite, but is {}", in_quotes(name), *noise);
  }
  readings = (readings.array() - double{readings[0]}) / *noise;
  if (!(readings.cwiseAbs().maxCoeff() <= 1e12)) {
    fail("the readings of {} spread over more than 1e12 times their noise", in_quotes(name));
  }
  readings.array() -= readings.mean();
}

std::vector<double> sensor_costs(const Table& table, const std::vector<Index>& sensors,
                                 const SensorFacts& facts, const std::vector<Index>& placed) {
  std::vector<double> costs;
  std::vector<std::string> unpriced;
  for (const Index sensor : sensors) {
    const bool in_place = std::count(placed.begin(), placed.end(), std::ssize(costs)) > 0;
    costs.push_back(in_place ? 0 : at(facts.costs, sensor).value_or(1));
    if (!(costs.back() >= 0 && std::isfinite(costs.back()))) {
      fail("the cost of {} must be finite and at least 0, but is {}", in_quotes(table.name(sensor)),
           costs.back());
    }
    if (!in_place && !at(facts.costs, sensor)) {
      unpriced.push_back(table.name(sensor));
    }
  }
  if (!unpriced.empty()) {
    note("no cost is given for {}, so each costs 1", listed(unpriced));
  }
  return costs;
}

infolith::SelectionOptions search_limits(const Settings& settings, const Table& table,
                                         const std::vector<Index>& sensors,
                                         const SensorFacts& facts) {
  infolith::SelectionOptions limits{.budget = settings.budget, .progress = progress_bar()};
  for (const std::string& name : settings.placed) {
    const Index position =
        std::find(sensors.begin(), sensors.end(), table.column(name)) - sensors.begin();
    if (position == std::ssize(sensors)) {
      fail("{} is in place, but its column was left out", in_quotes(name));
    }
    if (std::count(limits.forced.begin(), limits.forced.end(), position) == 0) {
      limits.forced.push_back(position);
    }
  }
  if (settings.budget) {
    limits.costs = sensor_costs(table, sensors, facts, limits.forced);
  } else if (facts.costs != decltype(facts.costs)(facts.costs.size())) {
    note("the costs have no effect without --budget");
  }
  limits.count = std::ssize(limits.forced) +
                 settings.count.value_or(settings.budget ? most_sensors_chosen : 5);
  return limits;
}

}  // namespace

Settings read_settings(int argc, char** argv) {
  Settings settings;
  Flags flags("Chooses the sensors whose joint readings say most about which scenario is true.");
  flags.option("--noise", settings.noise, "The standard deviation of a reading's error", positive);
  flags.option("--count", settings.count, "How many sensors to add (5 unless there is a budget)",
               between(1, most_sensors_chosen));
  flags.option("--placed", settings.placed, "Sensors that are already in place");
  flags.option("--budget", settings.budget, "The most that the new sensors may cost", at_least(0));
  flags.option("--cost", settings.costs, "NAME=COST for each sensor that does not cost 1");
  flags.option("--sensor-noise", settings.noises, "NAME=SD for each sensor whose noise differs");
  flags.second_table("--sensors", settings.sensor_file,
                     "The same as a table, with the columns sensor and noise or cost", false);
  flags.option("--target", settings.targets,
               "Learn these columns of numbers or classes. The rows are then a sample of runs, "
               "which need no --noise if they include it");
  flags.flag("--gaussian", settings.gaussian,
             "Fit a Gaussian to the scenarios; its information does not stop at log(rows)");
  flags.option("--tolerance", settings.tolerance, "On the information, in nats", between(1e-4, 1));
  flags.option("--seed", settings.seed, "Of the simulated readings", at_least(0));
  flags.output(settings.json, settings.report);
  flags.table(settings.table, "A CSV file with a row per scenario and a column per sensor");
  flags.parse(argc, argv);
  settings.table.keep.insert(settings.table.keep.end(), settings.placed.begin(),
                             settings.placed.end());
  take_file_from(settings.targets, settings.table);
  if (settings.gaussian && !settings.targets.empty()) {
    fail("--gaussian learns the whole scenario, so it cannot go with --target");
  }
  if (settings.table.file.empty() && !settings.noise) {
    settings.noise = simulated_noise;
  }
  return settings;
}

Problem read_problem(const Settings& settings) {
  Table table =
      settings.table.file.empty() ? simulated_plumes(settings.table) : read_table(settings.table);
  const std::vector<Index> targets =
      mapped(settings.targets, [&](const std::string& name) { return table.column(name); });
  const std::vector<Index> sensors = table.complete(targets, table.numeric_variables(targets));
  if (!targets.empty() && table.rows() < least_runs) {
    fail("{} has {} rows, but with --target it needs {} or more", table.file(), table.rows(),
         least_runs);
  }
  if (table.rows() < 2) {
    fail("{} has one scenario, so there is nothing to learn", table.file());
  }
  if (table.rows() > most_scenarios && !settings.gaussian && targets.empty()) {
    fail("{} has more scenarios than the limit of {}; pass --gaussian, or a sample of the rows",
         table.file(), most_scenarios);
  }
  const SensorFacts facts = read_facts(settings, table);
  Problem problem{table.names(sensors), table.matrix(sensors),
                  search_limits(settings, table, sensors, facts)};
  warn_of_bookkeeping(problem.names);
  for (Index k = 0; k < problem.readings.cols(); ++k) {
    const std::optional<double>& noise = at(facts.noises, at(sensors, k));
    problem.noises.push_back(noise ? 1 : 0);
    if (noise || targets.empty()) {
      standardise(problem.readings.col(k), at(problem.names, k), noise);
    }
  }
  if (!targets.empty()) {
    problem.targets.emplace(table, targets);
  }
  return problem;
}

}  // namespace choose_sensors
