#pragma once

#include <cmath>

#include <infolith/model/covariance.hpp>

namespace infolith::detail {

// Eigen's LLT would add seconds to the compilation of every file that includes a model.
INFOLITH_ENGINE bool cholesky_factor(const Columns& matrix, Columns& factor) {
  const Index size = matrix.rows();
  factor = matrix;
  for (Index k = 0; k < size; ++k) {
    std::fill_n(&factor(0, k), k, 0.0);
    auto column = factor.col(k).tail(size - k);
    for (Index j = 0; j < k; ++j) {
      if (factor(k, j) != 0) {
        column -= factor(k, j) * factor.col(j).tail(size - k);
      }
    }
    if (!(column[0] > 0)) {
      return false;
    }
    column /= std::sqrt(column[0]);
  }
  return true;
}

INFOLITH_ENGINE Columns covariance_factor(const Checks& check, const Columns& matrix) {
  check.at_least("the covariance's size", matrix.rows(), 1);
  check.symmetric("the covariance", matrix);
  Columns factor;
  check.that(cholesky_factor(matrix, factor), "the covariance must be positive definite");
  return factor;
}

}  // namespace infolith::detail
