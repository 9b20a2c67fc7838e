#pragma once

#include <cmath>
#include <memory>
#include <numbers>
#include <optional>
#include <vector>

#include <infolith/detail/numeric/sobol.hpp>
#include <infolith/detail/routes/bracket_sampler.hpp>
#include <infolith/detail/routes/grid_noise.hpp>
#include <infolith/detail/routes/outer_draws.hpp>

namespace infolith::detail {

/// Whether a channel's outcome is known to have a density over the real numbers.
template <class Channel>
concept RealChannel =
    GaussianFamily<typename Channel::Family> || is_additive<typename Channel::Family>;

template <class Channel>
inline constexpr Cost channel_effort{Channel::predictive ? 1 : 0.15,
                                     GaussianFamily<typename Channel::Family> ? 0.015 : 0.15};

/// log((1 - share) exp(main) + share exp(other)).
[[nodiscard]] inline Eigen::ArrayXd log_blend(const Eigen::ArrayXd& main,
                                              const Eigen::ArrayXd& other, double share) {
  Eigen::ArrayXd blend(main.size());
  for (Index i = 0; i < blend.size(); ++i) {
    blend[i] = log_add_exp(main[i] + std::log1p(-share), other[i] + std::log(share));
  }
  return blend;
}

/// The log density of `outcomes` under independent Cauchy distributions that are placed on a few
/// outcomes of the given predictions.
template <class Channel>
[[nodiscard]] Eigen::ArrayXd log_wide_density(
    const Channel& channel, const std::vector<typename Channel::Prediction>& predictions,
    const std::vector<typename Channel::Outcome>& outcomes, Rng& rng) {
  const Eigen::VectorXd centre = as_column(predictions.front());
  const Index looks = 8;
  Eigen::ArrayXd width = Eigen::ArrayXd::Constant(centre.size(), 1e-300);
  for (Index look = 0; look < looks; ++look) {
    const auto y = channel.sample(at(predictions, look % std::ssize(predictions)), rng);
    width += (as_column(y) - centre).array().abs() / looks;
  }
  const double log_peak = -(std::numbers::pi * width).log().sum();
  Eigen::ArrayXd logs(std::ssize(outcomes));
  for (Index i = 0; i < logs.size(); ++i) {
    const auto& y = as_column(at(outcomes, i));
    logs[i] = log_peak - (1 + ((y - centre).array() / width).square()).log().sum();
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

  template <class Channel, class Prior>
  MarginalLogs(const Channel& channel, const Prior& prior, const OuterDraws<Channel>& draws,
               Index inner, Rng& rng) {
    auto predictions = draw_predictions(channel, prior, inner, rng);
    Eigen::ArrayXd wide;
    if constexpr (RealChannel<Channel>) {
      wide = log_wide_density(channel, predictions, draws.outcomes, rng);
    }
    const BlockSums sums =
        Mixture<Channel>(channel, std::move(predictions), {}, 2).sums(draws.outcomes);
    const Eigen::ArrayXd log_sum = sums.log_totals();
    with_own = log_mean_with_own(log_sum, inner, draws.own);
    without_own = log_sum - std::log(static_cast<double>(inner));
    if constexpr (RealChannel<Channel>) {
      without_own = log_blend(without_own, wide, 0.1 / static_cast<double>(inner));
    }
    halves = Eigen::ArrayXd::Zero(log_sum.size());
    for (const Index half : {0, 1}) {
      const Eigen::ArrayXd log_half = sums.shift + sums.sums.col(half).max(1e-300).log();
      halves += 0.5 * log_mean_with_own(log_half, block_of(inner, 2, half).size, draws.own);
    }
  }
};

/// The cost of outer samples and of their `MarginalLogs`.
template <class Channel>
[[nodiscard]] Cost marginal_cost(double outer, double inner) {
  return prediction_cost<Channel>(outer + inner) + density_cost<Channel>(outer * (inner + 1));
}

/// The outer latents of one group, from a scramble of their own if `sobol`.
template <class Prior>
[[nodiscard]] auto group_latents(const Prior& prior, Index outer, bool sobol, Rng& rng) {
  return draw_latents(prior, {0, outer}, sobol ? std::optional(rng()) : std::nullopt, rng);
}

/// The contrastive and nested estimates. The sampler refers to `channel` and `prior`.
template <class Channel, class Prior>
[[nodiscard]] BracketSampler nested_sampler(const Channel& channel, const Prior& prior,
                                            bool sobol) {
  const auto draw = [&channel, &prior, sobol](Index outer, Index inner, Rng& rng) {
    const OuterDraws draws(channel, predict_all(channel, group_latents(prior, outer, sobol, rng)),
                           rng);
    const MarginalLogs marginal(channel, prior, draws, inner, rng);
    const Cost cost =
        marginal_cost<Channel>(static_cast<double>(outer), static_cast<double>(inner));
    GroupMeans means = group_means((draws.own - marginal.with_own).mean(),
                                   (draws.own - marginal.without_own).mean(), cost);
    means.coarse = (draws.own - marginal.halves).mean();
    return means;
  };
  return {.draw = draw,
          .most_cost = marginal_cost<Channel>,
          .effort = channel_effort<Channel>,
          .sobol = sobol};
}

}  // namespace infolith::detail
