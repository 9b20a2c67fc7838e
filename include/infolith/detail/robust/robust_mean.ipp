#pragma once

#include <infolith/detail/robust/influence.hpp>
#include <infolith/robust/robust_mean.hpp>

namespace infolith::detail {

/// Chebyshev's half-width at unit variance, for samples too small for Catoni's. With an estimated
/// variance it exceeds Student's from three values on, and two values get Student's.
[[nodiscard]] inline double small_sample_width(double n, double confidence, bool known) {
  const double chebyshev = 1 / std::sqrt(1 - confidence);
  const double student = n <= 1 ? infinity : std::tan(std::numbers::pi / 2 * confidence);
  return (known || n >= 3 ? chebyshev : std::max(chebyshev, student)) / std::sqrt(n);
}

[[nodiscard]] inline bool equal_to_rounding(double a, double b) {
  return std::abs(a - b) <= 4 * epsilon * std::abs(a);
}

/// How many values differ from one that more than half of them have, or else infinity.
[[nodiscard]] inline double count_outside_tie(const Sample& sample) {
  double common = 0;
  Index lead = 0;
  for (const double value : sample.values) {  // Boyer and Moore's majority vote
    common = lead == 0 ? value : common;
    lead += equal_to_rounding(value, common) ? 1 : -1;
  }
  const Index others = std::count_if(sample.values.begin(), sample.values.end(), [&](double value) {
    return !equal_to_rounding(value, common);
  });
  return 2 * others < sample.size() ? static_cast<double>(others) : infinity;
}

/// How far values too rare to have shown up could move the mean, towards the sample's longer tail.
/// They may have probability l / n, and are taken to lie as far out as that tail outreaches the
/// other. A tail of only a few values beside a tie may well understate that, so it counts for more.
[[nodiscard]] inline double unseen_tail(const Sample& sample, double mean, double confidence) {
  const double lopsidedness = (sample.x().maxCoeff() / 2 + sample.x().minCoeff() / 2 - mean) * 2;
  const double caution = 1 + 3 / std::max(1.0, count_outside_tie(sample));
  return caution * lopsidedness * std::min(1.0, catoni_level(confidence) / sample.effective_size());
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
  // Equal values give no scale, so they cannot say how far off a rare other value may be.
  const bool equal = plain == 0 || equal_to_rounding(sample.x().minCoeff(), sample.x().maxCoeff());
  const bool unbounded = unit_width == infinity || (!known && equal);
  const double width = unbounded ? infinity : unit_width * std::max(plain, scale);
  // Outside the theorem the root may be biased by skew, so the interval also spans the sample mean.
  const double other = result.guaranteed && enough ? result.value : result.sample_mean;
  const double unseen = known ? 0 : unseen_tail(sample, result.sample_mean, options.confidence);
  result.lower = std::min(result.value, other) - width + std::min(unseen, 0.0);
  result.upper = std::max(result.value, other) + width + std::max(unseen, 0.0);
  return result;
}

INFOLITH_ENGINE RobustMean robust_mean_of(const ValuesView& values,
                                          const RobustMeanOptions& options) {
  return robust_mean_of(checked_sample(Checks{"robust_mean"}, values), options);
}

INFOLITH_ENGINE RobustMean robust_mean_of(const ValuesView& values, const ValuesView& weights,
                                          const RobustMeanOptions& options) {
  WeightedValues weighted = checked_weighted(Checks{"robust_mean"}, values, weights);
  const Sample sample = weighted.sample();
  if (options.weighting == Weighting::terms) {
    return robust_mean_of(sample, options);
  }
  Eigen::VectorXd scaled = Eigen::VectorXd::Zero(values.size());
  for (Index k = 0; k < sample.size(); ++k) {
    scaled[k] = static_cast<double>(values.size()) * at(sample.weights, k) * at(sample.values, k);
  }
  RobustMean result = robust_mean_of(scaled, options);
  result.guaranteed = false;
  // The products hide how much of the weight a few values hold, and whether the values vary at all.
  if (!options.variance_bound) {
    const RobustMean by_terms = robust_mean_of(sample, options);
    result.lower = std::min(result.lower, by_terms.lower);
    result.upper = std::max(result.upper, by_terms.upper);
  }
  return result;
}

}  // namespace infolith::detail
