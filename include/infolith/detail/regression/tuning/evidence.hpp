#pragma once

#include <infolith/detail/regression/prior/factor.hpp>
#include <infolith/detail/regression/tuning/task.hpp>

namespace infolith::detail::regression {

/// log det of the prior over that of the posterior precision, by number of columns from 0.
[[nodiscard]] inline Vector occam_terms(const Task& task, const SupportFactor& path) {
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
[[nodiscard]] inline Vector evidence_scores(const Task& task, const SupportFactor& path,
                                            Index most) {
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

/// The prior odds of one more unit, beside `chosen` of the `free` ones, if the share that matters
/// is Beta(1, `doubt`).
[[nodiscard]] inline double log_odds_of_one_more(Index chosen, Index free, Index doubt) {
  return std::log(static_cast<double>(chosen + 1) / static_cast<double>(free + doubt - chosen - 1));
}

/// Under Beta(1, `free`) one unit is expected, and every further one makes a support less likely.
[[nodiscard]] inline double log_odds_of_one_more(Index chosen, Index free) {
  return log_odds_of_one_more(chosen, free, free);
}

/// Adds the prior on supports to `scores`: -log evidence by size, up to a constant.
[[nodiscard]] inline Curve evidence_curve(const Task& task, double penalty, Vector scores,
                                          SizeRange range) {
  Curve curve;
  curve.penalty = penalty;
  curve.scores = std::move(scores);
  curve.standard_errors.setZero(range.most + 1);
  curve.best = range.least;
  while (curve.best < range.most &&
         curve.scores(curve.best) - curve.scores(curve.best + 1) >= task.options.threshold) {
    ++curve.best;
  }
  const Index forced = std::ssize(task.space.forced);
  double log_prior = 0;
  for (Index size = forced + 1; size <= range.most; ++size) {
    log_prior += log_odds_of_one_more(size - 1 - forced, task.space.size() - forced);
    curve.scores(size) -= log_prior;
  }
  if (task.options.size_rule != SizeRule::threshold) {
    curve.best = first_near_lowest(curve.scores, range.least, score_rounding);
  }
  return curve;
}

[[nodiscard]] inline Curve evidence_curve(const Task& task, const SupportFactor& path,
                                          SizeRange range) {
  return evidence_curve(task, path.penalty, evidence_scores(task, path, range.most), range);
}

[[nodiscard]] inline std::vector<Curve> weigh_evidence(const Task& task,
                                                       const std::vector<double>& penalties,
                                                       SizeRange range) {
  return mapped(greedy_paths(task.problem, penalties, range.most, task.precisions,
                             task.ticker("evidence", range.most)),
                [&](const SupportPath& path) { return evidence_curve(task, path, range); });
}

}  // namespace infolith::detail::regression
