#pragma once

// Climbs hills by compass search (Kolda, Lewis and Torczon 2003), which needs no smoothness, with a
// leap to the top of the parabolas through each round's points, which is fast where there is some.

#include <algorithm>
#include <cmath>
#include <vector>

#include <infolith/detail/box/border.hpp>
#include <infolith/detail/box/trials.hpp>

namespace infolith::detail {

/// When a climb may end: its steps are at most `resolution` of each side, and lose at most the
/// share `loss` of its value.
struct Precision {
  double resolution = 1;
  double loss = 0;
};

class Climber {
 public:
  /// `step` is a share of each side.
  Climber(const BoxSpace& space, Trial start, double step)
      : top(std::move(start)),
        space_(&space),
        steps_(mapped(space.free(), [&](Index k) { return 2 * step * space.half_side(k); })),
        trail_(top.action) {}

  [[nodiscard]] bool has_reached(Precision precision) const {
    return space_->free().empty() || rounds_ >= most_rounds ||
           (rounds_ > 0 && widest_ <= precision.resolution &&
            change_ <= precision.loss * std::abs(top.value) + rounding);
  }

  /// Appends a neighbour on each side along every axis.
  void list_neighbours(Points& points) const {
    for (Index j = 0; j < std::ssize(steps_); ++j) {
      const Index k = at(space_->free(), j);
      for (const double sign : {-1.0, 1.0}) {
        Point next = top.action;
        next[k] = space_->moved(k, next[k], sign * at(steps_, j));
        if (space_->is_whole(k) && next[k] == top.action[k]) {
          next[k] = space_->nearest(k, next[k] + sign);
        }
        points.push_back(slid(*space_, top.action, std::move(next)));
      }
    }
  }

  /// Learns from the trials of its neighbours, and appends two leaps: to the top along every axis
  /// at once, and as far again as that lies from an earlier point, which follows a ridge.
  void list_leaps(std::span<const Trial> neighbours, Points& points) {
    ++rounds_;
    widest_ = change_ = 0;
    Point leap = top.action;
    for (Index j = 0; j < std::ssize(steps_); ++j) {
      const Index k = at(space_->free(), j);
      leap[k] = learn(k, at(neighbours, 2 * j), at(neighbours, 2 * j + 1), at(steps_, j));
    }
    Point beyond = leap;
    for (const Index k : space_->free()) {
      beyond[k] =
          space_->moved(k, leap[k], space_->place(k, leap[k]) - space_->place(k, trail_[k]));
    }
    points.push_back(slid(*space_, top.action, std::move(leap)));
    points.push_back(slid(*space_, top.action, std::move(beyond)));
  }

  void move(std::span<const Trial> neighbours, std::span<const Trial> leaps) {
    // The trail is kept while following it pays, so that those leaps grow.
    if (leaps.back().value <= top.value) {
      trail_ = top.action;
    }
    for (const std::span<const Trial> some : {neighbours, leaps}) {
      for (const Trial& trial : some) {
        if (trial.value > top.value + rounding) {
          top = trial;
        }
      }
    }
  }

  Trial top;

 private:
  static constexpr Index most_rounds = 40;
  static constexpr double rounding = 1e-14;

  /// Adjusts the step along axis `k`, and returns the best coordinate there.
  [[nodiscard]] double learn(Index k, const Trial& below, const Trial& above, double& step) {
    constexpr double shrinkage = 4;  // squared, where a step falls off the peak altogether
    const double here = top.action[k];
    const double down = space_->place(k, here) - space_->place(k, below.action[k]);
    const double up = space_->place(k, above.action[k]) - space_->place(k, here);
    const double fall_down = top.value - below.value;
    const double fall_up = top.value - above.value;
    const bool climbs = std::min(fall_down, fall_up) < -rounding;
    const bool adjacent = space_->is_whole(k) && above.action[k] - below.action[k] <= 2;
    if (climbs || !adjacent) {
      widest_ = std::max(widest_, std::max(down, up) / 2 / space_->half_side(k));
      // At an edge that it has tried closely, a steep fall inwards says nothing of what is left.
      const bool at_edge =
          !climbs && std::min(down, up) == 0 && step < edge_step * space_->half_side(k);
      change_ =
          std::max({change_, at_edge ? 0 : std::abs(fall_down), at_edge ? 0 : std::abs(fall_up)});
    }
    if (climbs) {
      step = std::min(2 * step, space_->half_side(k));
      return (fall_down < fall_up ? below : above).action[k];
    }
    const bool off_peak = std::min(fall_down, fall_up) > std::abs(top.value) / 2;
    const bool one_sided = std::min(down, up) == 0;
    step /= off_peak || one_sided ? shrinkage * shrinkage : shrinkage;
    const double share = down / (down + up);  // of the way from one neighbour to the other
    const double bend = fall_down * (1 - share) + fall_up * share;
    if (one_sided || !(bend > 0 && bend < infinity)) {
      return here;
    }
    return space_->moved(k, here,
                         (fall_down * (1 - share) * up - fall_up * share * down) / (2 * bend));
  }

  static constexpr double edge_step = 1e-4;

  const BoxSpace* space_;
  std::vector<double> steps_;  // among places, for each free coordinate
  Point trail_;
  Index rounds_ = 0;
  double widest_ = 0;  // this and the next are of the last round's steps
  double change_ = 0;
};

/// Climbs all hills in step, and returns their tops ranked. A hill that is clearly lower than
/// another is left once it is known to be.
[[nodiscard]] inline std::vector<Trial> climb(Trials& trials, std::vector<Climber> climbers,
                                              Precision precision) {
  constexpr Precision rough{.resolution = 1, .loss = 0.1};
  const std::size_t width = 2 * trials.space.free().size();
  while (!trials.exhausted()) {
    double best = -infinity;
    for (const Climber& climber : climbers) {
      best = std::max(best, climber.top.value);
    }
    std::vector<Climber*> active;
    for (Climber& climber : climbers) {
      const bool behind = climber.top.value < best && climber.has_reached(rough) &&
                          climber.top.value < (1 - rough.loss) * best;
      if (!behind && !climber.has_reached(precision)) {
        active.push_back(&climber);
      }
    }
    if (active.empty()) {
      break;
    }
    const auto each = [&](const std::function<void(std::size_t, Points&)>& list) {
      return trials([&] {
        Points points;
        for (std::size_t k = 0; k < active.size(); ++k) {
          list(k, points);
        }
        return points;
      });
    };
    const std::vector<Trial> neighbours =
        each([&](std::size_t k, Points& points) { active[k]->list_neighbours(points); });
    const auto around = [&](std::size_t k) {
      return std::span(neighbours).subspan(k * width, width);
    };
    const std::vector<Trial> leaps =
        each([&](std::size_t k, Points& points) { active[k]->list_leaps(around(k), points); });
    for (std::size_t k = 0; k < active.size(); ++k) {
      active[k]->move(around(k), std::span(leaps).subspan(2 * k, 2));
    }
  }
  std::vector<Trial> tops = mapped(climbers, [](const Climber& climber) { return climber.top; });
  rank(tops);
  return tops;
}

/// The gap between `count` points that are spread over the box, as a share of each side.
[[nodiscard]] inline double spread_gap(const BoxSpace& space, Index count) {
  const auto sides = static_cast<double>(std::max<std::size_t>(space.free().size(), 1));
  return std::min(0.25, std::pow(static_cast<double>(count), -1 / sides));
}

/// Up to `count` of the ranked trials, each with no better one near it, and so on a hill of its
/// own.
[[nodiscard]] inline std::vector<Trial> hilltops(const BoxSpace& space,
                                                 const std::vector<Trial>& ranked, double gap,
                                                 Index count) {
  constexpr double same_hill = 1.5;  // gaps
  std::vector<Trial> tops;
  for (auto trial = ranked.begin(); trial != ranked.end() && std::ssize(tops) < count; ++trial) {
    const auto is_near = [&](const Trial& other) {
      return space.distance(other.action, trial->action) < same_hill * gap;
    };
    if (trial->value > -infinity && std::none_of(ranked.begin(), trial, is_near)) {
      tops.push_back(*trial);
    }
  }
  return tops;
}

}  // namespace infolith::detail
