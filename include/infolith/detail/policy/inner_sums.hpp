#pragma once

// All that a history's bracket needs from the latents that weigh it.

#include <cmath>
#include <limits>

#include <infolith/core/log_space.hpp>
#include <infolith/detail/density/mixture.hpp>

namespace infolith::detail {

/// Of the terms w p(h | x), over some latents x with weights w.
struct InnerSums {
  double log_total = -infinity;
  double mean_log = 0;           ///< Of p(h | x), with the terms as weights.
  double log_class = -infinity;  ///< Of the terms whose target is in the true class.

  InnerSums& operator+=(const InnerSums& more) {
    log_total = log_add_exp(log_total, more.log_total);
    if (more.log_total > -infinity) {
      const double share = std::exp(more.log_total - log_total);
      mean_log = (1 - share) * mean_log + share * more.mean_log;
    }
    log_class = log_add_exp(log_class, more.log_class);
    return *this;
  }

  /// With every weight multiplied by exp(`log_factor`).
  [[nodiscard]] InnerSums scaled(double log_factor) const {
    return {log_total + log_factor, mean_log, log_class + log_factor};
  }
};

/// `labels` are the latents' classes, or empty, and `label` is the true one.
[[nodiscard]] inline InnerSums inner_sums(const Eigen::ArrayXd& log_terms,
                                          const Eigen::ArrayXd& log_histories,
                                          const Indices& labels, Index label) {
  const double peak = log_terms.maxCoeff();
  if (peak == -infinity) {
    return {};
  }
  const Eigen::ArrayXd terms = exp_or_zero(log_terms - peak);
  const double total = terms.sum();
  const double lowest = std::numeric_limits<double>::lowest();  // times 0, it is no NaN
  InnerSums sums{peak + std::log(total), (terms * log_histories.max(lowest)).sum() / total};
  if (!labels.empty()) {
    Eigen::ArrayXd in_class = log_terms;
    for (Index k = 0; k < in_class.size(); ++k) {
      in_class[k] = at(labels, k) == label ? in_class[k] : -infinity;
    }
    sums.log_class = log_total(in_class);
  }
  return sums;
}

/// One that is too low on average, and one that is too high.
struct Estimates {
  double low = 0;
  double high = 0;
};

/// A history under a sample that includes its true latent.
struct Weighing {
  InnerSums others;
  double own_log_weight = 0;
  double own_log_history = 0;
  double own_share = 0;  ///< Of the sample. It is 0 if the sample is the whole of a finite prior.

  /// log p(h), from the sum of the others' terms.
  [[nodiscard]] Estimates evidence(double log_others) const {
    const double high = log_add_exp(log_others, own_log_weight + own_log_history);
    if (own_share == 0) {
      return {high, high};
    }
    return {own_share < 1 ? log_others - std::log1p(-own_share) : -infinity, high};
  }

  /// Given the history, any latent of the sample is the true one in proportion to its term. So a
  /// mean over them all may replace the true one's log p(h | x), which removes much of the
  /// variance.
  [[nodiscard]] double mean_log_history() const {
    InnerSums all{own_log_weight + own_log_history, own_log_history};
    return (all += others).mean_log;
  }
};

}  // namespace infolith::detail
