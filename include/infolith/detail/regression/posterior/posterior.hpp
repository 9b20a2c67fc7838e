#pragma once

#include <infolith/detail/regression/tuning/tuning.hpp>

namespace infolith::detail::regression {

/// The unit of each standardised response; 1 for a constant one.
[[nodiscard]] inline double response_unit(const Data& data, Index response) {
  return data.responses.spread(response) > 0 ? data.responses.spread(response) : 1.0;
}

/// The posterior mean of the standardised coefficients after the first `count` columns.
[[nodiscard]] inline Vector path_coefficients(const SupportPath& path, Index response,
                                              Index count) {
  Vector coefficients = path.whitened.col(response).head(count);
  path.factor.solve_upper(coefficients);
  return coefficients;
}

struct Noise {
  Vector variances;  ///< Of each standardised response.
  double degrees_of_freedom = infinity;
};

/// The residuals of a chosen support understate the noise. So where there are held-out `errors`,
/// the estimate is the one under which the predictive variance agrees with them.
[[nodiscard]] inline Noise estimate_noise(const Task& task, const SupportPath& path,
                                          const Matrix& inverse,
                                          const std::optional<Vector>& errors) {
  const Gram& gram = task.problem.gram;
  const Index size = path.factor.size();
  const Matrix prior =
      task.problem.with_prior(Matrix::Zero(size, size), path.columns, path.penalty);
  const double fitted = static_cast<double>(size) - dot(prior, inverse);
  const auto rows = static_cast<double>(gram.rows);
  Noise noise{Vector(gram.total.size()), std::max(task.problem.free_rows - fitted, 1.0)};
  for (Index response = 0; response < gram.total.size(); ++response) {
    const Vector coefficients = path_coefficients(path, response, size);
    double squares = path.unexplained(gram, response, size);
    for (Index column = 0; column < size; ++column) {
      squares -= coefficients(column) * dot(prior.col(column), coefficients);
    }
    const double held_out =
        errors ? (*errors)(response)*gram.weight / (2 * rows - task.problem.free_rows + fitted)
               : 0.0;
    noise.variances(response) =
        std::max({squares / noise.degrees_of_freedom, held_out, epsilon * gram.weight / rows});
  }
  return noise;
}

[[nodiscard]] inline std::vector<PathStep> describe_path(const Task& task, const SupportPath& path,
                                                         const Vector& factors, Index response,
                                                         double variance, double empty_evidence) {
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
      step.coefficients(slot) *= unit * factors(at(path.columns, slot));
      step.intercept -= step.coefficients(slot) * task.data.columns.mean(at(path.columns, slot));
    }
    step.objective = (quadratic + volume) / 2;
    step.log_evidence = empty_evidence + (quadratic + occam(count)) / 2;
  }
  return steps;
}

/// Fills in the posterior of one response, in the user's units. `inverse` is A⁻¹ on the path.
inline void describe_posterior(const Task& task, const SupportPath& path, const Matrix& inverse,
                               Index response, double variance, RegressionFit& fit) {
  const Gram& gram = task.problem.gram;
  const Vector factors = task.data.columns.factors(task.options.standardise);
  const double unit = response_unit(task.data, response);
  fit.log_evidence =
      -(static_cast<double>(gram.rows) * (log_two_pi + std::log(variance) + 2 * std::log(unit)) +
        gram.total(response) / variance) /
      2;
  fit.path = describe_path(task, path, factors, response, variance, fit.log_evidence);
  fit.intercept = task.data.responses.mean(response);
  if (!fit.path.empty()) {
    fit.intercept = fit.path.back().intercept;
    fit.objective = fit.path.back().objective;
    fit.log_evidence = fit.path.back().log_evidence;
  }
  Indices slots = indices_of({0, path.factor.size()});
  std::sort(slots.begin(), slots.end(), [&](Index left, Index right) {
    return at(path.columns, left) < at(path.columns, right);
  });
  fit.coefficients.setZero(factors.size());
  fit.support_means.resize(inverse.rows());
  Vector scales(inverse.rows());
  for (Index rank = 0; rank < inverse.rows(); ++rank) {
    const Index column = fit.support.emplace_back(at(path.columns, at(slots, rank)));
    fit.coefficients(column) = fit.path.back().coefficients(at(slots, rank));
    fit.support_means(rank) = task.data.columns.mean(column);
    scales(rank) = std::sqrt(variance) * unit * factors(column);
  }
  fit.covariance = filled_matrix(inverse.rows(), inverse.rows(), [&](Index left, Index right) {
    return scales(left) * scales(right) * inverse(at(slots, left), at(slots, right));
  });
  fit.noise_variance = task.options.noise_variance.value_or(variance * unit * unit);
  fit.prior_strength =
      task.options.prior_precision.strength().value_or(path.penalty / fit.noise_variance);
  fit.centre_variance = task.options.intercept ? fit.noise_variance / gram.weight : 0.0;
}

}  // namespace infolith::detail::regression
