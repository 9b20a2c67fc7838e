#pragma once

// A test of whether a prior's density allows steps to where its draws never go.

#include <algorithm>
#include <cmath>
#include <vector>

#include <infolith/detail/belief/densities.hpp>
#include <infolith/detail/belief/move_frame.hpp>

namespace infolith::detail {

/// Several measures of how far a point lies from a set of draws.
class DistancesFromDraws {
 public:
  /// The draws are the columns of `points` from `first` on.
  DistancesFromDraws(const Columns& points, Index first) : points_(points), first_(first) {
    for (Index j = 0; j < points.rows(); ++j) {
      Indices& order = orders_.emplace_back(indices_of({first, points.cols() - first}));
      std::sort(order.begin(), order.end(),
                [&](Index a, Index b) { return points(j, a) < points(j, b); });
    }
  }

  [[nodiscard]] Index count() const { return 1 + points_.rows() * points_.rows(); }

  /// The squared distance to the nearest draw. Then, since among many coordinates that hides one
  /// which is a function of another: each one's distance from the draw that is next in each other.
  [[nodiscard]] std::vector<double> of(const double* point) const {
    std::vector<double> distances{infinity};
    distances.reserve(to_size(count()));
    for (Index other = first_; other < points_.cols(); ++other) {
      double squares = 0;
      for (Index k = 0; k < points_.rows(); ++k) {
        squares += (point[k] - points_(k, other)) * (point[k] - points_(k, other));
      }
      distances.front() = std::min(distances.front(), squares);
    }
    for (Index j = 0; j < points_.rows(); ++j) {
      const Indices& order = at(orders_, j);
      const Index next = *std::partition_point(order.begin(), order.end() - 1,
                                               [&](Index a) { return points_(j, a) < point[j]; });
      for (Index k = 0; k < points_.rows(); ++k) {
        distances.push_back(k == j ? 0 : std::abs(point[k] - points_(k, next)));
      }
    }
    return distances;
  }

 private:
  const Columns& points_;
  Index first_;
  std::vector<Indices> orders_;  // of the draws, by each coordinate
};

/// Takes a Metropolis step from some of the `draws`. If the density is that of the draws, a step is
/// as likely to lead towards the other draws as away from them, however thin the prior is. If they
/// lie on a surface that the density does not know, nearly every step leads away.
[[nodiscard]] inline bool steps_stray(const PriorSupport& support, const Columns& draws,
                                      const ProbedDensity& density, Rng& rng) {
  constexpr Index walkers = 160;
  constexpr double least_share = 0.75;   // a missing bound alone gives fewer
  constexpr double false_alarms = 1e-6;  // at most this share of sound priors fail
  const MoveFrame frame(support, draws, draws, rng);
  const Columns& points = frame.start();
  if (frame.size() < 2) {
    return false;
  }
  const double length = std::min(0.4, 2 / std::sqrt(static_cast<double>(frame.size())));
  double steps = 0;
  const DistancesFromDraws distances(points, walkers);
  std::vector<int> away(to_size(distances.count()));
  std::vector<double> next(to_size(frame.size()));
  for (Index walker = 0; walker < walkers; ++walker) {
    Columns pair = columns_at(draws, Indices{walker, walker});
    const double* now = &points(0, walker);
    for (Index k = 0; k < frame.size(); ++k) {
      at(next, k) = now[k] + (frame.can_change(pair.data(), k) ? length * rng.normal() : 0);
    }
    if (!frame.carry(&pair(0, 1), now, next.data())) {
      continue;
    }
    const std::vector<double> logs = density.at_columns(pair);
    if (std::log(rng.uniform()) <
        logs[1] - logs[0] + frame.log_jacobian(next.data()) - frame.log_jacobian(now)) {
      ++steps;
      const std::vector<double> before = distances.of(now);
      const std::vector<double> after = distances.of(next.data());
      for (std::size_t k = 0; k < away.size(); ++k) {
        away[k] += after[k] > before[k] ? 1 : 0;
      }
    }
  }
  // Hoeffding's bound, for all the distances at once.
  const double chance =
      std::sqrt(0.5 * steps * std::log(static_cast<double>(away.size()) / false_alarms));
  return *std::max_element(away.begin(), away.end()) >
         std::max(least_share * steps, 0.5 * steps + chance);
}

}  // namespace infolith::detail
