#pragma once

#include <vector>

#include <infolith/detail/numeric/filled.hpp>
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

/// The insides of a `Gaussian` or a `ProductDensity`. A projection changes those of a copy.
struct PartsAccess {
  [[nodiscard]] static auto& of(auto& distribution) { return distribution.parts_; }
};

}  // namespace detail
}  // namespace infolith
