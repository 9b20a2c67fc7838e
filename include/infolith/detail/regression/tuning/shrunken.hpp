#pragma once

// On a wide table many like effects hide each other, and a least-squares path goes astray: each
// false column takes a full share of what the true ones should explain. Under a strong prior it
// takes less, so the true ones still enter later. Pruning then drops the false ones.

#include <infolith/detail/regression/tuning/full_fit.hpp>

namespace infolith::detail::regression {

/// That prior, as a share of `penalty_unit`. Both 0.1 and 0.5 find such effects a little less
/// often.
inline constexpr double shrinking_share = 0.25;

/// About twice as many units as any search can find on these rows, beside the forced ones. It is 0
/// where the table can be pruned whole, or no such path could be.
[[nodiscard]] inline Index shrunken_reach(const Task& task) {
  const Problem& problem = task.problem;
  const Space& space = task.space;
  const auto forced = static_cast<double>(space.columns_of(space.forced).size());
  const double rows = problem.free_rows - forced;
  const double width = static_cast<double>(space.members.size()) - forced;
  if (task.options.search == Search::greedy || rows < 2 * least_lookahead || width <= 0.8 * rows) {
    return 0;
  }
  const double columns = rows / std::max(2.0, 1 + std::log(width / rows));
  const auto units = static_cast<double>(space.size() - std::ssize(space.forced));
  return can_prune(problem, static_cast<Index>(forced + columns), default_size_limit)
             ? static_cast<Index>(columns * units / width)
             : 0;
}

/// Whether there is a sign of effects beyond a `list`: the `excess` of the other columns and the
/// surplus of its path's next steps add up to more than noise mostly gives. An
/// empty support needs no sign, since like effects can hide from the first step on.
[[nodiscard]] inline bool may_hide_effects(const Task& task, const Shortlist& list, double excess) {
  const Problem& problem = task.problem;
  const Index end = list.size + least_lookahead;
  if (std::ssize(list.units) < end || shrunken_reach(task) == 0) {
    return false;
  }
  if (list.size == std::ssize(task.space.forced)) {
    return true;
  }
  const SupportFactor path{problem, shortlist_share * penalty_unit(problem),
                           part_of(list.units, {0, end})};
  const double surplus = surplus_over_noise(problem, steps_beyond(problem, path, list.size));
  return surplus + std::max(excess, 0.0) > 2;
}

/// The shape of the strong prior. It spares the columns of a `greedy` support that each explain a
/// third as much as all of it leaves, since the path would be spent on making up for their
/// shrinking.
[[nodiscard]] inline SparseMatrix shrinking_shape(const Gram& gram, const SupportFactor& greedy) {
  SparseMatrix shape(gram.diagonal.size(), gram.diagonal.size());
  shape.setIdentity();
  const double left = greedy.unexplained(gram, 0, greedy.factor.size());
  for (Index slot = 0; slot < greedy.factor.size(); ++slot) {
    if (std::pow(greedy.whitened(slot, 0), 2) > left / 3) {
      shape.coeffRef(at(greedy.columns, slot), at(greedy.columns, slot)) = least_share;
    }
  }
  return shape;
}

/// The `first` units, and more up to `size` under the strong prior of `problem`. They enter a
/// `stride` at a time, which saves most passes over X.
[[nodiscard]] inline SupportPath shrunken_path(const Task& task, const Problem& problem,
                                               IndexSpan first, Index size, Index stride) {
  const double typical_diagonal = penalty_unit(problem) * std::exp(problem.log_typical_shape);
  SupportPath path{problem, shrinking_share * typical_diagonal, first};
  const Tick tick = task.ticker("evidence", size);
  for (Index before = -1; path.size() > before && path.size() < size; tick(path.size())) {
    before = path.size();
    catch_up(problem, {&path}, {});
    for (const Contender& best :
         best_units(problem, path, path.left, scoring_of(problem, path, task.precisions),
                    std::min(stride, size - before))) {
      path.add(problem, best.unit);
    }
  }
  return path;
}

/// Grows a path under the strong prior and prunes it. Each further round starts from the better
/// half of the last, until one gains nothing, or two where the table `has_sign` of hidden effects.
/// Nothing unless that gives a support clearly likelier than the `greedy` one, with its `score`.
[[nodiscard]] inline std::optional<Shortlist> shrunken_shortlist(
    const Task& task, const SupportFactor& greedy, double score,
    const std::vector<double>& penalties, Index most, bool has_sign) {
  constexpr Index most_rounds = 6;
  constexpr double least_gain = 2;  // in nats
  const Index reach = shrunken_reach(task);
  if (reach == 0) {
    return std::nullopt;
  }
  const SparseMatrix shape = shrinking_shape(task.problem.gram, greedy);
  const Problem problem{task.problem.gram, task.space, &shape, task.options.intercept};
  const SizeRange limits{std::ssize(task.space.forced), most};
  const Index patience = has_sign ? 2 : 1;
  // 16 strides find as much as single steps do. 8 find a fifth less, in half the passes.
  const Index strides = has_sign || reach <= 64 ? 16 : 8;
  std::optional<Shortlist> best;
  Indices kept = task.space.forced;
  for (Index round = 0, idle = 0; round < most_rounds && idle < patience; ++round) {
    const SupportPath path =
        shrunken_path(task, problem, kept, limits.least + reach, (reach + strides - 1) / strides);
    if (!can_prune(problem, path.factor.size(), most_full_columns)) {
      break;
    }
    Shortlist found = shortlist_among(task, path.units, penalties, limits);
    kept = found.units;
    kept.resize(std::min(kept.size(), to_size(limits.least + reach / 2)));
    ++idle;
    if (found.score() < score - least_gain) {
      score = found.score();
      best = std::move(found);
      idle = 0;
    }
  }
  if (!best) {
    return std::nullopt;
  }
  // The strong prior passes over small effects, which least squares now finds.
  const std::optional<Indices> units =
      prunable_path(task, best->support(), std::min(best->horizon(), task.space.size()));
  return units ? shortlist_among(task, *units, penalties, limits) : best;
}

}  // namespace infolith::detail::regression
