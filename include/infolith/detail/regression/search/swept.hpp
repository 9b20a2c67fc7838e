#pragma once

#include <infolith/detail/regression/search/greedy.hpp>

namespace infolith::detail::regression {

/// A symmetric matrix A with a right-hand side c as its last row and column, under the sweep
/// operator (Goodnight 1979). Among the columns that are swept it holds -A⁻¹ and A⁻¹c, and among
/// the others the Schur complement. So it tells at once what adding or dropping any of them does.
///
/// A chain takes most of its moves back at once. So the newest sweep is only applied to the entries
/// that are asked for, until another column is swept.
class SweptMatrix {
 public:
  explicit SweptMatrix(const Matrix& matrix)
      : original_(matrix), values_(matrix), swept_(to_size(last()), false) {}

  /// What is left of the last diagonal entry.
  [[nodiscard]] double unexplained() const { return entry(last(), last()); }

  /// A⁻¹c at a swept column, and what is left of c at another.
  [[nodiscard]] double solution(Index slot) const { return entry(slot, last()); }

  /// A⁻¹, if `slots` are the swept columns.
  [[nodiscard]] Matrix inverse(IndexSpan slots) const { return block(slots, -1); }

  /// What one column explains, and its pivot, given the other swept ones.
  [[nodiscard]] std::pair<double, double> column_terms(Index slot) const {
    const double side = solution(slot);
    const double diagonal = floored_diagonal(slot);
    return {side * side / diagonal, at(swept_, slot) ? 1 / diagonal : diagonal};
  }

  /// The same for several columns, which are all swept or all not.
  [[nodiscard]] BlockTerms terms(Chunk place) const {
    const double sign = at(swept_, place.begin) ? -1 : 1;
    Matrix own = block(indices_of(place), sign);
    Matrix side(place.size, 1);
    for (Index offset = 0; offset < place.size; ++offset) {
      own(offset, offset) = floored_diagonal(place.begin + offset);
      side(offset, 0) = solution(place.begin + offset);
    }
    BlockTerms terms = block_terms(own, std::move(side));
    terms.log_determinant *= sign;
    return terms;
  }

  /// Sweeps the columns at `place`, or takes that back.
  void flip(Chunk place) {
    bool loses_digits = false;
    for (Index slot = place.begin; slot < place.begin + place.size; ++slot) {
      loses_digits |= slot != pending_ && at(swept_, slot) &&
                      floored_diagonal(slot) * original_(slot, slot) > 1e5;
      sweep(slot);
    }
    if (loses_digits) {
      values_ = original_;
      pending_ = none;
      const std::vector<bool> wanted = std::exchange(swept_, std::vector<bool>(swept_.size()));
      for (Index slot = 0; slot < last(); ++slot) {
        if (at(wanted, slot)) {
          sweep(slot);
        }
      }
    }
  }

 private:
  static constexpr Index none = -1;

  [[nodiscard]] Index last() const { return values_.cols() - 1; }

  /// An entry on or above the diagonal.
  [[nodiscard]] double entry(Index row, Index column) const {
    if (pending_ == none) {
      return values_(row, column);
    }
    if (row == pending_ || column == pending_) {
      return row == column ? -reciprocal_ : values_(row, column) * std::abs(reciprocal_);
    }
    return values_(row, column) - pending_column_(column) * reciprocal_ * pending_column_(row);
  }

  [[nodiscard]] Matrix block(IndexSpan slots, double sign) const {
    return filled_matrix(std::ssize(slots), std::ssize(slots), [&](Index left, Index right) {
      const auto [row, column] = std::minmax(at(slots, left), at(slots, right));
      return sign * entry(row, column);
    });
  }

  [[nodiscard]] double floored_diagonal(Index slot) const {
    const double original = original_(slot, slot);
    return at(swept_, slot) ? std::max(-entry(slot, slot), 1 / original)
                            : std::max(entry(slot, slot), least_pivot * original);
  }

  void sweep(Index slot) {
    if (slot == pending_) {
      pending_ = none;
    } else {
      apply_pending();
      reciprocal_ = (at(swept_, slot) ? -1 : 1) / floored_diagonal(slot);
      pending_column_ = filled_vector(values_.rows(), [&](Index other) {
        return values_(std::min(other, slot), std::max(other, slot));
      });
      pending_ = slot;
    }
    at(swept_, slot).flip();
  }

  void apply_pending() {
    if (pending_ == none) {
      return;
    }
    for (Index column = 0; column < values_.cols(); ++column) {
      add_scaled(values_.col(column).head(column + 1), -pending_column_(column) * reciprocal_,
                 pending_column_.head(column + 1));
    }
    for (Index other = 0; other < values_.cols(); ++other) {
      values_(std::min(other, pending_), std::max(other, pending_)) =
          pending_column_(other) * std::abs(reciprocal_);
    }
    values_(pending_, pending_) = -reciprocal_;
    pending_ = none;
  }

  Matrix original_;
  Matrix values_;  ///< On and above the diagonal, without the pending sweep.
  std::vector<bool> swept_;
  Index pending_ = none;
  Vector pending_column_;  ///< Of `values_`.
  double reciprocal_ = 0;  ///< Of its pivot.
};

/// The penalty times the prior's shape on `columns`, with a last row and column of zeros.
[[nodiscard]] inline Matrix bordered_prior(const Problem& problem, IndexSpan columns,
                                           double penalty) {
  const Index size = std::ssize(columns);
  Matrix bordered = Matrix::Zero(size + 1, size + 1);
  bordered.topLeftCorner(size, size) =
      problem.with_prior(Matrix::Zero(size, size), columns, penalty);
  return bordered;
}

}  // namespace infolith::detail::regression
