#pragma once

#include <infolith/regression/fit.hpp>

#include "support/table_program.hpp"

namespace brain_program {

using namespace programs;

struct Settings {
  TableOptions table;
  TableOptions coordinates;
  std::vector<std::string> axes;
  std::string response = "label";
  std::vector<std::string> classes;
  bool continuous = false;
  std::string runs;
  std::optional<Index> size;
  bool identity_prior = false;
  bool json = false;
  std::string report;
};

struct Scans {
  Eigen::MatrixXd voxels;    ///< A row for each scan, standardised within its run.
  Eigen::VectorXd response;  ///< 1 for the first class and -1 for the second, or a measurement.
  std::vector<Index> runs;   ///< Empty if there are fewer than two.
  std::vector<std::string> classes;
  std::vector<std::string> names;  ///< Of the voxels.
  Eigen::MatrixXd coordinates;     ///< Three grid indices for each voxel.
};

[[nodiscard]] Settings read_settings(int argc, char** argv);
[[nodiscard]] Scans read_scans(const Settings& settings);
void report(const Settings& settings, const Scans& scans, const infolith::RegressionFit& fit);

}  // namespace brain_program
