#pragma once

#include <infolith/regression.hpp>

#include "support/table_program.hpp"

namespace regression_program {

using namespace programs;

struct Settings {
  TableOptions table;
  std::string response;
  std::vector<std::string> more_responses;
  infolith::RegressionOptions options;  ///< Those that name no column.
  std::string prior = "identity";
  std::string graph;
  std::optional<double> prior_strength;
  std::string weights;
  std::string row_groups;
  std::vector<std::string> forced;
  std::vector<std::string> forbidden;
  std::vector<std::string> groups;
  bool spike_and_slab = false;
  double confidence = 0.95;
  std::string predict;
  std::string output;
  bool json = false;
};

/// A column of X: a column of numbers, or the indicator of one value of a text column.
struct Predictor {
  std::string name;
  std::string source;                     ///< The name of the table's column.
  Index column = 0;                       ///< Its position in the table.
  std::optional<std::string> level{};     ///< The value that it indicates.
  std::optional<std::string> baseline{};  ///< The value that has no indicator.
};

struct Problem {
  std::vector<Predictor> predictors;
  std::vector<std::string> responses;
  Eigen::MatrixXd x;
  Eigen::MatrixXd y;
  infolith::RegressionOptions options;

  [[nodiscard]] std::vector<std::string> names(const std::vector<Index>& columns) const {
    return mapped(columns, [&](Index column) { return at(predictors, column).name; });
  }
};

/// Some predictors on the rows of the file to predict for.
struct NewRows {
  Eigen::MatrixXd x;
  std::vector<Index> lines;
};

[[nodiscard]] Settings read_settings(int argc, char** argv);
[[nodiscard]] Problem read_problem(const Settings& settings);
[[nodiscard]] NewRows read_new_rows(const Settings& settings, const Problem& problem,
                                    const std::vector<Index>& support);

void report(const Settings& settings, const Problem& problem,
            const infolith::MultiResponseFit& fit);
void report(const Settings& settings, const Problem& problem, const infolith::SpikeAndSlabFit& fit,
            const infolith::SparseModel& model);

}  // namespace regression_program
