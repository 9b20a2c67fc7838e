#pragma once

#include <functional>

#include <infolith/core/errors.hpp>
#include <infolith/detail/numeric/filled.hpp>
#include <infolith/detail/numeric/matrix_view.hpp>

namespace infolith::detail {

/// A symmetric matrix K that is read a column or an entry at a time. If K is F F', its entries may
/// have lost what tells the rows of F apart, so F can be read too.
struct SymmetricSource {
  Index size = 0;
  std::function<double(Index, Index)> entry;
  std::function<Eigen::VectorXd(Index)> column;
  std::function<Eigen::VectorXd(Index)> factor_row{};
  /// F times the leading entries of a vector.
  std::function<Eigen::VectorXd(const Eigen::VectorXd&)> factor_times{};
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
  const auto rows = factor.transposed();
  const auto entry = [rows](Index i, Index j) {
    return (rows.column(i).template cast<double>() * rows.column(j).template cast<double>()).sum();
  };
  const auto row = [rows](Index i) -> Eigen::VectorXd {
    return rows.column(i).template cast<double>();
  };
  const auto times = [factor, rows](const Eigen::VectorXd& x) {
    if (factor.row_step != 1) {
      return filled_vector(factor.rows, [&](Index i) {
        return (rows.column(i).template cast<double>() * x.array().head(factor.columns)).sum();
      });
    }
    Eigen::VectorXd result = Eigen::VectorXd::Zero(factor.rows);
    for (Index k = 0; k < factor.columns; ++k) {
      result.array() += x[k] * factor.packed_column(k).template cast<double>();
    }
    return result;
  };
  return {factor.rows, entry, [=](Index j) { return times(row(j)); }, row, times};
}

/// The Cholesky factorisation of K + diag(ridge), one chosen pivot at a time. Step k takes O(n k)
/// and reads one column of K, so K is checked only where it is read. Copies share their columns.
/// Where F is given and pivots may cancel, it orthogonalises the rows of [F, sqrt(ridge)] instead,
/// which keeps twice the digits.
class SelectedCholesky {
 public:
  /// `levels` are for a K that has already lost digits; see `levels_`.
  INFOLITH_ENGINE SelectedCholesky(const Checks& check, std::string_view name,
                                   SymmetricSource source, Eigen::VectorXd ridge,
                                   Eigen::VectorXd levels = {});

  [[nodiscard]] Index size() const { return remaining_.size(); }
  [[nodiscard]] double ridge(Index item) const { return shared_->ridge[item]; }

  /// Whether K dwarfs the ridge anywhere. Otherwise no pivot can cancel by more than a few digits.
  [[nodiscard]] bool may_cancel() const { return may_cancel_; }

  /// The diagonal of K's Schur complement, without the ridge; 0 where it is lost in rounding.
  [[nodiscard]] double remaining(Index item) const {
    check_.index("item", item, size());
    return remaining_[item] > doubt(item) ? remaining_[item] : 0;
  }

  /// How far rounding may have moved that diagonal entry.
  [[nodiscard]] double doubt(Index item) const {
    if (!by_rows()) {
      return resolution * levels_[item];
    }
    const double blur = resolution * std::sqrt(levels_[item]);  // of the row's length
    return blur * (std::sqrt(measured_[item]) + blur);
  }

  /// The factor's newest column, unless F is given.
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

  [[nodiscard]] bool by_rows() const { return may_cancel_ && shared_->source.factor_row; }

  [[nodiscard]] INFOLITH_ENGINE Eigen::VectorXd checked_column(Index item) const;
  INFOLITH_ENGINE void pivot_on_column(Index item);
  INFOLITH_ENGINE void pivot_on_row(Index item);
  INFOLITH_ENGINE void subtract(Index item, double pivot, const Eigen::VectorXd& column);
  [[nodiscard]] INFOLITH_ENGINE Eigen::VectorXd residual_row(Index item) const;
  [[nodiscard]] INFOLITH_ENGINE SymmetricSource rows_of(std::span<const Index> items) const;
  [[nodiscard]] INFOLITH_ENGINE SymmetricSource block_of(std::span<const Index> items) const;

  Checks check_;
  std::string_view name_;
  std::shared_ptr<const Shared> shared_;
  Eigen::VectorXd remaining_;
  Eigen::VectorXd levels_;  ///< The greatest diagonal entry whose rounding has reached each item.
  Eigen::VectorXd
      measured_;  ///< `remaining_` when it was last worked out from the item's row of F.
  bool may_cancel_ = false;
  std::vector<Index> pivots_;
  /// Of the Cholesky factor or, by rows, orthonormal ones that span the pivots' rows.
  std::vector<std::shared_ptr<const Eigen::VectorXd>> columns_;
};

}  // namespace infolith::detail

#ifndef INFOLITH_SEPARATE_COMPILATION
#include <infolith/detail/numeric/partial_cholesky.ipp>
#endif
