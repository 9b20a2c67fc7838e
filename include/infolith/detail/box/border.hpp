#pragma once

// Lets a search slide along the border of the feasible actions, which only a test describes.

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

#include <infolith/detail/box/space.hpp>

namespace infolith::detail {

/// `from`, moved by a multiple of `direction`, which is in shares of each side.
[[nodiscard]] inline Point shifted(const BoxSpace& space, Point from, const Point& direction,
                                   double multiple) {
  for (const Index k : space.free()) {
    from[k] = space.moved(k, from[k], 2 * multiple * direction[k] * space.half_side(k));
  }
  return from;
}

/// The least multiple of `direction` that makes an action feasible, to so many `halvings`. It
/// looks from `first` to about `last`.
[[nodiscard]] inline std::optional<double> way_in(const BoxSpace& space, const Point& outside,
                                                  const Point& direction, double first, double last,
                                                  int halvings) {
  double low = 0;
  double high = first;
  while (!space.admits(shifted(space, outside, direction, high))) {
    if (high > last) {
      return std::nullopt;
    }
    low = std::exchange(high, 4 * high);
  }
  for (int done = 0; done < halvings; ++done) {
    const double middle = (low + high) / 2;
    (space.admits(shifted(space, outside, direction, middle)) ? high : low) = middle;
  }
  return high;
}

/// `wanted`, or else its projection onto the border that lies between it and `feasible`. From just
/// beyond a flat border, the way in along each axis is the inverse of the normal's component.
[[nodiscard]] inline Point slid(const BoxSpace& space, const Point& feasible, Point wanted) {
  constexpr int closer_halvings = 8;
  Point stop = space.towards(feasible, wanted);
  if (space.free().size() < 2 || coincide(stop, wanted)) {
    return stop;
  }
  Point beyond = wanted;
  for (int done = 0; done < closer_halvings; ++done) {
    if (Point middle = space.midway(stop, beyond); !space.admits(middle)) {
      beyond = std::move(middle);
    }
  }
  const double gap = space.distance(stop, beyond);
  if (!(gap > 0)) {
    return stop;
  }
  Point normal = Point::Zero(space.size());
  double steepest = 0;
  for (const Index k : space.free()) {
    for (const double sign : {-1.0, 1.0}) {
      Point axis = Point::Zero(space.size());
      axis[k] = sign;
      if (const auto length = way_in(space, beyond, axis, gap, 64 * gap, 6);
          length && gap / *length > std::abs(normal[k])) {
        normal[k] = sign * gap / *length;
      }
    }
    steepest = std::max(steepest, std::abs(normal[k]));
  }
  const auto length =
      steepest > 0 ? way_in(space, wanted, normal, gap / steepest, 1 / steepest, 40) : std::nullopt;
  return length ? shifted(space, std::move(wanted), normal, *length) : stop;
}

}  // namespace infolith::detail
