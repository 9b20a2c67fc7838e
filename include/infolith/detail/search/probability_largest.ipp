#pragma once

#include <infolith/detail/search/independent_normals.hpp>
#include <infolith/planning/probability_largest.hpp>

namespace infolith::detail {

INFOLITH_ENGINE double checked_probability_largest(const Checks& check, const Eigen::ArrayXd& means,
                                                   const Eigen::ArrayXd& errors, Index index) {
  check.size("standard_errors", errors.size(), means.size());
  check.index("index", index, means.size());
  check.all_finite("means", means);
  for (const double error : errors) {
    check.non_negative("every standard error", error);
  }
  const double unit = std::max({means.abs().maxCoeff(), errors.maxCoeff(), 1e-300});
  const double scale = std::exp2(-std::ceil(std::log2(unit)));  // exact, and nothing overflows
  return IndependentNormals(scale * means, scale * errors, index).probability_largest();
}

}  // namespace infolith::detail
