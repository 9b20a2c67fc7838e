#pragma once

// Inner samples from a proposal that is fitted to each outcome.

#include <cmath>
#include <functional>

#include <infolith/detail/routes/nested_sampler.hpp>

namespace infolith::detail {

/// The share of importance samples that come from the prior. It bounds the weights, so a mode that
/// the proposal misses still gets samples.
inline constexpr double defensive_share = 0.05;

/// Gives a prior with a density for one outcome, and adds what that cost. It never sees the latent
/// behind the outcome: a proposal that did would give a tight bracket in the wrong place.
using Propose = std::function<Source(const Store& outcomes, Index which, Cost& cost)>;

/// log(prior / proposal) at each latent, where the proposal includes its share of the prior.
[[nodiscard]] inline Eigen::ArrayXd log_importance(const Measurement& measurement,
                                                   const Source& proposal, const Store& latents) {
  Eigen::ArrayXd logs = log_priors(measurement.check(), measurement.prior, latents);
  const Eigen::ArrayXd proposed =
      log_priors(measurement.check(), proposal, latents, "the proposal");
  for (Index j = 0; j < logs.size(); ++j) {
    if (logs[j] > -infinity) {
      logs[j] = -log_add_exp(std::log(defensive_share),
                             std::log(1 - defensive_share) + proposed[j] - logs[j]);
    }
  }
  return logs;
}

[[nodiscard]] inline GroupMeans importance_group(const Measurement& measurement,
                                                 const Propose& propose, Index outer, Index inner,
                                                 Rng& rng) {
  const Channel& channel = measurement.channel;
  const Stored latents = measurement.prior.draw(outer, rng);
  const Outcomes outcomes = simulate_each(channel, *predict_all(channel, latents), rng);
  Cost cost{static_cast<double>(outer), 0};
  Eigen::ArrayXd log_sums(outer);
  Eigen::ArrayXd own(outer);
  for (Index i = 0; i < outer; ++i) {
    const Source proposal = propose(*outcomes.values, i, cost);
    Index defensive = 0;
    for (Index j = 0; j < inner; ++j) {
      defensive += rng.uniform() < defensive_share ? 1 : 0;
    }
    std::vector<Stored> parts(3);
    parts[0] = measurement.prior.draw(defensive, rng);
    parts[1] = proposal.draw(inner - defensive, rng);
    parts[2] = latents->pick({&i, 1});
    Stored draws = latents->join(std::move(parts));
    const Eigen::ArrayXd log_weights = log_importance(measurement, proposal, *draws);
    const Index last = draws->size() - 1;
    own[i] = outcomes.own[i] + log_weights[last];
    if (own[i] == -infinity) {
      throw_model_fault(measurement.check().function(),
                        "the prior's log_density is -inf at a latent that its ", "own sample drew",
                        latents->spell(": ", i));
    }
    Indices inside = indices_of({0, last});  // the likelihood never runs outside the support
    if (std::erase_if(inside, [&](Index j) { return log_weights[j] == -infinity; }) > 0) {
      draws = draws->pick(inside);
    }
    Eigen::ArrayXd logs = log_densities(channel, *outcomes.values, i,
                                        *channel.predict(draws, {0, std::ssize(inside)}));
    for (Index j = 0; j < logs.size(); ++j) {
      logs[j] += log_weights[at(inside, j)];
    }
    log_sums[i] = log_total(logs);
    cost.evaluations += static_cast<double>(inside.size());
  }
  return group_means((outcomes.own - log_mean_with_own(log_sums, inner, own)).mean(),
                     (outcomes.own - log_sums).mean() + std::log(static_cast<double>(inner)), cost);
}

/// Importance sampling from the likelihood's `proposal`. The sampler refers to `measurement`.
[[nodiscard]] inline BracketSampler proposal_sampler(const Measurement& measurement) {
  const auto draw = [&measurement](Index outer, Index inner, Rng& rng) {
    const auto propose = [&](const Store& outcomes, Index which, Cost& /*cost*/) {
      return measurement.structure.proposal(outcomes, which);
    };
    return importance_group(measurement, propose, outer, inner, rng);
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
