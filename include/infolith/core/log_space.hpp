#pragma once

#include <algorithm>
#include <cmath>

#include <infolith/detail/numeric/values.hpp>

namespace infolith {
namespace detail {

/// Below this, exponentials near the subnormal numbers, which are several times slower.
inline constexpr double exp_floor = -700;

/// Coefficient-wise exp that is exactly 0 from the floor down. Eigen 3.4's own gives 5.6e-309 for
/// -infinity.
template <class Derived>
[[nodiscard]] typename Derived::PlainObject exp_or_zero(const Eigen::ArrayBase<Derived>& logs) {
  static_assert(std::is_same_v<typename Derived::Scalar, double>);
  constexpr double just_above_floor = 1e-304;  // taking it off is vectorised, and a select is not
  return (logs.max(exp_floor).exp() - just_above_floor).max(0.0);
}

/// The logarithm of the product of positive numbers, with one call to log for many of them.
[[nodiscard]] inline double log_of_product(const double* factors, Index count) {
  constexpr double safe = 1e100;  // far from overflow
  double sum = 0;
  double product = 1;
  for (const double factor : std::span(factors, to_size(count))) {
    if (const double next = product * factor; next < safe && next > 1 / safe) {
      product = next;
    } else {
      sum += std::log(product) + std::log(factor);
      product = 1;
    }
  }
  return sum + std::log(product);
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
  return greatest + std::log(detail::exp_or_zero(values.array() - greatest).sum());
}

}  // namespace infolith
