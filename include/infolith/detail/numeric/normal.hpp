#pragma once

#include <algorithm>
#include <cmath>
#include <numbers>

#include <infolith/core/types.hpp>

namespace infolith::detail {

[[nodiscard]] inline double normal_cdf(double x) {
  return 0.5 * std::erfc(-x / std::numbers::sqrt2);
}

/// The standard normal's quantile to 1e-8, for 1e-300 < p < 1: one step of Halley's method from
/// Abramowitz and Stegun's formula 26.2.23. Boost's header takes as long to parse as Eigen's.
[[nodiscard]] inline double normal_quantile(double p) {
  const double tail = std::min(p, 1 - p);
  const double t = std::sqrt(-2 * std::log(tail));
  const double x = (2.515517 + t * (0.802853 + t * 0.010328)) /
                       (1 + t * (1.432788 + t * (0.189269 + t * 0.001308))) -
                   t;
  const double step = (normal_cdf(x) - tail) * std::exp(0.5 * (x * x + log_two_pi));
  return std::copysign(x - step / (1 + 0.5 * x * step), p - 0.5);
}

}  // namespace infolith::detail
