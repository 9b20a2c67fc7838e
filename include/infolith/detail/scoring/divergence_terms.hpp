#pragma once

// Simulated terms for any likelihood. An outcome's term is the divergence of its posterior, which
// is far steadier than its own point's log ratio where the information is small, as it is late in
// an experiment.

#include <cmath>
#include <vector>

#include <infolith/core/log_space.hpp>
#include <infolith/detail/scoring/score.hpp>
#include <infolith/detail/scoring/true_points.hpp>

namespace infolith::detail {

/// The weights over a pool that each experiment has arrived at.
using Posteriors = std::vector<Eigen::ArrayXd>;

/// The outcomes in groups that are known to be equal, so that each group needs its densities once.
[[nodiscard]] inline std::vector<Indices> equal_outcomes(const Checks& check,
                                                         const Store& outcomes) {
  constexpr Index most_compared = 64;  // outcomes with more values than this seldom repeat
  const Columns values = outcomes.is_scalar() ? outcomes.coordinates(check) : Columns{};
  std::vector<Indices> groups;
  std::vector<double> seen;
  for (Index k = 0; k < outcomes.size(); ++k) {
    const bool comparable = values.size() > 0 && std::abs(values(0, k)) < 0x1p53;
    const double value = comparable ? values(0, k) : std::numeric_limits<double>::quiet_NaN();
    if (const auto found = std::find(seen.begin(), seen.end(), value); found != seen.end()) {
      at(groups, found - seen.begin()).push_back(k);
      continue;
    }
    groups.push_back({k});
    if (std::ssize(seen) < most_compared) {
      seen.push_back(value);
    }
  }
  return groups;
}

/// Bayes's rule over a pool, for one outcome.
class PoolPosterior {
 public:
  /// Products of weights below this with densities would be subnormal, which is slow.
  static constexpr double least_weight = 1e-100;

  /// `logs` are the log likelihoods, and `own` is that of a point that could have given the
  /// outcome.
  PoolPosterior(const Pool& pool, const Eigen::ArrayXd& before, Eigen::ArrayXd logs, double own)
      : pool_(pool), before_(before), log_ratios_(std::move(logs)) {
    constexpr double greatest = 600;  // so that no sum of ratios overflows
    log_ratios_ = (log_ratios_ - own).max(exp_floor).min(greatest);
    weights = exp_or_zero(log_ratios_);
    weights *= before;
    const double total = weights.sum();
    weights *= 1 / total;
    log_ratios_ -= std::log(total);
    OutcomeLogs mean{.given_latent = (weights * log_ratios_).sum()};
    if (pool.subject != Subject::latent) {
      class_before_ = pool.class_sums(before).max(least_weight);
      class_after_ = pool.class_sums(weights).max(least_weight);
      class_log_ratios_ = (class_after_ / class_before_).log();
      mean.given_target = (class_after_ * class_log_ratios_).sum();
    }
    divergence = information_about(pool.subject, mean);
  }

  /// Writes the term and the shares of experiment `k`, whose true point is `point`.
  void describe(SimulatedTerms& simulated, Index k, Index point) const {
    const bool classed = pool_.subject != Subject::latent;
    const Index label = at(pool_.classes, point);
    simulated.terms[k] = divergence;
    simulated.shares_before[k] = before_[point] / (classed ? class_before_[label] : 1);
    simulated.shares_after[k] = weights[point] / (classed ? class_after_[label] : 1);
  }

  /// Adds `times` each point's log ratio less the divergence, by its posterior weight. Each log
  /// density of the estimand gets a control variate of mean 0, which takes out the noise of first
  /// order: the point's weight before, times the ratio of that density to the marginal.
  void add_influence(Eigen::ArrayXd& sums, double times) const {
    if (pool_.subject == Subject::latent) {
      sums += times * (weights * (log_ratios_ - (divergence + 1)) + before_);
      return;
    }
    for (Index k = 0; k < sums.size(); ++k) {
      const Index label = at(pool_.classes, k);
      const double ratio =
          information_about(pool_.subject, {log_ratios_[k], class_log_ratios_[label], 0});
      const double control = information_about(
          pool_.subject,
          {weights[k], before_[k] * class_after_[label] / class_before_[label], before_[k]});
      sums[k] += times * (weights[k] * (ratio - divergence) - control);
    }
  }

  Eigen::ArrayXd weights;
  double divergence = 0;  ///< From the weights before. Its mean over outcomes is the information.

 private:
  const Pool& pool_;
  const Eigen::ArrayXd& before_;
  Eigen::ArrayXd log_ratios_;  // log p(y | x) - log p(y) for each point
  Eigen::ArrayXd class_before_;
  Eigen::ArrayXd class_after_;
  Eigen::ArrayXd class_log_ratios_;
};

/// `before` is null for experiments that start from the pool's weights. `after`, if given, has a
/// place for each experiment's posterior.
[[nodiscard]] inline SimulatedTerms divergence_terms(const Pool& pool, const Channel& channel,
                                                     const Store& predictions,
                                                     const TruePoints& truth, std::uint64_t key,
                                                     const Posteriors* before,
                                                     Posteriors* after = nullptr) {
  const Indices& sources = truth.sources;
  const Outcomes outcomes = simulate(channel, predictions, sources, key);
  SimulatedTerms result(truth.weights);
  result.directions =
      std::min(pool.directions, directions_of(channel.traits.check, *outcomes.values));
  Eigen::ArrayXd influences = Eigen::ArrayXd::Zero(pool.size());
  const auto observe = [&](IndexSpan alike) {
    const Index first = alike.front();
    Eigen::ArrayXd logs = log_densities(channel, *outcomes.values, first, predictions);
    for (const Index k : alike) {
      result.distances[k] = outcomes.own[k] - logs[pool.unrelated_to(at(sources, k))];
    }
    const PoolPosterior posterior(pool, before != nullptr ? at(*before, first) : pool.weights,
                                  std::move(logs), outcomes.own[first]);
    double weight = 0;
    for (const Index k : alike) {
      posterior.describe(result, k, at(sources, k));
      weight += truth.weights[k];
      if (after != nullptr) {
        at(*after, k) = posterior.weights.max(PoolPosterior::least_weight);
      }
    }
    if (!pool.exact) {
      posterior.add_influence(influences, weight);
    }
  };
  if (before == nullptr) {
    for (const Indices& alike : equal_outcomes(channel.traits.check, *outcomes.values)) {
      observe(alike);
    }
  }
  for (Index k = 0; before != nullptr && k < std::ssize(sources); ++k) {
    observe({&k, 1});
  }
  result.hidden_errors = group_sums(influences);
  return result;
}

}  // namespace infolith::detail
