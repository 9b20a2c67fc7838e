#pragma once

#include <Eigen/SparseCore>

#include <infolith/detail/numeric/partial_cholesky.hpp>

namespace infolith::detail {

/// The position in `indices` of each number below `count`, or -1.
[[nodiscard]] inline Indices positions_in(IndexSpan indices, Index count) {
  Indices positions(to_size(count), -1);
  for (Index k = 0; k < std::ssize(indices); ++k) {
    at(positions, at(indices, k)) = k;
  }
  return positions;
}

class GaussianForm;
using SharedForm = std::shared_ptr<const GaussianForm>;

/// A Gaussian given some of its coordinates.
struct ConditionalForm {
  SharedForm form;
  Eigen::VectorXd shift;    ///< Of the remaining coordinates' mean.
  double log_marginal = 0;  ///< The log density of what was given.
};

/// A Gaussian of mean 0 in at least one dimension.
class GaussianForm : public std::enable_shared_from_this<GaussianForm> {
 public:
  virtual ~GaussianForm() = default;
  [[nodiscard]] virtual double log_det_precision() const = 0;
  /// A standard deviation of one coordinate, alone or given the others, whichever is at hand.
  [[nodiscard]] virtual double typical_deviation(Index j) const = 0;
  [[nodiscard]] virtual Eigen::VectorXd covariance_times(const Eigen::VectorXd& x) const = 0;
  [[nodiscard]] virtual Eigen::VectorXd precision_times(const Eigen::VectorXd& x) const = 0;
  [[nodiscard]] virtual Eigen::VectorXd from_standard(const Eigen::VectorXd& z) const = 0;
  [[nodiscard]] virtual SymmetricSource precision() const = 0;

  /// `x` holds the values at the `given` positions and 0 at the `kept` ones; neither list is empty.
  [[nodiscard]] virtual ConditionalForm given(const Checks& check, const std::vector<Index>& kept,
                                              const std::vector<Index>& given,
                                              const Eigen::VectorXd& x) const = 0;

  [[nodiscard]] double log_density(const Eigen::VectorXd& x) const {
    const auto size = static_cast<double>(x.size());
    return 0.5 * (log_det_precision() - size * log_two_pi - x.dot(precision_times(x)));
  }
};

/// These factorise an `Eigen::MatrixXd` or, for a precision, an `Eigen::SparseMatrix<double>`.
template <class Matrix>
[[nodiscard]] SharedForm covariance_form(const Checks& check, Matrix covariance);
template <class Matrix>
[[nodiscard]] SharedForm precision_form(const Checks& check, Matrix precision);

template <class Derived>
[[nodiscard]] Eigen::MatrixXd checked_symmetric(const Checks& check, std::string_view name,
                                                const Eigen::MatrixBase<Derived>& matrix) {
  check.symmetric(name, matrix.eval());
  return matrix.template cast<double>();
}

template <class Derived>
[[nodiscard]] auto checked_symmetric(const Checks& check, std::string_view name,
                                     const Eigen::SparseMatrixBase<Derived>& sparse) {
  const Eigen::SparseMatrix<typename Derived::Scalar> matrix = sparse;
  const double rounding = std::sqrt(Eigen::NumTraits<typename Derived::Scalar>::epsilon());
  const auto root = [&](Index j) { return std::sqrt(std::abs(matrix.coeff(j, j))); };
  for (Index j = 0; j < matrix.cols(); ++j) {
    for (typename decltype(matrix)::InnerIterator entry(matrix, j); entry; ++entry) {
      const Index i = entry.row();
      check.that(std::isfinite(entry.value()) &&
                     std::abs(entry.value() - matrix.coeff(j, i)) <= rounding * root(i) * root(j),
                 name, " must be finite and symmetric, but has ", entry.value(), " at (", i, ", ",
                 j, ") and ", matrix.coeff(j, i), " at (", j, ", ", i, ")");
    }
  }
  return Eigen::SparseMatrix<double>(matrix.template cast<double>());
}

}  // namespace infolith::detail

#ifndef INFOLITH_SEPARATE_COMPILATION
#include <infolith/detail/projection/gaussian_form.ipp>
#endif
