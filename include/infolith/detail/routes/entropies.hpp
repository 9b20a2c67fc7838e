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

/// Small masses that keep a cross entropy finite. Over all outcomes they sum to at most `weight`.
struct MassFloor {
  double weight = 0;
  Eigen::ArrayXd masses;
};

/// Brackets the entropy of the outcome. The pooled distribution's own entropy is too low, because
/// entropy is concave. Each replicate's cross entropy against all the others is too high, by Gibbs'
/// inequality. One replicate is taken as exact.
///
/// If the columns sum to the probability of a condition, it brackets that times the entropy given
/// it.
[[nodiscard]] inline ReplicateBracket bracket_entropy(const ReplicateMasses& masses,
                                                      const MassFloor& floor) {
  constexpr double tiny = std::numeric_limits<double>::min();
  const Index replicates = masses.cols();
  const Eigen::ArrayXd pooled = masses.rowwise().sum();
  const double total = pooled.sum();
  const Eigen::ArrayXd log_pooled = (pooled / total).max(tiny).log();
  ReplicateBracket entropy{Eigen::ArrayXd(replicates), Eigen::ArrayXd(replicates)};
  for (Index r = 0; r < replicates; ++r) {
    const auto own = masses.col(r);
    entropy.lower[r] = entropy.upper[r] = -(own * log_pooled).sum();
    if (replicates > 1) {
      const double mass = own.sum();
      const double scale = 1 / std::max(total - mass, 1e-9 * total);
      entropy.upper[r] =
          mass * floor.weight - (own * ((pooled - own) * scale).max(floor.masses).log()).sum();
    }
  }
  return entropy;
}

}  // namespace infolith::detail
