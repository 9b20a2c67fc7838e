#pragma once

// The linear fits that the evidence alone vouches for: before any folds, and after folds that were
// misled.

#include <infolith/detail/regression/posterior/posterior.hpp>
#include <infolith/detail/regression/tuning/chance.hpp>
#include <infolith/detail/regression/tuning/shrunken.hpp>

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

/// The likeliest support so far, and what is in doubt about it.
struct Candidate {
  Candidate(const Task& task, Shortlist found)
      : list(std::move(found)),
        path(task.problem, list.penalty, list.support()),
        doubts(doubts_about(task, path)),
        seems_false(may_be_false(task, path)) {}

  /// Whether it needs no folds, and has at least `least` units.
  [[nodiscard]] bool is_decided(Index least) const {
    return (doubts.is_decisive || list.overrules_folds) && list.size >= least;
  }

  Shortlist list;
  SupportPath path;
  Doubts doubts;
  bool seems_false;  ///< See `may_be_false`.
};

/// Tries the searches that find what a greedy path misses. Returns whether one did.
[[nodiscard]] inline bool search_further(const Task& task, const std::vector<double>& penalties,
                                         SizeRange limits, Candidate& best) {
  const Index forced = std::ssize(task.space.forced);
  bool improved = false;
  const auto take = [&](std::optional<Shortlist> likelier) {
    if (likelier) {
      best = Candidate{task, std::move(*likelier)};
      improved = true;
    }
  };
  if (!best.is_decided(limits.least)) {
    take(weeded_shortlist(task, best.list, penalties, {forced, limits.most}));
  }
  const bool has_sign = best.seems_false || may_hide_effects(task, best.list, best.doubts.excess);
  if (has_sign || !best.is_decided(forced)) {
    take(shrunken_shortlist(task, best.path, best.list.score(), penalties, limits.most, has_sign));
  }
  return improved;
}

/// What the evidence says without any folds.
struct FirstLook {
  Doubts doubts;                 ///< About the greedy path's support.
  std::optional<Draft> draft{};  ///< If that is enough.
  Indices rival{};               ///< Otherwise a likelier support, if one was found.
  Index first_span = 32;         ///< How many sizes the folds should try at first.
};

[[nodiscard]] inline FirstLook first_look(const Task& task, const std::vector<double>& penalties,
                                          SizeRange limits) {
  const SizeRange sizes{std::ssize(task.space.forced), limits.most};
  Candidate best{task, shortlist_of(task, penalties, sizes)};
  FirstLook look{best.doubts};
  look.doubts.add_evidence_for_none(task, best.list, [&] {
    SupportPath none{task.problem, best.list.penalty, task.space.forced};
    return excess_of_the_rest(task, none);
  });
  if (task.data.folds_were_given || (!best.list.overrules_folds && may_mislead(task, best.list))) {
    return look;
  }
  if (!best.is_decided(limits.least) && look.doubts.full_error &&
      std::ssize(task.space.members) > most_pruned_columns) {
    const std::optional<Shortlist> pruned =
        likelier_by_pruning(task, best.list.score(), penalties, sizes, most_full_columns);
    if (pruned && pruned->size >= limits.least) {
      look.draft =
          decisive_draft(task, *pruned, {task.problem, pruned->penalty, pruned->support()});
      return look;
    }
  }
  const bool improved = search_further(task, penalties, limits, best);
  look.rival = improved ? best.path.units : Indices{};
  if ((improved && may_mislead(task, best.list)) || best.seems_false) {
    return look;
  }
  if (best.is_decided(limits.least)) {
    look.draft = decisive_draft(task, best.list, std::move(best.path));
  } else if (look.doubts.favours_none || !has_few_effects(task, best.list, best.doubts) ||
             hides_neighbours(task, best.path, best.doubts.excess)) {
    // With a few effects, none hidden and little excess, the best size is seldom large.
    if (best.list.size <= sizes.least + 8 && shrunken_reach(task) > 0 &&
        look.doubts.excess <= 3.5) {
      look.first_span /= 2;
    }
  } else if (std::optional<Shortlist> padded =
                 padded_shortlist(task, std::move(best.list), penalties, limits.least)) {
    look.draft = hopeful_draft(task, std::move(*padded), limits.least);
  }
  return look;
}

/// Where the evidence alone chose a greedy `draft`, the one that pruning finds if that is far
/// likelier. A wide table is searched further instead.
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
  const double score = at(curves, best_curve(curves)).scores(draft.tuned.size);
  std::optional<Shortlist> pruned = likelier_by_pruning(
      task, score, penalties, limits, looks_further ? most_full_columns : most_pruned_columns);
  if (!pruned && shrunken_reach(task) > 0) {
    Candidate best{task,
                   shortlist_of(task, penalties, {std::ssize(task.space.forced), limits.most})};
    if (search_further(task, penalties, limits, best) && best.list.score() < score - 1) {
      pruned = std::move(best.list);
    }
  }
  if (!pruned || pruned->size < limits.least) {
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

/// The likeliest support of up to `most` units among some `units` and as many more.
[[nodiscard]] inline Shortlist shortlist_around(const Task& task, const Indices& units,
                                                const std::vector<double>& penalties, Index most) {
  const Index reach = std::min(
      {2 * std::ssize(units) + least_lookahead, task.problem.gram.rows / 2, most_pruned_columns});
  return shortlist_among(task, prunable_path(task, units, reach).value_or(units), penalties,
                         {std::ssize(task.space.forced), most});
}

/// Greedy searches on part of the rows can miss what a search on all of them finds. The folds then
/// overstate the error, and call for too strong a prior and too many units. This is the fit that
/// the evidence gives instead, if there is a firm core with far less error near such a `draft`,
/// or near the first look's `rival`.
[[nodiscard]] inline std::optional<Draft> second_look(const Task& task, const Draft& draft,
                                                      const Indices& rival,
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
  Shortlist list = shortlist_around(with_own_noise, draft.path.units, penalties, limits.most);
  if (!rival.empty()) {
    Shortlist other = shortlist_around(with_own_noise, rival, penalties, limits.most);
    if (other.score() < list.score()) {
      list = std::move(other);
    }
  }
  SupportPath core{problem, list.penalty, list.support()};
  if (may_fit_by_chance(task, core) || may_be_false(with_own_noise, core) ||
      std::ssize(list.units) < limits.least || list.favours_none(std::ssize(task.space.forced)) ||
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
