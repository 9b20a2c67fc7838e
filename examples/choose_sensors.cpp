// Chooses the sensors whose joint readings say most about which scenario is the true one.

#include <map>

#include <infolith/information.hpp>
#include <infolith/planning/batch.hpp>
#include <infolith/selection.hpp>

#include "choose_sensors/command_line.hpp"

namespace {

namespace il = infolith;
using namespace choose_sensors;

/// Treats the readings as Gaussian, with the scenarios' covariance. Everything is then exact.
Choice choose_for_gaussian(const Problem& problem) {
  const Eigen::MatrixXd& readings = problem.readings;
  // Dividing the covariance by rows - 1 is the same as multiplying the noise variance by it.
  const double noise = std::sqrt(static_cast<double>(readings.rows() - 1));
  const auto objective = il::GaussianSensorInformation::from_factor(readings.transpose(), noise);
  const il::Selection picked = il::greedy_select(objective, readings.cols(), problem.limits);

  Choice choice{.sensors = picked.items, .upper_bound = picked.upper_bound};
  double total = 0;
  for (const double gain : picked.gains) {
    total += gain;
    choice.information.push_back({total, total, total});
  }
  return choice;
}

/// The entropy of the distinct rows, which no readings can exceed.
double row_entropy(const Eigen::MatrixXd& readings) {
  std::map<std::vector<double>, double> shares;
  for (const auto row : readings.rowwise()) {
    shares[{row.begin(), row.end()}] += 1 / static_cast<double>(readings.rows());
  }
  double entropy = 0;
  for (const auto& row : shares) {
    entropy -= row.second * std::log(row.second);
  }
  return std::max(entropy, 0.0);
}

il::BatchOptions batch_options(const Problem& problem) {
  const il::SelectionOptions& limits = problem.limits;
  return {.count = std::min(limits.count.value(), std::ssize(problem.names)),
          .progress = limits.progress,
          .costs = limits.costs,
          .budget = limits.budget,
          .forced = limits.forced,
          .confidence = 1 - certificate_risk / 2};
}

/// Treats the rows as a sample of runs, and learns some of their columns.
Choice choose_for_targets(const Problem& problem, const Targets& targets,
                          const Settings& settings) {
  il::Rng rng{static_cast<std::uint64_t>(settings.seed)};
  const auto reading = il::simulator([&](Index row, Index sensor, il::Rng& random) {
    return problem.readings(row, sensor) + at(problem.noises, sensor) * random.normal();
  });
  il::Batch batch;
  targets.learn(il::Ensemble(indices_below(problem.readings.rows())), true, [&](const auto& rows) {
    batch = il::best_batch(rows, reading, indices_below(std::ssize(problem.names)), rng,
                           batch_options(problem));
  });
  Choice choice{.sensors = batch.indices, .saturated = batch.saturated};
  double total = 0;
  for (const double gain : batch.gains) {
    total += gain;
    choice.information.push_back(
        {total, total - 2 * batch.standard_error, total + 2 * batch.standard_error});
  }
  return choice;
}

/// Treats the rows as all that can happen, each equally likely.
Choice choose_for_scenarios(const Problem& problem, const Settings& settings) {
  il::Rng rng{static_cast<std::uint64_t>(settings.seed)};
  const il::Scenarios scenarios(problem.readings);
  const auto reading = il::gaussian_likelihood(scenarios.model(), 1.0);
  const std::vector<Index> sensors = indices_below(std::ssize(problem.names));
  const il::SelectionOptions& limits = problem.limits;
  const il::Batch batch = il::best_batch(scenarios, reading, sensors, rng, batch_options(problem));

  const double ceiling = row_entropy(problem.readings);
  // No distribution is more informative than the Gaussian of the same covariance.
  const double bound = std::min({batch.upper_bound.value_or(ceiling), ceiling,
                                 choose_for_gaussian(problem).upper_bound.value_or(ceiling)});
  Choice choice{.upper_bound = bound, .ceiling = ceiling};
  Estimate total;
  for (const Index sensor : batch.indices) {
    choice.sensors.push_back(sensor);
    if (total.lower >= ceiling - settings.tolerance) {
      total.upper = ceiling;
    } else {
      // The certificate rests on two of the totals. One sensor alone is cheap to measure finely.
      const std::size_t size = choice.sensors.size();
      const bool certified = size == limits.forced.size() || size == batch.indices.size();
      const auto found =
          il::mutual_information(scenarios, reading, choice.sensors, rng,
                                 {.tolerance = settings.tolerance / (size == 1 ? 5 : 1),
                                  .confidence = 1 - certificate_risk / (certified ? 4 : 1),
                                  .progress = limits.progress});
      // More sensors never say less, and none says more than the ceiling.
      const double value = std::min(std::max(found.value, total.value), ceiling);
      total = {value, std::min(found.lower, value), std::clamp(found.upper, value, ceiling)};
    }
    choice.information.push_back(total);
  }
  return choice;
}

}  // namespace

int main(int argc, char** argv) {
  return programs::run([&] {
    const Settings settings = read_settings(argc, argv);
    const Problem problem = read_problem(settings);
    print_choice(settings, problem,
                 problem.targets     ? choose_for_targets(problem, *problem.targets, settings)
                 : settings.gaussian ? choose_for_gaussian(problem)
                                     : choose_for_scenarios(problem, settings));
  });
}
