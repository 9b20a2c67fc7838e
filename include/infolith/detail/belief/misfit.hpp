#pragma once

// How much less likely outcomes are under one latent than those that it gives itself.

#include <algorithm>
#include <cmath>

#include <infolith/detail/belief/densities.hpp>

namespace infolith::detail {

/// Under the true latent, `nats` has mean 0 and about this variance.
struct Misfit {
  double nats = 0;
  double variance = 0;

  /// Beyond three standard deviations, with room for a skewed distribution.
  [[nodiscard]] bool is_implausible() const { return nats > 3 * std::sqrt(variance) + 8; }

  /// Worse than one reading that is ten standard deviations off, and than all being three off.
  [[nodiscard]] bool is_gross() const { return nats > 8 * variance + 50; }

  /// The step of a cumulative sum (Page's test) that drifts down under the true latent.
  [[nodiscard]] double strain() const {
    const double spread = std::sqrt(variance);
    return nats / std::max(spread, 1.0) - 0.1 - 0.5 * std::min(spread, 1.0);
  }
};

/// Of the observations under the latent at `which`.
[[nodiscard]] inline Misfit misfit_of(ObservationSpan all, const Stored& latents, Index which,
                                      const Executor& executor, Rng rng) {
  constexpr std::size_t draws = 16;
  const auto judge = [&](Index) {
    Eigen::VectorXd sums = Eigen::VectorXd::Zero(2);
    for (const auto& seen : all) {
      const Stored prediction = seen->channel->predict(latents, {which, 1});
      const Eigen::ArrayXd own = seen->channel->simulate(*prediction, Indices(draws), rng()).own;
      const double log_density = log_densities(*seen->channel, *seen->outcome, 0, *prediction)[0];
      if (const double mean = own.mean(); std::isfinite(mean + log_density)) {
        sums[0] += mean - log_density;
        sums[1] += (own - mean).square().mean();
      }
    }
    return sums;
  };
  const Eigen::VectorXd sums = executor.map(1, judge).front();
  return {sums[0], sums[1]};
}

}  // namespace infolith::detail
