#pragma once

#include <cmath>
#include <numbers>

#include <boost/math/special_functions/erf.hpp>

namespace infolith::detail {

/// The standard normal's quantile, for 0 < p < 1. A template, so that it compiles only where used.
template <class Real>
[[nodiscard]] Real normal_quantile(Real p) {
  namespace policies = boost::math::policies;
  using InDouble = policies::policy<policies::promote_double<false>>;
  return -std::numbers::sqrt2 * boost::math::erfc_inv(2 * p, InDouble{});
}

[[nodiscard]] inline double normal_cdf(double x) {
  return 0.5 * std::erfc(-x / std::numbers::sqrt2);
}

}  // namespace infolith::detail
