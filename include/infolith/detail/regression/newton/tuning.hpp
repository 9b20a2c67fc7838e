#pragma once

#include <infolith/detail/regression/newton/climb.hpp>
#include <infolith/detail/regression/newton/linearised.hpp>
#include <infolith/detail/regression/tuning/tuning.hpp>

namespace infolith::detail::regression {

/// How many rivals a path on all rows refits at each step.
inline constexpr Index refitted_rivals = 3;

/// The rows less the parameters of a mode.
[[nodiscard]] inline double free_rows_of(const OutcomeTask& job, const Mode& mode) {
  const Cholesky factor(prior_of(job, mode.columns, mode.penalty) + mode.information);
  const double fitted = dot(factor.inverse(), mode.information);
  return std::max(static_cast<double>(job.task.problem.gram.rows) - fitted, 1.0);
}

/// As given, or as a mode's residuals show it. Nothing if the outcome has none.
[[nodiscard]] inline std::optional<double> dispersion_at(const OutcomeTask& job,
                                                         const RowMode& mode) {
  if (job.task.precisions) {
    return 1 / (*job.task.precisions)(0);
  }
  return job.outcome.dispersion(mode.slope, job.weights, free_rows_of(job, mode));
}

/// The strength under which a typical column's effect, per standard deviation, is about 1.
[[nodiscard]] inline double unit_strength(const Task& task) {
  return penalty_unit(task.problem) / task.problem.gram.weight;
}

/// The strengths to try, up to a few times the data's own precision at `mode`.
[[nodiscard]] inline std::vector<double> strength_grid(const OutcomeTask& job, const RowMode& mode,
                                                       double dispersion) {
  const Task& task = job.task;
  if (const std::optional<double> strength = task.options.prior_precision.strength()) {
    return {*strength * std::pow(response_unit(task.data, 0), 2)};
  }
  const double precision = std::min(mode.slope.curvatures.sum() / dispersion, 1e5);
  std::vector<double> strengths;
  for (int step = 0; step < 3 || std::ldexp(0.125, 2 * step) < 4 * precision; ++step) {
    strengths.push_back(std::ldexp(0.125, 2 * step) * unit_strength(task));
  }
  return strengths;
}

/// Gives a path the dispersion that its mode shows, and the penalty that goes with it. Under a
/// penalty that was far too great, the residuals are mostly shrinkage, so it fits again.
inline void settle_dispersion(ModeFinder& finder, ModePath& path, double strength) {
  for (bool refits = true; refits;) {
    const double shown = dispersion_at(finder.job(), path.mode).value_or(1);
    refits = shown < std::exchange(path.dispersion, shown) / 10;
    path.mode.penalty = strength * shown;
    if (refits) {
      path.mode = finder.find(path.mode.units, path.mode, path.mode.penalty, rough);
    }
  }
}

/// Whether one of `columns` has a value so far out that it sets the standard deviation. The effect
/// of one such deviation can then be far beyond what the usual priors allow.
[[nodiscard]] inline bool has_far_values(ModeFinder& finder, IndexSpan columns) {
  constexpr double far = 5.5;  // standard deviations
  const OutcomeTask& job = finder.job();
  const Gram& gram = job.task.problem.gram;
  const ColumnList list = finder.read(columns);
  for (Index slot = 0; slot < std::ssize(columns); ++slot) {
    const auto values = Vector::Map(at(list, job.shared() + slot), std::ssize(job.rows.rows));
    if (values.cwiseAbs().maxCoeff() >
        far * std::sqrt(gram.diagonal(at(columns, slot)) / gram.weight)) {
      return true;
    }
  }
  return false;
}

/// A shortlist whose penalties are strengths, with the mode at each size.
struct ModeShortlist : Shortlist {
  std::vector<double> strengths{};
  std::vector<Mode> modes{};  ///< A size that the path stepped over has that of the size before.
  double dispersion = 1;      ///< At the likeliest size.
};

/// Tries much weaker priors on a shortlist's path, with a fit for each size. They join its
/// strengths if one of them is the likeliest.
inline void try_weak_priors(ModeFinder& finder, SizeRange limits, ModeShortlist& list) {
  const OutcomeTask& job = finder.job();
  const SizeRange range{limits.least, std::ssize(list.units)};
  std::vector<Curve> curves = list.curves;
  std::vector<double> strengths = list.strengths;
  std::vector<Mode> modes = list.modes;
  for (const double step : {30, 30, 100}) {
    const double strength = *strengths.insert(strengths.begin(), strengths.front() / step);
    const auto score = [&](Index size) {
      Mode& mode = at(modes, size);
      mode = finder.find(mode.units, mode, strength * list.dispersion, rough);
      return -laplace_evidence(job, mode, strength, list.dispersion);
    };
    curves.insert(curves.begin(),
                  evidence_curve(job.task, strength, filled_vector(range.most + 1, score), range));
    if (best_curve(curves) == 0) {
      list.curves = curves;
      list.strengths = strengths;
      list.modes = modes;
      list.size = curves.front().best;
      list.penalty = strength;
    }
  }
}

/// The dispersion and the likeliest size depend on each other, so they are settled in turns.
[[nodiscard]] inline ModeShortlist shortlist_of(ModeFinder& finder, SizeRange limits) {
  const OutcomeTask& job = finder.job();
  const Task& task = job.task;
  ModePath path = path_from_forced(finder, unit_strength(task), 1e-3 * job.weights.mean());
  ModeShortlist found;
  std::vector<double> dispersions;
  const auto record = [&](ModePath& now) {
    settle_dispersion(finder, now, found.strengths.at(found.strengths.size() > 1 ? 1 : 0));
    const auto count = to_size(now.mode.size());
    found.modes.resize(std::max(found.modes.size(), count + 1),
                       found.modes.empty() ? now.mode : found.modes.back());
    dispersions.resize(found.modes.size(), now.dispersion);
    found.modes[count] = now.mode;
    dispersions[count] = now.dispersion;
    task.ticker("evidence", limits.most)(now.mode.size());
  };
  found.dispersion = dispersion_at(job, path.mode).value_or(1);
  found.strengths = strength_grid(job, path.mode, found.dispersion);
  path = path_from_forced(finder, found.strengths.front(), found.dispersion);
  record(path);
  static_cast<Shortlist&>(found) = grown_shortlist(limits, [&](Shortlist& list, Index size) {
    climb(finder, {&path}, size, refitted_rivals, record);
    list.units = path.mode.units;
    const SizeRange range{limits.least, path.mode.size()};
    for (Index turn = 0; turn < 8; ++turn) {
      list.curves = mapped(found.strengths, [&](double strength) {
        const auto score = [&](Index count) {
          return -laplace_evidence(job, at(found.modes, count), strength, found.dispersion);
        };
        return evidence_curve(task, strength, filled_vector(range.most + 1, score), range);
      });
      const double next = at(dispersions, at(list.curves, best_curve(list.curves)).best);
      if (std::exchange(found.dispersion, next) == next) {
        break;
      }
    }
  });
  if (found.strengths.size() > 1 && has_far_values(finder, path.mode.columns)) {
    try_weak_priors(finder, limits, found);
  }
  return found;
}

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

/// What the evidence leaves open about a mode, by the linear model's test.
[[nodiscard]] inline Doubts doubts_about(const OutcomeTask& job, const RowMode& mode,
                                         double dispersion) {
  const Task& task = job.task;
  if (job.is_bounded || !job.outcome.is_nearly_diagonal()) {
    return {};
  }
  const std::unique_ptr<Gram> gram = linearised(job, mode);
  const Problem problem{*gram, task.space, task.problem.shape, task.options.intercept};
  SupportPath path{problem, mode.penalty, mode.units};
  return doubts_about(Task{task.check, task.data, task.space, task.options, problem,
                           Vector::Constant(1, 1 / dispersion)},
                      path);
}

/// On so many rows the prior's strength matters little, and only the evidence's choice and its two
/// neighbours are cross-validated.
inline constexpr Index many_rows = 2000;

/// The greedy fit, with all that was left out chosen. Its penalties are strengths.
struct OutcomeDraft {
  ModePath path;
  Tuned tuned;
  bool is_decisive = false;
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
    return validation_curves(task, tried, range, [&](Index fold) {
      return run_fold(job, fold, tried, list.dispersion, range.most, null_deviance);
    });
  };
  return tune(task, strengths, limits, 2 * list.size + 8, doubts, curves_for);
}

[[nodiscard]] inline OutcomeDraft draft_of(ModeFinder& finder, double null_deviance) {
  const OutcomeTask& job = finder.job();
  const Task& task = job.task;
  const SizeRange limits = size_limits(task);
  const ModeShortlist list = shortlist_of(finder, {std::ssize(task.space.forced), limits.most});
  const Mode& likeliest = at(list.modes, list.size);
  OutcomeDraft draft{
      {finder.find(likeliest.units, likeliest, list.penalty * list.dispersion, rough),
       list.dispersion},
      {list.size, list.penalty, list.curves, {}}};
  const bool validates =
      task.data.fold_count > 0 && (list.strengths.size() > 1 || limits.least < limits.most);
  if (validates) {
    Doubts doubts = doubts_about(job, draft.path.mode, list.dispersion);
    doubts.favours_none = list.favours_none(std::ssize(task.space.forced));
    draft.is_decisive = doubts.is_decisive && !task.data.folds_were_given &&
                        task.options.size_rule == SizeRule::least_error &&
                        list.size >= limits.least;
    if (draft.is_decisive) {
      return draft;
    }
    draft.tuned = cross_validated(job, list, limits, doubts, null_deviance);
  } else if (list.size >= limits.least) {
    draft.tuned.at_limit =
        list.size == limits.most && !task.options.support_size && limits.most < task.space.size();
    return draft;
  } else {
    draft.tuned.size = limits.least;
  }
  draft.path = path_from_forced(finder, draft.tuned.penalty, list.dispersion);
  const Tick tick = task.ticker("greedy search", draft.tuned.size);
  climb(finder, {&draft.path}, draft.tuned.size, refitted_rivals,
        [&](const ModePath& path) { tick(path.mode.size()); });
  return draft;
}

}  // namespace infolith::detail::regression
