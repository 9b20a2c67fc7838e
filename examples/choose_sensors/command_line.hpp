#pragma once

#include <infolith/selection/options.hpp>

#include "support/table_program.hpp"
#include "support/targets.hpp"

namespace choose_sensors {

using namespace programs;

struct Settings {
  TableOptions table;
  std::optional<double> noise;
  std::optional<Index> count;
  std::optional<double> budget;
  std::vector<std::string> placed;
  std::vector<std::string> costs;   ///< NAME=COST
  std::vector<std::string> noises;  ///< NAME=SD
  TableOptions sensor_file;
  std::vector<std::string> targets;
  bool gaussian = false;
  double tolerance = 0.005;
  Index seed = 1;
  bool json = false;
  std::string report;
};

struct Problem {
  std::vector<std::string> names;
  /// A row for each scenario. Each column is centred and divided by its sensor's noise.
  Eigen::MatrixXd readings;
  infolith::SelectionOptions limits;  ///< The sensors in place are forced, and cost nothing.
  std::optional<Targets> targets{};
  /// For each sensor, 1 or, if its readings already include the noise, 0.
  std::vector<double> noises{};
};

/// In nats.
struct Estimate {
  double value = 0;
  double lower = 0;
  double upper = 0;
};

struct Choice {
  std::vector<Index> sensors{};         ///< Those in place come first.
  std::vector<Estimate> information{};  ///< Of each sensor together with all before it.
  std::optional<double> upper_bound{};  ///< On the information of any choice within the limits.
  std::optional<double> ceiling{};      ///< The entropy of the scenarios, if they are the prior.
  bool saturated =
      false;  ///< With targets: the rows are too few for the information to be trusted.
};

/// The chance that Monte Carlo error makes a reported certificate false. The bound gets half of it,
/// and the information of the chosen sensors and of those in place a quarter each.
inline constexpr double certificate_risk = 0.01;

[[nodiscard]] Settings read_settings(int argc, char** argv);
[[nodiscard]] Problem read_problem(const Settings& settings);
void print_choice(const Settings& settings, const Problem& problem, const Choice& choice);

}  // namespace choose_sensors
