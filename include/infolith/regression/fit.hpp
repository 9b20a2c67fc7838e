#pragma once

#include <infolith/detail/regression/data/dense_design.hpp>
#include <infolith/detail/regression/data/sparse_design.hpp>

namespace infolith {

struct SparseModel;
struct RegressionFit;

namespace detail::regression {

[[nodiscard]] INFOLITH_ENGINE Vector predict(const SparseModel& model, const Design& design);
[[nodiscard]] INFOLITH_ENGINE Vector variance_of_mean(const RegressionFit& fit,
                                                      const Design& design);

}  // namespace detail::regression

/// A linear predictor that uses a few columns.
struct SparseModel {
  std::vector<Index> support{};    ///< The columns in use, ascending.
  Eigen::VectorXd coefficients{};  ///< For all columns, in the user's units.
  double intercept = 0;

  /// The prediction for each row of a dense or sparse `x`.
  /// @throws std::invalid_argument unless `x` is finite and has all the columns.
  template <detail::regression::Table X>
  [[nodiscard]] Eigen::VectorXd predict(const X& x) const {
    namespace core = detail::regression;
    return core::predict(*this, *core::design_of(x, Executor::serial()));
  }
};

/// The model after one more column, or group, has entered.
struct PathStep {
  std::vector<Index> columns{};    ///< Those that enter here.
  Eigen::VectorXd coefficients{};  ///< Of the columns so far, in the order of entry.
  double intercept = 0;
  double objective = 0;  ///< J(s) - J(empty set), in nats.
  double log_evidence = 0;
};

/// A column that equals `original` up to a factor and, with an intercept, an offset.
struct DuplicateColumn {
  Index column = 0;
  Index original = 0;
};

/// The scores that one strength of the prior got, by size from 0. Lower is better.
struct TuningCurve {
  double penalty = 0;  ///< Noise variance x prior strength, as in ridge regression.
  Eigen::VectorXd
      scores{};  ///< Held-out squared error as a share of y's variance, or -log evidence.
  Eigen::VectorXd standard_errors{};  ///< Across the folds; 0 for the evidence.
};

/// The Gaussian posterior on the chosen support. Its spread is conditional on that support.
struct RegressionFit : SparseModel {
  Eigen::MatrixXd covariance{};     ///< Of the coefficients of `support`, in the user's units.
  Eigen::VectorXd support_means{};  ///< The means at which those columns were centred.
  double centre_variance = 0;       ///< The posterior variance of the prediction at those means.
  double noise_variance = 0;        ///< As given or estimated.
  double degrees_of_freedom = detail::infinity;  ///< Of that estimate; infinite if it was given.
  double prior_strength = 0;                     ///< As given or chosen.
  double objective = 0;                          ///< J(support) - J(empty set), in nats.
  double log_evidence = 0;
  std::vector<PathStep> path{};              ///< The support in the order of entry.
  std::vector<TuningCurve> tuning{};         ///< Empty if nothing was chosen from the data.
  std::optional<double> validation_error{};  ///< The cross-validated mean squared error, in y².
  bool size_was_cut = false;                 ///< Fewer columns could be used than were asked for.
  bool size_at_limit = false;                ///< A larger `max_support_size` might predict better.
  bool proven_optimal = false;               ///< No support of this size has a greater J.
  std::optional<double> gap{};            ///< From `Search::exact`: at most this much J was missed.
  Index nodes = 0;                        ///< That `Search::exact` branched on.
  std::vector<Index> constant_columns{};  ///< Left out.
  std::vector<DuplicateColumn> duplicate_columns{};
  SparseModel unshrunk{};                 ///< The least-squares fit on the same support.
  Eigen::MatrixXd unshrunk_covariance{};  ///< Of its coefficients.
  bool prior_was_tuned = false;           ///< Whether the strength was chosen from the data.
  Eigen::VectorXd lower_bounds{};  ///< Of the coefficients of `support`; empty if there were none.
  Eigen::VectorXd upper_bounds{};

  /// The variance of a new observation of weight 1 at each row of `x`, noise included.
  /// @throws std::invalid_argument unless `x` is finite and has all the columns.
  template <detail::regression::Table X>
  [[nodiscard]] Eigen::VectorXd predictive_variance(const X& x) const {
    namespace core = detail::regression;
    return core::variance_of_mean(*this, *core::design_of(x, Executor::serial())).array() +
           noise_variance;
  }
};

/// Several responses on one support.
struct MultiResponseFit {
  std::vector<Index> support{};            ///< Ascending.
  std::vector<RegressionFit> responses{};  ///< The posterior for each column of Y.

  /// A row of predictions for each row of `x`, and a column for each response.
  /// @throws std::invalid_argument unless `x` is finite and has all the columns.
  template <detail::regression::Table X>
  [[nodiscard]] Eigen::MatrixXd predict(const X& x) const {
    Eigen::MatrixXd predictions(x.rows(), std::ssize(responses));
    for (Index response = 0; response < predictions.cols(); ++response) {
      predictions.col(response) = detail::at(responses, response).predict(x);
    }
    return predictions;
  }
};

}  // namespace infolith

#ifndef INFOLITH_SEPARATE_COMPILATION
#include <infolith/detail/regression/posterior/predictions.ipp>
#endif
