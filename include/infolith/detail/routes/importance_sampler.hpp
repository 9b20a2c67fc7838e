#pragma once

// Inner samples from a proposal that is fitted to each outcome.

#include <cmath>
#include <functional>

#include <infolith/detail/density/mixture.hpp>
#include <infolith/detail/numeric/filled.hpp>
#include <infolith/detail/problem/structure.hpp>
#include <infolith/detail/routes/estimation.hpp>

namespace infolith::detail {

/// The share of importance samples that come from the prior. It bounds the weights, so a mode that
/// the proposal misses still gets samples.
inline constexpr double defensive_share = 0.05;

struct Importance {
  /// Gives a prior with a density for one outcome. It never sees the latent behind the outcome: a
  /// proposal that did would give a tight bracket in the wrong place.
  std::function<Source(const Store& outcomes, Index which)> propose;
  Index inner = 0;
  double log_constant = 0;  ///< By which the prior's log density is too high.
};

/// For each outer sample, a term that is too low in expectation and one that is too high.
struct ImportanceTerms {
  Eigen::ArrayXd lower;
  Eigen::ArrayXd upper;
};

/// log(prior / proposal) at each latent, where the proposal includes its share of the prior.
[[nodiscard]] inline Eigen::ArrayXd log_importance(const Measurement& measurement,
                                                   const Source& proposal, const Store& latents,
                                                   double log_constant) {
  Eigen::ArrayXd logs = log_priors(measurement.check(), measurement.prior, latents);
  const Eigen::ArrayXd proposed =
      log_priors(measurement.check(), proposal, latents, "the proposal");
  for (Index j = 0; j < logs.size(); ++j) {
    if (logs[j] > -infinity) {
      logs[j] = -log_add_exp(std::log(defensive_share),
                             std::log(1 - defensive_share) + proposed[j] - logs[j] + log_constant);
    }
  }
  return logs;
}

/// The log density of one outcome at each of `draws`, of which the first `defensive` are the
/// prior's own. A proposal's tails reach where a sound model may overflow, which rules such a draw
/// out.
[[nodiscard]] inline Eigen::ArrayXd log_densities_at_draws(const Channel& channel,
                                                           const Store& outcomes, Index which,
                                                           const Stored& draws, Index count,
                                                           Index defensive) {
  const auto of_run = [&](Chunk run) {
    return log_densities(channel, outcomes, which, *channel.predict(draws, run));
  };
  try {
    return of_run({0, count});
  } catch (const std::domain_error&) {
    return filled_vector(count, [&](Index j) {
      try {
        return double{of_run({j, 1})[0]};
      } catch (const std::domain_error&) {
        if (j < defensive) {
          throw;
        }
        return -infinity;
      }
    });
  }
}

/// `outcomes` are those of `latents`. It adds what it spends to `cost`.
[[nodiscard]] inline ImportanceTerms importance_terms(const Measurement& measurement,
                                                      const Importance& importance,
                                                      const Store& latents,
                                                      const Outcomes& outcomes, Rng& rng,
                                                      Cost& cost) {
  const Channel& channel = measurement.channel;
  const Index outer = latents.size();
  const Index inner = importance.inner;
  Eigen::ArrayXd log_sums(outer);
  Eigen::ArrayXd own(outer);
  for (Index i = 0; i < outer; ++i) {
    const Source proposal = importance.propose(*outcomes.values, i);
    Index defensive = 0;
    for (Index j = 0; j < inner; ++j) {
      defensive += rng.uniform() < defensive_share ? 1 : 0;
    }
    std::vector<Stored> parts(3);
    parts[0] = measurement.prior.draw(defensive, rng);
    parts[1] = proposal.draw(inner - defensive, rng);
    parts[2] = latents.pick({&i, 1});
    Stored draws = latents.join(std::move(parts));
    const Eigen::ArrayXd log_weights =
        log_importance(measurement, proposal, *draws, importance.log_constant);
    const Index last = draws->size() - 1;
    own[i] = outcomes.own[i] + log_weights[last];
    if (own[i] == -infinity) {
      throw_model_fault(measurement.check().function(),
                        "the prior's log_density is -inf at a latent that its ", "own sample drew",
                        latents.spell(": ", i));
    }
    Indices inside = indices_of({0, last});  // the likelihood never runs outside the support
    if (std::erase_if(inside, [&](Index j) { return log_weights[j] == -infinity; }) > 0) {
      draws = draws->pick(inside);
    }
    Eigen::ArrayXd logs =
        log_densities_at_draws(channel, *outcomes.values, i, draws, std::ssize(inside), defensive);
    for (Index j = 0; j < logs.size(); ++j) {
      logs[j] += log_weights[at(inside, j)];
    }
    log_sums[i] = log_total(logs);
    cost.evaluations +=
        static_cast<double>(std::ssize(inside) + measurement.prior.density_runs * draws->size());
  }
  return {outcomes.own - log_mean_with_own(log_sums, inner, own),
          outcomes.own - log_sums + std::log(static_cast<double>(inner))};
}

}  // namespace infolith::detail
