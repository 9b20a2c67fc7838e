#pragma once

// Logarithms of special functions, where the functions themselves would leave the doubles' range.

#include <array>
#include <cmath>
#include <numbers>

#include <infolith/core/types.hpp>

namespace infolith::detail {

/// a log x, which is 0 at a = 0 whatever x is.
[[nodiscard]] inline double times_log(double a, double x) { return a == 0 ? 0 : a * std::log(x); }

/// a log(1 - x), which is 0 at a = 0 whatever x is.
[[nodiscard]] inline double times_log_complement(double a, double x) {
  return a == 0 ? 0 : a * std::log1p(-x);
}

/// log(1 + (x / scale)^2).
[[nodiscard]] inline double log1p_square(double x, double scale) {
  const double z = std::abs(x / scale);
  return z < 1e100 ? std::log1p(z * z) : 2 * (std::log(std::abs(x)) - std::log(scale));
}

/// Stirling's series is exact to rounding from here on.
inline constexpr double stirling_start = 20;

[[nodiscard]] inline double stirling_series(double x) {
  const double r = 1 / (x * x);
  return (1.0 / 12 - r * (1.0 / 360 - r * (1.0 / 1260 - r / 1680))) / x;
}

/// log Gamma(x) for x > 0. std::lgamma writes a global variable, which threads must not share, and
/// Boost's costs seconds to compile.
[[nodiscard]] inline double log_gamma(double x) {
  if (x >= stirling_start) {
    return (x - 0.5) * std::log(x) - x + 0.5 * log_two_pi + stirling_series(x);
  }
  // Counts ask for these again and again, and std::tgamma is slow.
  static const auto of_whole = [] {
    std::array<double, static_cast<std::size_t>(stirling_start)> table{};
    for (std::size_t k = 1; k < table.size(); ++k) {
      table[k] = std::log(std::tgamma(static_cast<double>(k)));
    }
    return table;
  }();
  return x >= 1 && x == std::floor(x) ? of_whole[static_cast<std::size_t>(x)]
                                      : std::log(std::tgamma(x));
}

/// log Gamma(x + a) - log Gamma(x), which does not cancel at a large x.
[[nodiscard]] inline double log_gamma_ratio(double x, double a) {
  if (std::min(x, x + a) < stirling_start) {
    return log_gamma(x + a) - log_gamma(x);
  }
  return (x - 0.5) * std::log1p(a / x) + a * std::log(x + a) - a + stirling_series(x + a) -
         stirling_series(x);
}

/// The derivative of `log_gamma`.
[[nodiscard]] inline double digamma(double x) {
  if (x < stirling_start) {
    return digamma(x + 1) - 1 / x;
  }
  const double r = 1 / (x * x);
  return std::log(x) - 0.5 / x -
         r * (1.0 / 12 - r * (1.0 / 120 - r * (1.0 / 252 - r * (1.0 / 240 - r / 132))));
}

/// exp(z^2) erfc(z) for z >= 0, by its asymptotic series where the factors would leave the range.
[[nodiscard]] inline double scaled_erfc(double z) {
  if (z < 25) {
    return std::exp(z * z) * std::erfc(z);
  }
  const double r = 0.5 / (z * z);
  return (1 - r * (1 - 3 * r * (1 - 5 * r * (1 - 7 * r)))) * std::numbers::inv_sqrtpi / z;
}

[[nodiscard]] inline double log_normal_cdf(double x) {
  const double z = -x / std::numbers::sqrt2;
  return z < 25 ? std::log(0.5 * std::erfc(z)) : std::log(0.5 * scaled_erfc(z)) - z * z;
}

}  // namespace infolith::detail
