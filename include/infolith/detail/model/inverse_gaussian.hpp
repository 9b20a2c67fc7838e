#pragma once

// The inverse Gaussian distribution. Boost's own CDF overflows once shape / mean passes about 350,
// and its quantile is then NaN.

#include <infolith/core/random.hpp>
#include <infolith/detail/model/log_functions.hpp>

namespace infolith::detail {

struct InverseGaussian {
  double mean = 1;
  double shape = 1;

  /// The standard normal deviate to which x corresponds.
  [[nodiscard]] double deviate(double x) const {
    return std::sqrt(shape) * ((x - mean) / std::sqrt(x) / mean);
  }

  [[nodiscard]] double log_kernel(double x) const {
    return x > 0 ? -0.5 * deviate(x) * deviate(x) - 1.5 * std::log(x) : -infinity;
  }

  /// By Michael, Schucany and Haas (1976), in a form that subtracts nothing.
  [[nodiscard]] double draw(Rng& rng) const {
    const double z = rng.normal();
    const double half = 0.5 * z * z * mean / shape;
    const double ratio = 1 + half + std::sqrt(half) * std::sqrt(half + 2);
    return rng.uniform() * (1 + ratio) <= ratio ? mean / ratio : mean * ratio;
  }

  [[nodiscard]] double cumulative(double x) const {
    if (x <= 0) {
      return 0;
    }
    const double near = deviate(x) / std::numbers::sqrt2;
    const double far = std::sqrt(0.5 * shape) * ((x + mean) / std::sqrt(x) / mean);
    return 0.5 * (std::erfc(-near) + std::exp(-near * near) * scaled_erfc(far));
  }
};

}  // namespace infolith::detail
