#pragma once

// Small objectives, and their optima by enumeration.

#include <functional>
#include <set>
#include <vector>

#include <infolith/selection.hpp>

#include "support/catch.hpp"

namespace infolith::test {

using Subset = std::span<const Index>;
using Indices = std::vector<Index>;
using AnyObjective = std::function<double(Subset)>;

/// A sum of concave functions of weighted counts, which is monotone and submodular. Small whole
/// weights make ties common.
inline AnyObjective random_coverage(Index count, Rng& rng) {
  Eigen::MatrixXd weights(6, count);
  for (double& weight : weights.reshaped()) {
    weight = rng.below(3) == 0 ? static_cast<double>(1 + rng.below(3)) : 0;
  }
  const double offset = rng.normal();
  const bool capped = rng.below(2) == 0;
  return [=](Subset items) {
    double value = offset;
    for (Index row = 0; row < weights.rows(); ++row) {
      double sum = 0;
      for (const Index item : items) {
        sum += weights(row, item);
      }
      value += capped ? 0.1 * std::min(sum, 4.0) : std::sqrt(sum);
    }
    return value;
  };
}

inline AnyObjective sum_of(const std::vector<double>& weights) {
  return [weights](Subset items) {
    double sum = 0;
    for (const Index item : items) {
      sum += detail::at(weights, item);
    }
    return sum;
  };
}

inline bool is_feasible(const Indices& items, Index count, const SelectionOptions& options) {
  const std::set<Index> chosen(items.begin(), items.end());
  const auto group = [&](Index i) {
    return options.groups.empty() ? i : detail::at(options.groups, i);
  };
  std::set<Index> groups;
  Indices limits = options.part_limits;
  double cost = 0;
  bool feasible = chosen.size() == items.size();
  for (const Index item : items) {
    if (groups.insert(group(item)).second && !limits.empty()) {
      feasible &= --detail::at(limits, detail::at(options.parts, item)) >= 0;
    }
    cost += options.budget ? detail::at(options.costs, item) : 0;
  }
  for (Index item = 0; item < count; ++item) {
    feasible &= chosen.contains(item) == groups.contains(group(item));
  }
  for (const Index item : options.forced) {
    feasible &= chosen.contains(item);
  }
  for (const Index item : options.forbidden) {
    feasible &= !chosen.contains(item);
  }
  return feasible && std::ssize(groups) <= options.count.value_or(count) &&
         cost <= options.budget.value_or(0);
}

inline double optimum(const AnyObjective& objective, Index count, const SelectionOptions& options) {
  double best = -detail::infinity;
  for (Index mask = 0; mask < Index{1} << count; ++mask) {
    Indices items;
    for (Index item = 0; item < count; ++item) {
      if (((mask >> item) & 1) == 1) {
        items.push_back(item);
      }
    }
    if (is_feasible(items, count, options)) {
      best = std::max(best, objective(items));
    }
  }
  return best;
}

}  // namespace infolith::test
