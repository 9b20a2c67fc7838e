#pragma once

#include <tuple>
#include <vector>

#include <infolith/detail/numeric/values.hpp>

namespace infolith {

/// The distribution q that minimises KL(q || p) under a constraint on its support.
template <class Distribution>
struct Projection {
  Distribution distribution;
  /// -log p(support), in nats, which is that least divergence. Where coordinates of a density are
  /// fixed, it is minus the log of their marginal density.
  double cost = 0;
};

namespace detail {

/// Coordinates and the values at which to hold them.
struct FixedCoordinates {
  std::vector<Index> coordinates;
  Eigen::VectorXd values;
};

/// Which of `dimension` coordinates are listed. Each may be listed once.
[[nodiscard]] inline std::vector<bool> coordinate_mask(const Checks& check, Index dimension,
                                                       const std::vector<Index>& coordinates) {
  std::vector<bool> listed(to_size(dimension), false);
  for (const Index coordinate : coordinates) {
    check.index("a coordinate", coordinate, dimension);
    check.that(!at(listed, coordinate), "coordinate ", coordinate, " is listed twice");
    at(listed, coordinate) = true;
  }
  return listed;
}

template <Values Numbers>
[[nodiscard]] FixedCoordinates checked_fixed(const Checks& check, Index dimension,
                                             const std::vector<Index>& coordinates,
                                             const Numbers& values) {
  std::ignore = coordinate_mask(check, dimension, coordinates);
  FixedCoordinates fixed{coordinates, as_vector(check, "values", values)};
  check.size("values", fixed.values.size(), std::ssize(coordinates));
  check.all_finite("values", fixed.values);
  return fixed;
}

}  // namespace detail
}  // namespace infolith
