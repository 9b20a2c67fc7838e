#pragma once

// How far one stage of tempering may go.

#include <cmath>

#include <infolith/detail/belief/update.hpp>

namespace infolith::detail {

/// The position of the greatest of `values` among those whose `weights` exceed `least`.
[[nodiscard]] inline Index best_above(const Eigen::ArrayXd& values, const Eigen::VectorXd& weights,
                                      double least) {
  Index best = -1;
  double greatest = -infinity;
  for (Index k = 0; k < values.size(); ++k) {
    if ((values[k] > greatest || best < 0) && weights[k] > least) {
      greatest = values[k];
      best = k;
    }
  }
  return best;
}

/// The log weights after `step` more of the temperature.
[[nodiscard]] inline Eigen::VectorXd tempered(const ParticleWeights& weights,
                                              const Eigen::ArrayXd& log_likelihoods, double step) {
  return (weights.logs.array() + step * log_likelihoods).matrix();
}

/// The greatest power of the likelihood, up to `remaining`, that keeps half the effective sample
/// size of the particles under which the outcome is possible.
[[nodiscard]] inline double tempering_step(const ParticleWeights& weights,
                                           const Eigen::ArrayXd& log_likelihoods,
                                           double remaining) {
  const auto size_at = [&](double step) {
    return weights_from_logs(tempered(weights, log_likelihoods, step)).effective_size;
  };
  double low = 1e-300;
  const double wanted = 0.5 * size_at(low);
  if (size_at(remaining) >= wanted) {
    return remaining;
  }
  for (double high = remaining; high > 1.05 * low;) {
    const double middle = std::sqrt(low) * std::sqrt(high);
    (size_at(middle) >= wanted ? low : high) = middle;
  }
  return low;
}

}  // namespace infolith::detail
