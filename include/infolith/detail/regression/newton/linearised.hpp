#pragma once

#include <infolith/detail/regression/newton/mode.hpp>
#include <infolith/detail/regression/tuning/doubts.hpp>

namespace infolith::detail::regression {

[[nodiscard]] inline bool can_be_linearised(const OutcomeTask& job) {
  return !job.is_bounded && job.outcome.is_nearly_diagonal();
}

/// Of a weighted least-squares problem on all columns.
[[nodiscard]] inline std::unique_ptr<Gram> weighted_gram(const OutcomeTask& job,
                                                         const Vector& weights,
                                                         const Vector& response) {
  const Task& task = job.task;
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

/// The response under which least squares has a mode's gradient, if its curvatures are the weights.
[[nodiscard]] inline Vector working_response(const RowMode& mode) {
  const Vector& weights = mode.slope.curvatures;
  const double least = 1e-12 * weights.mean();
  return filled_vector(weights.size(), [&](Index row) {
    return mode.predictors(row) + mode.slope.gradient(row) / std::max(weights(row), least);
  });
}

/// A least-squares problem that stands in for an outcome's, so that the linear model's searches can
/// run on it.
struct Linearised {
  Linearised(const OutcomeTask& job, const Vector& weights, const Vector& response)
      : gram(weighted_gram(job, weights, response)),
        problem(*gram, job.task.space, job.task.problem.shape, job.task.options.intercept),
        task{job.task.check, job.task.data, job.task.space, job.task.options, problem} {}

  /// With a mode's gradient, and the diagonal of its curvature.
  Linearised(const OutcomeTask& job, const RowMode& mode)
      : Linearised(job, mode.slope.curvatures, working_response(mode)) {}

  Linearised(const Linearised&) = delete;
  Linearised& operator=(const Linearised&) = delete;

  std::unique_ptr<Gram> gram;
  Problem problem;
  Task task;
};

/// What the evidence leaves open about a mode, by the linear model's test.
[[nodiscard]] inline Doubts doubts_about(const OutcomeTask& job, const RowMode& mode,
                                         double dispersion) {
  if (!can_be_linearised(job)) {
    return {};
  }
  Linearised linear{job, mode};
  linear.task.precisions = Vector::Constant(1, 1 / dispersion);
  linear.task.least_noise = std::min(dispersion, 1.0);
  SupportPath path{linear.problem, mode.penalty, mode.units};
  return doubts_about(linear.task, path);
}

}  // namespace infolith::detail::regression
