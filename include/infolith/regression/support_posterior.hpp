#pragma once

#include <infolith/detail/regression/posterior/draws.hpp>
#include <infolith/regression/intervals.hpp>
#include <infolith/regression/sparse_regression.hpp>

namespace infolith {

/// Whatever is left out is averaged over, or chosen from the data.
struct SupportPosteriorOptions {
  std::optional<double> noise_variance{};  ///< Of a row of weight 1, in y².
  PriorPrecision prior_precision{};        ///< Of a standardised column's coefficient, in 1/y².
  bool intercept = true;                   ///< Centre y and the columns.
  bool standardise = true;                 ///< Divide each column by its root mean square.
  Eigen::VectorXd weights{};       ///< Row i has the noise variance `noise_variance / weights[i]`.
  std::vector<Index> forced{};     ///< Columns that are in every support, with their groups.
  std::vector<Index> forbidden{};  ///< Columns that are in none.
  std::vector<Index> groups{};     ///< A label for each column; equal labels enter together.
  Eigen::VectorXd inclusion_weights{};      ///< For each column, a factor on its prior odds.
  std::optional<Index> max_support_size{};  ///< Columns, or groups; forced ones count.
  /// Of Student's noise, which tolerates outlying rows. Infinity is normal noise.
  std::optional<double> noise_degrees_of_freedom{};
  bool background = true;   ///< Allow every column an effect that is too small to be seen alone.
  double tolerance = 0.02;  ///< The Monte Carlo standard error that each probability must reach.
  Index chains = 4;
  Index max_rounds = 4096;  ///< Of each chain.
  Executor executor{};
  ProgressCallback progress{};
  Family family = Family::gaussian;  ///< For Cox's, y holds the times.
  Eigen::VectorXd offsets{};         ///< Logistic and Poisson: added to each linear predictor.
  Eigen::VectorXd event{};           ///< Cox: 1, or 0 if the time is censored.
  std::vector<Index> strata{};       ///< Cox: a label for each row.
};

/// Columns that are alike, of which at least one matters.
struct CredibleSet {
  std::vector<Index> columns{};  ///< Ascending.
  double probability = 0;        ///< That one of them is in the support: at least 0.95.
};

/// Which columns matter, and how surely.
struct SupportPosterior {
  Eigen::VectorXd inclusion_probabilities{};  ///< By column.
  Eigen::VectorXd standard_errors{};          ///< Their Monte Carlo errors.
  std::vector<CredibleSet> credible_sets{};   ///< They share no column, and have no forced one.
  bool converged = false;                     ///< Whether the chains agree to within the tolerance.
  Eigen::VectorXd coefficients{};             ///< Averaged over the supports, in the user's units.
  double intercept = 0;
  double noise_variance = 0;  ///< Its posterior median. For Student's noise, the squared scale.
  double noise_degrees_of_freedom = detail::infinity;  ///< As given or chosen.
  double background_probability = 0;      ///< That there are many small effects beside the support.
  bool size_at_limit = false;             ///< `max_support_size` held the supports back.
  Index rounds = 0;                       ///< That each chain ran after its warm-up.
  std::vector<Index> constant_columns{};  ///< Left out.
  Family family = Family::gaussian;
  bool approximate = false;  ///< Whether the evidence is Laplace's approximation.
  std::shared_ptr<const detail::regression::Draws> draws{};  ///< Opaque; for the intervals.

  /// The longest list of the likeliest columns of which a share of at most `false_discovery_rate`
  /// is expected not to matter, ascending. A group counts once, and forced columns are not listed.
  /// @throws std::invalid_argument unless 0 < false_discovery_rate < 1.
  [[nodiscard]] INFOLITH_ENGINE std::vector<Index> discoveries(
      double false_discovery_rate = 0.1) const;

  /// The prediction for each row of a dense or sparse `x`, averaged over the supports: a mean, a
  /// probability, an expected count or a log hazard ratio.
  /// @throws std::invalid_argument unless `x` is finite and has all the columns.
  template <detail::regression::Table X>
  [[nodiscard]] Eigen::VectorXd predict(const X& x, const Eigen::VectorXd& offsets = {}) const {
    return predict_design(*detail::regression::design_of(x, Executor::serial()), offsets);
  }

 private:
  [[nodiscard]] INFOLITH_ENGINE Eigen::VectorXd predict_design(
      const detail::regression::Design& design, const Eigen::VectorXd& offsets) const;
};

namespace detail::regression {

[[nodiscard]] INFOLITH_ENGINE SupportPosterior
sample_supports(const Checks& check, const Design& design, Matrix response, std::uint64_t key,
                const SupportPosteriorOptions& options);
[[nodiscard]] INFOLITH_ENGINE SupportPosterior
sample_supports(const Checks& check, std::span<const CrossProducts> parts, std::uint64_t key,
                const SupportPosteriorOptions& options);

[[nodiscard]] INFOLITH_ENGINE SupportPosterior
sample_outcome(const Checks& check, const Design& design, Vector y, std::uint64_t key,
               const SupportPosteriorOptions& options);

[[nodiscard]] INFOLITH_ENGINE RegressionIntervals
combination_intervals(const SupportPosterior& posterior, const Design& combinations,
                      const RegressionIntervalOptions& options);
[[nodiscard]] INFOLITH_ENGINE RegressionIntervals
new_row_intervals(const SupportPosterior& posterior, const Design& design,
                  const RegressionIntervalOptions& options);

}  // namespace detail::regression

/// The posterior over which columns of `x` have an effect on `y`, by Markov chain Monte Carlo. `x`
/// is as for `sparse_regression`.
/// @throws std::invalid_argument for a wrong shape or option, or a value that is not finite.
/// @throws Cancelled if `options.progress` returns false.
template <detail::regression::Predictors X, detail::Values Y>
[[nodiscard]] INFOLITH_FRONT SupportPosterior
support_posterior(const X& x, const Y& y, Rng& rng, const SupportPosteriorOptions& options = {}) {
  namespace core = detail::regression;
  const detail::Checks check{"support_posterior"};
  const SupportPosteriorOptions own = detail::for_this_file(options);
  const core::OwnedDesign design = core::design_of(x, own.executor);
  return core::sample_supports(check, *design, detail::as_vector(check, "y", y), rng(), own);
}

/// The same from the cross-products alone, under normal noise.
template <detail::regression::Summaries Sums>
[[nodiscard]] INFOLITH_FRONT SupportPosterior
support_posterior(const Sums& sums, Rng& rng, const SupportPosteriorOptions& options = {}) {
  return detail::regression::sample_supports(detail::Checks{"support_posterior"},
                                             detail::regression::parts_of(sums), rng(),
                                             detail::for_this_file(options));
}

/// Intervals for the coefficients of all columns, which allow for the choice of support.
/// @throws std::invalid_argument unless 0 < confidence < 1.
[[nodiscard]] INFOLITH_ENGINE RegressionIntervals credible_intervals(
    const SupportPosterior& posterior, const RegressionIntervalOptions& options = {});

/// The same for each row of `combinations` times the coefficients, such as a difference of two.
template <detail::regression::Table X>
[[nodiscard]] RegressionIntervals credible_intervals(
    const SupportPosterior& posterior, const X& combinations,
    const RegressionIntervalOptions& options = {}) {
  namespace core = detail::regression;
  return core::combination_intervals(posterior, *core::design_of(combinations, Executor::serial()),
                                     options);
}

/// Intervals for a new observation at each row of `x`, which allow for the choice of support. For
/// the logistic model they are for the probability, and for Cox's for the log hazard ratio.
/// @throws std::invalid_argument unless 0 < confidence < 1, and `x` is finite and has all the
/// columns.
template <detail::regression::Table X>
[[nodiscard]] RegressionIntervals predictive_intervals(
    const SupportPosterior& posterior, const X& x, const RegressionIntervalOptions& options = {}) {
  namespace core = detail::regression;
  return core::new_row_intervals(posterior, *core::design_of(x, Executor::serial()), options);
}

}  // namespace infolith

#ifndef INFOLITH_SEPARATE_COMPILATION
#include <infolith/detail/regression/posterior/draws.ipp>
#include <infolith/detail/regression/sampler/outcome_posterior.ipp>
#include <infolith/detail/regression/sampler/support_posterior.ipp>
#endif
