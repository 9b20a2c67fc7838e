#pragma once

// Estimates of log p(y | t), from latents whose target is that of the outer sample.

#include <cmath>

#include <infolith/detail/routes/nested_sampler.hpp>

namespace infolith::detail {

/// For each outer sample, the log of a sum of densities over such latents, and how many they are.
class ConditionalSums {
 public:
  ConditionalSums(const Channel& channel, const Outcomes& outcomes)
      : channel_(channel),
        outcomes_(outcomes),
        log_sums_(Eigen::ArrayXd::Constant(outcomes.own.size(), -infinity)),
        counts_(Eigen::ArrayXd::Zero(outcomes.own.size())) {}

  /// Sums over `predictions` for the outer samples in `rows`.
  void set(IndexSpan rows, const Stored& predictions) {
    constexpr std::size_t least_for_kernel = 4;  // fewer outcomes do not repay its set-up
    const Mixture mixture = rows.size() >= least_for_kernel
                                ? mixture_of(channel_, predictions, {}, 1)
                                : direct_mixture(channel_, predictions);
    const Eigen::ArrayXd logs = mixture(*outcomes_.values->pick(rows)).log_totals();
    const auto count = static_cast<double>(predictions->size());
    for (Index k = 0; k < logs.size(); ++k) {
      log_sums_[at(rows, k)] = logs[k];
      counts_[at(rows, k)] = count;
    }
    cost = cost + density_cost(channel_, count * static_cast<double>(rows.size()));
  }

  /// The same, for latents at which the model has yet to run.
  void predict_and_set(IndexSpan rows, const Stored& latents) {
    if (!rows.empty() && latents->size() > 0) {
      set(rows, predict_all(channel_, latents));
      cost = cost + prediction_cost(channel_, static_cast<double>(latents->size()));
    }
  }

  /// The estimates that are too high in expectation.
  [[nodiscard]] Eigen::ArrayXd with_own() const {
    return log_mean_with_own(log_sums_, 0, outcomes_.own) - (counts_ + 1).log();
  }

  /// Those that are too low. A little of the marginal keeps them finite.
  [[nodiscard]] Eigen::ArrayXd without_own(const MarginalLogs& marginal) const {
    constexpr double weight = 0.1;  // of one latent
    return log_blend(log_sums_, marginal.without_own, weight / (1 + weight)) + std::log1p(weight) -
           (counts_ + weight).log();
  }

  Cost cost;

 private:
  const Channel& channel_;
  const Outcomes& outcomes_;
  Eigen::ArrayXd log_sums_;
  Eigen::ArrayXd counts_;
};

}  // namespace infolith::detail
