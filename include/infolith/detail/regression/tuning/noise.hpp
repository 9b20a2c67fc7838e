#pragma once

#include <infolith/detail/regression/tuning/task.hpp>

namespace infolith::detail::regression {

/// The posterior mean of the standardised coefficients after the first `count` columns.
[[nodiscard]] inline Vector path_coefficients(const SupportFactor& path, Index response,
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
/// the estimate is the one under which the predictive variance agrees with them. But a search among
/// m supports hides only about 2 log m degrees of freedom, and a row of great weight or leverage
/// can make those errors far larger. So the estimate allows for at most 3 log m.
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
  double unsearched = noise.degrees_of_freedom;
  const Index forced = std::ssize(task.space.forced);
  for (Index count = forced; count < path.size(); ++count) {
    unsearched -= 3 * std::log(static_cast<double>(task.space.size() - count) /
                               static_cast<double>(count - forced + 1));
  }
  for (Index response = 0; response < gram.total.size(); ++response) {
    const Vector coefficients = path_coefficients(path, response, size);
    double squares = path.unexplained(gram, response, size);
    for (Index column = 0; column < size; ++column) {
      squares -= coefficients(column) * dot(prior.col(column), coefficients);
    }
    const double held_out =
        errors ? (*errors)(response)*gram.weight / (2 * rows - task.problem.free_rows + fitted)
               : 0.0;
    const double most = unsearched > 1 ? squares / unsearched : infinity;
    noise.variances(response) = std::max({squares / noise.degrees_of_freedom,
                                          std::min(held_out, most), epsilon * gram.weight / rows});
  }
  return noise;
}

}  // namespace infolith::detail::regression
