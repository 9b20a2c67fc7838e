#pragma once

// Sums of Catoni's influence function psi(t) = sign(t) log(1 + |t| + t^2 / 2), and their root.

#include <numbers>

#include <infolith/detail/numeric/bisection.hpp>
#include <infolith/detail/robust/sample.hpp>

namespace infolith::detail {

/// Sums of psi and of its derivative.
struct Influence {
  double value = 0;
  double slope = 0;

  void add(const Influence& other, double weight = 1) {
    value += weight * other.value;
    slope += weight * other.slope;
  }
};

/// The term of one value, t = alpha (x - centre), even where t overflows.
[[nodiscard]] inline Influence influence_of(double x, double centre, double alpha) {
  const double t = std::abs(alpha * (x - centre));
  if (t < 1e100) {
    const double excess = t + 0.5 * t * t;
    return {std::copysign(std::log1p(excess), x - centre), (1 + t) / (1 + excess)};
  }
  const double half = 0.5 * x - 0.5 * centre;
  const double log_t = std::log(alpha) + std::log(std::abs(half)) + std::numbers::ln2;
  return {std::copysign(2 * log_t - std::numbers::ln2, half), 2 / t};
}

inline constexpr std::size_t influence_run = 512;
inline constexpr std::size_t influence_lanes = 8;

/// The terms of a multiple of 8 values with few logarithms: a sum of logarithms is the logarithm of
/// a product. Each lane keeps its product less one, which stays precise for small t. The value is
/// not finite if a product overflows.
[[nodiscard]] inline Influence influence_of_run(std::span<const double> values, double centre,
                                                double alpha) {
  using Lanes = Eigen::Array<double, influence_lanes, 1>;
  Lanes above = Lanes::Zero();
  Lanes below = Lanes::Zero();
  Lanes slope = Lanes::Zero();
  for (std::size_t k = 0; k < values.size(); k += influence_lanes) {
    const Lanes t = alpha * (Lanes::Map(&values[k]) - centre);
    const Lanes up = t.max(0.0);
    const Lanes down = up - t;
    const Lanes excess_up = up + 0.5 * up.square();
    const Lanes excess_down = down + 0.5 * down.square();
    above += excess_up + above * excess_up;
    below += excess_down + below * excess_down;
    slope += (1 + up + down) / (1 + excess_up + excess_down);
  }
  const auto log_product = [](const Lanes& lanes) {
    const auto join = [](double a, double b) { return a + b + a * b; };
    return std::log1p(join(join(lanes[0], lanes[1]), join(lanes[2], lanes[3]))) +
           std::log1p(join(join(lanes[4], lanes[5]), join(lanes[6], lanes[7])));
  };
  return {log_product(above) - log_product(below), slope.sum()};
}

/// The weighted sum over all values. No weights means weights of 1.
[[nodiscard]] inline Influence total_influence(std::span<const double> values,
                                               std::span<const double> weights, double centre,
                                               double alpha) {
  Influence sum;
  for (std::size_t begin = 0; begin < values.size(); begin += influence_run) {
    const std::size_t end = std::min(values.size(), begin + influence_run);
    std::size_t in_lanes = weights.empty() ? (end - begin) / influence_lanes * influence_lanes : 0;
    Influence run = influence_of_run(values.subspan(begin, in_lanes), centre, alpha);
    if (!std::isfinite(run.value)) {
      run = {};
      in_lanes = 0;
    }
    for (std::size_t k = begin + in_lanes; k < end; ++k) {
      run.add(influence_of(values[k], centre, alpha), weights.empty() ? 1 : weights[k]);
    }
    sum.add(run);
  }
  return sum;
}

/// Newton's method from the mean, inside a bracket that it bisects whenever a step stalls.
[[nodiscard]] inline double solve_catoni(const Sample& sample, double alpha) {
  double low = sample.x().minCoeff();
  double high = sample.x().maxCoeff();
  double root = std::clamp(sample.mean(), low, high);
  if (alpha * (high - low) < 1e-8) {
    return root;  // psi(t) = t - t^3 / 6 is linear to the last digit
  }
  double last_step = infinity;
  for (int iteration = 0;; ++iteration) {
    const Influence sum = total_influence(sample.values, sample.weights, root, alpha);
    if (sum.value == 0) {
      return root;
    }
    (sum.value > 0 ? low : high) = root;
    const double scaled_step = sum.value / sum.slope;
    const double next = root + scaled_step / alpha;
    if (std::abs(scaled_step) < 1e-8) {
      return std::clamp(next, low, high);  // the error left is of the step's square
    }
    const double middle = middle_double(low, high);
    if (middle == low || middle == high) {
      return root;
    }
    const double step = std::abs(next - root);
    const bool gains = next > low && next < high && step < 0.5 * last_step && iteration < 100;
    last_step = gains ? step : infinity;
    root = gains ? next : middle;
  }
}

}  // namespace infolith::detail
