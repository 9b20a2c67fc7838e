#pragma once

// What the reports of a fit and of a posterior share.

#include "sparse_regression/command_line.hpp"

namespace regression_program {

using Members = std::vector<Json::Member>;

/// Coefficients as they are reported: a text value's is its difference from the baseline's.
struct Terms {
  std::vector<Index> columns{};
  Eigen::SparseMatrix<double> combinations{};  ///< A row for each, and a column for each of X's.
  std::vector<Index> baselines{};              ///< Their coefficients join the intercept.
};

/// For some `columns`, in their order. A text column's indicators follow each other.
[[nodiscard]] Terms terms_of(const std::vector<Predictor>& predictors,
                             const std::vector<Index>& columns);

[[nodiscard]] std::string rounded(double value);

/// "support", "coefficients", "intercept", "lower", "upper" and "family".
[[nodiscard]] Members members_of(const Problem& problem, const Terms& terms, double intercept,
                                 const infolith::RegressionIntervals& intervals);

/// Says what the coefficients are, unless they are plain slopes.
void print_meaning(const Outcome& outcome);

// plots.cpp
[[nodiscard]] Plot effects_plot(const Settings& settings, const Problem& problem,
                                const Terms& terms, const infolith::RegressionIntervals& intervals);
[[nodiscard]] std::vector<Plot> plots_of(const Problem& problem, const Fit& fit);
[[nodiscard]] std::vector<Plot> plots_of(const Problem& problem,
                                         const infolith::SupportPosterior& posterior);

/// Writes the page that --report asks for, and adds "plots" to the JSON `members`.
void add_plots(const Settings& settings, const Problem& problem, const std::vector<Plot>& plots,
               Members& members);

/// Puts out the result, by `print` or as the JSON `members`, and any predictions.
void deliver(const Settings& settings, Members members, const std::function<void()>& print,
             const Predictions& predictions);

}  // namespace regression_program
