#pragma once

#include <cmath>
#include <limits>
#include <numbers>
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

/// Chebyshev's half-width at unit variance, for samples too small for Catoni's. With an estimated
/// variance it exceeds Student's from three values on, and two values get Student's.
[[nodiscard]] inline double small_sample_width(double n, double confidence, bool known) {
  const double chebyshev = 1 / std::sqrt(1 - confidence);
  const double student = n <= 1 ? infinity : std::tan(std::numbers::pi / 2 * confidence);
  return (known || n >= 3 ? chebyshev : std::max(chebyshev, student)) / std::sqrt(n);
}

/// How far values too rare to have shown up could move the mean, towards the sample's longer tail.
/// They may have probability l / n, and are taken to lie as far out as that tail outreaches the
/// other.
[[nodiscard]] inline double unseen_tail(const Sample& sample, double mean, double confidence) {
  const double lopsidedness = (sample.x().maxCoeff() / 2 + sample.x().minCoeff() / 2 - mean) * 2;
  return lopsidedness * std::min(1.0, catoni_level(confidence) / sample.effective_size());
}

[[nodiscard]] inline RobustMean robust_mean_of(const Sample& sample,
                                               const RobustMeanOptions& options) {
  const Checks check{"robust_mean"};
  check.open_unit("confidence", options.confidence);
  check.non_negative("variance_bound", options.variance_bound.value_or(0));
  const bool known = options.variance_bound.has_value();
  const double n = sample.effective_size();
  const bool enough = n > catoni_least_count(options.confidence, options.tuning);

  const double plain = known ? std::sqrt(*options.variance_bound) : sample.deviation();
  const double scale =
      known || options.scale == ScaleEstimate::sample ? plain : robust_deviation(sample);
  const double unit =
      unit_alpha(n, options.confidence, enough ? options.tuning : CatoniTuning::count);
  RobustMean result{.guaranteed = known && sample.weights.empty(), .effective_size = n};
  result.alpha = std::min(unit / scale, std::numeric_limits<double>::max());
  result.value = solve_catoni(sample, result.alpha);
  result.sample_mean = sample.mean();

  const double unit_width = enough ? unit_half_width(n, options.confidence, options.tuning)
                                   : small_sample_width(n, options.confidence, known);
  const double width = unit_width == infinity ? infinity : unit_width * std::max(plain, scale);
  // Outside the theorem the root may be biased by skew, so the interval also spans the sample mean.
  const double other = result.guaranteed && enough ? result.value : result.sample_mean;
  const double unseen = known ? 0 : unseen_tail(sample, result.sample_mean, options.confidence);
  result.lower = std::min(result.value, other) - width + std::min(unseen, 0.0);
  result.upper = std::max(result.value, other) + width + std::max(unseen, 0.0);
  return result;
}

}  // namespace detail

/// Catoni's mean of independent values, with an interval for the true mean.
/// `values` is any contiguous range or Eigen vector.
/// @throws std::invalid_argument if there are no values, one is not finite, or an option is bad.
template <detail::Values Values>
[[nodiscard]] RobustMean robust_mean(const Values& values, const RobustMeanOptions& options = {}) {
  const detail::Checks check{"robust_mean"};
  const auto vector = detail::as_vector(check, "values", values);
  return detail::robust_mean_of(detail::checked_sample(check, vector), options);
}

/// The same with weights. The interval is then never `guaranteed`.
/// @throws std::invalid_argument also unless each value has a finite weight >= 0, not all 0.
template <detail::Values Values, detail::Values Weights>
[[nodiscard]] RobustMean robust_mean(const Values& values, const Weights& weights,
                                     const RobustMeanOptions& options = {}) {
  detail::WeightedValues weighted =
      detail::checked_weighted(detail::Checks{"robust_mean"}, values, weights);
  const detail::Sample sample = weighted.sample();
  if (options.weighting == Weighting::terms) {
    return detail::robust_mean_of(sample, options);
  }
  const auto count = static_cast<Index>(std::size(values));
  Eigen::VectorXd scaled = Eigen::VectorXd::Zero(count);
  scaled.head(sample.size()) = static_cast<double>(count) * sample.w() * sample.x();
  RobustMean result = robust_mean(scaled, options);
  result.guaranteed = false;
  return result;
}

}  // namespace infolith
