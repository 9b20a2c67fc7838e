#pragma once

#include <bit>
#include <cmath>
#include <cstdint>
#include <numeric>

namespace infolith::detail {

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

/// The least double above `low` at which `reached` holds, or else `high`. It must hold from there
/// on.
[[nodiscard]] double least_double(double low, double high, const auto& reached) {
  for (double middle = 0; (middle = middle_double(low, high)) > low && middle < high;) {
    (reached(middle) ? high : low) = middle;
  }
  return high;
}

}  // namespace infolith::detail
