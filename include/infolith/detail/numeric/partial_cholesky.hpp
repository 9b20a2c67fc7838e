#pragma once

#include <cmath>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include <infolith/core/errors.hpp>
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
    Eigen::VectorXd result = Eigen::VectorXd::Zero(factor.rows);
    if (factor.row_step == 1) {
      for (Index k = 0; k < factor.columns; ++k) {
        result.array() += factor(index, k) * factor.packed_column(k).template cast<double>();
      }
    } else {
      for (Index row = 0; row < factor.rows; ++row) {
        result[row] = entry(row, index);
      }
    }
    return result;
  };
  return {factor.rows, entry, column};
}

/// The Cholesky factorisation of K + diag(ridge), one chosen pivot at a time. Step k takes O(n k)
/// and reads one column of K, so K is checked only where it is read. Copies share their columns.
class SelectedCholesky {
 public:
  SelectedCholesky(const Checks& check, std::string_view name, SymmetricSource source,
                   Eigen::VectorXd ridge)
      : check_(check), name_(name), remaining_(source.size) {
    for (Index i = 0; i < source.size; ++i) {
      remaining_[i] = source.entry(i, i);
      check.that(remaining_[i] >= 0 && remaining_[i] < infinity, name,
                 " must have a finite diagonal of at least 0, but has ", remaining_[i], " at ", i);
    }
    shared_ = std::make_shared<Shared>(Shared{std::move(source), remaining_, std::move(ridge)});
  }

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
  void eliminate(Index item) {
    const double left = remaining(item);
    Eigen::VectorXd column = checked_column(item);
    subtract_earlier(column, item);
    column *= left > 0 ? 1 / std::sqrt(left + ridge(item)) : 0;
    Eigen::VectorXd next = remaining_ - column.cwiseAbs2();
    // After a tiny pivot, rounding alone can drive the others below 0.
    if (left > 1e-4 * shared_->diagonal[item]) {
      check_.that((next + 1e-2 * shared_->diagonal).minCoeff() >= 0, name_,
                  " must be positive semidefinite, but item ", item, " shows that it is not");
    }
    pivots_.push_back(item);
    columns_.push_back(std::make_shared<const Eigen::VectorXd>(std::move(column)));
    remaining_ = next.cwiseMax(0.0);
  }

  /// The same factorisation restricted to `items`, at a cost that does not grow with the others.
  [[nodiscard]] SelectedCholesky restricted(std::span<const Index> items) const {
    const Index count = std::ssize(items);
    Eigen::MatrixXd block(count, count);
    Eigen::VectorXd ridges(count);
    for (Index j = 0; j < count; ++j) {
      block(j, j) = remaining(at(items, j));
      ridges[j] = ridge(at(items, j));
      for (Index i = 0; i < j; ++i) {
        double entry = shared_->source.entry(at(items, i), at(items, j));
        for (const auto& column : columns_) {
          entry -= (*column)[at(items, i)] * (*column)[at(items, j)];
        }
        block(i, j) = block(j, i) = block(i, i) > 0 && block(j, j) > 0 ? entry : 0;
      }
    }
    return {check_, name_, source_of_matrix(check_, name_, strided_matrix(std::move(block))),
            std::move(ridges)};
  }

 private:
  static constexpr double resolution = 64 * epsilon;

  struct Shared {
    SymmetricSource source;
    Eigen::VectorXd diagonal;
    Eigen::VectorXd ridge;
  };

  [[nodiscard]] Eigen::VectorXd checked_column(Index item) const {
    Eigen::VectorXd column = shared_->source.column(item);
    if (!std::isfinite(column.sum())) {
      for (Index row = 0; row < size(); ++row) {
        check_.that(std::isfinite(column[row]), name_, " must be finite, but is ", column[row],
                    " between items ", row, " and ", item);
      }
    }
    for (const Index other : pivots_) {
      const double mirrored = shared_->source.entry(item, other);
      const double scale = std::sqrt(shared_->diagonal[item]) * std::sqrt(shared_->diagonal[other]);
      check_.that(std::abs(column[other] - mirrored) <= 1e-4 * scale, name_,
                  " must be symmetric, but has ", column[other], " and ", mirrored,
                  " between items ", other, " and ", item);
    }
    return column;
  }

  /// Four columns a pass, since the time goes into memory traffic.
  void subtract_earlier(Eigen::VectorXd& column, Index item) const {
    const auto term = [&](std::size_t k) { return (*columns_[k])[item] * *columns_[k]; };
    std::size_t k = 0;
    for (; k + 4 <= columns_.size(); k += 4) {
      column -= (term(k) + term(k + 1)) + (term(k + 2) + term(k + 3));
    }
    for (; k < columns_.size(); ++k) {
      column -= term(k);
    }
  }

  Checks check_;
  std::string_view name_;
  std::shared_ptr<const Shared> shared_;
  Eigen::VectorXd remaining_;
  std::vector<Index> pivots_;
  std::vector<std::shared_ptr<const Eigen::VectorXd>> columns_;
};

}  // namespace infolith::detail
