#pragma once

#include <algorithm>
#include <cmath>

#include <infolith/detail/numeric/values.hpp>

namespace infolith {
namespace detail {

/// Coefficient-wise exp that is exactly 0 wherever the result would be subnormal. Eigen 3.4's own
/// gives 5.6e-309 for -infinity, and subnormals are several times slower.
template <class Derived>
[[nodiscard]] typename Derived::PlainObject exp_or_zero(const Eigen::ArrayBase<Derived>& logs) {
  static_assert(std::is_same_v<typename Derived::Scalar, double>);
  constexpr double least = -700.0;
  const auto& evaluated = logs.eval();
  typename Derived::PlainObject result = evaluated.max(least).exp();
  result = (evaluated < least).select(0.0, result);
  return result;
}

/// -p log p, which is 0 at p = 0.
[[nodiscard]] inline double entropy_term(double p) { return p > 0 ? -p * std::log(p) : 0.0; }

/// The sum of -p log p over an array of probabilities, vectorised.
template <class Derived>
[[nodiscard]] double entropy(const Eigen::ArrayBase<Derived>& probabilities) {
  return -(probabilities * probabilities.max(std::numeric_limits<double>::min()).log()).sum();
}

}  // namespace detail

/// log(exp(a) + exp(b)) without overflow.
[[nodiscard]] inline double log_add_exp(double a, double b) {
  if (a == b) {
    return a + std::log(2.0);  // also right for two infinities, whose difference is NaN
  }
  return std::max(a, b) + std::log1p(std::exp(-std::abs(a - b)));
}

/// The logarithm of the sum of exp over a contiguous range or an Eigen vector, without overflow.
/// It is -infinity for no values, and NaN if any value is.
template <detail::Values Values>
[[nodiscard]] double log_sum_exp(const Values& logs) {
  const auto values = detail::as_vector(detail::Checks{"log_sum_exp"}, "logs", logs);
  if (values.size() == 0) {
    return -detail::infinity;
  }
  const double greatest = values.template maxCoeff<Eigen::PropagateNaN>();
  if (!std::isfinite(greatest)) {
    return greatest;
  }
  // The sum is at least 1, so terms below exp(-100) cannot change it.
  return greatest + std::log((values.array() - greatest).max(-100.0).exp().sum());
}

}  // namespace infolith
