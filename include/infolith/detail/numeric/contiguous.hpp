#pragma once

// Arithmetic on contiguous doubles: vectors, columns and their segments. Eigen compiles a loop for
// each pairing of such types, and these share one.

#include <algorithm>
#include <vector>

#include <infolith/core/types.hpp>

namespace infolith::detail {

template <class Dense>
[[nodiscard]] Eigen::Map<const Eigen::VectorXd> flat(const Dense& values) {
  static_assert(Dense::InnerStrideAtCompileTime == 1);
  return {values.data(), values.size()};
}

[[nodiscard]] double dot(const auto& a, const auto& b) { return flat(a).dot(flat(b)); }
[[nodiscard]] double sum_of_squares(const auto& values) { return dot(values, values); }

/// target += factor x values.
void add_scaled(auto&& target, double factor, const auto& values) {
  Eigen::Map<Eigen::VectorXd>(target.data(), flat(target).size()) += factor * flat(values);
}

/// The median, or the upper of two. There must be a value.
[[nodiscard]] inline double middle_value(std::vector<double> values) {
  const auto middle = values.begin() + std::ssize(values) / 2;
  std::nth_element(values.begin(), middle, values.end());
  return *middle;
}

}  // namespace infolith::detail
