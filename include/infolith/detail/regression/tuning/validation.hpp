#pragma once

#include <infolith/detail/regression/tuning/task.hpp>

namespace infolith::detail::regression {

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

/// A curve for each penalty, from the errors that `run` gives for each fold.
[[nodiscard]] inline std::vector<Curve> validation_curves(
    const Task& task, const std::vector<double>& penalties, SizeRange range,
    const std::function<FoldErrors(Index)>& run) {
  const std::vector<FoldErrors> folds = task.map("cross-validation", task.data.fold_count, run);
  return mapped(indices_of({0, std::ssize(penalties)}), [&](Index index) {
    Curve curve = pool_folds(task, folds, index);
    curve.penalty = at(penalties, index);
    curve.best = first_near_lowest(curve.scores, range.least, score_rounding);
    return curve;
  });
}

[[nodiscard]] inline std::vector<Curve> cross_validate(const Task& task,
                                                       const std::vector<double>& penalties,
                                                       SizeRange range) {
  return validation_curves(task, penalties, range,
                           [&](Index fold) { return run_fold(task, fold, penalties, range.most); });
}

}  // namespace infolith::detail::regression
