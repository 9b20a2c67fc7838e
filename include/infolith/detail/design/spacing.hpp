#pragma once

// How far apart the actions of a design must lie, and a first design that keeps to that.

#include <algorithm>
#include <cmath>
#include <set>

#include <infolith/detail/box/space.hpp>
#include <infolith/planning/design.hpp>

namespace infolith::detail {

class Spacing {
 public:
  explicit Spacing(const DesignOptions& options)
      : least_(options.min_spacing), repeats_(options.repeats.value_or(least_ == 0)) {}

  [[nodiscard]] bool is_free() const { return repeats_ && least_ == 0; }

  [[nodiscard]] bool allows(const Point& action, const Points& others) const {
    const auto same = [&](const Point& other) { return coincide(action, other); };
    const auto crowds = [&](const Point& other) {
      return same(other) || distance(action, other) < least_;
    };
    return is_free() || (repeats_ && std::any_of(others.begin(), others.end(), same)) ||
           std::none_of(others.begin(), others.end(), crowds);
  }

  /// The box that is left beside `others`, to which it refers.
  [[nodiscard]] BoxSpace beside(const BoxSpace& space, const Points& others) const {
    return is_free() ? space : space.narrowed([*this, &others](const Point& action) {
      return allows(action, others);
    });
  }

  /// The actions of the box that lie just far enough from one of `others`, along an axis.
  [[nodiscard]] Points next_to(const BoxSpace& space, const Points& others) const {
    Points points;
    for (const Point& other : least_ > 0 ? others : Points{}) {
      for (const Index k : space.free()) {
        for (const double way : {-infinity, infinity}) {
          points.push_back(stepped(space, other, k, way));
        }
      }
    }
    return points;
  }

  /// `count` actions beside `others`, packed from the lower corner on. That is the tightest way in
  /// one dimension. If they fit only but for rounding, as 11 do in [0, 1] at 0.1, the spacing
  /// gives.
  /// @throws std::invalid_argument if they do not fit.
  [[nodiscard]] Points pack(const Checks& check, const BoxSpace& space, const Points& candidates,
                            const Points& guesses, const Points& others, Index count) {
    constexpr double rounding = 1e-12;
    const double wanted = least_;
    Points packed = packed_beside(space, candidates, others, count);
    if (std::ssize(packed) < count) {
      least_ *= 1 - rounding;
      for (Points other : {packed_beside(space, candidates, others, count),
                           packed_beside(space, lowered(space, candidates), others, count),
                           packed_beside(space, {space.lowest_corner()}, others, count),
                           taken_in_turn(guesses, others, count)}) {
        if (other.size() > packed.size()) {
          packed = std::move(other);
        }
      }
    }
    check.that(std::ssize(packed) == count,
               "the spacing is impossible, as far as the search can tell: ", count,
               " actions must be placed, but at a min_spacing of ", wanted,
               repeats_ ? "" : " without repeats", " the search found room for ", packed.size(),
               "; if you know actions that fit, give them in `guesses`");
    return packed;
  }

 private:
  [[nodiscard]] static double distance(const Point& a, const Point& b) {
    double squares = 0;
    for (Index k = 0; k < a.size(); ++k) {
      squares += (a[k] - b[k]) * (a[k] - b[k]);
    }
    return a.size() == 1 ? std::abs(a[0] - b[0]) : std::sqrt(squares);
  }

  /// The nearest action along axis `k`, towards an infinity, that keeps its distance if it can.
  [[nodiscard]] Point stepped(const BoxSpace& space, const Point& from, Index k, double way) const {
    Point next = from;
    const double step = space.is_whole(k) ? std::max(std::ceil(least_), 1.0) : least_;
    next[k] += std::copysign(step, way);
    if (distance(next, from) < least_) {
      next[k] = std::nextafter(next[k], way);
    }
    return filled_vector(next.size(), [&](Index row) { return space.nearest(row, next[row]); });
  }

  /// The actions, and each moved down to where the test or the box stops it.
  [[nodiscard]] Points lowered(const BoxSpace& space, const Points& actions) const {
    Points all = actions;
    for (const Point& action : actions) {
      for (const Index k : space.free()) {
        all.push_back(space.towards(action, stepped(space, action, k, -infinity)));
      }
    }
    return all;
  }

  [[nodiscard]] Points taken_in_turn(const Points& actions, Points all, Index count) const {
    const auto first = std::ssize(all);
    for (const Point& action : actions) {
      if (std::ssize(all) < first + count && allows(action, all)) {
        all.push_back(action);
      }
    }
    return {all.begin() + first, all.end()};
  }

  [[nodiscard]] Points packed_beside(const BoxSpace& space, const Points& candidates, Points all,
                                     Index count) const {
    const auto first = std::ssize(all);
    std::set<Point, PointOrder> waiting(candidates.begin(), candidates.end());
    const auto wait_beyond = [&](const Point& placed) {
      for (const Index k : space.free()) {
        if (least_ > 0 || space.is_whole(k)) {
          waiting.insert(stepped(space, placed, k, infinity));
        }
      }
    };
    std::for_each(all.begin(), all.end(), wait_beyond);
    while (!waiting.empty() && std::ssize(all) < first + count) {
      const Point next = std::move(waiting.extract(waiting.begin()).value());
      if (allows(next, all) && space.admits(next)) {
        all.resize(repeats_ ? to_size(first + count) : all.size() + 1, next);
        wait_beyond(next);
      }
    }
    return {all.begin() + first, all.end()};
  }

  double least_;
  bool repeats_;
};

}  // namespace infolith::detail
