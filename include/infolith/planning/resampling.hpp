#pragma once

#include <algorithm>
#include <functional>
#include <vector>

#include <infolith/model/ensemble.hpp>

namespace infolith {

/// Gives one ancestor for each particle, from weights that sum to 1. In expectation each index must
/// appear in proportion to its weight.
using Resampler = std::function<std::vector<Index>(const Eigen::VectorXd& weights, Rng& rng)>;

namespace detail {

/// The indices at the quantiles (k + offset) / count, ascending. None has weight 0.
[[nodiscard]] inline std::vector<Index> systematic_indices(std::span<const double> weights,
                                                           Index count, double offset) {
  Index last = std::ssize(weights) - 1;
  while (last > 0 && at(weights, last) == 0) {
    --last;
  }
  const double step =
      std::accumulate(weights.begin(), weights.end(), 0.0) / static_cast<double>(count);
  std::vector<Index> indices(to_size(count));
  Index index = 0;
  double covered = weights.front();
  for (Index k = 0; k < count; ++k) {
    while (index < last && covered < (static_cast<double>(k) + offset) * step) {
      covered += at(weights, ++index);
    }
    at(indices, k) = index;
  }
  return indices;
}

template <class Vector>
[[nodiscard]] std::span<const double> entries_of(const Vector& values) {
  return {values.data(), to_size(values.size())};
}

}  // namespace detail

/// One uniform draw places all ancestors at even steps, so each count is within 1 of its mean.
/// @throws std::invalid_argument unless the weights are finite, at least 0 and not all 0.
[[nodiscard]] inline std::vector<Index> systematic_resample(const Eigen::VectorXd& weights,
                                                            Rng& rng) {
  const Eigen::VectorXd shares =
      detail::checked_shares(detail::Checks{"systematic_resample"}, "weights", weights);
  return detail::systematic_indices(detail::entries_of(shares), weights.size(), rng.uniform());
}

/// Independent draws of the ancestors, in ascending order.
/// @throws std::invalid_argument unless the weights are finite, at least 0 and not all 0.
[[nodiscard]] inline std::vector<Index> multinomial_resample(const Eigen::VectorXd& weights,
                                                             Rng& rng) {
  const detail::WeightedIndex draw(
      detail::checked_shares(detail::Checks{"multinomial_resample"}, "weights", weights));
  std::vector<Index> ancestors(detail::to_size(weights.size()));
  std::generate(ancestors.begin(), ancestors.end(), [&] { return draw(rng.uniform()); });
  std::sort(ancestors.begin(), ancestors.end());
  return ancestors;
}

}  // namespace infolith
