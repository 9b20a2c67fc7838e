#pragma once

#include <cmath>
#include <vector>

#include <infolith/detail/routes/nested_sampler.hpp>

namespace infolith::detail {

/// The share of importance samples that come from the prior. It bounds the weights, so a mode that
/// the proposal misses still gets samples.
inline constexpr double defensive_share = 0.05;

/// The prior's log density, which may be -infinity but neither NaN nor +infinity.
template <class Prior, class Latent>
[[nodiscard]] double checked_log_density(std::string_view function, std::string_view owner,
                                         const Prior& prior, const Latent& x) {
  const double value = prior.log_density(x);
  if (!(value < infinity)) [[unlikely]] {
    throw_model_fault(function, owner, "'s log_density is ", value, spelled(" at latent ", x));
  }
  return value;
}

/// One group whose inner samples come from `propose(y, cost)`, a prior with a density. That never
/// sees the latent behind y: a proposal that did would give a tight bracket in the wrong place.
template <class Channel, class Prior, class Propose>
[[nodiscard]] GroupMeans importance_group(const Channel& channel, const Prior& prior,
                                          const Propose& propose, Index outer, Index inner,
                                          Rng& rng) {
  const auto latents = draw_latents(prior, {0, outer}, std::nullopt, rng);
  const OuterDraws draws(channel, predict_all(channel, latents), rng);
  Cost cost{static_cast<double>(outer), 0};
  Eigen::ArrayXd log_sums(outer);
  Eigen::ArrayXd own(outer);
  for (Index i = 0; i < outer; ++i) {
    const auto& y = at(draws.outcomes, i);
    const auto guess = propose(y, cost);
    const auto& proposal = as_prior(guess);
    const auto log_weight = [&](const typename Channel::Latent& x) {
      const double log_prior = checked_log_density(channel.function(), "the prior", prior, x);
      if (log_prior == -infinity) {
        return -infinity;
      }
      const double log_proposal =
          checked_log_density(channel.function(), "the proposal", proposal, x);
      return -log_add_exp(std::log(defensive_share),
                          std::log(1 - defensive_share) + log_proposal - log_prior);
    };
    std::vector<double> log_weights;
    std::vector<typename Channel::Latent> inside;  // the likelihood never runs outside the support
    for (Index j = 0; j < inner; ++j) {
      typename Channel::Latent x =
          rng.uniform() < defensive_share ? prior.sample(rng) : proposal.sample(rng);
      if (const double weight = log_weight(x); weight > -infinity) {
        log_weights.push_back(weight);
        inside.push_back(std::move(x));
      }
    }
    const auto predictions =
        inside.empty() ? std::vector<typename Channel::Prediction>{} : predict_all(channel, inside);
    RunningExpSum running;
    const double sum = running.add({0, std::ssize(inside)}, [&](Index j) {
      return at(log_weights, j) + channel.log_density(y, at(predictions, j));
    });
    log_sums[i] = running.peak() + std::log(sum);
    own[i] = draws.own[i] + log_weight(at(latents, i));
    if (own[i] == -infinity) {
      throw_model_fault(channel.function(), "the prior's log_density is -inf at a latent that its ",
                        "own sample drew", spelled(": ", at(latents, i)));
    }
    cost.evaluations += static_cast<double>(inside.size());
  }
  return group_means((draws.own - log_mean_with_own(log_sums, inner, own)).mean(),
                     (draws.own - log_sums).mean() + std::log(static_cast<double>(inner)), cost);
}

/// Importance sampling from the likelihood's `proposal`. The sampler refers to its arguments.
template <class Channel, class Prior>
[[nodiscard]] BracketSampler proposal_sampler(const Channel& channel, const Prior& prior) {
  const auto propose = [&channel](const typename Channel::Outcome& y, Cost& /*cost*/) {
    return channel.likelihood().proposal(y, channel.action());
  };
  const auto draw = [&channel, &prior, propose](Index outer, Index inner, Rng& rng) {
    return importance_group(channel, prior, propose, outer, inner, rng);
  };
  return {.route = Route::proposal,
          .draw = draw,
          .most_cost =
              [](double outer, double inner) {
                return Cost{outer * (inner + 1), 0};
              },
          .first_inner = 8,
          .largest_group = 256};
}

}  // namespace infolith::detail
