#pragma once

// The margins that turn sample means into intervals.

#include <algorithm>
#include <cmath>

#include <infolith/core/log_space.hpp>
#include <infolith/detail/numeric/normal.hpp>

namespace infolith::detail {

/// The quantile of Student's t that matches the normal quantile z >= 0, within 2% from five degrees
/// of freedom up. Boost's own takes longer to compile than the rest of an estimator.
[[nodiscard]] inline double student_quantile(double z, double degrees) {
  const double nu = std::max(degrees, 2.0);
  return std::sqrt(nu * std::expm1(z * z * (nu - 1.5) / ((nu - 1) * (nu - 1))));
}

/// What a kind of outcome too rare to show up in `count` draws could add to the information: its
/// probability p may be z^2 / count, and it then carries about p (1 + log(1 / p)).
[[nodiscard]] inline double unseen_gain(double z, double count) {
  return z * z / count * (1 + std::log1p(count / (z * z)));
}

/// What such outcomes could take away from a mean of `value`: they tell nothing.
[[nodiscard]] inline double unseen_loss(double z, double count, double value) {
  return z * z / count * (1 + std::max(value, 0.0));
}

/// A margin for sampling error that also allows for `unseen`, shaped like Wilson's score interval:
/// it tends to `error` when the sample has seen enough, and to `unseen` when it has seen nothing.
[[nodiscard]] inline double score_margin(double error, double unseen) {
  return unseen / 2 + std::hypot(error, unseen / 2);
}

/// A sample mean and its standard error.
struct Mean {
  double value = 0;
  double error = 0;

  /// Of independent means.
  friend Mean operator+(Mean a, Mean b) {
    return {a.value + b.value, std::hypot(a.error, b.error)};
  }
};

/// The mean of independent terms. If it is not finite, its error is infinite.
[[nodiscard]] inline Mean mean_of(const Eigen::ArrayXd& terms) {
  const auto n = static_cast<double>(terms.size());
  const double mean = terms.mean();
  if (!std::isfinite(mean)) {
    return {mean, infinity};
  }
  return {mean, n > 1 ? std::sqrt((terms - mean).square().sum() / (n * (n - 1))) : 0.0};
}

/// The log of the mean of `count` densities whose sum is exp(`log_sum`) and one more, exp(`own`).
/// In expectation it is too high, where the mean without `own` is too low.
[[nodiscard]] inline Eigen::ArrayXd log_mean_with_own(const Eigen::ArrayXd& log_sum, Index count,
                                                      const Eigen::ArrayXd& own) {
  Eigen::ArrayXd smaller = -(log_sum - own).abs();
  smaller = exp_or_zero(smaller);
  return log_sum.max(own) + (1 + smaller).log() - std::log(static_cast<double>(count + 1));
}

/// Beyond this gap in nats between the lower and upper estimates, the inner sample is plainly too
/// small, and the lower one, whose terms are bounded, is the better guess.
inline constexpr double plain_gap = 0.5;

/// How far the value lies from the farther end of a `gap`: it is midway in a plain one, and
/// otherwise at the lower end.
[[nodiscard]] inline double reach_across(double gap) { return gap <= plain_gap ? gap / 2 : gap; }

}  // namespace infolith::detail
