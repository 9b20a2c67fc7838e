#pragma once

#include <algorithm>
#include <limits>

#include <infolith/core/types.hpp>

namespace infolith::detail {

/// Probabilities of outcomes (rows) under independent replicates of the prior's sample (columns).
using ReplicateMasses = Eigen::Array<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::ColMajor>;

/// One term for each replicate, whose means bracket a quantity in expectation.
struct ReplicateBracket {
  Eigen::ArrayXd lower;
  Eigen::ArrayXd upper;
};

/// Brackets the entropy of the outcome. The pooled distribution's own entropy is too low, because
/// entropy is concave. Each replicate's cross entropy against all the others is too high, by Gibbs'
/// inequality; a floor of weight 1 / `points` keeps it finite. One replicate is taken as exact.
///
/// If the columns sum to the probability of a condition, it brackets that times the entropy given
/// it.
[[nodiscard]] inline ReplicateBracket bracket_entropy(const ReplicateMasses& masses,
                                                      double points) {
  constexpr double tiny = std::numeric_limits<double>::min();
  const Index replicates = masses.cols();
  const Eigen::ArrayXd pooled = masses.rowwise().sum();
  const double total = pooled.sum();
  const Eigen::ArrayXd log_pooled = (pooled / total).max(tiny).log();
  const double floor = 1 / (points * static_cast<double>(masses.rows()));
  ReplicateBracket entropy{Eigen::ArrayXd(replicates), Eigen::ArrayXd(replicates)};
  for (Index r = 0; r < replicates; ++r) {
    const auto own = masses.col(r);
    entropy.lower[r] = entropy.upper[r] = -(own * log_pooled).sum();
    if (replicates > 1) {
      const double mass = own.sum();
      const double scale = 1 / std::max(total - mass, 1e-9 * total);
      entropy.upper[r] = mass / points - (own * ((pooled - own) * scale).max(floor).log()).sum();
    }
  }
  return entropy;
}

}  // namespace infolith::detail
