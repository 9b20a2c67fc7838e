// Chooses the sensors whose joint readings say most about which scenario is the true one.

#include <infolith/selection.hpp>

#include "choose_sensors/command_line.hpp"
#include "choose_sensors/scenario_information.hpp"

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

/// Treats the rows as all that can happen, each equally likely.
Choice choose_for_scenarios(const Problem& problem, const Settings& settings) {
  il::Rng rng{static_cast<std::uint64_t>(settings.seed)};
  const ScenarioModel model(problem.readings, settings.tolerance, rng, problem.limits.progress);
  const il::Selection picked =
      il::greedy_select(ScenarioGains(model, rng), model.sensor_count(), problem.limits);

  // The search favours sensors whose samples were lucky, so fresh ones measure what it chose.
  Choice choice{.sensors = picked.items, .information = model.cumulative(picked.items, rng)};
  // No distribution is more informative than the Gaussian of the same covariance.
  const double gaussian_bound = choose_for_gaussian(problem).upper_bound.value_or(INFINITY);
  choice.upper_bound = std::min(gaussian_bound, scenario_bound(model, choice, problem.limits, rng));
  choice.ceiling = model.ceiling();
  return choice;
}

}  // namespace

int main(int argc, char** argv) {
  return programs::run([&] {
    const Settings settings = read_settings(argc, argv);
    const Problem problem = read_problem(settings);
    print_choice(
        settings, problem,
        settings.gaussian ? choose_for_gaussian(problem) : choose_for_scenarios(problem, settings));
  });
}
