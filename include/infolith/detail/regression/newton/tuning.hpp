#pragma once

#include <infolith/detail/regression/newton/weeding.hpp>
#include <infolith/detail/regression/tuning/tuning.hpp>

namespace infolith::detail::regression {

/// The held-out deviance of each strength's path in one fold, by size, over `null_deviance`. It is
/// what the held-out rows add to the deviance of the others, which suits Cox's likelihood too.
[[nodiscard]] inline FoldErrors run_fold(const OutcomeTask& job, Index fold,
                                         const std::vector<double>& strengths, double dispersion,
                                         Index size, double null_deviance) {
  Vector weights = job.weights;
  double held_out = 0;
  for (const Index row : at(job.task.data.held_out, fold)) {
    held_out += std::exchange(weights(row), 0);
  }
  double total = 0;  // of the rows that the folds share out
  for (const Indices& rows :
       part_of(job.task.data.held_out, {0, job.task.data.folds_per_partition})) {
    total += entries_at(job.weights, rows).sum();
  }
  const double unit = total / null_deviance;
  ModeFinder finder{job, std::move(weights)};
  auto paths = mapped(
      strengths, [&](double strength) { return path_from_forced(finder, strength, dispersion); });
  FoldErrors errors{held_out, std::vector<Matrix>(paths.size(), Matrix::Zero(size + 1, 1))};
  Indices reached(paths.size(), -1);
  // The sizes that a step passes over lie on a line, and those beyond a path's end on its level.
  const auto record = [&](const ModePath& path) {
    const double all = job.outcome.slope(path.mode.predictors, job.weights).log_likelihood;
    const double error = std::fmin(2 * (path.mode.log_likelihood - all) * unit, 1e6 * held_out);
    Matrix& curve = at(errors.by_penalty, &path - paths.data());
    Index& last = at(reached, &path - paths.data());
    const Index now = path.mode.size();
    for (Index count = std::min(last + 1, now); count <= size; ++count) {
      curve(count) =
          last < 0 || count >= now
              ? error
              : std::lerp(curve(last), error,
                          static_cast<double>(count - last) / static_cast<double>(now - last));
    }
    last = now;
  };
  std::vector<ModePath*> growing;
  for (ModePath& path : paths) {
    record(path);
    growing.push_back(&path);
  }
  climb(finder, std::move(growing), size, 1, record);
  return errors;
}

/// On so many rows the prior's strength matters little, and only the evidence's choice and its two
/// neighbours are cross-validated.
inline constexpr Index many_rows = 2000;

/// The greedy fit, with all that was left out chosen. Its penalties are strengths.
struct OutcomeDraft {
  ModePath path;
  Tuned tuned;
  bool is_decisive = false;
  /// A search of many columns hides some of the dispersion, which the shortlist does not.
  double least_dispersion = 0;
};

[[nodiscard]] inline Tuned cross_validated(const OutcomeTask& job, const ModeShortlist& list,
                                           SizeRange limits, const Doubts& doubts,
                                           double null_deviance) {
  Task task = job.task;
  task.nats_per_error = null_deviance / (2 * list.dispersion);
  std::vector<double> strengths = list.strengths;
  if (task.problem.gram.rows > many_rows && !doubts.favours_none) {
    std::erase_if(strengths,
                  [&](double own) { return own > 5 * list.penalty || 5 * own < list.penalty; });
  }
  const auto curves_for = [&](const std::vector<double>& tried, SizeRange range) {
    const auto run = [&](Index fold) {
      return run_fold(job, fold, tried, list.dispersion, range.most, null_deviance);
    };
    return validation_curves(task, tried, range, run_folds(task, run));
  };
  return tune(task, strengths, limits, 2 * list.size + 8, doubts, curves_for);
}

[[nodiscard]] inline OutcomeDraft likeliest_draft(ModeFinder& finder, const ModeShortlist& list,
                                                  bool is_decisive) {
  return {{likeliest_mode(finder, list), list.dispersion},
          {list.size, list.penalty, list.curves, {}},
          is_decisive};
}

/// Grows a draft's path to its tuned size.
inline void complete(ModeFinder& finder, OutcomeDraft& draft) {
  const Tick tick = finder.job().task.ticker("greedy search", draft.tuned.size);
  climb(finder, {&draft.path}, draft.tuned.size, refitted_rivals,
        [&](const ModePath& path) { tick(path.mode.size()); });
}

/// The fit from a support that the folds' greedy searches would miss, if there is one within
/// `limits`. A given size may have cut the first `list` short of it, so the search then goes twice
/// as far.
[[nodiscard]] inline std::optional<OutcomeDraft> second_look(ModeFinder& finder, ModeShortlist list,
                                                             SizeRange limits) {
  const Task& task = finder.job().task;
  SizeRange sizes{std::ssize(task.space.forced), limits.most};
  if (task.options.support_size && !list.overrules_folds) {
    sizes.most = std::min(2 * limits.most + least_lookahead, task.space.size());
    list = shortlist_of(finder, sizes);
  }
  if (!list.overrules_folds) {
    list = weeded_shortlist(finder, list, sizes).value_or(list);
  }
  if (!list.overrules_folds || list.size > limits.most) {
    return std::nullopt;
  }
  OutcomeDraft draft = likeliest_draft(finder, list, list.size >= limits.least);
  if (!draft.is_decisive) {
    draft.tuned.size = limits.least;
    draft.least_dispersion = list.dispersion;
    complete(finder, draft);
  }
  return draft;
}

[[nodiscard]] inline OutcomeDraft draft_of(ModeFinder& finder, double null_deviance) {
  const OutcomeTask& job = finder.job();
  const Task& task = job.task;
  const SizeRange limits = size_limits(task);
  const ModeShortlist list = shortlist_of(finder, {std::ssize(task.space.forced), limits.most});
  OutcomeDraft draft = likeliest_draft(finder, list, false);
  const bool validates =
      task.data.fold_count > 0 && (list.strengths.size() > 1 || limits.least < limits.most);
  if (validates) {
    Doubts doubts = doubts_about(job, draft.path.mode, list.dispersion);
    doubts.add_evidence_for_none(task, list, [&] {
      const Mode& none = at(list.modes, std::ssize(task.space.forced));
      return doubts_about(job, finder.find(none.units, none, list.penalty * list.dispersion, rough),
                          list.dispersion)
          .excess;
    });
    if (!task.data.folds_were_given && task.options.size_rule == SizeRule::least_error) {
      draft.is_decisive = (doubts.is_decisive || list.overrules_folds) && list.size >= limits.least;
      if (draft.is_decisive) {
        return draft;
      }
      if (std::optional<OutcomeDraft> better = second_look(finder, list, limits)) {
        return std::move(*better);
      }
    }
    draft.tuned = cross_validated(job, list, limits, doubts, null_deviance);
    draft.least_dispersion = list.dispersion;
  } else if (list.size >= limits.least) {
    draft.tuned.at_limit =
        list.size == limits.most && !task.options.support_size && limits.most < task.space.size();
    return draft;
  } else {
    draft.tuned.size = limits.least;
  }
  draft.path = path_from_forced(finder, draft.tuned.penalty, list.dispersion);
  complete(finder, draft);
  return draft;
}

}  // namespace infolith::detail::regression
