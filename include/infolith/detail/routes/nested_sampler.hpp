#pragma once

// The contrastive and nested estimates, with inner samples from the prior.

#include <cmath>
#include <optional>

#include <infolith/core/log_space.hpp>
#include <infolith/detail/density/mixture.hpp>
#include <infolith/detail/density/wide_density.hpp>
#include <infolith/detail/problem/structure.hpp>
#include <infolith/detail/routes/bracket_sampler.hpp>
#include <infolith/detail/routes/prior_draws.hpp>

namespace infolith::detail {

/// Estimates of log p(y) for each outer sample, from `inner` shared draws of the prior.
struct MarginalLogs {
  /// From a density that knows nothing of the outer latent, so too low in expectation.
  Eigen::ArrayXd without_own;
  Eigen::ArrayXd with_own;  ///< Too high in expectation.
  Eigen::ArrayXd halves;    ///< `with_own` from each half of the draws, averaged.

  MarginalLogs(const Measurement& measurement, const Outcomes& outcomes, Index inner, Rng& rng) {
    constexpr double wide_weight = 0.1;  // of one inner sample
    const Channel& channel = measurement.channel;
    const Stored predictions = draw_predictions(measurement.prior, channel, inner, rng);
    const BlockSums sums =
        mixture_of(channel, predictions, {}, 2, measurement.device)(*outcomes.values);
    const Eigen::ArrayXd log_sum = sums.log_totals();
    with_own = log_mean_with_own(log_sum, inner, outcomes.own);
    const auto count = static_cast<double>(inner);
    without_own = with_heavy_tails(log_sum - std::log(count), wide_weight / count, channel,
                                   *predictions, *outcomes.values, rng);
    halves = Eigen::ArrayXd::Zero(log_sum.size());
    for (const Index half : {0, 1}) {
      const Eigen::ArrayXd log_half = sums.shift + sums.sums.col(half).max(1e-300).log();
      halves += 0.5 * log_mean_with_own(log_half, block_of(inner, 2, half).size, outcomes.own);
    }
  }
};

/// The cost of outer samples and of their `MarginalLogs`.
[[nodiscard]] inline Cost marginal_cost(const Channel& channel, double outer, double inner) {
  return prediction_cost(channel, outer + inner) + density_cost(channel, outer * (inner + 1));
}

/// The sampler refers to `measurement`.
[[nodiscard]] inline BracketSampler nested_sampler(const Measurement& measurement, bool sobol) {
  const Channel& channel = measurement.channel;
  const auto draw = [&measurement, &channel, sobol](Index outer, Index inner, Rng& rng) {
    const Stored latents = group_latents(measurement.prior, outer, sobol, rng);
    const Outcomes outcomes = simulate_each(channel, *predict_all(channel, latents), rng);
    const MarginalLogs marginal(measurement, outcomes, inner, rng);
    const Cost cost =
        marginal_cost(channel, static_cast<double>(outer), static_cast<double>(inner));
    GroupMeans means = group_means(
        (outcomes.own - marginal.with_own).mean(), (outcomes.own - marginal.without_own).mean(),
        cost, directions_between(measurement.check(), *latents, *outcomes.values));
    means.coarse = (outcomes.own - marginal.halves).mean();
    return means;
  };
  return {.draw = draw,
          .most_cost = [&channel](double outer,
                                  double inner) { return marginal_cost(channel, outer, inner); },
          .effort = channel_effort(channel),
          .sobol = sobol};
}

}  // namespace infolith::detail
