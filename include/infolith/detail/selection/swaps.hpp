#pragma once

#include <optional>
#include <vector>

#include <infolith/detail/selection/greedy_search.hpp>

namespace infolith::detail {

/// `path` with its unit at `position` replaced by the best other, if that raises the value.
/// `prefix` is the path up to that position.
[[nodiscard]] inline std::optional<SelectionPath> best_swap(const SelectionPath& path,
                                                            const SelectionPath& prefix,
                                                            Index position) {
  SelectionPath rest = prefix.branch();
  for (Index later = position + 1; later < std::ssize(path.units()); ++later) {
    rest.take(at(path.units(), later));
  }
  const std::vector<Index> units = rest.open_units();
  const std::vector<double> gains = rest.gains(units);
  const auto best = std::max_element(gains.begin(), gains.end());
  if (best == gains.end() || path.has(at(units, best - gains.begin()))) {
    return std::nullopt;
  }
  rest.take(at(units, best - gains.begin()));
  // The margin keeps rounding from sending the search round in circles.
  if (rest.value() > path.value() + 100 * rest.rounding()) {
    return rest;
  }
  return std::nullopt;
}

/// Swaps until no exchange of one unit helps. A newcomer goes to the end of the path, and whatever
/// room it leaves is filled greedily. `start` holds the forced units.
[[nodiscard]] inline SelectionPath swap_while_better(SelectionProblem& problem,
                                                     const SelectionPath& start,
                                                     SelectionPath path) {
  SelectionPath prefix = start.branch();
  for (Index failures = 0; failures < std::ssize(path.units());) {
    report(problem.options.executor, problem.options.progress,
           {"swapping", failures, std::ssize(path.units())});
    const Index position = std::ssize(prefix.units());
    if (std::optional<SelectionPath> better = best_swap(path, prefix, position)) {
      GreedySearch filling(problem, std::move(*better), false);
      if (!filling.path().is_full()) {
        filling.run();
      }
      path = std::move(filling.path());
      failures = 0;
    } else if (++failures; position + 1 < std::ssize(path.units())) {
      prefix.take(at(path.units(), position));
    } else {
      prefix = start.branch();
    }
  }
  return path;
}

}  // namespace infolith::detail
