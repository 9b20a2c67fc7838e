#pragma once

#include <infolith/detail/regression/newton/climb.hpp>
#include <infolith/detail/regression/newton/linearised.hpp>
#include <infolith/detail/regression/tuning/shortlist.hpp>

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

/// The same for a mode that has lost its rows, and 1 if the outcome has none.
[[nodiscard]] inline double dispersion_of(ModeFinder& finder, const Mode& mode) {
  return dispersion_at(finder.job(), finder.find(mode.units, mode, mode.penalty, rough))
      .value_or(1);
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

/// The mode of a shortlist's likeliest support, under its likeliest prior.
[[nodiscard]] inline RowMode likeliest_mode(ModeFinder& finder, const ModeShortlist& list) {
  const Mode& start = at(list.modes, list.size);
  return finder.find(start.units, start, list.penalty * list.dispersion, rough);
}

/// Tries much weaker priors on a shortlist's path, with a fit for each size. They join its
/// strengths if one of them is the likeliest.
inline void try_weak_priors(ModeFinder& finder, Index least, ModeShortlist& list) {
  const OutcomeTask& job = finder.job();
  const SizeRange range{least, std::ssize(list.units)};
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
      list.choose_from_curves();
      list.overrules_folds = true;
    }
  }
}

/// What backward elimination finds in the least-squares problem at `mode`. No units if it cannot
/// run.
[[nodiscard]] inline Shortlist pruned_at(const OutcomeTask& job, const RowMode& mode,
                                         SizeRange limits) {
  const Task& task = job.task;
  if (!can_prune(task.problem, std::ssize(task.space.members)) || !can_be_linearised(job)) {
    return {};
  }
  const Linearised linear{job, mode};
  return pruned_shortlist(linear.task, shortlist_share * penalty_unit(linear.problem),
                          penalty_grid(linear.task), limits)
      .value_or(Shortlist{});
}

/// The evidence along a shortlist's modes, up to `range.most`.
[[nodiscard]] inline std::vector<Curve> curves_of(const OutcomeTask& job, const ModeShortlist& list,
                                                  SizeRange range) {
  return mapped(list.strengths, [&](double strength) {
    const auto score = [&](Index count) {
      return -laplace_evidence(job, at(list.modes, count), strength, list.dispersion);
    };
    return evidence_curve(job.task, strength, filled_vector(range.most + 1, score), range);
  });
}

/// Fits the path `units` under the priors of the shortlist `other`, and weaker ones.
[[nodiscard]] inline ModeShortlist shortlist_along(ModeFinder& finder, IndexSpan units, Index least,
                                                   ModeShortlist other) {
  other.units.assign(units.begin(), units.end());
  other.modes.resize(to_size(least + 1));
  for (Index size = least + 1; size <= std::ssize(units); ++size) {
    other.modes.push_back(finder.find({units.begin(), units.begin() + size}, other.modes.back(),
                                      other.penalty * other.dispersion, rough));
  }
  other.curves = curves_of(finder.job(), other, {least, std::ssize(units)});
  other.choose_from_curves();
  if (other.strengths.size() > 1) {
    try_weak_priors(finder, least, other);
  }
  other.dispersion = dispersion_of(finder, at(other.modes, other.size));
  return other;
}

/// The dispersion and the likeliest size depend on each other, so they are settled in turns, from
/// the dispersion that `list` has. `shown_at` gives that of a size.
inline void settle_size(const OutcomeTask& job, Index least,
                        const std::function<double(Index)>& shown_at, ModeShortlist& list) {
  for (Index turn = 0; turn < 8; ++turn) {
    list.curves = curves_of(job, list, {least, std::ssize(list.units)});
    list.choose_from_curves();
    const double next = shown_at(list.size);
    if (std::exchange(list.dispersion, next) == next) {
      break;
    }
  }
}

/// Along the greedy path of modes, or a pruned one if that is clearly likelier.
[[nodiscard]] inline ModeShortlist first_shortlist(ModeFinder& finder, SizeRange limits) {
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
  const Shortlist pruned = pruned_at(job, path.mode, limits);
  const auto grow = [&](Shortlist& list, Index size) {
    climb(finder, {&path}, size, refitted_rivals, record);
    found.units = path.mode.units;
    settle_size(
        job, limits.least, [&](Index count) { return at(dispersions, count); }, found);
    list = static_cast<const Shortlist&>(found);
  };
  const auto is_promising = [&](const Shortlist& list) {
    const Mode& likeliest = at(found.modes, list.size);
    const Index begin = std::ssize(likeliest.columns);
    const double gain = 2 * (path.mode.log_likelihood - likeliest.log_likelihood) /
                        std::sqrt(path.dispersion * at(dispersions, list.size));
    return gains_more_than_noise(task.problem,
                                 {{begin, std::ssize(path.mode.columns) - begin}, gain});
  };
  static_cast<Shortlist&>(found) =
      farsighted_shortlist(limits, std::max(pruned.size, limits.least), grow, is_promising);
  if (pruned.size > limits.least &&
      !std::is_permutation(pruned.units.begin(), pruned.units.begin() + pruned.size,
                           found.units.begin(), found.units.begin() + found.size)) {
    prefer_if_likelier(shortlist_along(finder, pruned.support(), limits.least, found), found);
  }
  if (found.strengths.size() > 1 && !found.overrules_folds &&
      has_far_values(finder, path.mode.columns)) {
    try_weak_priors(finder, limits.least, found);
  }
  return found;
}

}  // namespace infolith::detail::regression
