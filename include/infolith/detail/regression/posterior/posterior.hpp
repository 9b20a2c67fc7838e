#pragma once

#include <infolith/detail/regression/tuning/tuning.hpp>

namespace infolith::detail::regression {

[[nodiscard]] inline std::vector<PathStep> describe_path(const Task& task, const SupportPath& path,
                                                         Index response, double variance,
                                                         double empty_evidence) {
  const double unit = response_unit(task.data, response);
  const double log_noise = std::log(variance) + 2 * std::log(unit);
  const Vector occam = occam_terms(task, path);
  std::vector<PathStep> steps;
  double quadratic = 0;
  double volume = 0;
  for (const Chunk place : task.space.places(path.units)) {
    const Index count = place.begin + place.size;
    PathStep& step = steps.emplace_back();
    for (Index slot = place.begin; slot < count; ++slot) {
      step.columns.push_back(at(path.columns, slot));
      quadratic += path.whitened(slot, response) * path.whitened(slot, response) / variance;
      volume += log_two_pi + log_noise - path.factor.log_pivot(slot);
    }
    step.coefficients = path_coefficients(path, response, count);
    step.intercept = task.data.responses.mean(response);
    for (Index slot = 0; slot < count; ++slot) {
      step.coefficients(slot) *=
          unit * task.data.columns.factor(at(path.columns, slot), task.options.standardise);
      step.intercept -= step.coefficients(slot) * task.data.columns.mean(at(path.columns, slot));
    }
    step.objective = (quadratic + volume) / 2;
    step.log_evidence = empty_evidence + (quadratic + occam(count)) / 2;
  }
  return steps;
}

/// The model with these standardised `coefficients` of some `columns`, in the user's units.
[[nodiscard]] inline SparseModel model_of(const Task& task, IndexSpan columns,
                                          const Vector& coefficients, Index response,
                                          double intercept) {
  const Spreads& spreads = task.data.columns;
  const double unit = response_unit(task.data, response);
  SparseModel model{{columns.begin(), columns.end()},
                    Vector::Zero(spreads.mean.size()),
                    task.data.responses.mean(response) + unit * intercept};
  for (Index slot = 0; slot < coefficients.size(); ++slot) {
    const Index column = at(columns, slot);
    model.coefficients(column) =
        coefficients(slot) * (unit * spreads.factor(column, task.options.standardise));
    model.intercept -= model.coefficients(column) * spreads.mean(column);
  }
  std::sort(model.support.begin(), model.support.end());
  return model;
}

/// The posterior mean on a path's support.
[[nodiscard]] inline SparseModel model_of(const Task& task, const SupportFactor& path,
                                          Index response) {
  return model_of(task, path.columns, path_coefficients(path, response, path.factor.size()),
                  response, 0);
}

/// Of the coefficients of `columns` in ascending order, in the user's units. `inverse` is A⁻¹.
[[nodiscard]] inline Matrix covariance_of(const Task& task, IndexSpan columns,
                                          const Matrix& inverse, double noise_variance) {
  Indices slots = indices_of({0, std::ssize(columns)});
  std::sort(slots.begin(), slots.end(),
            [&](Index left, Index right) { return at(columns, left) < at(columns, right); });
  const Vector scales = filled_vector(inverse.rows(), [&](Index rank) {
    return std::sqrt(noise_variance) *
           task.data.columns.factor(at(columns, at(slots, rank)), task.options.standardise);
  });
  return filled_matrix(inverse.rows(), inverse.rows(), [&](Index left, Index right) {
    return scales(left) * scales(right) * inverse(at(slots, left), at(slots, right));
  });
}

/// Fills in how a support of `size` units was chosen.
inline void describe_choices(const Task& task, const Tuned& tuned, Index size, RegressionFit& fit) {
  fit.tuning.assign(tuned.curves.begin(), tuned.curves.end());
  fit.size_was_cut = size < task.options.support_size.value_or(0);
  fit.size_at_limit = tuned.at_limit;
  fit.prior_was_tuned = !task.options.prior_precision.strength();
  fit.constant_columns = task.space.constant_columns;
  fit.duplicate_columns = task.space.duplicate_columns;
}

/// Fills in the posterior of one response, in the user's units. `inverse` is A⁻¹ on the path.
inline void describe_posterior(const Task& task, const SupportPath& path, const Matrix& inverse,
                               Index response, double variance, RegressionFit& fit) {
  const Gram& gram = task.problem.gram;
  const double unit = response_unit(task.data, response);
  fit.log_evidence =
      -(static_cast<double>(gram.rows) * (log_two_pi + std::log(variance) + 2 * std::log(unit)) +
        gram.total(response) / variance) /
      2;
  fit.path = describe_path(task, path, response, variance, fit.log_evidence);
  if (!fit.path.empty()) {
    fit.objective = fit.path.back().objective;
    fit.log_evidence = fit.path.back().log_evidence;
  }
  static_cast<SparseModel&>(fit) = model_of(task, path, response);
  fit.support_means = entries_at(task.data.columns.mean, fit.support);
  fit.noise_variance = task.options.noise_variance.value_or(variance * unit * unit);
  fit.covariance = covariance_of(task, path.columns, inverse, fit.noise_variance);
  fit.prior_strength =
      task.options.prior_precision.strength().value_or(path.penalty / fit.noise_variance);
  fit.centre_variance = task.options.intercept ? fit.noise_variance / gram.weight : 0.0;
}

}  // namespace infolith::detail::regression
