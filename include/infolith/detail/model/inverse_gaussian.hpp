#pragma once

// The inverse Gaussian distribution. Boost's own CDF overflows once shape / mean passes about 350,
// and its quantile is then NaN.

#include <cmath>
#include <numbers>

#include <infolith/core/random.hpp>

namespace infolith::detail {

struct InverseGaussian {
  double mean = 1;
  double shape = 1;

  /// The standard normal deviate to which x corresponds.
  [[nodiscard]] double deviate(double x) const { return std::sqrt(shape / x) * (x - mean) / mean; }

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
    const double far = std::sqrt(0.5 * shape / x) * (x + mean) / mean;
    return 0.5 * (std::erfc(-near) + std::exp(-near * near) * scaled_erfc(far));
  }

  /// Bisects the logarithm of x / mean.
  [[nodiscard]] double quantile(double u) const {
    double low = -200;
    double high = 200;
    for (int step = 0; step < 62; ++step) {
      const double middle = 0.5 * (low + high);
      (cumulative(mean * std::exp(middle)) < u ? low : high) = middle;
    }
    return mean * std::exp(high);
  }

 private:
  /// exp(z^2) erfc(z), by its asymptotic series where the factors would leave the doubles' range.
  [[nodiscard]] static double scaled_erfc(double z) {
    if (z < 25) {
      return std::exp(z * z) * std::erfc(z);
    }
    const double r = 0.5 / (z * z);
    return (1 - r * (1 - 3 * r * (1 - 5 * r * (1 - 7 * r)))) * std::numbers::inv_sqrtpi / z;
  }
};

}  // namespace infolith::detail
