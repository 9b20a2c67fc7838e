#pragma once

// Which points of a pool are the true ones of simulated experiments.

#include <algorithm>

#include <infolith/detail/scoring/pool.hpp>
#include <infolith/planning/resampling.hpp>

namespace infolith::detail {

struct TruePoints {
  Indices sources;         ///< The true point of each experiment.
  Eigen::ArrayXd weights;  ///< Of the experiments. They sum to 1, at least on average.
};

/// Points in proportion to `shares`. Even steps through a larger sample could land in one group of
/// errors again and again, so then each step has an offset of its own.
[[nodiscard]] inline Indices points_by_share(const Pool& pool, const Eigen::ArrayXd& shares,
                                             Index count, Rng& rng) {
  const Index finer = pool.exact ? 1 : (pool.size() + count - 1) / count;
  Indices all = systematic_indices(entries_of(shares), finer * count, rng.uniform());
  if (finer == 1) {
    return all;
  }
  return mapped(indices_of({0, count}),
                [&](Index k) { return at(all, k * finer + rng.below(finer)); });
}

/// Points in proportion to their weights, but for a target's rare classes. Their outcomes hold much
/// of the information, so they get more experiments, which weigh less.
[[nodiscard]] inline TruePoints true_points(const Pool& pool, Index count, Rng& rng) {
  const double least_share = 0.25 / static_cast<double>(pool.class_weights.size());
  if (pool.subject != Subject::target || pool.class_weights.minCoeff() >= least_share) {
    return {points_by_share(pool, pool.weights, count, rng),
            Eigen::ArrayXd::Constant(count, 1 / static_cast<double>(count))};
  }
  const Eigen::ArrayXd emphasis =
      (least_share / pool.class_weights.max(negligible_weight)).max(1.0);
  const auto class_of = [&](Index point) { return at(pool.classes, point); };
  // In the order of their classes, even steps give each class nearly its due.
  Indices order = indices_of({0, pool.size()});
  std::stable_sort(order.begin(), order.end(),
                   [&](Index a, Index b) { return class_of(a) < class_of(b); });
  const Eigen::ArrayXd shares = filled_vector(pool.size(), [&](Index k) {
    return pool.weights[at(order, k)] * emphasis[class_of(at(order, k))];
  });
  const Indices sources = mapped(points_by_share(pool, shares / shares.sum(), count, rng),
                                 [&](Index k) { return at(order, k); });
  const double each = shares.sum() / static_cast<double>(count);
  return {sources,
          filled_vector(count, [&](Index k) { return each / emphasis[class_of(at(sources, k))]; })};
}

}  // namespace infolith::detail
