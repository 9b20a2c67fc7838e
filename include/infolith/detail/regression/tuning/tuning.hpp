#pragma once

#include <infolith/detail/regression/prior/factor.hpp>
#include <infolith/detail/regression/search/greedy.hpp>

namespace infolith::detail::regression {

/// One call, checked.
struct Task {
  Checks check;
  const Data& data;
  const Space& space;
  const RegressionOptions& options;
  const Problem& problem;              ///< On all rows.
  std::optional<Vector> precisions{};  ///< As in `Scoring`, if the noise is known.

  [[nodiscard]] Tick ticker(std::string_view stage, Index total) const {
    return [this, stage, total](Index done) {
      report(options.executor, options.progress, {stage, done, total});
    };
  }
};

/// How one penalty did at each size from 0.
struct Curve : TuningCurve {
  Matrix errors;   ///< Held-out mean squares by size and standardised response; empty for evidence.
  Index best = 0;  ///< The size that it would choose.
};

/// The sizes that may be chosen.
struct SizeRange {
  Index least = 0;
  Index most = 0;
};

/// Scores this close count as equal, and the smaller size or penalty wins.
inline constexpr double score_rounding = 1e-11;

/// How many columns the first `size` units of a path have, for each size up to `most`. A path that
/// ended early keeps its last model.
[[nodiscard]] inline Indices column_counts(const Space& space, const SupportPath& path,
                                           Index most) {
  Indices counts{0};
  for (const Chunk place : space.places(path.units)) {
    counts.push_back(place.begin + place.size);
  }
  counts.resize(to_size(most + 1), path.factor.size());
  return counts;
}

struct FoldErrors {
  double weight = 0;
  std::vector<Matrix> by_penalty;  ///< Sums of squares by size and response.

  [[nodiscard]] auto tied() const { return std::tie(weight, by_penalty); }
};
static_assert(Travels<FoldErrors>, "or every rank would run every fold");

[[nodiscard]] inline FoldErrors run_fold(const Task& task, Index index,
                                         const std::vector<double>& penalties, Index size) {
  const Fold fold = task.data.fold(index);
  const Problem problem{*fold.training, task.space, task.problem.shape, task.options.intercept};
  const auto errors = [&](const SupportPath& path) {
    return rows_of(fold.errors(path.models()), column_counts(task.space, path, size));
  };
  return {fold.held_out_weight,
          mapped(greedy_paths(problem, penalties, size, task.precisions, [](Index) {}), errors)};
}

[[nodiscard]] inline Curve pool_folds(const Task& task, const std::vector<FoldErrors>& folds,
                                      Index index) {
  Curve curve;
  const Matrix& first = at(folds.front().by_penalty, index);
  curve.errors.setZero(first.rows(), first.cols());
  double weight = 0;
  for (const FoldErrors& fold : folds) {
    curve.errors += at(fold.by_penalty, index);
    weight += fold.weight;
  }
  curve.errors /= weight;
  curve.scores.resize(first.rows());
  curve.standard_errors.resize(first.rows());
  for (Index size = 0; size < first.rows(); ++size) {
    curve.scores(size) = curve.errors.row(size).mean();
    double squares = 0;
    for (const FoldErrors& fold : folds) {
      const double deviation =
          at(fold.by_penalty, index).row(size).mean() / fold.weight - curve.scores(size);
      squares += fold.weight * deviation * deviation;
    }
    curve.standard_errors(size) =
        std::sqrt(squares / weight / static_cast<double>(task.data.folds_per_partition - 1));
  }
  return curve;
}

[[nodiscard]] inline std::vector<Curve> cross_validate(const Task& task,
                                                       const std::vector<double>& penalties,
                                                       Index size) {
  const auto run = [&](Index fold) { return run_fold(task, fold, penalties, size); };
  const std::string_view stage = "cross-validation";
  const Index count = task.data.fold_count;
  std::vector<FoldErrors> folds;
  if (task.data.collective) {
    for (Index fold = 0; fold < count; ++fold) {
      folds.push_back(run(fold));
      task.ticker(stage, count)(fold + 1);
    }
  } else {
    folds = task.options.executor.map(count, run, task.options.progress, stage);
  }
  return mapped(indices_of({0, std::ssize(penalties)}),
                [&](Index index) { return pool_folds(task, folds, index); });
}

/// log det of the prior over that of the posterior precision, by number of columns from 0.
[[nodiscard]] inline Vector occam_terms(const Task& task, const SupportPath& path) {
  const SparseMatrix* shape = task.problem.shape;
  const Cholesky prior =
      shape != nullptr ? factorise_prior(task.check, *shape, path.columns) : Cholesky{};
  Vector terms = Vector::Zero(path.factor.size() + 1);
  for (Index step = 0; step < path.factor.size(); ++step) {
    terms(step + 1) = terms(step) + std::log(path.penalty) - path.factor.log_pivot(step) +
                      (shape != nullptr ? prior.log_pivot(step) : 0.0);
  }
  return terms;
}

/// -log evidence by size, up to a constant. An unknown noise variance is integrated out.
[[nodiscard]] inline Vector evidence_scores(const Task& task, const SupportPath& path, Index most) {
  const Vector occam = occam_terms(task, path);
  const Indices counts = column_counts(task.space, path, most);
  Vector scores = Vector::Zero(most + 1);
  for (Index size = 0; size <= most; ++size) {
    for (Index response = 0; response < path.whitened.cols(); ++response) {
      const double left = path.unexplained(task.problem.gram, response, at(counts, size));
      const double misfit = task.precisions ? (*task.precisions)(response)*left
                                            : task.problem.free_rows * std::log(left);
      scores(size) += (misfit - occam(at(counts, size))) / 2;
    }
  }
  return scores;
}

[[nodiscard]] inline std::vector<Curve> weigh_evidence(const Task& task,
                                                       const std::vector<double>& penalties,
                                                       SizeRange range) {
  const Index forced = std::ssize(task.space.forced);
  std::vector<Curve> curves;
  for (const SupportPath& path : greedy_paths(task.problem, penalties, range.most, task.precisions,
                                              task.ticker("evidence", range.most))) {
    Curve& curve = curves.emplace_back();
    curve.scores = evidence_scores(task, path, range.most);
    curve.standard_errors.setZero(range.most + 1);
    curve.best = range.least;
    while (curve.best < range.most &&
           curve.scores(curve.best) - curve.scores(curve.best + 1) >= task.options.threshold) {
      ++curve.best;
    }
    double log_supports = 0;  // log C(free units, those chosen)
    for (Index size = forced + 1; size <= range.most; ++size) {
      log_supports += std::log(static_cast<double>(task.space.size() - size + 1) /
                               static_cast<double>(size - forced));
      curve.scores(size) += log_supports;
    }
  }
  return curves;
}

/// The first size from `least` whose score is within `margin` of the lowest.
[[nodiscard]] inline Index first_near_lowest(const Vector& scores, Index least, double margin) {
  const double lowest = scores.tail(scores.size() - least).minCoeff();
  const auto near = [&](double score) { return score <= lowest + margin; };
  return std::min(std::find_if(scores.begin() + least, scores.end(), near) - scores.begin(),
                  scores.size() - 1);
}

[[nodiscard]] inline std::vector<Curve> score_penalties(const Task& task,
                                                        const std::vector<double>& penalties,
                                                        SizeRange range) {
  const bool validates = task.data.fold_count > 0;
  std::vector<Curve> curves = validates ? cross_validate(task, penalties, range.most)
                                        : weigh_evidence(task, penalties, range);
  for (Index index = 0; index < std::ssize(curves); ++index) {
    Curve& curve = at(curves, index);
    curve.penalty = at(penalties, index);
    if (task.options.size_rule != SizeRule::threshold) {
      curve.best = first_near_lowest(curve.scores, range.least, score_rounding);
    }
  }
  return curves;
}

[[nodiscard]] inline Index best_curve(const std::vector<Curve>& curves) {
  Index best = 0;
  for (Index index = 1; index < std::ssize(curves); ++index) {
    const Curve& curve = at(curves, index);
    const Curve& rival = at(curves, best);
    const double lead = rival.scores(rival.best) - curve.scores(curve.best);
    if (lead > score_rounding || (lead >= -score_rounding && curve.best < rival.best)) {
      best = index;
    }
  }
  return best;
}

/// Whether a curve's best size is near its end, and it falls fast enough to pass `lowest` soon.
[[nodiscard]] inline bool is_promising(const Curve& curve, SizeRange range, double lowest,
                                       bool validates) {
  const Index span = range.most - range.least;
  if (4 * (curve.best - range.least) <= 3 * span) {
    return false;
  }
  const double score = curve.scores(curve.best);
  const double fall = curve.scores(range.least + span / 2) - score;
  return score - 2 * fall <= lowest * (validates ? 0.99 : 1);
}

struct Tuned {
  Index size = 0;
  double penalty = 0;
  std::vector<Curve> curves;
  std::optional<Vector> errors;  ///< Held-out mean squares of the choice, by standardised response.
  bool at_limit = false;
};

/// A fifth of a standard error is a tie. It goes to the strongest prior that spreads the fit over
/// more columns, since that choice depends less on the rows at hand.
[[nodiscard]] inline Index steadiest_curve(const std::vector<Curve>& curves, Index best) {
  const Curve& leader = at(curves, best);
  const double allowed = leader.scores(leader.best) + leader.standard_errors(leader.best) / 5;
  for (Index index = std::ssize(curves) - 1; index > best; --index) {
    const Curve& curve = at(curves, index);
    if (curve.best > leader.best && curve.scores(curve.best) < allowed) {
      return index;
    }
  }
  return best;
}

/// The least size within one standard error of the best, under the penalty that is best there.
inline void step_back_one_standard_error(const std::vector<Curve>& curves, Index least,
                                         Index& chosen, Index& size) {
  const double allowed = at(curves, chosen).scores(size) + at(curves, chosen).standard_errors(size);
  for (Index smaller = size - 1; smaller >= least; --smaller) {
    double lowest = allowed;
    for (Index index = 0; index < std::ssize(curves); ++index) {
      const Vector& scores = at(curves, index).scores;
      if (smaller < scores.size() && scores(smaller) < lowest) {
        lowest = scores(smaller);
        chosen = index;
        size = smaller;
      }
    }
  }
}

/// Chooses the size and one of `penalties`. The range of sizes doubles, for the penalties that
/// could profit, until none could.
[[nodiscard]] inline Tuned tune(const Task& task, const std::vector<double>& penalties,
                                SizeRange limits) {
  Tuned tuned;
  tuned.curves.resize(penalties.size());
  const Index first_span = std::clamp<Index>(task.problem.gram.rows / 2, 4, 32);
  SizeRange range{limits.least, std::min(limits.most, limits.least + first_span)};
  for (Indices open = indices_of({0, std::ssize(penalties)}); !open.empty();) {
    const auto tried = mapped(open, [&](Index index) { return at(penalties, index); });
    std::vector<Curve> curves = score_penalties(task, tried, range);
    for (Index index = 0; index < std::ssize(open); ++index) {
      at(tuned.curves, at(open, index)) = std::move(at(curves, index));
    }
    const Curve& best = at(tuned.curves, best_curve(tuned.curves));
    std::erase_if(open, [&](Index index) {
      return !is_promising(at(tuned.curves, index), range, best.scores(best.best),
                           task.data.fold_count > 0);
    });
    if (range.most == limits.most) {
      tuned.at_limit = !open.empty() && limits.most < task.space.size();
      break;
    }
    range.most = std::min(limits.most, 2 * range.most - range.least);
  }
  Index chosen = best_curve(tuned.curves);
  tuned.size = at(tuned.curves, chosen).best;
  if (task.options.size_rule == SizeRule::one_standard_error) {
    step_back_one_standard_error(tuned.curves, limits.least, chosen, tuned.size);
  } else {
    chosen = steadiest_curve(tuned.curves, chosen);
    tuned.size = at(tuned.curves, chosen).best;
  }
  tuned.penalty = at(penalties, chosen);
  if (task.data.fold_count > 0) {
    tuned.errors = at(tuned.curves, chosen).errors.row(tuned.size);
  }
  return tuned;
}

/// From none to speak of up to far more than the data's own precision for a typical column.
[[nodiscard]] inline std::vector<double> penalty_grid(const Task& task) {
  double logs = 0;
  for (const Index column : task.space.members) {
    logs += std::log(task.problem.gram.diagonal(column));
  }
  const auto count = static_cast<double>(std::max<std::size_t>(task.space.members.size(), 1));
  const double unit = std::exp(logs / count - task.problem.log_typical_shape);
  const std::vector<double> shares{1e-9, 1e-5, 3e-4, 2e-3, 0.01, 0.03, 0.1, 0.2, 0.4, 0.8, 1.6, 5};
  return mapped(shares, [&](double share) { return share * unit; });
}

}  // namespace infolith::detail::regression
