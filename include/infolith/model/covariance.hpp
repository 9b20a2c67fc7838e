#pragma once

#include <algorithm>

#include <infolith/core/errors.hpp>

namespace infolith {

/// Marks a matrix as a covariance. A bare number or vector is always a standard deviation.
struct Covariance {
  Eigen::MatrixXd matrix;
};

namespace detail {

/// Writes the lower Cholesky factor of a matrix whose lower triangle is given. False unless that is
/// positive definite.
[[nodiscard]] INFOLITH_ENGINE bool cholesky_factor(const Columns& matrix, Columns& factor);

/// The lower Cholesky factor of a user's covariance.
[[nodiscard]] INFOLITH_ENGINE Columns covariance_factor(const Checks& check, const Columns& matrix);

/// Solves L z = residual in place.
inline void solve_lower(const Columns& factor, double* residual) {
  const Index size = factor.rows();
  for (Index k = 0; k < size; ++k) {
    residual[k] /= factor(k, k);
    for (Index below = k + 1; below < size; ++below) {
      residual[below] -= factor(below, k) * residual[k];
    }
  }
}

/// Solves L^T z = residual in place.
inline void solve_transposed(const Columns& factor, double* residual) {
  for (Index k = factor.rows() - 1; k >= 0; --k) {
    for (Index below = k + 1; below < factor.rows(); ++below) {
      residual[k] -= factor(below, k) * residual[below];
    }
    residual[k] /= factor(k, k);
  }
}

/// Whether a triangular factor has nothing off its diagonal.
[[nodiscard]] inline bool is_diagonal(const Columns& factor) {
  return std::count(factor.data(), factor.data() + factor.size(), 0.0) ==
         factor.size() - factor.rows();
}

}  // namespace detail
}  // namespace infolith

#ifndef INFOLITH_SEPARATE_COMPILATION
#include <infolith/detail/model/covariance.ipp>
#endif
