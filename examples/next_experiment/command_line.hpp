#pragma once

#include <infolith/model/scenarios.hpp>
#include <infolith/planning/batch.hpp>

#include "support/table_program.hpp"
#include "support/targets.hpp"

namespace next_experiment {

using namespace programs;

struct Settings {
  TableOptions table;
  TableOptions readings;
  std::optional<double> noise;
  Index count = 1;
  std::vector<std::string> targets;
  std::string weights;
  bool sample = false;
  bool once = false;
  Index seed = 1;
  bool json = false;
  std::string report;
};

struct Measurement {
  Index column = 0;  ///< Of the scenarios.
  double noise = 1;  ///< 0 if the scenarios already include it.
};

struct Reading {
  Measurement measurement;
  double value = 0;
  std::string place;  ///< In its file.
};

struct Problem {
  infolith::Scenarios scenarios;
  std::vector<std::string> names;  ///< Of the scenarios' columns.
  std::vector<Index> lines{};      ///< Of the scenarios in their file.
  std::optional<Targets> targets{};
  std::vector<Reading> readings{};
  std::vector<Measurement> candidates{};
  bool includes_noise = false;
};

struct Advice {
  Eigen::VectorXd probabilities;  ///< Of the scenarios, given the readings.
  infolith::Choice choice{};
  std::optional<infolith::Batch> batch{};
};

[[nodiscard]] Settings read_settings(int argc, char** argv);
/// Adds those of the readings' file, with `noise` unless they have their own.
void read_readings(const Settings& settings, double noise, Problem& problem);
[[nodiscard]] Problem read_problem(const Settings& settings);
void print_advice(const Settings& settings, const Problem& problem, const Advice& advice);

}  // namespace next_experiment
