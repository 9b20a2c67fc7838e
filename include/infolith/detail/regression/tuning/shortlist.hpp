#pragma once

#include <infolith/detail/regression/search/pruning.hpp>
#include <infolith/detail/regression/tuning/evidence.hpp>

namespace infolith::detail::regression {

/// A path goes at least so many steps beyond its likeliest support.
inline constexpr Index least_lookahead = 6;

/// The likeliest support along one path, found in a few passes over X.
struct Shortlist {
  Indices units;  ///< The path, which goes on beyond that support.
  std::vector<Curve> curves;
  Index size = 0;
  double penalty = 0;
  /// Whether cross-validation would miss this support: its searches are greedy, its errors have few
  /// digits, and its priors are the usual ones.
  bool overrules_folds = false;

  [[nodiscard]] IndexSpan support() const { return IndexSpan(units).first(to_size(size)); }

  /// Its -log probability, up to a constant.
  [[nodiscard]] double score() const { return at(curves, best_curve(curves)).scores(size); }

  void choose_from_curves() {
    const Curve& best = at(curves, best_curve(curves));
    size = best.best;
    penalty = best.penalty;
  }

  /// For prediction, a unit is worth having at odds of 1 to e: the evidence's prior expects few,
  /// and leaving out a true one costs as much as taking a false one. Returns the chosen curve.
  const Curve& choose_for_prediction(Index least) {
    const Curve* chosen = &curves.front();
    size = least;
    for (const Curve& curve : curves) {
      for (Index count = least; count < curve.scores.size(); ++count) {
        if (curve.scores(count) - chosen->scores(size) <
            static_cast<double>(count - size) - score_rounding) {
          chosen = &curve;
          size = count;
        }
      }
    }
    penalty = chosen->penalty;
    return *chosen;
  }

  /// How far a path should go to see what lies beyond the support.
  [[nodiscard]] Index horizon() const { return size + least_lookahead + size / 4; }

  /// Whether the `forced` units alone are less than about five times less probable.
  [[nodiscard]] bool favours_none(Index forced) const {
    const Vector& scores = at(curves, best_curve(curves)).scores;
    return scores(forced) - scores(size) < 1.5;
  }
};

/// The path is grown under this share of `penalty_unit`, so that it is nearly that of least
/// squares.
inline constexpr double shortlist_share = 1e-5;

/// Takes a shortlist's path to a size, or as far as it goes, and sets its units and its curves.
using Grow = std::function<void(Shortlist&, Index)>;

/// Grows a path until it is a few steps past the likeliest size, and past `reach`.
[[nodiscard]] inline Shortlist grown_shortlist(SizeRange limits, Index reach, const Grow& grow) {
  Shortlist list{.units = {}, .curves = {}, .size = limits.least};
  for (Index size = -1; size < std::min(limits.most, reach + 4);) {
    size = std::min(limits.most, std::max(reach + 4, list.horizon()));
    grow(list, size);
    list.choose_from_curves();
    reach = list.size;
    if (std::ssize(list.units) < size) {
      break;
    }
  }
  return list;
}

/// Extends each of `factors` to the path `units`, and returns the evidence along it.
[[nodiscard]] inline std::vector<Curve> curves_along(const Task& task, IndexSpan units, Index least,
                                                     std::vector<SupportFactor>& factors) {
  std::vector<Curve> curves;
  for (SupportFactor& factor : factors) {
    while (factor.size() < std::ssize(units)) {
      factor.add(task.problem, at(units, factor.size()));
    }
    curves.push_back(evidence_curve(task, factor, {least, factor.size()}));
  }
  return curves;
}

/// The columns of a path that follow its likeliest support.
struct Steps {
  Chunk columns;
  double gain = 0;  ///< Of them all, in noise variances.
};

/// Those of a linear `path` after its first `size` units.
[[nodiscard]] inline Steps steps_beyond(const Problem& problem, const SupportFactor& path,
                                        Index size) {
  const Index begin = column_counts(problem.space, path, size).back();
  const Index end = path.factor.size();
  const Vector gains = filled_vector(problem.gram.cross.cols(), [&](Index response) {
    return std::log(path.unexplained(problem.gram, response, begin) /
                    path.unexplained(problem.gram, response, end));
  });
  const double free_rows = problem.free_rows - static_cast<double>(begin + end) / 2;
  return {{begin, end - begin}, free_rows * gains.mean()};
}

/// How much more each of the `steps` gains than the best of all columns mostly do in noise. That is
/// 2 log(columns) - 3.7, give or take 1.
[[nodiscard]] inline double surplus_over_noise(const Problem& problem, Steps steps) {
  return steps.gain / static_cast<double>(steps.columns.size) -
         (2 * std::log(problem.space.size()) - 3);
}

/// Many strong effects look like this at first, since each is small beside all the others. No path
/// is followed past a third of the rows.
[[nodiscard]] inline bool gains_more_than_noise(const Problem& problem, Steps steps) {
  const auto [begin, count] = steps.columns;
  return count > 0 && begin + count < problem.gram.rows / 3 &&
         surplus_over_noise(problem, steps) > 0;
}

/// As `grown_shortlist`, but the path goes on for as long as its end `is_promising`.
[[nodiscard]] inline Shortlist farsighted_shortlist(
    SizeRange limits, Index reach, const Grow& grow,
    const std::function<bool(const Shortlist&)>& is_promising) {
  Shortlist list = grown_shortlist(limits, reach, grow);
  for (Index before = -1; std::ssize(list.units) > before && is_promising(list);) {
    before = std::ssize(list.units);
    list = grown_shortlist(limits, before + before / 4, grow);
  }
  return list;
}

/// Along the linear model's greedy path under `path_penalty`. Each size is weighed under each of
/// `penalties`.
[[nodiscard]] inline Shortlist greedy_shortlist(const Task& task, double path_penalty,
                                                const std::vector<double>& penalties,
                                                SizeRange limits, Index reach) {
  const Problem& problem = task.problem;
  SupportPath path{problem, path_penalty, task.space.forced};
  auto factors = mapped(penalties, [&](double penalty) { return SupportFactor{problem, penalty}; });
  const auto grow = [&](Shortlist& list, Index size) {
    grow_paths(problem, {&path}, size, task.precisions, task.ticker("evidence", limits.most),
               std::min(limits.most - size, least_lookahead));
    list.units = path.units;
    list.curves = curves_along(task, path.units, limits.least, factors);
  };
  return farsighted_shortlist(limits, reach, grow, [&](const Shortlist& list) {
    return gains_more_than_noise(problem, steps_beyond(problem, path, list.size));
  });
}

/// The likeliest support that backward elimination passes, if the table is narrow enough for that
/// and no other search was asked for.
[[nodiscard]] inline std::optional<Shortlist> pruned_shortlist(
    const Task& task, double path_penalty, const std::vector<double>& penalties, SizeRange limits,
    Index most_columns = most_pruned_columns) {
  const Problem& problem = task.problem;
  if (!can_prune(problem, std::ssize(problem.space.members), most_columns) ||
      task.options.search == Search::greedy) {
    return std::nullopt;
  }
  const Indices order = pruned_order(problem, path_penalty, indices_of({0, problem.space.size()}));
  // Two weak priors find the size, so that the others need only go a little beyond it.
  const IndexSpan allowed = part_of(order, {0, limits.most});
  std::vector factors{SupportFactor{problem, path_penalty},
                      SupportFactor{problem, 1e3 * path_penalty}};
  Shortlist first{{}, curves_along(task, allowed, limits.least, factors)};
  first.choose_from_curves();
  factors = mapped(penalties, [&](double penalty) { return SupportFactor{problem, penalty}; });
  return grown_shortlist(limits, first.size, [&](Shortlist& list, Index size) {
    list.units.assign(order.begin(), order.begin() + size);
    list.curves = curves_along(task, list.units, limits.least, factors);
  });
}

/// Among many effects, a greedy path takes some false units before the last true ones. This says
/// whether `list` is long enough for that, and short enough to prune.
[[nodiscard]] inline bool needs_weeding(const Task& task, const Shortlist& list, Index least) {
  return list.size >= least + 4 && task.options.search != Search::greedy &&
         can_prune(task.problem, std::min(list.horizon(), task.space.size()));
}

/// The path `units` and its greedy steps up to `reach`. Nothing if that is too long to prune.
[[nodiscard]] inline std::optional<Indices> prunable_path(const Task& task, IndexSpan units,
                                                          Index reach) {
  const Problem& problem = task.problem;
  SupportPath path{problem, shortlist_share * penalty_unit(problem), units};
  grow_paths(problem, {&path}, reach, task.precisions, task.ticker("evidence", reach));
  return can_prune(problem, path.factor.size()) ? std::optional(std::move(path.units))
                                                : std::nullopt;
}

/// Whether folds have little to add about a `path` whose units after the first `real` ones fit only
/// noise. In noise variances, let those add F to the error, beside a signal S. A stronger prior
/// could win back F² / (S + F), which must be under 1% of the error. Beyond F = 1/2, only folds can
/// tell F.
[[nodiscard]] inline bool is_padded_harmlessly(const Task& task, const SupportPath& path,
                                               Index real) {
  const Gram& gram = task.problem.gram;
  const double noise = path.unexplained(gram, 0, column_counts(task.space, path, real).back());
  const double added = noise / path.unexplained(gram, 0, path.factor.size()) - 1;
  const double signal = gram.total(0) / noise - 1;
  return added < 0.5 && added * added / (signal + added) < 0.01 * (1 + added);
}

/// The `list` with a path of at least `size` units. Nothing if the further ones call for folds.
[[nodiscard]] inline std::optional<Shortlist> padded_shortlist(const Task& task, Shortlist list,
                                                               const std::vector<double>& penalties,
                                                               Index size) {
  if (std::ssize(list.units) >= size) {
    return list;
  }
  const Problem& problem = task.problem;
  SupportPath path{problem, shortlist_share * penalty_unit(problem), list.units};
  grow_paths(problem, {&path}, size, task.precisions, task.ticker("evidence", size));
  if (path.size() < size || !is_padded_harmlessly(task, path, list.size)) {
    return std::nullopt;
  }
  list.units = std::move(path.units);
  auto factors = mapped(penalties, [&](double penalty) { return SupportFactor{problem, penalty}; });
  list.curves = curves_along(task, list.units, std::ssize(task.space.forced), factors);
  return list;
}

/// The likeliest support that backward elimination passes among some `units`.
[[nodiscard]] inline Shortlist shortlist_among(const Task& task, IndexSpan units,
                                               const std::vector<double>& penalties,
                                               SizeRange limits) {
  const Problem& problem = task.problem;
  Shortlist list{pruned_order(problem, shortlist_share * penalty_unit(problem), units), {}};
  list.units.resize(std::min(units.size(), to_size(limits.most)));
  auto factors = mapped(penalties, [&](double penalty) { return SupportFactor{problem, penalty}; });
  list.curves = curves_along(task, list.units, limits.least, factors);
  list.choose_from_curves();
  return list;
}

/// Goes on beyond the `list`, and then prunes. Nothing unless that gives a likelier support.
[[nodiscard]] inline std::optional<Shortlist> weeded_shortlist(const Task& task,
                                                               const Shortlist& list,
                                                               const std::vector<double>& penalties,
                                                               SizeRange limits) {
  const std::optional<Indices> units =
      needs_weeding(task, list, limits.least)
          ? prunable_path(task, list.units, std::min(list.horizon(), task.space.size()))
          : std::nullopt;
  if (!units) {
    return std::nullopt;
  }
  Shortlist weeded = shortlist_among(task, *units, penalties, limits);
  return weeded.score() < list.score() - 1 ? std::optional(std::move(weeded)) : std::nullopt;
}

/// A pruned path that is so many nats ahead shows that the greedy search is misled.
inline constexpr double misleading_lead = 8;

/// Takes the `pruned` shortlist in place of a greedy one, if it is clearly likelier.
template <std::derived_from<Shortlist> List>
void prefer_if_likelier(List pruned, List& greedy) {
  if (const double lead = greedy.score() - pruned.score(); lead > 1) {
    greedy = std::move(pruned);
    greedy.overrules_folds |= lead > misleading_lead;
  }
}

/// Of the linear model, under any of `penalties`. If even the least of several is the likeliest,
/// the fit is nearly exact, and that penalty could hide effects beside a huge one. So finer ones
/// are tried.
[[nodiscard]] inline Shortlist shortlist_of(const Task& task, const std::vector<double>& penalties,
                                            SizeRange limits) {
  const auto search = [&](double path_penalty, const std::vector<double>& tried) {
    std::optional<Shortlist> pruned = pruned_shortlist(task, path_penalty, tried, limits);
    Shortlist list =
        greedy_shortlist(task, path_penalty, tried, limits, pruned ? pruned->size : limits.least);
    if (pruned) {
      prefer_if_likelier(std::move(*pruned), list);
    }
    return list;
  };
  const double unit = penalty_unit(task.problem);
  Shortlist list = search(shortlist_share * unit, penalties);
  if (penalties.size() > 1 && list.penalty == penalties.front() && list.size > 0) {
    Shortlist fine =
        search(finest_share * unit, {finest_share * unit, 50 * finest_share * unit, list.penalty});
    if (fine.score() < list.score() - misleading_lead) {
      list = std::move(fine);
      list.overrules_folds = true;
    }
  }
  return list;
}

}  // namespace infolith::detail::regression
