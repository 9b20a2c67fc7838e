#pragma once

#include <bit>
#include <cmath>
#include <cstdint>
#include <numeric>

#include <infolith/detail/robust/influence.hpp>
#include <infolith/detail/robust/sample.hpp>

namespace infolith {
namespace detail {

/// The double with as many doubles between it and `low` as between it and `high`. Bisecting there
/// closes any bracket in 64 steps, however many orders of magnitude it spans.
[[nodiscard]] inline double middle_double(double low, double high) {
  const auto rank = [](double x) {
    const auto magnitude = std::bit_cast<std::int64_t>(std::abs(x));
    return x < 0 ? -magnitude : magnitude;
  };
  const std::int64_t middle = std::midpoint(rank(low), rank(high));
  return middle < 0 ? -std::bit_cast<double>(-middle) : std::bit_cast<double>(middle);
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

}  // namespace detail

/// Catoni's estimate of a mean: the one root m of sum psi(alpha (value - m)) = 0.
/// `values` is any contiguous range or Eigen vector.
/// @throws std::invalid_argument if there are no values, one is not finite, or alpha <= 0.
template <detail::Values Values>
[[nodiscard]] double catoni_root(const Values& values, double alpha) {
  const detail::Checks check{"catoni_root"};
  check.positive("alpha", alpha);
  const auto vector = detail::as_vector(check, "values", values);
  return detail::solve_catoni(detail::checked_sample(check, vector), alpha);
}

/// The root of sum weight psi(alpha (value - m)) = 0.
/// @throws std::invalid_argument also unless each value has a finite weight >= 0, not all 0.
template <detail::Values Values, detail::Values Weights>
[[nodiscard]] double catoni_root(const Values& values, const Weights& weights, double alpha) {
  const detail::Checks check{"catoni_root"};
  check.positive("alpha", alpha);
  return detail::solve_catoni(detail::checked_weighted(check, values, weights).sample(), alpha);
}

}  // namespace infolith
