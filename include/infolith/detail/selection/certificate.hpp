#pragma once

// What can be proven of a monotone submodular objective.

#include <numbers>
#include <optional>
#include <queue>
#include <vector>

#include <infolith/detail/selection/path.hpp>

namespace infolith::detail {

/// A bound on the sum of the gains of any subset within the constraints, and the units behind it.
struct GainCeiling {
  double sum = 0;
  std::vector<Index> units;
};

using UnitQueue = std::priority_queue<RankedUnit>;

/// The units outside `path` with a positive gain, best first.
template <class Score>
[[nodiscard]] UnitQueue rank_outsiders(const SelectionConstraints& constraints,
                                       const SelectionPath& path, const std::vector<double>& gains,
                                       const Score& score) {
  std::vector<RankedUnit> ranked;
  for (const Index unit : constraints.candidates()) {
    if (!path.has(unit) && at(gains, unit) > 0) {
      ranked.push_back({score(unit), unit});
    }
  }
  return UnitQueue(std::less<RankedUnit>{}, std::move(ranked));
}

/// Ignores the budget. The count and the parts form a matroid, where the largest gains are best.
[[nodiscard]] inline GainCeiling matroid_ceiling(const SelectionConstraints& constraints,
                                                 const SelectionPath& path,
                                                 const std::vector<double>& gains) {
  auto queue =
      rank_outsiders(constraints, path, gains, [&](Index unit) { return at(gains, unit); });
  Allowance left = constraints.after_forced();
  left.budget = infinity;
  GainCeiling ceiling;
  for (; !queue.empty() && left.count > 0; queue.pop()) {
    if (const Index unit = queue.top().unit; constraints.fits(unit, left)) {
      constraints.spend(unit, left);
      ceiling.sum += at(gains, unit);
      ceiling.units.push_back(unit);
    }
  }
  return ceiling;
}

/// Ignores all but the budget, and may take a fraction of the last unit (Leskovec et al. 2007).
[[nodiscard]] inline GainCeiling knapsack_ceiling(const SelectionConstraints& constraints,
                                                  const SelectionPath& path,
                                                  const std::vector<double>& gains) {
  auto queue = rank_outsiders(constraints, path, gains, [&](Index unit) {
    return gain_per_cost(at(gains, unit), constraints.cost(unit));
  });
  GainCeiling ceiling;
  for (double left = constraints.after_forced().budget; !queue.empty() && left >= 0; queue.pop()) {
    const Index unit = queue.top().unit;
    const double cost = constraints.cost(unit);
    ceiling.sum += at(gains, unit) * (cost <= left ? 1 : left / cost);
    ceiling.units.push_back(unit);
    left -= cost;
  }
  return ceiling;
}

/// The optimum is at most the value of `path` plus this, if `gains` bound the gains at `path`.
[[nodiscard]] inline GainCeiling gain_ceiling(const SelectionConstraints& constraints,
                                              const SelectionPath& path,
                                              const std::vector<double>& gains) {
  GainCeiling ceiling = matroid_ceiling(constraints, path, gains);
  if (constraints.whole().budget < infinity) {
    GainCeiling other = knapsack_ceiling(constraints, path, gains);
    return other.sum < ceiling.sum ? other : ceiling;
  }
  return ceiling;
}

inline constexpr double greedy_share = 1 - 1 / std::numbers::e;

/// Nemhauser, Wolsey and Fisher 1978 for a count and for a matroid; Khuller, Moss and Naor 1999 for
/// a budget. A budget together with another limit has none.
[[nodiscard]] inline std::optional<double> greedy_guarantee(
    const SelectionConstraints& constraints) {
  if (!constraints.budget_binds()) {
    return constraints.parts_bind() ? 0.5 : greedy_share;
  }
  if (constraints.parts_bind() || constraints.count_binds()) {
    return std::nullopt;
  }
  return greedy_share / 2;
}

}  // namespace infolith::detail
