#pragma once

// The linear fits that the evidence alone vouches for: before any folds, and after folds that were
// misled.

#include <infolith/detail/regression/posterior/posterior.hpp>

namespace infolith::detail::regression {

/// A fit before any exact search, with all that was left out chosen.
struct Draft {
  Tuned tuned;
  SupportPath path;
  Noise noise;
  bool is_decisive = false;  ///< Then no swap could improve it.
};

/// As given, or as `estimate_noise` finds it.
[[nodiscard]] inline Noise noise_of(const Task& task, const SupportPath& path,
                                    const std::optional<Vector>& errors) {
  return task.precisions ? Noise{task.precisions->cwiseInverse()}
                         : estimate_noise(task, path, path.factor.inverse(), errors);
}

/// With the support beyond doubt, generalised cross-validation stands in for the folds.
[[nodiscard]] inline Vector errors_without_folds(const Gram& gram, const Noise& noise) {
  const auto rows = static_cast<double>(gram.rows);
  return noise.variances * (rows * rows / noise.degrees_of_freedom / gram.weight);
}

/// The fit on a decisive shortlist, whose `path` is given.
[[nodiscard]] inline Draft decisive_draft(const Task& task, const Shortlist& list,
                                          SupportPath path) {
  const Noise estimate = estimate_noise(task, path, path.factor.inverse(), {});
  return Draft{
      {list.size, list.penalty, list.curves, errors_without_folds(task.problem.gram, estimate)},
      std::move(path),
      task.precisions ? Noise{task.precisions->cwiseInverse()} : estimate,
      true};
}

/// The fit of one response on a shortlist with a few effects in doubt, and at least `least` units.
/// A false unit adds to the error on new rows what it took from the residuals, so the error grows
/// by twice that, times the chance that it is false.
[[nodiscard]] inline Draft hopeful_draft(const Task& task, Shortlist list, Index least) {
  const Gram& gram = task.problem.gram;
  const Vector& scores = list.choose_for_prediction(least).scores;
  SupportPath path{task.problem, list.penalty, list.support()};
  Vector errors = errors_without_folds(gram, estimate_noise(task, path, path.factor.inverse(), {}));
  const Indices counts = column_counts(task.space, path, list.size);
  for (Index size = std::ssize(task.space.forced); size < list.size; ++size) {
    const double lead = scores(size) - scores.tail(scores.size() - size - 1).minCoeff();
    errors *= std::pow(path.unexplained(gram, 0, at(counts, size)) /
                           path.unexplained(gram, 0, at(counts, size + 1)),
                       2 / (1 + std::exp(lead)));
  }
  Noise noise = noise_of(task, path, errors);
  return {
      {list.size, list.penalty, list.curves, std::move(errors)}, std::move(path), std::move(noise)};
}

/// The pruned shortlist on up to `most_columns`, if it is far likelier than a greedy `score`.
[[nodiscard]] inline std::optional<Shortlist> likelier_by_pruning(
    const Task& task, double score, const std::vector<double>& penalties, SizeRange limits,
    Index most_columns) {
  std::optional<Shortlist> pruned = pruned_shortlist(
      task, shortlist_share * penalty_unit(task.problem), penalties, limits, most_columns);
  return pruned && pruned->score() < score - misleading_lead ? std::move(pruned) : std::nullopt;
}

/// What the evidence says without any folds.
struct FirstLook {
  Doubts doubts;
  std::optional<Draft> draft{};  ///< If that is enough.
};

[[nodiscard]] inline FirstLook first_look(const Task& task, const std::vector<double>& penalties,
                                          SizeRange limits) {
  const SizeRange sizes{std::ssize(task.space.forced), limits.most};
  Shortlist list = shortlist_of(task, penalties, sizes);
  SupportPath path{task.problem, list.penalty, list.support()};
  Doubts doubts = doubts_about(task, path);
  doubts.add_evidence_for_none(task, list, [&] {
    SupportPath none{task.problem, list.penalty, task.space.forced};
    return excess_of_the_rest(task, none);
  });
  if (task.data.folds_were_given || (!list.overrules_folds && may_mislead(task, list))) {
    return {doubts};
  }
  if ((doubts.is_decisive || list.overrules_folds) && list.size >= limits.least) {
    return {doubts, decisive_draft(task, list, std::move(path))};
  }
  if (doubts.full_error && std::ssize(task.space.members) > most_pruned_columns) {
    const std::optional<Shortlist> pruned =
        likelier_by_pruning(task, list.score(), penalties, sizes, most_full_columns);
    if (pruned && pruned->size >= limits.least) {
      path = SupportPath{task.problem, pruned->penalty, pruned->support()};
      return {doubts, decisive_draft(task, *pruned, std::move(path))};
    }
  }
  Doubts left = doubts;
  if (std::optional<Shortlist> weeded = weeded_shortlist(task, list, penalties, sizes)) {
    list = std::move(*weeded);
    if (may_mislead(task, list)) {
      return {doubts};
    }
    path = SupportPath{task.problem, list.penalty, list.support()};
    left = doubts_about(task, path);
    if (left.is_decisive && list.size >= limits.least) {
      return {doubts, decisive_draft(task, list, std::move(path))};
    }
  }
  if (doubts.favours_none || !has_few_effects(task, list, left) ||
      hides_neighbours(task, path, left.excess)) {
    return {doubts};
  }
  std::optional<Shortlist> padded =
      padded_shortlist(task, std::move(list), penalties, limits.least);
  if (!padded) {
    return {doubts};
  }
  return {doubts, hopeful_draft(task, std::move(*padded), limits.least)};
}

/// Where the evidence alone chose a greedy `draft`, the one that pruning finds if that is far
/// likelier.
[[nodiscard]] inline std::optional<Draft> pruned_look(const Task& task, const Draft& draft,
                                                      const std::vector<double>& penalties,
                                                      SizeRange limits) {
  const std::vector<Curve>& curves = draft.tuned.curves;
  if (curves.empty() || task.options.size_rule == SizeRule::threshold) {
    return std::nullopt;
  }
  // Among many effects, the paths under weak priors are given up before they pay.
  const Index width = std::ssize(task.space.members);
  const bool looks_further = width > most_pruned_columns &&
                             (8 * draft.path.factor.size() > width ||
                              error_of_better_full_fit(task, draft.path, most_full_columns));
  const std::optional<Shortlist> pruned =
      likelier_by_pruning(task, at(curves, best_curve(curves)).scores(draft.tuned.size), penalties,
                          limits, looks_further ? most_full_columns : most_pruned_columns);
  if (!pruned) {
    return std::nullopt;
  }
  SupportPath path{task.problem, pruned->penalty, pruned->support()};
  Noise noise = noise_of(task, path, {});
  const bool at_limit =
      limits.least < limits.most && pruned->size == limits.most && limits.most < task.space.size();
  return Draft{{pruned->size, pruned->penalty, pruned->curves, {}, at_limit},
               std::move(path),
               std::move(noise)};
}

/// The held-out mean squares of the one response on a fixed `support`. Unlike generalised
/// cross-validation, they show a column that fits a single row.
[[nodiscard]] inline Vector errors_of_support(const Task& task, const SupportFactor& support) {
  const auto run = [&](Index index) {
    const Fold fold = task.data.fold(index);
    const Problem problem{*fold.training, task.space, task.problem.shape, task.options.intercept};
    const SupportFactor refit{problem, support.penalty, support.units};
    return FoldErrors{fold.held_out_weight, {fold.errors(refit.models()).bottomRows(1)}};
  };
  return validation_curves(task, {support.penalty}, {0, 0}, run_folds(task, run)).front().scores;
}

/// Among many columns, some always fit half of the rows closely.
[[nodiscard]] inline bool may_fit_by_chance(const Task& task, const SupportFactor& support) {
  const Index rows = task.problem.gram.rows;
  return task.space.size() > rows && 2 * support.factor.size() >= rows;
}

/// The likeliest support of up to `most` units among those of `path` and as many more.
[[nodiscard]] inline Shortlist shortlist_around(const Task& task, const SupportPath& path,
                                                const std::vector<double>& penalties, Index most) {
  const Index reach = std::min(
      {2 * path.size() + least_lookahead, task.problem.gram.rows / 2, most_pruned_columns});
  return shortlist_among(task, prunable_path(task, path.units, reach).value_or(path.units),
                         penalties, {std::ssize(task.space.forced), most});
}

/// Greedy searches on part of the rows can miss what a search on all of them finds. The folds then
/// overstate the error, and call for too strong a prior and too many units. This is the fit that
/// the evidence gives instead, if there is a firm core near such a `draft` with far less error.
[[nodiscard]] inline std::optional<Draft> second_look(const Task& task, const Draft& draft,
                                                      const std::vector<double>& penalties,
                                                      SizeRange limits) {
  constexpr double overstatement = 1.3;  // sound folds mostly agree with the evidence within it
  const Problem& problem = task.problem;
  if (!draft.tuned.errors || task.data.folds_were_given ||
      task.options.size_rule != SizeRule::least_error || task.options.search == Search::greedy ||
      !can_prune(problem, draft.path.factor.size())) {
    return std::nullopt;
  }
  // A given noise may be a little off, and the evidence would then add or doubt units for that.
  Task with_own_noise = task;
  with_own_noise.precisions.reset();
  const Shortlist list = shortlist_around(with_own_noise, draft.path, penalties, limits.most);
  SupportPath core{problem, list.penalty, list.support()};
  if (may_fit_by_chance(task, core) || std::ssize(list.units) < limits.least ||
      list.favours_none(std::ssize(task.space.forced)) ||
      !doubts_about(with_own_noise, core, many_effects).is_decisive) {
    return std::nullopt;
  }
  Draft better = list.size < limits.least ? hopeful_draft(task, list, limits.least)
                                          : decisive_draft(task, list, std::move(core));
  Vector& errors = *better.tuned.errors;
  if (may_mislead(task, list)) {
    errors = errors.cwiseMax(errors_of_support(task, better.path));
    better.noise = noise_of(task, better.path, errors);
  }
  return (*draft.tuned.errors)(0) > overstatement * errors(0) ? std::optional(std::move(better))
                                                              : std::nullopt;
}

}  // namespace infolith::detail::regression
