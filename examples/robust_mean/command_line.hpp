#pragma once

#include <optional>
#include <string>

#include <infolith/robust.hpp>

#include "support/table_options.hpp"

namespace robust_mean_program {

struct Settings {
  programs::TableOptions table;
  std::string column;
  double confidence = 0.95;
  std::optional<double> variance_bound;
  bool json = false;
};

struct Column {
  std::string name;
  Eigen::VectorXd values;
};

[[nodiscard]] Settings read_settings(int argc, char** argv);
[[nodiscard]] Column read_column(const Settings& settings);
void print_mean(const Settings& settings, const Column& column, const infolith::RobustMean& mean);

}  // namespace robust_mean_program
