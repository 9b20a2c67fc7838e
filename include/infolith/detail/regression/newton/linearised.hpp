#pragma once

#include <infolith/detail/regression/newton/mode.hpp>
#include <infolith/detail/regression/tuning/doubts.hpp>

namespace infolith::detail::regression {

[[nodiscard]] inline bool can_be_linearised(const OutcomeTask& job) {
  return !job.is_bounded && job.outcome.is_nearly_diagonal();
}

/// The weighted least-squares problem on all columns that has a mode's gradient, and the diagonal
/// of its curvature. The linear model's searches can run on it.
[[nodiscard]] inline std::unique_ptr<Gram> linearised(const OutcomeTask& job, const RowMode& mode) {
  const Task& task = job.task;
  const Vector& weights = mode.slope.curvatures;
  const double least = 1e-12 * weights.mean();
  const Vector response = filled_vector(weights.size(), [&](Index row) {
    return mode.predictors(row) + mode.slope.gradient(row) / std::max(weights(row), least);
  });
  const ColumnStatistics found = column_statistics(task.check, "X", *job.rows.design, weights,
                                                   response, task.options.intercept);
  StandardisedRows rows = job.rows;
  rows.roots = weights.cwiseSqrt();
  rows.means = found.mean;
  const Vector spreads = found.spread.cwiseProduct(rows.factors);
  const double centre = task.options.intercept ? dot(weights, response) / weights.sum() : 0.0;
  const double total = dot(weights, Vector((response.array() - centre).square()));
  GramMargins margins{weights.sum() * spreads.cwiseAbs2(),
                      spreads.cwiseProduct(found.products.row(0).transpose()),
                      Vector::Constant(1, total), weights.sum(), weights.size()};
  return std::make_unique<LazyGram>(std::move(margins), std::move(rows), task.options.executor);
}

/// What the evidence leaves open about a mode, by the linear model's test.
[[nodiscard]] inline Doubts doubts_about(const OutcomeTask& job, const RowMode& mode,
                                         double dispersion) {
  const Task& task = job.task;
  if (!can_be_linearised(job)) {
    return {};
  }
  const std::unique_ptr<Gram> gram = linearised(job, mode);
  const Problem problem{*gram, task.space, task.problem.shape, task.options.intercept};
  SupportPath path{problem, mode.penalty, mode.units};
  return doubts_about(Task{task.check, task.data, task.space, task.options, problem,
                           Vector::Constant(1, 1 / dispersion)},
                      path);
}

}  // namespace infolith::detail::regression
