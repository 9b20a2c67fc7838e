#pragma once

#include <Eigen/Cholesky>

#include <infolith/core/errors.hpp>

namespace infolith {

/// Marks a matrix as a covariance. A bare number or vector is always a standard deviation.
struct Covariance {
  Eigen::MatrixXd matrix;
};

namespace detail {

/// The lower Cholesky factor of a user's covariance.
template <class Derived>
[[nodiscard]] auto covariance_factor(const Checks& check,
                                     const Eigen::MatrixBase<Derived>& matrix) {
  using Matrix = Eigen::MatrixX<std::common_type_t<typename Derived::Scalar, double>>;
  check.at_least("the covariance's size", matrix.rows(), 1);
  check.symmetric("the covariance", matrix);
  const Eigen::LLT<Matrix> factor(matrix.template cast<double>());
  check.that(factor.info() == Eigen::Success, "the covariance must be positive definite");
  return Matrix(factor.matrixL());
}

/// Solves L z = residual in place.
template <class Vector>
void solve_lower(const Eigen::MatrixXd& factor, Vector& residual) {
  const Index size = factor.rows();
  for (Index k = 0; k < size; ++k) {
    residual[k] /= factor(k, k);
    for (Index below = k + 1; below < size; ++below) {
      residual[below] -= factor(below, k) * residual[k];
    }
  }
}

}  // namespace detail
}  // namespace infolith
