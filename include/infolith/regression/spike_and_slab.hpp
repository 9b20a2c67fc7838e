#pragma once

#include <infolith/core/log_space.hpp>
#include <infolith/projection/sparse_projection.hpp>
#include <infolith/regression/sparse_regression.hpp>

namespace infolith {

/// A standardised column's coefficient is N(0, `slab_variance`) with `prior_inclusion`, and
/// otherwise 0. Whatever is left out is estimated from the data.
struct SpikeAndSlabOptions {
  std::optional<double> prior_inclusion{};  ///< A probability.
  std::optional<double> slab_variance{};    ///< In y².
  std::optional<double> noise_variance{};   ///< Of a row of weight 1, in y².
  bool intercept = true;
  bool standardise = true;
  Eigen::VectorXd weights{};
  double tolerance =
      1e-4;  ///< Of probabilities, and of coefficients in units of their slab's spread.
  Index max_sweeps = 1000;
  Executor executor{};
  ProgressCallback progress{};
};

/// A mean-field posterior. As a SparseModel it is the posterior mean, on every column that varies.
/// Mean field understates uncertainty: of two similar columns it gives one all the probability.
struct SpikeAndSlabFit : SparseModel {
  Eigen::VectorXd inclusion_probabilities{};
  Eigen::VectorXd log_odds{};         ///< The same, without saturating at 1.
  Eigen::VectorXd slab_means{};       ///< Of a coefficient if it is not 0, in the user's units.
  Eigen::VectorXd slab_deviations{};  ///< Its standard deviation then.
  Eigen::VectorXd column_means{};     ///< At which the columns were centred.
  double prior_inclusion = 0;         ///< These three are as given or estimated.
  double slab_variance = 0;
  double noise_variance = 0;
  Index sweeps = 0;
  bool converged = false;

  /// The posterior mean on the columns whose inclusion probability exceeds `probability`.
  /// @throws std::invalid_argument unless 0 < probability < 1.
  [[nodiscard]] INFOLITH_ENGINE SparseModel thresholded(double probability = 0.5) const;

  /// The mean of the information projection onto the best `support_size` columns. The posterior is
  /// a product, so these are the ones least likely to be 0 (Cor. 10 of Koyejo et al. 2014).
  /// @throws std::invalid_argument if `support_size` is negative.
  [[nodiscard]] INFOLITH_ENGINE SparseModel projected(Index support_size) const;
};

namespace detail::regression {

[[nodiscard]] INFOLITH_ENGINE SpikeAndSlabFit fit_spike_and_slab(
    const Checks& check, const Design& design, Matrix response, const SpikeAndSlabOptions& options);

}  // namespace detail::regression

/// The mean-field posterior under a spike-and-slab prior, with each column's inclusion probability.
/// `x` is as for `sparse_regression`; a sweep takes time in rows x columns even if it is sparse.
/// @throws std::invalid_argument for a wrong shape or option, or a value that is not finite.
/// @throws Cancelled if `options.progress` returns false.
template <detail::regression::Predictors X, detail::Values Y>
[[nodiscard]] INFOLITH_FRONT SpikeAndSlabFit
spike_and_slab(const X& x, const Y& y, const SpikeAndSlabOptions& options = {}) {
  namespace core = detail::regression;
  const detail::Checks check{"spike_and_slab"};
  const SpikeAndSlabOptions own = detail::for_this_file(options);
  const core::OwnedDesign design = core::design_of(x, own.executor);
  return core::fit_spike_and_slab(check, *design, detail::as_vector(check, "y", y), own);
}

}  // namespace infolith

#ifndef INFOLITH_SEPARATE_COMPILATION
#include <infolith/detail/regression/posterior/mean_field.ipp>
#endif
