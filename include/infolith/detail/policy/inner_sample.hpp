#pragma once

// The latents that weigh a history h. With weights w_j = p(x_j) / q(x_j) for any proposal q that
// knows h but not the true latent, the mean of w_j p(h | x_j) estimates p(h). Its logarithm is too
// low on average, and too high once the true latent is counted in.

#include <cmath>
#include <functional>
#include <optional>
#include <utility>

#include <infolith/detail/belief/cloud_mixture.hpp>
#include <infolith/detail/belief/densities.hpp>
#include <infolith/detail/policy/inner_sums.hpp>

namespace infolith::detail {

struct InnerSample {
  /// Of each latent, the true one among them. With them the sum is the estimate that counts it in.
  Eigen::ArrayXd log_weights;
  std::function<Eigen::ArrayXd(ObservationSpan)> log_likelihoods;
  Index own = 0;         ///< Where the true latent is.
  double own_share = 0;  ///< Of the sample. It is 0 if the sample is the whole of a finite prior.
  Indices labels{};      ///< Of the latents' targets, if those are classes.
  Eigen::ArrayXd log_histories{};  ///< log p(h | x) for each latent.

  /// Multiplies in the likelihood of further observations.
  [[nodiscard]] Weighing weigh(ObservationSpan seen) {
    const Eigen::ArrayXd logs = log_likelihoods(seen);
    log_histories = log_histories.size() > 0 ? (log_histories + logs).eval() : logs;
    Eigen::ArrayXd others = log_weights + log_histories;
    others[own] = -infinity;
    return {inner_sums(others, log_histories, labels, labels.empty() ? 0 : at(labels, own)),
            log_weights[own], log_histories[own], own_share};
  }
};

/// Some latents with the given weights, which sum to 1.
[[nodiscard]] inline InnerSample listed_sample(const Source& source, const Stored& latents,
                                               Eigen::ArrayXd weights, Index own, bool exact) {
  const double own_share = exact ? 0 : weights[own];
  for (double& weight : weights) {
    weight = std::log(weight);
  }
  return {std::move(weights),
          [latents](ObservationSpan seen) {
            return log_likelihoods(seen, latents, {0, latents->size()});
          },
          own, own_share, source.targets ? source.targets(*latents).labels : Indices{}};
}

/// The true latent, and `count` from the mixture or, now and then, from the prior. That keeps every
/// weight bounded, whatever the belief has missed. `log_normaliser` is that of the prior's density.
[[nodiscard]] inline InnerSample proposed_sample(const Checks& check, const Source& source,
                                                 double log_normaliser, const CloudMixture& mixture,
                                                 const Stored& truth, Index count, Rng& rng) {
  constexpr double prior_share = 0.1;
  Index from_prior = 0;
  for (Index k = 0; k < count; ++k) {
    from_prior += rng.uniform() < prior_share ? 1 : 0;
  }
  const Stored known = join({truth, source.draw(from_prior, rng)});
  const Columns known_latents = known->coordinates(check);
  const Eigen::ArrayXd at_known = mixture.log_densities(mixture.points_of(known_latents, rng));
  const FramedLatents drawn = mixture.draw(count - from_prior, rng);
  const Eigen::ArrayXd at_drawn = mixture.log_densities(drawn.points);
  const Columns at_prior = TemperedDensity(source, {}, {}, truth).at_proposals(drawn.latents);

  const auto log_weight = [&](double log_mixture, double log_prior) {
    const double ratio =
        log_mixture == -infinity ? -infinity : log_mixture - log_prior + log_normaliser;
    return -log_add_exp(std::log(prior_share), std::log1p(-prior_share) + ratio) -
           std::log(static_cast<double>(count + 1));
  };
  std::vector<double> log_weights;
  const Eigen::ArrayXd known_priors = log_priors(check, source, *known);
  for (Index k = 0; k < at_known.size(); ++k) {
    log_weights.push_back(log_weight(at_known[k], known_priors[k]));
  }
  Indices possible;
  for (Index k = 0; k < at_drawn.size(); ++k) {
    if (const double log_prior = at_prior(TemperedDensity::earlier_row, k); log_prior > -infinity) {
      possible.push_back(k);
      log_weights.push_back(log_weight(at_drawn[k], log_prior));
    }
  }
  Indices kept;
  const Stored proposed = truth->with_coordinates(columns_at(drawn.latents, possible), kept);
  const auto likelihoods = [&source, known, proposed](ObservationSpan seen) {
    Eigen::ArrayXd logs(known->size() + proposed->size());
    logs.head(known->size()) = log_likelihoods(seen, known, {0, known->size()});
    logs.tail(proposed->size()) = proposed_log_likelihoods(source, seen, proposed, known);
    return logs;
  };
  return {Eigen::ArrayXd::Map(log_weights.data(), std::ssize(log_weights)), likelihoods, 0,
          1 / static_cast<double>(count + 1),
          source.targets ? source.targets(*join({known, proposed})).labels : Indices{}};
}

}  // namespace infolith::detail
