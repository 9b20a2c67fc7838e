#pragma once

#include <infolith/detail/regression/newton/call.hpp>
#include <infolith/detail/regression/newton/tuning.hpp>
#include <infolith/detail/regression/posterior/posterior.hpp>
#include <infolith/regression/outcome_fit.hpp>

namespace infolith::detail::regression {

/// A finished search.
struct OutcomeSolution {
  RowMode mode;
  RowMode unshrunk;
  OutcomeDraft draft;
  double dispersion = 1;
  double degrees_of_freedom = infinity;
  double null_deviance = 0;
  bool separated = false;
};

/// The likelihood has no peak if its fit runs on when a weak prior gets weaker still.
inline void find_unshrunk(ModeFinder& finder, OutcomeSolution& solution) {
  const OutcomeTask& job = finder.job();
  const double unit = unit_strength(job.task) * solution.dispersion;
  const Indices& units = solution.mode.units;
  RowMode weak = finder.find(units, solution.mode, 1e-5 * unit, 1e-9);
  // A prior is only weak beside the size of the coefficients.
  if (const double squares = sum_of_squares(weak.coefficients); squares > 10) {
    weak = finder.find(units, weak, 1e-4 * unit / squares, 1e-9);
  }
  const RowMode weaker = finder.find(units, weak, 1e-4 * weak.penalty, 1e-12);
  for (Index row = 0; row < weak.predictors.size(); ++row) {
    const double before = weak.predictors(row);
    solution.separated |= job.weights(row) > 0 &&
                          std::abs(weaker.predictors(row) - before) > 1 + std::abs(before) / 20;
  }
  solution.unshrunk = solution.separated ? weak : weaker;
}

/// The deviance on new rows that Akaike's correction expects of a `mode`.
[[nodiscard]] inline double akaike_deviance(const OutcomeTask& job, const Mode& mode,
                                            double dispersion) {
  const double fitted = static_cast<double>(job.task.problem.gram.rows) - free_rows_of(job, mode);
  return 2 * (fitted * dispersion - mode.log_likelihood);
}

/// The dispersion of a draft whose residuals show `shown`. The shortlist's counts only as far as
/// any held-out deviance bears it out, since it includes the effects that the shortlist missed.
[[nodiscard]] inline double settled_dispersion(const OutcomeTask& job,
                                               const OutcomeSolution& solution, double shown) {
  const OutcomeDraft& draft = solution.draft;
  const double most = draft.tuned.errors
                          ? shown * (*draft.tuned.errors)(0) * solution.null_deviance /
                                akaike_deviance(job, draft.path.mode, shown)
                          : infinity;
  return std::max(shown, std::fmin(draft.least_dispersion, most));
}

[[nodiscard]] inline OutcomeSolution solve(ModeFinder& finder) {
  const OutcomeTask& job = finder.job();
  const RegressionOptions& options = job.task.options;
  OutcomeSolution solution;
  solution.null_deviance = std::max(-2 * finder.find({}, {}, 1, rough).log_likelihood, 1e-12);
  OutcomeDraft& draft = solution.draft = draft_of(finder, solution.null_deviance);
  if (search_of(options) == Search::swaps && !draft.is_decisive && !draft.path.has_ended) {
    swap_units(finder, draft.path, job.task.ticker("swaps", draft.path.mode.size()));
  }
  const std::optional<double> dispersion = dispersion_at(job, draft.path.mode);
  solution.dispersion = dispersion.value_or(1);
  if (dispersion && !options.noise_variance) {
    solution.degrees_of_freedom = free_rows_of(job, draft.path.mode);
    solution.dispersion = settled_dispersion(job, solution, *dispersion);
  }
  if (draft.tuned.errors && !options.prior_precision.strength()) {
    // The folds judged the product of strength and dispersion, so that stays.
    const double factor = draft.path.dispersion / solution.dispersion;
    draft.tuned.penalty *= factor;
    for (Curve& curve : draft.tuned.curves) {
      curve.penalty *= factor;
    }
  }
  const double penalty = draft.tuned.penalty * solution.dispersion;
  solution.mode = finder.find(draft.path.mode.units, draft.path.mode, penalty, exact);
  if (const Indices used = units_in_use(job, solution.mode);
      job.is_bounded && used != solution.mode.units) {
    solution.mode = finder.find(used, solution.mode, penalty, exact);
  }
  find_unshrunk(finder, solution);
  return solution;
}

/// A mode's coefficients in the user's units.
[[nodiscard]] inline SparseModel model_of(const OutcomeTask& job, const Mode& mode) {
  return model_of(job.task, mode.columns, mode.coefficients.tail(std::ssize(mode.columns)), 0,
                  job.shared() > 0 ? mode.coefficients(0) : 0.0);
}

/// The inverse of a mode's posterior precision for its columns, times the dispersion.
[[nodiscard]] inline Matrix inverse_at(const OutcomeTask& job, const Mode& mode) {
  const Index size = std::ssize(mode.columns);
  return Cholesky(prior_of(job, mode.columns, mode.penalty) + mode.information)
      .inverse()
      .bottomRightCorner(size, size);
}

/// The covariance of a mode's columns that follows from each row's own residual, over the
/// dispersion (White 1982). It holds however the variance of a count grows with its mean. A large
/// count pulls the fit to itself, so its residual is taken as if it had been left out (MacKinnon
/// and White 1985).
[[nodiscard]] inline Matrix sandwich_at(ModeFinder& finder, const RowMode& mode,
                                        double dispersion) {
  const OutcomeTask& job = finder.job();
  const ColumnList columns = finder.read(mode.columns);
  const Matrix bread =
      Cholesky(prior_of(job, mode.columns, mode.penalty) + mode.information).inverse();
  const Vector squares = filled_vector(job.weights.size(), [&](Index row) {
    if (job.weights(row) == 0) {
      return 0.0;
    }
    const double copies = job.outcome.copies(job.weights(row));
    const Vector x =
        filled_vector(bread.rows(), [&](Index slot) { return at(columns, slot)[row]; });
    const double leverage =
        mode.slope.curvatures(row) / std::max(copies, 1.0) * dot(x, product(bread, x));
    return std::pow(mode.slope.gradient(row) / std::max(1 - leverage, 1e-3), 2) / copies /
           dispersion;
  });
  const Matrix filling = Slope{.curvatures = squares}.information(columns);
  const Index size = std::ssize(mode.columns);
  Matrix covariance(size, size);
  for (Index column = 0; column < size; ++column) {
    covariance.col(column) =
        product(bread, product(filling, bread.col(job.shared() + column))).tail(size);
  }
  return covariance;
}

/// The mode on each first few units of a solution's support.
[[nodiscard]] inline std::vector<PathStep> describe_path(ModeFinder& finder,
                                                         const OutcomeSolution& solution,
                                                         double constant) {
  const OutcomeTask& job = finder.job();
  const RowMode& last = solution.mode;
  const double dispersion = solution.dispersion;
  RowMode mode = finder.find({}, {}, last.penalty, 1e-9);
  const double empty = objective_of(job, mode, dispersion);
  const double prior_pivot = std::log(last.penalty / dispersion) +
                             job.task.problem.log_typical_shape -
                             2 * std::log(response_unit(job.task.data, 0)) - log_two_pi;
  const double offset = mode.log_likelihood / dispersion + constant -
                        laplace_evidence(job, mode, last.penalty / dispersion, dispersion);
  std::vector<PathStep> steps;
  for (auto unit = last.units.begin(); unit != last.units.end();) {
    const IndexSpan entering = job.task.space.columns(*unit++);
    mode = unit == last.units.end()
               ? last
               : finder.find({last.units.begin(), unit}, mode, last.penalty, 1e-6);
    const SparseModel model = model_of(job, mode);
    steps.push_back({{entering.begin(), entering.end()},
                     entries_at(model.coefficients, mode.columns),
                     model.intercept,
                     objective_of(job, mode, dispersion) - empty -
                         static_cast<double>(mode.columns.size()) * prior_pivot / 2,
                     offset + laplace_evidence(job, mode, last.penalty / dispersion, dispersion)});
  }
  return steps;
}

/// The mean deviance on held-out rows. Without folds, Akaike's correction stands in for them.
[[nodiscard]] inline double validation_deviance(const OutcomeTask& job,
                                                const OutcomeSolution& solution, double weight) {
  const std::optional<Vector>& errors = solution.draft.tuned.errors;
  return (errors ? (*errors)(0) * solution.null_deviance
                 : akaike_deviance(job, solution.mode, solution.dispersion)) /
         weight;
}

/// `constant` turns the log likelihood over the dispersion into a log density.
[[nodiscard]] inline OutcomeFit describe(const OutcomeCall& call, ModeFinder& finder,
                                         const OutcomeSolution& solution, double constant) {
  const OutcomeTask& job = call.job();
  const Task& task = job.task;
  const RowMode& mode = solution.mode;
  const Tuned& tuned = solution.draft.tuned;
  const double square = std::pow(response_unit(task.data, 0), 2);
  OutcomeFit fit;
  static_cast<SparseModel&>(fit) = model_of(job, mode);
  fit.noise_variance = solution.dispersion * square;
  fit.degrees_of_freedom = solution.degrees_of_freedom;
  fit.covariance = covariance_of(task, mode.columns, inverse_at(job, mode), fit.noise_variance);
  fit.unshrunk = model_of(job, solution.unshrunk);
  fit.unshrunk_covariance =
      covariance_of(task, mode.columns, inverse_at(job, solution.unshrunk), fit.noise_variance);
  // At the means that the curvature weights, the prediction is independent of the coefficients.
  Vector means = task.data.columns.mean;
  for (Index slot = 0; job.shared() > 0 && slot < std::ssize(mode.columns); ++slot) {
    const Index column = at(mode.columns, slot);
    means(column) +=
        mode.information(0, slot + 1) / mode.information(0, 0) / job.rows.factors(column);
  }
  fit.support_means = entries_at(means, fit.support);
  fit.centre_variance = job.shared() > 0 ? fit.noise_variance / mode.information(0, 0) : 0.0;
  fit.prior_strength = task.options.prior_precision.strength().value_or(tuned.penalty / square);
  fit.path = describe_path(finder, solution, constant);
  fit.objective = fit.path.empty() ? 0 : fit.path.back().objective;
  fit.log_evidence = fit.path.empty() ? mode.log_likelihood / solution.dispersion + constant
                                      : fit.path.back().log_evidence;
  describe_choices(task, tuned, mode.size(), fit);
  for (TuningCurve& curve : fit.tuning) {
    curve.penalty *= solution.dispersion;
  }
  if (tuned.errors || solution.draft.is_decisive) {
    fit.validation_error = validation_deviance(job, solution, job.weights.sum()) * square;
  }
  if (job.is_bounded) {
    fit.lower_bounds = entries_at(call.bounds().lower, fit.support);
    fit.upper_bounds = entries_at(call.bounds().upper, fit.support);
    // Rounding in the change of units must not cross a bound.
    set_entries(fit.coefficients, fit.support,
                entries_at(fit.coefficients, fit.support)
                    .cwiseMax(fit.lower_bounds)
                    .cwiseMin(fit.upper_bounds));
  }
  fit.log_likelihood = mode.log_likelihood + job.outcome.best_log_likelihood(job.weights);
  fit.separated = solution.separated;
  fit.converged = mode.converged;
  return fit;
}

}  // namespace infolith::detail::regression
