#pragma once

#include <infolith/detail/regression/search/scoring.hpp>

namespace infolith::detail::regression {

/// The unit to add next, if any is left. An unknown noise is what remains after it has entered, so
/// a winner that explains much is judged again under that smaller noise.
[[nodiscard]] inline std::vector<Contender> next_unit(const Problem& problem,
                                                      const SupportPath& path,
                                                      const std::optional<Vector>& precisions) {
  Scoring scoring = scoring_of(problem, path, precisions);
  std::vector<Contender> best = best_units(problem, path, path.left, scoring, 1);
  if (precisions || best.empty()) {
    return best;
  }
  const double explained = best.front().quadratic / (scoring.responses() * problem.free_rows);
  if (explained < 0.25) {
    return best;
  }
  scoring.precisions /= std::max(1 - explained, 1e-9);
  return best_units(problem, path, path.left, scoring, 1);
}

/// The columns of each path's leading units, taking turns between the paths.
[[nodiscard]] inline Indices likely_columns(const Problem& problem,
                                            const std::vector<SupportPath*>& paths,
                                            const std::optional<Vector>& precisions, Index count) {
  const Index depth = std::min(count, 2 + count / std::ssize(paths));
  const auto lists = mapped(paths, [&](const SupportPath* path) {
    return best_units(problem, *path, path->left, scoring_of(problem, *path, precisions), depth);
  });
  Indices columns;
  for (Index rank = 0; rank < depth; ++rank) {
    for (const std::vector<Contender>& list : lists) {
      if (rank < std::ssize(list)) {
        const IndexSpan members = problem.space.columns(at(list, rank).unit);
        columns.insert(columns.end(), members.begin(), members.end());
      }
    }
  }
  return columns;
}

/// Grows paths of one size to `size` units, or until none is left. They advance in step, so that
/// they share the passes over X. Those also fetch what about `later` more steps would need.
inline void grow_paths(const Problem& problem, std::vector<SupportPath*> growing, Index size,
                       const std::optional<Vector>& precisions, const Tick& tick, Index later = 0) {
  for (Index step = growing.front()->size(); step < size && !growing.empty(); ++step) {
    const auto likeliest = [&](Index count) {
      return likely_columns(problem, growing, precisions, count);
    };
    const Index steps = size - step + later;
    Forecast forecast{steps * std::ssize(growing) * 3 / 2 - 1, likeliest};
    if (const Remainders& left = growing.front()->left;
        growing.size() == 1 && left.residuals.cols() == 1) {
      forecast.needed = steps - 1;  // a rehearsal is seldom wrong, so it needs no margin
      forecast.residuals = {left.residuals.data(), to_size(left.residuals.size())};
      forecast.pivots = span_of(left.pivots);
    }
    catch_up(problem, growing, forecast);
    for (SupportPath* path : growing) {
      for (const Contender& best : next_unit(problem, *path, precisions)) {
        path->add(problem, best.unit);
      }
    }
    std::erase_if(growing, [&](const SupportPath* path) { return path->size() <= step; });
    tick(step + 1);
  }
}

/// A path of `size` units for each penalty, the forced ones first. Where such paths were grown
/// before, `beginnings` holds their units.
[[nodiscard]] inline std::vector<SupportPath> greedy_paths(
    const Problem& problem, const std::vector<double>& penalties, Index size,
    const std::optional<Vector>& precisions, const Tick& tick,
    const std::vector<Indices>& beginnings = {}) {
  std::vector<SupportPath> paths;
  paths.reserve(penalties.size());
  std::vector<SupportPath*> growing;
  growing.reserve(penalties.size());
  for (Index index = 0; index < std::ssize(penalties); ++index) {
    const Indices& first = beginnings.empty() ? problem.space.forced : at(beginnings, index);
    growing.push_back(&paths.emplace_back(problem, at(penalties, index), first));
  }
  grow_paths(problem, std::move(growing), size, precisions, tick);
  return paths;
}

}  // namespace infolith::detail::regression
