#pragma once

#include <infolith/detail/regression/search/swaps.hpp>
#include <infolith/detail/regression/tuning/full_fit.hpp>
#include <infolith/detail/regression/tuning/noise.hpp>

namespace infolith::detail::regression {

/// In a decisive support, every unit has these log odds against being dropped or replaced,
inline constexpr double decisive_lead = 8;

/// no other unit has more than these of being added,
inline constexpr double decisive_next = -1;

/// and the other columns together explain no more than noise would, plus so many standard errors,
/// or more beside strong effects.
inline constexpr double decisive_rest = 1.5;

/// Beside every so many such units, one small effect may be in doubt. Folds would judge it no
/// better than the evidence does, and it hardly moves the predictions.
inline constexpr Index firm_per_doubtful = 3;

/// So many suggest a lot of small effects.
inline constexpr double many_effects = 5;

/// How far the columns outside `path` together explain more than noise would, in standard errors.
/// Among 20,000 columns one of those is 1% of the noise, so that must come from the residuals
/// alone, without the prior's penalty. Only those columns count of which the path leaves at most
/// the share `most_left` unexplained.
[[nodiscard]] inline double excess_of_the_rest(const Task& task, SupportPath& path,
                                               double most_left = infinity) {
  const Problem& problem = task.problem;
  catch_up(problem, {&path}, {});
  const Vector precisions =
      task.precisions
          ? *task.precisions
          : estimate_noise(task, path, path.factor.inverse(), {}).variances.cwiseInverse();
  double squares = 0;
  double count = 0;
  for (const Index column : problem.space.members) {
    const double diagonal = problem.gram.diagonal(column);
    const double pivot = std::max(path.left.pivots(column) - problem.ridge(path.penalty, column),
                                  shortlist_share * diagonal);
    if (!path.taken[to_size(at(problem.space.unit_of, column))] && pivot / diagonal <= most_left) {
      for (Index response = 0; response < precisions.size(); ++response) {
        const double residual = path.left.residuals(column, response);
        squares += precisions(response) * residual * residual / pivot;
        ++count;
      }
    }
  }
  return (squares - count) / std::sqrt(2 * std::max(count, 1.0));
}

/// The factor by which correlated columns widen those standard errors. Its square is a column's sum
/// of squared correlations with all, beyond chance, on average over a few columns.
[[nodiscard]] inline double widening_by_correlation(const Problem& problem) {
  const Indices& members = problem.space.members;
  const Index count = std::ssize(members);
  const Index looks = std::min<Index>(count, 12);
  const auto directions = mapped(indices_of({0, looks}), [&](Index look) {
    return Direction{part_of(members, {look * count / looks, 1}), Vector::Ones(1)};
  });
  const std::vector<Vector> products = problem.gram.times(directions, {});
  const Vector& diagonal = problem.gram.diagonal;
  double sum = 0;
  for (Index look = 0; look < looks; ++look) {
    const double own = diagonal(at(directions, look).columns.front());
    for (const Index column : members) {
      sum +=
          std::pow(at(products, look)(column), 2) / own / diagonal(column) - 1 / problem.free_rows;
    }
  }
  return std::sqrt(std::fmax(sum / static_cast<double>(looks), 1));
}

/// Whether the other columns' `excess` is too little for folds to make use of, beside a support
/// that explains some `share` of y. One prior serves all columns, so beside strong effects it
/// cannot shrink many weak ones as they need. Folds then only add false units, and predict a little
/// worse.
[[nodiscard]] inline bool is_negligible(const Problem& problem, double excess, double share) {
  const double allowance = std::min(8 * share, 2.5);
  return excess <= decisive_rest + allowance ||
         (share > 0 && excess <= decisive_rest + allowance * widening_by_correlation(problem));
}

/// What the evidence leaves open about a support.
struct Doubts {
  bool is_decisive = false;  ///< Then cross-validation could only add noise to the choice.
  /// It explains half of y and leaves little to the rest, and half of its units are beyond doubt.
  bool has_firm_core = false;
  bool favours_none = false;           ///< See `Shortlist`.
  std::optional<double> full_error{};  ///< See `error_of_better_full_fit`.
  double excess = 0;                   ///< See `excess_of_the_rest`.

  /// Where no single column shows, the excess of them all is the evidence. It is a chi-squared of
  /// fewer degrees if they are correlated, and Wilson and Hilferty's cube root makes it normal.
  void add_evidence_for_none(const Task& task, const Shortlist& list,
                             const std::function<double()>& excess_of_all) {
    const Index forced = std::ssize(task.space.forced);
    favours_none = list.favours_none(forced);
    if (favours_none && list.size > forced) {
      excess = excess_of_all();
    }
    if (favours_none && excess > 1) {
      const auto count = static_cast<double>(
          (std::ssize(task.space.members) - std::ssize(task.space.columns_of(task.space.forced))) *
          task.problem.gram.cross.cols());
      const double variance = 2 * std::pow(widening_by_correlation(task.problem), 2) / (9 * count);
      excess = (std::cbrt(1 + excess * std::sqrt(2 / count)) - 1 + variance) / std::sqrt(variance);
    }
  }
};

/// A decisive `path` may leave up to `most_excess` to the other columns.
[[nodiscard]] inline Doubts doubts_about(const Task& task, SupportPath& path,
                                         double most_excess = decisive_rest) {
  const Problem& problem = task.problem;
  const Index forced = std::ssize(task.space.forced);
  const Index chosen = path.size() - forced;
  const Index free = task.space.size() - forced;
  const double excess = excess_of_the_rest(task, path);
  const Scoring scoring = scoring_of(problem, path, task.precisions);
  // Scores are twice a log ratio.
  const auto any_beats = [&](const Remainders& left, double score) {
    return !best_units(problem, path, left, scoring, 1, score).empty();
  };
  const Index allowed = chosen / firm_per_doubtful;
  Index doubtful =
      chosen == free
          ? 0
          : std::ssize(best_units(problem, path, path.left, scoring, allowed + 1,
                                  2 * (decisive_next - log_odds_of_one_more(chosen, free))));
  const double share =
      1 - path.unexplained(problem.gram, 0, path.factor.size()) / problem.gram.total(0);
  // The excess takes the noise from what the path leaves, so on few rows it stays small even where
  // the other columns explain nearly all of that. A large one brings folds, and so time to spare.
  // Columns that matter only together leave no excess, but they leave most of y unexplained.
  const std::optional<double> full_error = error_of_better_full_fit(
      task, path, excess > many_effects || share < 0.5 ? most_full_columns : most_pruned_columns);
  const bool leaves_little =
      !full_error && (excess <= most_excess || is_negligible(problem, excess, share));
  const bool may_have_core = leaves_little && share > 0.5;
  bool decisive = leaves_little && doubtful <= allowed;
  Index firm = 0;
  try_removals(
      problem, scoring, {forced, decisive || may_have_core ? chosen : 0}, path,
      [&](const Removal& removal, const Remainders& left) {
        const double log_odds = removal.score / 2 + log_odds_of_one_more(chosen - 1, free);
        if (log_odds > decisive_lead && !any_beats(left, removal.score - 2 * decisive_lead)) {
          ++firm;
        } else {
          ++doubtful;
          decisive = decisive && log_odds < 2 * decisive_lead && !any_beats(left, removal.score);
        }
      });
  return {.is_decisive = decisive && doubtful * firm_per_doubtful <= firm,
          .has_firm_core = may_have_core && firm > 0 && 2 * firm >= chosen,
          .full_error = full_error,
          .excess = full_error ? std::max(excess, many_effects) : excess};
}

/// Whether the columns that resemble those of `path` explain more than noise would, and more than
/// the `excess` of all. Effects that come in runs look like this: one column stands in for its run,
/// and the others are too few to show among all.
[[nodiscard]] inline bool hides_neighbours(const Task& task, SupportPath& path, double excess) {
  const auto chosen = static_cast<double>(path.factor.size());
  const double explained_by_chance = (chosen + 4 * std::sqrt(2 * chosen)) / task.problem.free_rows;
  return excess_of_the_rest(task, path, 1 - explained_by_chance) > std::max(3.0, excess + 1);
}

/// Whether the evidence predicts as well as folds would, even with some effects in doubt. It does
/// around a firm core, and on a wide table if its `list` has a few effects and the other columns
/// have little excess. With fewer rows its greedy path goes astray. A given noise variance it
/// trusts too far. And among closely related columns, a fit that spreads over many of them is often
/// better.
[[nodiscard]] inline bool has_few_effects(const Task& task, const Shortlist& list,
                                          const Doubts& doubts) {
  const Index rows = task.problem.gram.rows;
  const bool is_wide = rows >= 80 && std::ssize(task.space.members) >= 2 * rows;
  return !task.precisions &&
         (doubts.has_firm_core ||
          (is_wide && list.size >= std::ssize(task.space.forced) + 2 &&
           doubts.excess <= decisive_rest && widening_by_correlation(task.problem) < 2));
}

}  // namespace infolith::detail::regression
