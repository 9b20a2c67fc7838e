#pragma once

#include <Eigen/Cholesky>

#include <infolith/detail/regression/data/design.hpp>

namespace infolith {
namespace detail::regression {

/// A square matrix, or a vector as a diagonal, without its zeros.
template <class Derived>
[[nodiscard]] SparseMatrix to_sparse(const Checks& check, const Eigen::DenseBase<Derived>& dense) {
  const auto& values = dense.eval();
  const bool diagonal = values.rows() == 1 || values.cols() == 1;
  check.at_most("the number of entries", values.size(), std::numeric_limits<int>::max());
  SparseMatrix sparse(diagonal ? values.size() : values.rows(),
                      diagonal ? values.size() : values.cols());
  for (Index column = 0; column < sparse.cols(); ++column) {
    sparse.startVec(column);
    if (diagonal) {
      sparse.insertBack(column, column) = static_cast<double>(values.data()[column]);
    }
    for (Index row = 0; !diagonal && row < values.rows(); ++row) {
      if (values(row, column) != 0) {
        sparse.insertBack(row, column) = static_cast<double>(values(row, column));
      }
    }
  }
  sparse.finalize();
  return sparse;
}

template <class Derived>
[[nodiscard]] SparseMatrix to_sparse(const Checks& check,
                                     const Eigen::DiagonalBase<Derived>& matrix) {
  return to_sparse(check, matrix.diagonal());
}

template <class Derived>
[[nodiscard]] SparseMatrix to_sparse(const Checks& /*check*/,
                                     const Eigen::SparseMatrixBase<Derived>& matrix) {
  return matrix.derived().template cast<double>();
}

/// Checks `shape` up to a relative error of `rounding`.
INFOLITH_ENGINE void check_precision(const Checks& check, const SparseMatrix& shape,
                                     double rounding);

}  // namespace detail::regression

/// The precision D = strength x shape of the Gaussian prior on the coefficients of the standardised
/// columns, in 1/y². It converts from a number or a matrix, and copies of it share the matrix.
class PriorPrecision {
 public:
  /// The identity, with a strength that is chosen from the data.
  PriorPrecision() = default;

  /// `strength` times the identity.
  /// @throws std::invalid_argument unless it is positive and finite.
  PriorPrecision(double strength) : strength_(strength) {
    detail::Checks{"PriorPrecision"}.positive("prior_precision", strength);
  }

  /// Exactly this dense, sparse or diagonal matrix. A vector is taken as a diagonal.
  /// @throws std::invalid_argument unless it is finite, symmetric and positive semidefinite, with a
  /// positive diagonal.
  template <class Derived>
  PriorPrecision(const Eigen::EigenBase<Derived>& matrix) : strength_(1.0) {
    const detail::Checks check{"PriorPrecision"};
    const auto shape = std::make_shared<detail::regression::SparseMatrix>();
    detail::regression::to_sparse(check, matrix.derived()).swap(*shape);
    const bool single = std::is_same_v<typename Derived::Scalar, float>;
    detail::regression::check_precision(check, *shape, single ? 1e-5 : 1e-8);
    shape_ = shape;
  }

  /// The inverse of a dense covariance, in y².
  /// @throws std::invalid_argument unless it is finite, symmetric and positive definite.
  template <class Derived>
  [[nodiscard]] static PriorPrecision from_covariance(
      const Eigen::MatrixBase<Derived>& covariance) {
    using detail::regression::Matrix;
    const detail::Checks check{"PriorPrecision::from_covariance"};
    check.symmetric("covariance", covariance.eval());
    const Eigen::LLT<Matrix> factor(covariance.template cast<double>());
    check.that(factor.info() == Eigen::Success, "covariance must be positive definite");
    const Matrix inverse = factor.solve(Matrix::Identity(factor.rows(), factor.rows()));
    return {Matrix((inverse + inverse.transpose()) / 2)};
  }

  /// The same shape, with a strength that is chosen from the data.
  [[nodiscard]] PriorPrecision tuned() const {
    PriorPrecision prior;
    prior.shape_ = shape_;
    return prior;
  }

  /// The same shape, times `strength`.
  /// @throws std::invalid_argument unless it is positive and finite.
  [[nodiscard]] PriorPrecision with_strength(double strength) const {
    PriorPrecision prior{strength};
    prior.shape_ = shape_;
    return prior;
  }

  /// Nothing if it is to be chosen from the data.
  [[nodiscard]] std::optional<double> strength() const { return strength_; }

  /// Null for the identity.
  [[nodiscard]] const Eigen::SparseMatrix<double>* shape() const { return shape_.get(); }

 private:
  std::optional<double> strength_;
  std::shared_ptr<const detail::regression::SparseMatrix> shape_;
};

}  // namespace infolith

#ifndef INFOLITH_SEPARATE_COMPILATION
#include <infolith/detail/regression/prior/precision.ipp>
#endif
