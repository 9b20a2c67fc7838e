#pragma once

#include <infolith/regression.hpp>

#include "support/table_program.hpp"

namespace regression_program {

using namespace programs;
using infolith::Family;
using Names = std::vector<std::string>;

struct Settings {
  TableOptions table;
  std::string response;  ///< Or the column of survival times.
  Names more_responses;
  std::optional<Family> family;
  std::string positive;
  std::string event;
  std::string strata;
  std::string offset;
  infolith::RegressionOptions options;  ///< Those that name no column.
  std::string prior = "identity";
  TableOptions graph;
  std::optional<double> prior_strength;
  std::string weights;
  std::string row_groups;
  Names forced;
  Names forbidden;
  Names groups;
  bool least_squares = false;
  bool spike_and_slab = false;
  std::optional<double> false_discovery_rate;
  Index seed = 1;
  Index max_rounds = infolith::SupportPosteriorOptions{}.max_rounds;
  double confidence = 0.95;
  std::string save;
  std::string model;
  TableOptions predict;
  std::vector<double> survival_times;
  std::string output;
  bool json = false;
  std::string report;

  [[nodiscard]] bool samples_supports() const { return spike_and_slab || false_discovery_rate; }
};

/// A column of X: a column of numbers, or the indicator of one value of a text column.
struct Predictor {
  std::string name;
  std::string source;                     ///< The name of the table's column.
  Index column = 0;                       ///< Its position in the table.
  std::optional<std::string> level{};     ///< The value that it indicates.
  std::optional<std::string> baseline{};  ///< The value against which it is reported.
  std::vector<double> range{};            ///< The least and the greatest value fitted, if known.

  /// A baseline has an indicator too, so that the fit does not depend on which value sorts first.
  [[nodiscard]] bool is_baseline() const { return level && level == baseline; }
};

/// What is explained, and the other columns that a prediction reads.
struct Outcome {
  Family family = Family::gaussian;
  Names responses{};
  Names classes{};  ///< Of a logistic response; of two, the second is the one coded 1.
  std::string weights{};
  double typical_weight = 1;
  std::string offset{};
  std::string strata{};
  Names stratum_names{};

  [[nodiscard]] bool has_classes() const { return classes.size() > 2; }

  /// A name for each fit: a response, or with more than two classes a class.
  [[nodiscard]] Names fit_names() const {
    return has_classes()
               ? mapped(classes, [&](const auto& own) { return responses[0] + "=" + own; })
               : responses;
  }
};

struct Problem {
  std::vector<Predictor> predictors;
  Outcome outcome;
  Eigen::MatrixXd x;
  Eigen::MatrixXd y;
  Eigen::VectorXd event;
  infolith::RegressionOptions options;

  [[nodiscard]] Names names(const std::vector<Index>& columns) const {
    return mapped(columns, [&](Index column) { return at(predictors, column).name; });
  }
};

/// Any outcome's fit. Cox's has every member that the others have.
using Fit = infolith::CoxFit;

/// All that a prediction needs. The fits have a coefficient for each of these predictors.
struct Model {
  std::vector<Predictor> predictors;
  Outcome outcome;
  std::vector<Fit> fits;
};

/// The rows of the file to predict for.
struct NewRows {
  Eigen::MatrixXd x;
  std::vector<Index> lines;
  std::vector<bool> known;  ///< Whether all its text values were seen in the fit.
  infolith::RegressionIntervalOptions options;
  std::vector<Index> strata;
};

/// Columns of numbers for those rows. They are NaN in a row that is not known.
struct Predictions {
  std::vector<Index> lines;
  Names names{};
  std::vector<Eigen::VectorXd> columns{};
};

// flags.cpp
[[nodiscard]] Settings read_settings(int argc, char** argv);
[[nodiscard]] std::string name_of(Family family);
[[nodiscard]] std::optional<Family> family_named(const std::string& name);

// input.cpp, graph.cpp and outcome.cpp
[[nodiscard]] Problem read_problem(const Settings& settings);
/// The columns of X that come from the table's column `name`. `sources` has the table's column for
/// each predictor.
[[nodiscard]] std::vector<Index> columns_named(const Table& table,
                                               const std::vector<Index>& sources,
                                               std::string_view name);
[[nodiscard]] std::vector<infolith::GraphEdge> read_edges(const Settings& settings,
                                                          const Table& table,
                                                          const std::vector<Index>& sources);
void read_outcome(const Settings& settings, const Table& table, const std::vector<Index>& responses,
                  Problem& problem);
[[nodiscard]] Eigen::MatrixXd values_of(const Table& table,
                                        const std::vector<Predictor>& predictors);

// predictions.cpp
[[nodiscard]] Model model_of(const Problem& problem, std::vector<Fit> fits);
[[nodiscard]] Predictions predict(const Settings& settings, const Model& model);
[[nodiscard]] Predictions predict(const Settings& settings, const Problem& problem,
                                  const infolith::SupportPosterior& posterior);

// model_file.cpp
void save_model(const std::string& path, const Model& model);
[[nodiscard]] Model load_model(const std::string& path);

// report.cpp and findings.cpp
[[nodiscard]] double spread_of(const Eigen::VectorXd& values);
[[nodiscard]] std::vector<Index> order_of(const infolith::RegressionFit& fit);
void report(const Settings& settings, const Problem& problem, const std::vector<Fit>& fits);
void report(const Settings& settings, const Problem& problem,
            const infolith::SupportPosterior& posterior);
void report(const Settings& settings, const Model& model);

}  // namespace regression_program
