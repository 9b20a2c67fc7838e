#pragma once

#include <infolith/detail/numeric/values.hpp>

namespace infolith {
namespace detail {

[[nodiscard]] INFOLITH_ENGINE double checked_probability_largest(const Checks& check,
                                                                 const Eigen::ArrayXd& means,
                                                                 const Eigen::ArrayXd& errors,
                                                                 Index index);

}  // namespace detail

/// The probability that, of independent normal estimates, the one at `index` is the largest. Exact
/// ties share it. For estimates on common random numbers, use `best_action`'s `probability_best`.
/// @throws std::invalid_argument unless the lists are finite and of one length, with errors >= 0.
template <detail::Values Means, detail::Values Errors>
[[nodiscard]] double probability_largest(const Means& means, const Errors& standard_errors,
                                         Index index) {
  const detail::Checks check{"probability_largest"};
  return detail::checked_probability_largest(
      check, detail::as_vector(check, "means", means),
      detail::as_vector(check, "standard_errors", standard_errors), index);
}

}  // namespace infolith

#ifndef INFOLITH_SEPARATE_COMPILATION
#include <infolith/detail/search/probability_largest.ipp>
#endif
