#pragma once

// The contrastive and nested estimates, with inner samples from the prior.

#include <cmath>
#include <numbers>
#include <optional>

#include <infolith/core/log_space.hpp>
#include <infolith/detail/density/mixture.hpp>
#include <infolith/detail/problem/structure.hpp>
#include <infolith/detail/routes/bracket_sampler.hpp>
#include <infolith/detail/routes/prior_draws.hpp>

namespace infolith::detail {

/// log((1 - share) exp(main) + share exp(other)).
[[nodiscard]] inline Eigen::ArrayXd log_blend(Eigen::ArrayXd main, const Eigen::ArrayXd& other,
                                              double share) {
  const double log_main = std::log1p(-share);
  const double log_other = std::log(share);
  for (Index i = 0; i < main.size(); ++i) {
    main[i] = log_add_exp(main[i] + log_main, other[i] + log_other);
  }
  return main;
}

/// The log density of real `outcomes` under independent Cauchy distributions that are placed on a
/// few outcomes of the given predictions.
[[nodiscard]] inline Eigen::ArrayXd log_wide_density(const Channel& channel,
                                                     const Store& predictions,
                                                     const Store& outcomes, Rng& rng) {
  Indices looks(8);
  for (Index look = 0; look < std::ssize(looks); ++look) {
    at(looks, look) = look % predictions.size();
  }
  const Checks& check = channel.traits.check;
  const Columns centre = predictions.pick(Indices{0})->coordinates(check);
  const Columns seen = simulate(channel, predictions, looks, rng()).values->coordinates(check);
  Columns factors = outcomes.coordinates(check);
  check.size("every prediction", factors.rows(), seen.rows());
  for (Index row = 0; row < factors.rows(); ++row) {
    double width = 1e-300;
    for (Index look = 0; look < seen.cols(); ++look) {
      width += std::abs(seen(row, look) - centre(row, 0)) / static_cast<double>(seen.cols());
    }
    for (Index i = 0; i < factors.cols(); ++i) {
      const double distance = (factors(row, i) - centre(row, 0)) / width;
      factors(row, i) = std::numbers::pi * width * (1 + distance * distance);
    }
  }
  Eigen::ArrayXd logs(factors.cols());
  for (Index i = 0; i < logs.size(); ++i) {
    logs[i] = -log_of_product(&factors(0, i), factors.rows());
  }
  return logs;
}

/// Estimates of log p(y) for each outer sample, from `inner` shared draws of the prior.
struct MarginalLogs {
  /// From a density that knows nothing of the outer latent, so too low in expectation. For real
  /// outcomes it has a heavy-tailed part, lest one outcome beyond all inner samples ruin the mean.
  Eigen::ArrayXd without_own;
  Eigen::ArrayXd with_own;  ///< Too high in expectation.
  Eigen::ArrayXd halves;    ///< `with_own` from each half of the draws, averaged.

  MarginalLogs(const Measurement& measurement, const Outcomes& outcomes, Index inner, Rng& rng) {
    constexpr double wide_weight = 0.1;  // of one inner sample
    const Channel& channel = measurement.channel;
    const Stored predictions = draw_predictions(measurement.prior, channel, inner, rng);
    const BlockSums sums = mixture_of(channel, predictions, {}, 2)(*outcomes.values);
    const Eigen::ArrayXd log_sum = sums.log_totals();
    with_own = log_mean_with_own(log_sum, inner, outcomes.own);
    without_own = log_sum - std::log(static_cast<double>(inner));
    if (channel.is_gaussian() || channel.traits.kind == OutcomeKind::additive) {
      without_own =
          log_blend(without_own, log_wide_density(channel, *predictions, *outcomes.values, rng),
                    wide_weight / static_cast<double>(inner));
    }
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

/// The outer latents of one group, from a scramble of their own if `sobol`.
[[nodiscard]] inline Stored group_latents(const Source& prior, Index outer, bool sobol, Rng& rng) {
  return draw_latents(prior, {0, outer}, sobol ? std::optional(rng()) : std::nullopt, rng);
}

/// The sampler refers to `measurement`.
[[nodiscard]] inline BracketSampler nested_sampler(const Measurement& measurement, bool sobol) {
  const Channel& channel = measurement.channel;
  const auto draw = [&measurement, &channel, sobol](Index outer, Index inner, Rng& rng) {
    const Stored predictions =
        predict_all(channel, group_latents(measurement.prior, outer, sobol, rng));
    const Outcomes outcomes = simulate_each(channel, *predictions, rng);
    const MarginalLogs marginal(measurement, outcomes, inner, rng);
    const Cost cost =
        marginal_cost(channel, static_cast<double>(outer), static_cast<double>(inner));
    GroupMeans means = group_means((outcomes.own - marginal.with_own).mean(),
                                   (outcomes.own - marginal.without_own).mean(), cost);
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
