#pragma once

#include <infolith/core/progress.hpp>

namespace infolith {

enum class Norm {
  euclidean,
  max,  ///< Every moment within the radius.
  sum,  ///< The absolute errors add up to at most the radius.
};

struct MomentOptions {
  double radius = 0;  ///< How far the moments may lie from the target, in `norm`.
  Norm norm = Norm::euclidean;
  /// How far each moment may miss, as a share of its statistic's spread near the target.
  double tolerance = 1e-9;
  Index max_iterations = 500;
  ProgressCallback progress{};
};

enum class MomentStatus {
  solved,
  infeasible,  ///< Proven: no distribution of finite divergence meets the constraint.
  not_converged,
};

}  // namespace infolith
