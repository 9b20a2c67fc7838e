#pragma once

#include <algorithm>
#include <cmath>
#include <deque>
#include <numeric>
#include <optional>
#include <vector>

#include <infolith/planning/best_action.hpp>

namespace infolith {

struct BoxOptions {
  /// Points spread over the box before the local searches; by default 32 for each dimension.
  std::optional<Index> candidates{};
  Index starts = 4;          ///< Local searches, from the best candidates that lie apart.
  double resolution = 1e-3;  ///< A search ends at steps of this share of each side.
  Index samples = 2048;      ///< Latents and simulated outcomes, shared by all points.
  Executor executor{};
  ProgressCallback progress{};
};

template <class Action>
struct BoxChoice {
  Action action{};
  double information = 0;  ///< In nats, from random numbers that the search did not see.
  double standard_error = 0;
  Index evaluations = 0;
  bool saturated = false;  ///< As in `Choice`.
};

namespace detail {

/// A point of the unit cube, with its score.
struct BoxPoint {
  Eigen::ArrayXd place;
  double value = 0;
};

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

/// Compass search (Kolda, Lewis and Torczon 2003), which needs no smoothness. `rank` scores points
/// and sorts them, the best first.
template <class Rank>
[[nodiscard]] BoxPoint climb(BoxPoint point, double step, double resolution, const Rank& rank) {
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

template <class Rank>
[[nodiscard]] std::vector<BoxPoint> search_cube(Index size, const BoxOptions& options, Rng& rng,
                                                const Rank& rank) {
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

/// The type of an action between corners of type Corner.
template <class Corner>
using BoxAction =
    decltype(shaped_like(std::declval<const OwnedCopy<Corner>&>(), Eigen::VectorXd()));

template <class Corner>
[[nodiscard]] Eigen::ArrayXd corner_coordinates(const Checks& check, std::string_view name,
                                                const Corner& corner) {
  static_assert(HasCoordinates<OwnedCopy<Corner>>,
                "infolith: the corners of a box must be numbers or vectors");
  Eigen::ArrayXd values =
      coordinate_table(check, std::array{owned_copy(corner)}, std::identity{}).row(0).transpose();
  check.all_finite(name, values);
  return values;
}

inline void check_box(const Checks& check, const Eigen::ArrayXd& lower, const Eigen::ArrayXd& upper,
                      const BoxOptions& options) {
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

}  // namespace detail

/// The most informative action between the corners `lower` and `upper`, two numbers or two Eigen
/// vectors. It scores points spread over the box, climbs from the best few on the same random
/// numbers, and races the peaks on fresh ones. A peak narrower than the spread can be missed.
/// @throws std::invalid_argument unless lower <= upper, both finite, and the options are in range.
template <class Belief, class L, class Lower, class Upper>
[[nodiscard]] auto best_action_in_box(const Belief& belief, const L& likelihood, const Lower& lower,
                                      const Upper& upper, Rng& rng,
                                      const BoxOptions& options = {}) {
  using Action = detail::BoxAction<Lower>;
  BoxChoice<Action> result;
  if constexpr (detail::checked_planning<Belief, L, Action>()) {
    const detail::Checks check{"best_action_in_box"};
    const Eigen::ArrayXd low = detail::corner_coordinates(check, "lower", lower);
    const Eigen::ArrayXd high = detail::corner_coordinates(check, "upper", upper);
    detail::check_box(check, low, high, options);
    const auto action_at = [&, shape = detail::owned_copy(lower)](const detail::BoxPoint& point) {
      const Eigen::ArrayXd mixed = (1 - point.place) * low + point.place * high;
      return detail::shaped_like(shape, mixed.max(low).min(high).matrix());
    };

    Rng own{rng()};
    detail::LatentSource source(check, belief, own(), options.executor);
    const detail::Pool pool = source.grow(options.samples);
    const detail::CommonDraws draws(pool, options.samples, Rng{own()});
    const auto rank = [&](std::vector<detail::BoxPoint>& points) {
      const auto score = [&](Index k) {
        const Action action = action_at(detail::at(points, k));
        const detail::Channel<L, LatentOf<detail::PriorIn<Belief>>, Action> channel(
            check.function(), likelihood, action);
        return detail::with_predictions(channel, source.points(), [&](const auto& predictions) {
          return detail::score_action(channel, predictions, pool, draws).value;
        });
      };
      const std::vector<double> values =
          options.executor.map(std::ssize(points), score, options.progress, "searching the box");
      for (std::size_t k = 0; k < points.size(); ++k) {
        points[k].value = values[k];
      }
      std::stable_sort(points.begin(), points.end(),
                       [](const auto& a, const auto& b) { return a.value > b.value; });
      result.evaluations += std::ssize(points) * pool.size();
    };

    std::deque<Action> peaks;
    for (const detail::BoxPoint& peak : detail::search_cube(low.size(), options, own, rank)) {
      peaks.push_back(action_at(peak));
    }
    const Choice choice = detail::race_actions(
        check, belief, likelihood, peaks, own,
        {.samples = 2 * std::min(options.samples, detail::most_choice_samples / 2),
         .race = false,
         .executor = options.executor,
         .progress = options.progress});
    const ActionEstimate& best = detail::at(choice.estimates, choice.index);
    result = {detail::at(peaks, choice.index), best.information, best.standard_error,
              result.evaluations + choice.evaluations, choice.saturated};
  }
  return result;
}

}  // namespace infolith
