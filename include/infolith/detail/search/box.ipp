#pragma once

// The search of `best_action_in_box`.

#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

#include <infolith/detail/scoring/scorer.hpp>
#include <infolith/planning/box.hpp>

namespace infolith::detail {

/// A point of the unit cube, with its score.
struct BoxPoint {
  Eigen::ArrayXd place;
  double value = 0;
};

/// Scores points and sorts them, the best first.
using Rank = std::function<void(std::vector<BoxPoint>&)>;

/// The centre, two corners and a Latin hypercube.
[[nodiscard]] inline std::vector<BoxPoint> spread_over_cube(Index count, Index size, Rng& rng) {
  std::vector<BoxPoint> points(to_size(count), {Eigen::ArrayXd(size)});
  std::vector<double> strata(points.size());
  std::iota(strata.begin(), strata.end(), 0.5);
  for (Index k = 0; k < size; ++k) {
    shuffle(strata, rng);
    for (Index j = 0; j < count; ++j) {
      at(points, j).place[k] = at(strata, j) / static_cast<double>(count);
    }
  }
  for (const double level : {0.5, 0.0, 1.0}) {
    points.push_back({Eigen::ArrayXd::Constant(size, level)});
  }
  return points;
}

/// The neighbours of a point along each axis, within the cube, and a repeat of the last move.
[[nodiscard]] inline std::vector<BoxPoint> compass_points(const Eigen::ArrayXd& place, double step,
                                                          const Eigen::ArrayXd& drift) {
  std::vector<BoxPoint> points;
  const auto add = [&](const Eigen::ArrayXd& change) {
    if (Eigen::ArrayXd next = (place + change).max(0.0).min(1.0); (next != place).any()) {
      points.push_back({std::move(next)});
    }
  };
  for (Index k = 0; k < place.size(); ++k) {
    for (const double sign : {-1.0, 1.0}) {
      add(sign * step * Eigen::VectorXd::Unit(place.size(), k).array());
    }
  }
  add(drift);
  return points;
}

/// Compass search (Kolda, Lewis and Torczon 2003), which needs no smoothness.
[[nodiscard]] inline BoxPoint climb(BoxPoint point, double step, double resolution,
                                    const Rank& rank) {
  Eigen::ArrayXd drift = Eigen::ArrayXd::Zero(point.place.size());
  for (Index turn = 0; step >= resolution && turn < 100 * (1 + drift.size()); ++turn) {
    std::vector<BoxPoint> points = compass_points(point.place, step, drift);
    rank(points);
    if (points.front().value > point.value + 1e-12) {
      drift += points.front().place - point.place;
      point = std::move(points.front());
    } else {
      drift.setZero();
      step /= 2;
    }
  }
  return point;
}

[[nodiscard]] inline std::vector<BoxPoint> search_cube(Index size, const BoxOptions& options,
                                                       Rng& rng, const Rank& rank) {
  const Index count = options.candidates.value_or(32 * size);
  std::vector<BoxPoint> candidates = spread_over_cube(count, size, rng);
  rank(candidates);
  const double spacing =
      std::min(0.25, std::pow(static_cast<double>(count), -1 / static_cast<double>(size)));
  std::vector<BoxPoint> peaks;
  for (const BoxPoint& candidate : candidates) {
    const auto near = [&](const BoxPoint& other) {
      return (other.place - candidate.place).abs().maxCoeff() < 1.5 * spacing;
    };
    // A candidate beside a better one lies on the same hill.
    if (std::ssize(peaks) < options.starts &&
        std::none_of(&std::as_const(candidates).front(), &candidate, near)) {
      peaks.push_back(climb(candidate, spacing, options.resolution, rank));
    }
  }
  return peaks;
}

inline void check_box(const Checks& check, const Eigen::ArrayXd& lower, const Eigen::ArrayXd& upper,
                      const BoxOptions& options) {
  check.all_finite("lower", lower);
  check.all_finite("upper", upper);
  check.at_least("the box's dimension", lower.size(), 1);
  check.at_most("the box's dimension", lower.size(), 100);
  check.size("upper", upper.size(), lower.size());
  for (Index k = 0; k < lower.size(); ++k) {
    check.that(lower[k] <= upper[k], "lower must not exceed upper, but ", lower[k], " > ", upper[k],
               " in row ", k);
  }
  check.at_least("candidates", options.candidates.value_or(1), 1);
  check.at_most("candidates", options.candidates.value_or(1), 100'000);
  check.at_least("starts", options.starts, 1);
  check.open_unit("resolution", options.resolution);
  check_samples(check, options.samples, most_choice_samples);
}

INFOLITH_ENGINE BoxChoice<Eigen::VectorXd> search_box(const Checks& check, const Source& source,
                                                      const ChannelAt& channel_at,
                                                      const Columns& lower, const Columns& upper,
                                                      Rng rng, const BoxOptions& options) {
  const Eigen::ArrayXd low = Eigen::ArrayXd::Map(lower.data(), lower.size());
  const Eigen::ArrayXd high = Eigen::ArrayXd::Map(upper.data(), upper.size());
  check_box(check, low, high, options);
  const auto action_at = [&](const BoxPoint& point) {
    Eigen::VectorXd action(low.size());
    for (Index k = 0; k < action.size(); ++k) {
      action[k] = std::clamp(std::lerp(low[k], high[k], point.place[k]), low[k], high[k]);
    }
    return action;
  };
  const Pool pool = GrowingPool(check, source, rng(), options.executor).grow(options.samples);
  const Experiments experiments(pool, options.samples, Rng{rng()});
  Index evaluations = 0;
  const auto rank = [&](std::vector<BoxPoint>& points) {
    const auto score = [&](Index k) {
      const SharedChannel channel = channel_at(action_at(at(points, k)));
      return score_action(pool, experiments, *channel, *predict_all(*channel, pool.latents));
    };
    const std::vector<Score> scores =
        options.executor.map(std::ssize(points), score, options.progress, "searching the box");
    for (std::size_t k = 0; k < points.size(); ++k) {
      points[k].value = scores[k].value;
    }
    std::stable_sort(points.begin(), points.end(),
                     [](const BoxPoint& a, const BoxPoint& b) { return a.value > b.value; });
    evaluations += std::ssize(points) * pool.size();
  };
  const std::vector<BoxPoint> peaks = search_cube(low.size(), options, rng, rank);
  const Choice choice = choose_action(
      check, source,
      {std::ssize(peaks), [&](Index k) { return channel_at(action_at(at(peaks, k))); }}, rng,
      {.samples = 2 * std::min(options.samples, most_choice_samples / 2),
       .race = false,
       .executor = options.executor,
       .progress = options.progress});
  const ActionEstimate& best = at(choice.estimates, choice.index);
  return {action_at(at(peaks, choice.index)), best.information, best.standard_error,
          evaluations + choice.evaluations, choice.saturated};
}

}  // namespace infolith::detail
