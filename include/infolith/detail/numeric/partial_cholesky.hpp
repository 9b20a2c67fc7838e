#pragma once

#include <functional>

#include <infolith/core/errors.hpp>
#include <infolith/detail/numeric/filled.hpp>
#include <infolith/detail/numeric/matrix_view.hpp>

namespace infolith::detail {

/// A symmetric matrix that is read a column or an entry at a time.
struct SymmetricSource {
  Index size = 0;
  std::function<double(Index, Index)> entry;
  std::function<Eigen::VectorXd(Index)> column;
};

template <class Scalar>
[[nodiscard]] SymmetricSource source_of_matrix(const Checks& check, std::string_view name,
                                               const StridedMatrix<Scalar>& matrix) {
  check.that(matrix.rows == matrix.columns, name, " must be square, but is ", matrix.rows, " x ",
             matrix.columns);
  const auto lines = matrix.row_step == 1 ? matrix : matrix.transposed();
  return {matrix.rows, lines, [lines](Index index) -> Eigen::VectorXd {
            return lines.column(index).template cast<double>();
          }};
}

/// The matrix F F', which is never formed.
template <class Scalar>
[[nodiscard]] SymmetricSource source_of_factor(const StridedMatrix<Scalar>& factor) {
  const auto entry = [rows = factor.transposed()](Index i, Index j) {
    return (rows.column(i).template cast<double>() * rows.column(j).template cast<double>()).sum();
  };
  const auto column = [factor, entry](Index index) {
    if (factor.row_step != 1) {
      return filled_vector(factor.rows, [&](Index row) { return entry(row, index); });
    }
    Eigen::VectorXd result = Eigen::VectorXd::Zero(factor.rows);
    for (Index k = 0; k < factor.columns; ++k) {
      result.array() += factor(index, k) * factor.packed_column(k).template cast<double>();
    }
    return result;
  };
  return {factor.rows, entry, column};
}

/// The Cholesky factorisation of K + diag(ridge), one chosen pivot at a time. Step k takes O(n k)
/// and reads one column of K, so K is checked only where it is read. Copies share their columns.
class SelectedCholesky {
 public:
  INFOLITH_ENGINE SelectedCholesky(const Checks& check, std::string_view name,
                                   SymmetricSource source, Eigen::VectorXd ridge);

  [[nodiscard]] Index size() const { return remaining_.size(); }
  [[nodiscard]] double ridge(Index item) const { return shared_->ridge[item]; }

  /// The diagonal of K's Schur complement, without the ridge; 0 where it is lost in rounding.
  [[nodiscard]] double remaining(Index item) const {
    check_.index("item", item, size());
    return remaining_[item] > resolution * shared_->diagonal[item] ? remaining_[item] : 0;
  }

  /// The factor's newest column.
  [[nodiscard]] const Eigen::VectorXd& last_column() const { return *columns_.back(); }

  /// Pivots on `item`. An item that the others determine changes nothing.
  INFOLITH_ENGINE void eliminate(Index item);

  /// The same factorisation restricted to `items`, at a cost that does not grow with the others.
  [[nodiscard]] INFOLITH_ENGINE SelectedCholesky restricted(std::span<const Index> items) const;

 private:
  static constexpr double resolution = 64 * epsilon;

  struct Shared {
    SymmetricSource source;
    Eigen::VectorXd diagonal;
    Eigen::VectorXd ridge;
  };

  [[nodiscard]] INFOLITH_ENGINE Eigen::VectorXd checked_column(Index item) const;

  Checks check_;
  std::string_view name_;
  std::shared_ptr<const Shared> shared_;
  Eigen::VectorXd remaining_;
  std::vector<Index> pivots_;
  std::vector<std::shared_ptr<const Eigen::VectorXd>> columns_;
};

}  // namespace infolith::detail

#ifndef INFOLITH_SEPARATE_COMPILATION
#include <infolith/detail/numeric/partial_cholesky.ipp>
#endif
