#pragma once

#include <optional>

#include <infolith/robust/catoni_root.hpp>
#include <infolith/robust/half_widths.hpp>

namespace infolith {

/// The estimate of the variance that sets alpha.
enum class ScaleEstimate {
  robust,  ///< The median variance of 10 blocks.
  sample,  ///< The sample variance, which an outlier inflates as much as it does the mean.
};

/// Where weights enter Catoni's sum.
enum class Weighting {
  terms,   ///< sum w psi(alpha (value - m)), with the effective sample size as the count.
  values,  ///< sum psi(alpha (n w value - m)); adding a constant does not then add it to m.
};

struct RobustMeanOptions {
  double confidence = 0.95;
  /// A known upper bound on the variance. It replaces `scale` and makes the interval a theorem.
  std::optional<double> variance_bound{};
  ScaleEstimate scale = ScaleEstimate::robust;
  CatoniTuning tuning = CatoniTuning::confidence;
  Weighting weighting = Weighting::terms;
};

struct RobustMean {
  double value = 0;
  double lower = 0;
  double upper = 0;
  bool guaranteed = false;  ///< The interval is proven; otherwise it is estimated.
  double alpha = 0;         ///< As passed to `catoni_root`.
  double sample_mean = 0;
  double effective_size = 0;  ///< The count, or 1 / sum w^2.
};

namespace detail {

[[nodiscard]] INFOLITH_ENGINE RobustMean robust_mean_of(const ValuesView& values,
                                                        const RobustMeanOptions& options);
[[nodiscard]] INFOLITH_ENGINE RobustMean robust_mean_of(const ValuesView& values,
                                                        const ValuesView& weights,
                                                        const RobustMeanOptions& options);

}  // namespace detail

/// Catoni's mean of independent values, with an interval for the true mean.
/// `values` is any contiguous range or Eigen vector.
/// @throws std::invalid_argument if there are no values, one is not finite, or an option is bad.
template <detail::Values Values>
[[nodiscard]] RobustMean robust_mean(const Values& values, const RobustMeanOptions& options = {}) {
  return detail::robust_mean_of(detail::as_vector(detail::Checks{"robust_mean"}, "values", values),
                                options);
}

/// The same with weights. The interval is then never `guaranteed`.
/// @throws std::invalid_argument also unless each value has a finite weight >= 0, not all 0.
template <detail::Values Values, detail::Values Weights>
[[nodiscard]] RobustMean robust_mean(const Values& values, const Weights& weights,
                                     const RobustMeanOptions& options = {}) {
  const detail::Checks check{"robust_mean"};
  return detail::robust_mean_of(detail::as_vector(check, "values", values),
                                detail::as_vector(check, "weights", weights), options);
}

}  // namespace infolith

#ifndef INFOLITH_SEPARATE_COMPILATION
#include <infolith/detail/robust/robust_mean.ipp>
#endif
