#pragma once

// Additive noise on a grid. Predictions are spread over three cells by a quadratic B-spline, which
// adds a variance of exactly step^2 / 4 wherever they lie; linear binning adds anything from 0 to
// it.

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>
#include <utility>

#include <infolith/core/log_space.hpp>
#include <infolith/detail/problem/structure.hpp>

namespace infolith::detail {

/// The noise of one output, in units of its standard deviation or its scale.
struct GridNoise {
  double step = 0;
  Eigen::ArrayXd taps{};  ///< The probability of each cell.
  /// The information is the binned outcome's entropy less something between these, for each output.
  double least_entropy = 0;
  double greatest_entropy = 0;
};

/// The shares of the cells below, at and above the nearest, for an offset in [-1/2, 1/2] from it.
[[nodiscard]] inline std::array<double, 3> spline_shares(double offset) {
  return {0.5 * (0.5 - offset) * (0.5 - offset), 0.75 - offset * offset,
          0.5 * (0.5 + offset) * (0.5 + offset)};
}

/// Gaussian taps are narrowed by what binning adds. That leaves the spline's third cumulant, at
/// most 0.05 step^3, which moves an entropy by less than a tenth of itself.
[[nodiscard]] inline std::optional<GridNoise> gaussian_grid_noise(double tolerance) {
  constexpr double cubic_error = 0.005;
  const double step = std::clamp(std::cbrt(tolerance / 8 / cubic_error), 0.01, 0.6);
  const double reach = std::ceil((tolerance < 1e-3 ? 7 : 5.5) / step);
  Eigen::ArrayXd taps(2 * static_cast<Index>(reach) + 1);
  for (Index k = 0; k < taps.size(); ++k) {
    taps[k] =
        std::exp(-0.5 * std::pow(static_cast<double>(k) - reach, 2) / (1 / (step * step) - 0.25));
  }
  const double exact = 0.5 * (1 + log_two_pi) - std::log(step);
  const double error = cubic_error * step * step * step;
  return GridNoise{step, taps / taps.sum(), exact - error, exact + error};
}

/// The entropy of a distribution cut to its quantiles `tail` and 1 - `tail`, by Simpson's rule
/// over the logarithm of the tail probability, in which the integrand is smooth.
[[nodiscard]] inline double truncated_entropy(const NoiseShape& noise, double tail) {
  const auto both_sides = [&](double log_u) {
    const double u = std::exp(log_u);
    return -u *
           (noise.log_density(noise.inverse_cdf(u)) + noise.log_density(noise.inverse_cdf(1 - u)));
  };
  constexpr int intervals = 128;
  const double step = std::log(0.5 / tail) / intervals;
  double integral = 0;
  for (int k = 0; k <= intervals; ++k) {
    const double weight = k == 0 || k == intervals ? 1 : 2 + 2 * (k % 2);
    integral += weight * step / 3 * both_sides(std::log(tail) + k * step);
  }
  return integral / (1 - 2 * tail) + std::log1p(-2 * tail);
}

/// The greatest entropy that the binned outcome of a single prediction can have.
[[nodiscard]] inline double greatest_binned_entropy(const Eigen::ArrayXd& taps) {
  double greatest = 0;
  for (const double offset : {-0.25, 0.0, 0.25, 0.5}) {
    const std::array<double, 3> shares = spline_shares(offset);
    Eigen::ArrayXd spread = Eigen::ArrayXd::Zero(taps.size() + 2);
    for (Index k = 0; k < 3; ++k) {
      spread.segment(k, taps.size()) += at(shares, k) * taps;
    }
    greatest = std::max(greatest, entropy(spread));
  }
  return greatest;
}

/// Other noise is bracketed. Binning only blurs the outcome, which raises its entropy and lowers
/// its information; so the binned noise's entropy gives a lower bound, and the true noise's an
/// upper one. The step is halved until they are close. Nothing if the tails are too long for that.
[[nodiscard]] inline std::optional<GridNoise> additive_grid_noise(const NoiseShape& noise,
                                                                  double tolerance) {
  constexpr double most_taps = 1 << 15;
  const double tail = std::clamp(tolerance, 1e-9, 0.1) / 800;
  const double truncation_error = 2 * tail * (15 - std::log(2 * tail));
  const double low = noise.inverse_cdf(tail);
  const double range = noise.inverse_cdf(1 - tail) - low;
  const double exact = truncated_entropy(noise, tail);
  double step = (noise.inverse_cdf(0.75) - noise.inverse_cdf(0.25)) / 8;
  for (; range / step <= most_taps && std::isfinite(exact); step /= 2) {
    Eigen::ArrayXd taps(static_cast<Index>(std::ceil(range / step)));
    double below = tail;
    for (Index k = 0; k < taps.size(); ++k) {
      const double edge = low + static_cast<double>(k + 1) * step;
      const double up_to = std::clamp(noise.cumulative(edge), below, 1 - tail);
      taps[k] = (up_to - std::exchange(below, up_to)) / (1 - 2 * tail);
    }
    const double least = exact - std::log(step);
    const double greatest = greatest_binned_entropy(taps);
    if (std::abs(greatest - least) <= tolerance / 2) {
      return GridNoise{step, taps, std::min(least, greatest) - truncation_error,
                       std::max(least, greatest) + truncation_error};
    }
  }
  return std::nullopt;
}

}  // namespace infolith::detail
