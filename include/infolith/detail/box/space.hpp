#pragma once

// The actions that a box allows. A search moves among *places*: an action's coordinates, or their
// logarithms where the user asked for that.

#include <algorithm>
#include <cmath>
#include <functional>
#include <iterator>
#include <numeric>
#include <vector>

#include <infolith/planning/box.hpp>

namespace infolith::detail {

class BoxSpace {
 public:
  using Test = std::function<bool(const Point&)>;

  /// `options` has the fields `log_scaled`, `whole` and `feasible`.
  BoxSpace(const BoxProblem& problem, const auto& options)
      : check_(problem.check), test_(options.feasible) {
    constexpr Index most_sides = 100;
    check_.all_finite("lower", problem.lower);
    check_.all_finite("upper", problem.upper);
    check_.at_least("the box's dimension", problem.lower.size(), 1);
    check_.at_most("the box's dimension", problem.lower.size(), most_sides);
    check_.size("upper", problem.upper.size(), problem.lower.size());
    for (Index k = 0; k < problem.lower.size(); ++k) {
      check_.that(problem.lower[k] <= problem.upper[k], "the box is empty: lower must not exceed ",
                  "upper, but ", problem.lower[k], " > ", problem.upper[k], " in row ", k);
      axes_.push_back({problem.lower[k], problem.upper[k]});
    }
    mark_axes(options.log_scaled, options.whole);
  }

  [[nodiscard]] Index size() const { return std::ssize(axes_); }
  /// The coordinates that have more than one value.
  [[nodiscard]] const Indices& free() const { return free_; }
  [[nodiscard]] bool is_whole(Index k) const { return at(axes_, k).whole; }
  [[nodiscard]] double least(Index k) const { return at(axes_, k).least; }
  [[nodiscard]] double greatest(Index k) const { return at(axes_, k).greatest; }
  [[nodiscard]] Point lowest_corner() const {
    return filled_vector(size(), [&](Index k) { return least(k); });
  }
  /// Half the length of a side, among places. The whole might overflow.
  [[nodiscard]] double half_side(Index k) const {
    return at(axes_, k).high / 2 - at(axes_, k).low / 2;
  }

  [[nodiscard]] double place(Index k, double value) const {
    return at(axes_, k).logarithmic ? std::log(value) : value;
  }

  /// The nearest value that the box has.
  [[nodiscard]] double nearest(Index k, double value) const {
    const Axis& axis = at(axes_, k);
    return std::clamp(axis.whole ? std::round(value) : value, axis.least, axis.greatest);
  }

  /// The coordinate whose place lies `step` beyond that of `value`.
  [[nodiscard]] double moved(Index k, double value, double step) const {
    return nearest(k, at(axes_, k).logarithmic ? value * std::exp(step) : value + step);
  }

  /// The coordinate at a share of its side.
  [[nodiscard]] double at_share(Index k, double share) const {
    const Axis& axis = at(axes_, k);
    if (share <= 0 || share >= 1) {
      return share <= 0 ? axis.least : axis.greatest;
    }
    const double place = std::lerp(axis.low, axis.high, share);
    return nearest(k, axis.logarithmic ? std::exp(place) : place);
  }

  [[nodiscard]] Point midway(const Point& a, const Point& b) const {
    return filled_vector(
        size(), [&](Index k) { return moved(k, a[k], place(k, b[k]) / 2 - place(k, a[k]) / 2); });
  }

  /// The greatest difference of two actions' places, as a share of its side.
  [[nodiscard]] double distance(const Point& a, const Point& b) const {
    double greatest = 0;
    for (const Index k : free_) {
      greatest =
          std::max(greatest, std::abs(place(k, a[k]) / 2 - place(k, b[k]) / 2) / half_side(k));
    }
    return greatest;
  }

  /// For an action within the box.
  [[nodiscard]] bool admits(const Point& action) const { return test_(action); }

  /// The same box with a further test.
  [[nodiscard]] BoxSpace narrowed(Test test) const {
    BoxSpace space = *this;
    space.test_ = [first = std::move(test), second = test_](const Point& action) {
      return first(action) && second(action);
    };
    return space;
  }

  /// `wanted`, or else the last feasible action on the way there, since the best one often lies on
  /// the border.
  [[nodiscard]] Point towards(Point feasible, Point wanted) const {
    constexpr int halvings = 40;
    if (admits(wanted)) {
      return wanted;
    }
    for (int done = 0; done < halvings; ++done) {
      Point middle = midway(feasible, wanted);
      (admits(middle) ? feasible : wanted) = std::move(middle);
    }
    return feasible;
  }

  /// Checks the user's list of actions, which may lie outside the box.
  void check_points(const char* name, const Points& points) const {
    for (const Point& point : points) {
      check_.size(name, point.size(), size());
      check_.all_finite(name, point);
    }
  }

  /// Those of `points` that fit the box and are feasible once moved into it.
  [[nodiscard]] Points admitted(const Points& points) const {
    Points kept;
    for (const Point& point : points) {
      if (point.size() == size() && point.allFinite()) {
        if (Point action = filled_vector(size(), [&](Index k) { return nearest(k, point[k]); });
            admits(action)) {
          kept.push_back(std::move(action));
        }
      }
    }
    return kept;
  }

  /// Every feasible action, if all sides are whole and make at most so many. Otherwise none.
  [[nodiscard]] Points listed(Index most) const {
    Points points{lowest_corner()};
    for (const Index k : free_) {
      const double values = greatest(k) - least(k) + 1;
      if (!is_whole(k) || values * static_cast<double>(points.size()) > static_cast<double>(most)) {
        return {};
      }
      const std::size_t before = points.size();
      for (std::size_t j = 0; j < before * static_cast<std::size_t>(values - 1); ++j) {
        Point next = points[j];
        ++next[k];
        points.push_back(std::move(next));
      }
    }
    return admitted(points);
  }

  /// The feasible ones of `guesses`, the centre, two corners, and about `count` points of Latin
  /// hypercubes.
  /// @throws std::invalid_argument if there are none.
  [[nodiscard]] Points spread(Index count, const Points& guesses, Rng& rng) const {
    constexpr Index most_tries = 200'000;
    constexpr Index surplus = 8;
    constexpr Index most_thinned = 256;  // that takes quadratic time
    Points points = guesses;
    for (const double share : {0.5, 0.0, 1.0}) {
      points.push_back(filled_vector(size(), [&](Index k) { return at_share(k, share); }));
    }
    points = admitted(points);
    const Index first = std::ssize(points);
    Index wanted = count;
    Index tries = 0;
    for (; tries < most_tries && std::ssize(points) < first + wanted; tries += count) {
      Points fresh = admitted(hypercube(count, rng));
      // The test may leave small islands, which only a denser spread finds.
      wanted = std::ssize(fresh) < count && count <= most_thinned ? surplus * count : wanted;
      std::move(fresh.begin(), fresh.end(), std::back_inserter(points));
    }
    if (wanted > count) {
      put_farthest_first(points, first, first + count);
    }
    points.resize(std::min(points.size(), to_size(first + count)));
    check_.that(!points.empty(), "no action in the box passes the test `feasible`, of ", tries,
                " that were tried; if few do, give one in `guesses`");
    return points;
  }

 private:
  struct Axis {
    double least = 0;
    double greatest = 0;
    bool logarithmic = false;
    bool whole = false;
    double low = 0;  ///< The range of places. Whole numbers at its ends get their full share.
    double high = 0;
  };

  void mark_axes(const Indices& log_scaled, const Indices& whole) {
    for (const Index k : whole) {
      check_.index("a coordinate in whole", k, size());
      Axis& axis = at(axes_, k);
      check_.that(std::ceil(axis.least) <= axis.greatest, "the box is empty: row ", k,
                  " is whole, but no whole number lies between ", axis.least, " and ",
                  axis.greatest);
      axis = {.least = std::ceil(axis.least), .greatest = std::floor(axis.greatest), .whole = true};
    }
    for (const Index k : log_scaled) {
      check_.index("a coordinate in log_scaled", k, size());
      check_.that(least(k) > 0, "row ", k, " is log_scaled, so lower must be positive, but is ",
                  least(k));
      at(axes_, k).logarithmic = true;
    }
    for (Index k = 0; k < size(); ++k) {
      Axis& axis = at(axes_, k);
      axis.low = place(k, axis.least - (axis.whole ? 0.5 : 0));
      axis.high = place(k, axis.greatest + (axis.whole ? 0.5 : 0));
      if (axis.least < axis.greatest && half_side(k) > 0) {
        free_.push_back(k);
      }
    }
  }

  /// Fills the positions from `first` to `end`, each with the point farthest from those before it.
  void put_farthest_first(Points& points, Index first, Index end) const {
    std::vector<double> gaps(points.size(), infinity);
    for (Index next = 0; next < std::min(end, std::ssize(points)); ++next) {
      if (next >= first) {
        const Index farthest = std::max_element(gaps.begin() + next, gaps.end()) - gaps.begin();
        std::swap(at(points, next), at(points, farthest));
        std::swap(at(gaps, next), at(gaps, farthest));
      }
      for (Index k = next + 1; k < std::ssize(points); ++k) {
        at(gaps, k) = std::min(at(gaps, k), distance(at(points, next), at(points, k)));
      }
    }
  }

  [[nodiscard]] Points hypercube(Index count, Rng& rng) const {
    Points points(to_size(count), Point(size()));
    Indices strata = indices_of({0, count});
    for (Index k = 0; k < size(); ++k) {
      shuffle(strata, rng);
      for (Index j = 0; j < count; ++j) {
        at(points, j)[k] = at_share(
            k, (static_cast<double>(at(strata, j)) + rng.uniform()) / static_cast<double>(count));
      }
    }
    return points;
  }

  Checks check_;
  Test test_;
  std::vector<Axis> axes_;
  Indices free_;
};

[[nodiscard]] inline bool precedes(const Point& a, const Point& b) {
  return std::lexicographical_compare(a.data(), a.data() + a.size(), b.data(), b.data() + b.size());
}

[[nodiscard]] inline bool coincide(const Point& a, const Point& b) {
  return std::equal(a.data(), a.data() + a.size(), b.data());
}

struct PointOrder {
  [[nodiscard]] bool operator()(const Point& a, const Point& b) const { return precedes(a, b); }
};

}  // namespace infolith::detail
