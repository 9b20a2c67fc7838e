#pragma once

#include <optional>
#include <string>
#include <vector>

#include "choose_sensors/problem.hpp"
#include "support/table_options.hpp"

namespace choose_sensors {

struct Settings {
  programs::TableOptions table;
  std::optional<double> noise;
  std::optional<Index> count;
  std::optional<double> budget;
  std::vector<std::string> placed;
  std::vector<std::string> costs;   ///< NAME=COST
  std::vector<std::string> noises;  ///< NAME=SD
  std::string sensor_file;
  bool gaussian = false;
  double tolerance = 0.005;
  Index seed = 1;
  bool json = false;
};

[[nodiscard]] Settings read_settings(int argc, char** argv);
[[nodiscard]] Problem read_problem(const Settings& settings);
void print_choice(const Settings& settings, const Problem& problem, const Choice& choice);

}  // namespace choose_sensors
