#pragma once

#include <infolith/core/types.hpp>

namespace infolith {

/// An estimate of mutual information, in nats.
struct Information {
  double value = 0;
  double standard_error = 0;  ///< The sampling error alone.
  double lower = 0;           ///< With `upper`, covers both bias and sampling error.
  double upper = detail::infinity;
  bool guaranteed = false;  ///< The interval is exact up to rounding; otherwise it is estimated.
};

/// From samples alone. `lower` holds whatever the distribution. `upper` is infinity, or the entropy
/// of a side that has few values.
struct SampleInformation : Information {
  /// The rows are too few, or their relation too fine, for `value` to be trusted. It is then mostly
  /// too low. `lower` holds either way.
  bool poor_fit = false;
};

}  // namespace infolith
