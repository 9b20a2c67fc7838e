#pragma once

// Containers filled from a function. These are plain loops, since each Eigen expression is slow to
// compile.

#include <infolith/core/types.hpp>

namespace infolith::detail {

/// The vector of `entry(index)`, which is called in order.
[[nodiscard]] Eigen::VectorXd filled_vector(Index size, const auto& entry) {
  Eigen::VectorXd result(size);
  for (Index index = 0; index < size; ++index) {
    result[index] = entry(index);
  }
  return result;
}

/// The matrix of `entry(row, column)`.
[[nodiscard]] Columns filled_matrix(Index rows, Index columns, const auto& entry) {
  Columns result(rows, columns);
  for (Index column = 0; column < columns; ++column) {
    for (Index row = 0; row < rows; ++row) {
      result(row, column) = entry(row, column);
    }
  }
  return result;
}

/// Of contiguous doubles.
[[nodiscard]] Eigen::VectorXd entries_at(const auto& x, IndexSpan indices) {
  return filled_vector(std::ssize(indices), [&](Index k) { return x.data()[at(indices, k)]; });
}

inline void set_entries(Eigen::VectorXd& x, IndexSpan indices, const Eigen::VectorXd& entries) {
  for (Index k = 0; k < entries.size(); ++k) {
    x[at(indices, k)] = entries[k];
  }
}

/// The list of `function(item)` for all `items`.
[[nodiscard]] auto mapped(const auto& items, const auto& function) {
  std::vector<decltype(function(*items.begin()))> results;
  results.reserve(items.size());
  for (const auto& item : items) {
    results.push_back(function(item));
  }
  return results;
}

}  // namespace infolith::detail
