#pragma once

#include <infolith/detail/regression/tuning/task.hpp>

namespace infolith::detail::regression {

struct FoldErrors {
  double weight = 0;
  std::vector<Matrix> by_penalty;  ///< Sums of squares by size and response.
  std::vector<Indices> units{};    ///< Of each penalty's path, if it can be taken up again.

  [[nodiscard]] auto tied() const { return std::tie(weight, by_penalty, units); }
};
static_assert(Travels<FoldErrors>, "or every rank would run every fold");

[[nodiscard]] inline FoldErrors run_fold(const Task& task, Index index,
                                         const std::vector<double>& penalties, Index size,
                                         const std::vector<Indices>& beginnings) {
  const Fold fold = task.data.fold(index);
  const Problem problem{*fold.training, task.space, task.problem.shape, task.options.intercept};
  FoldErrors errors{fold.held_out_weight, {}};
  for (SupportPath& path : greedy_paths(
           problem, penalties, size, task.precisions, [](Index) {}, beginnings)) {
    errors.by_penalty.push_back(
        rows_of(fold.errors(path.models()), column_counts(task.space, path, size)));
    errors.units.push_back(std::move(path.units));
  }
  return errors;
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

[[nodiscard]] inline std::vector<FoldErrors> run_folds(
    const Task& task, const std::function<FoldErrors(Index)>& run) {
  return task.map("cross-validation", task.data.fold_count, run);
}

/// A curve for each penalty.
[[nodiscard]] inline std::vector<Curve> validation_curves(const Task& task,
                                                          const std::vector<double>& penalties,
                                                          SizeRange range,
                                                          const std::vector<FoldErrors>& folds) {
  return mapped(indices_of({0, std::ssize(penalties)}), [&](Index index) {
    Curve curve = pool_folds(task, folds, index);
    curve.penalty = at(penalties, index);
    curve.best = first_near_lowest(curve.scores, range.least, score_rounding);
    return curve;
  });
}

/// For each penalty, the units of its path in each fold.
using FoldPaths = std::map<double, std::vector<Indices>>;

/// The paths go on from those in `grown`, which is empty or has all the penalties, and replace
/// them.
[[nodiscard]] inline std::vector<Curve> cross_validate(const Task& task,
                                                       const std::vector<double>& penalties,
                                                       SizeRange range, FoldPaths& grown) {
  const std::vector<FoldErrors> folds = run_folds(task, [&](Index fold) {
    const auto beginning = [&](double penalty) {
      return grown.empty() ? task.space.forced : at(grown.at(penalty), fold);
    };
    return run_fold(task, fold, penalties, range.most, mapped(penalties, beginning));
  });
  for (Index index = 0; index < std::ssize(penalties); ++index) {
    grown[at(penalties, index)] =
        mapped(folds, [&](const FoldErrors& fold) { return at(fold.units, index); });
  }
  return validation_curves(task, penalties, range, folds);
}

}  // namespace infolith::detail::regression
