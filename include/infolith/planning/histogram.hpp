#pragma once

#include <infolith/core/types.hpp>

namespace infolith {

/// A belief's probabilities for one coordinate. With `below` and `above` they sum to 1.
struct Histogram {
  /// Ascending. A bin holds its lower edge, and the last one its upper edge too.
  Eigen::VectorXd edges{};
  Eigen::VectorXd probabilities{};  ///< Of each bin, so there is one fewer than edges.
  double below = 0;                 ///< The probability below the first edge.
  double above = 0;                 ///< That above the last.
};

}  // namespace infolith
