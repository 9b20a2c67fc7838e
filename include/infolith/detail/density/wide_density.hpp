#pragma once

// An upper estimate of information may use any density of the outcome that knows nothing of its
// latent. A heavy-tailed part in it keeps one outcome beyond all inner samples from ruining a mean.

#include <cmath>
#include <numbers>

#include <infolith/core/log_space.hpp>
#include <infolith/detail/problem/calls.hpp>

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

/// Gives estimates of the outcomes' log densities a heavy-tailed part of weight `share`, if the
/// outcomes are known to be real numbers. `predictions` are some of the prior's.
[[nodiscard]] inline Eigen::ArrayXd with_heavy_tails(Eigen::ArrayXd logs, double share,
                                                     const Channel& channel,
                                                     const Store& predictions,
                                                     const Store& outcomes, Rng& rng) {
  if (!channel.is_gaussian() && channel.traits.kind != OutcomeKind::additive) {
    return logs;
  }
  return log_blend(std::move(logs), log_wide_density(channel, predictions, outcomes, rng), share);
}

}  // namespace infolith::detail
