#pragma once

#include <infolith/regression/prior.hpp>

namespace infolith {

/// How the support of a given size is searched for. Each starts from the result of the one before.
enum class Search {
  greedy,  ///< Adds the column that raises J most, until the size is reached.
  swaps,   ///< Then exchanges one column for another while that raises J.
  exact,   ///< Then proves the best support by branch and bound, within `node_budget`.
};

/// How the size and the prior's strength are chosen when they are left out.
enum class SizeRule {
  least_error,         ///< The least cross-validated error.
  one_standard_error,  ///< The least size whose error is within one standard error of that.
  evidence,            ///< The greatest log evidence - log C(columns, size). Needs no folds.
  threshold,           ///< Stops when the log evidence gains less than `threshold`.
};

/// The kind of outcome.
enum class Family {
  gaussian,  ///< A measurement.
  logistic,  ///< Yes or no.
  poisson,   ///< A count.
  cox,       ///< A survival time, perhaps censored.
};

/// Whatever is left out is chosen from the data.
struct RegressionOptions {
  std::optional<Index> support_size{};     ///< Columns, or groups; forced ones count.
  std::optional<double> noise_variance{};  ///< Of a row of weight 1, in y².
  PriorPrecision prior_precision{};        ///< Of a standardised column's coefficient, in 1/y².
  std::optional<Search> search{};  ///< By default swaps for a given size, and otherwise greedy.
  bool intercept = true;           ///< Centre y and the columns.
  bool standardise = true;         ///< Divide each column by its root mean square.
  Eigen::VectorXd weights{};       ///< Row i has the noise variance `noise_variance / weights[i]`.
  std::vector<Index> forced{};     ///< Columns that are in the support, with their groups.
  std::vector<Index> forbidden{};  ///< Columns that are not.
  std::vector<Index> groups{};     ///< A label for each column; equal labels enter together.
  SizeRule size_rule = SizeRule::least_error;
  double threshold = 0;                     ///< In nats, for `SizeRule::threshold`.
  std::optional<Index> max_support_size{};  ///< Where the search for a size ends at the latest.
  std::optional<Index> folds{};             ///< The number of folds.
  std::vector<Index> row_groups{};  ///< A label for each row; equal labels are held out together.
  std::optional<Index> node_budget{};  ///< For `Search::exact`.
  Executor executor{};
  ProgressCallback progress{};
  bool non_negative = false;       ///< No coefficient is below 0.
  Eigen::VectorXd lower_bounds{};  ///< For each coefficient, in the user's units.
  Eigen::VectorXd upper_bounds{};
  Eigen::VectorXd offsets{};    ///< Logistic and Poisson: added to each row's linear predictor.
  std::vector<Index> strata{};  ///< Cox: a label for each row; each has its own baseline hazard.
};

}  // namespace infolith
