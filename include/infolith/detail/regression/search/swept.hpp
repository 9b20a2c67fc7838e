#pragma once

#include <infolith/detail/regression/search/greedy.hpp>

namespace infolith::detail::regression {

/// A symmetric matrix A with a right-hand side c as its last row and column, under the sweep
/// operator (Goodnight 1979). Among the columns that are swept it holds -A⁻¹ and A⁻¹c, and among
/// the others the Schur complement. So it tells at once what adding or dropping any of them does.
class SweptMatrix {
 public:
  explicit SweptMatrix(const Matrix& matrix)
      : original_(matrix), values_(matrix), swept_(to_size(last()), false) {}

  /// What is left of the last diagonal entry.
  [[nodiscard]] double unexplained() const { return values_(last(), last()); }

  /// A⁻¹c at a swept column, and what is left of c at another.
  [[nodiscard]] double solution(Index slot) const { return values_(slot, last()); }

  /// A⁻¹, if `slots` are the swept columns.
  [[nodiscard]] Matrix inverse(IndexSpan slots) const { return -submatrix(values_, slots); }

  /// What one column explains, and its pivot, given the other swept ones.
  [[nodiscard]] std::pair<double, double> column_terms(Index slot) const {
    const double side = values_(slot, last());
    const double diagonal = floored_diagonal(slot);
    return {side * side / diagonal, at(swept_, slot) ? 1 / diagonal : diagonal};
  }

  /// The same for several columns, which are all swept or all not.
  [[nodiscard]] BlockTerms terms(Chunk place) const {
    const double sign = at(swept_, place.begin) ? -1 : 1;
    Matrix block = sign * submatrix(values_, indices_of(place));
    for (Index offset = 0; offset < place.size; ++offset) {
      block(offset, offset) = floored_diagonal(place.begin + offset);
    }
    BlockTerms terms = block_terms(block, values_.block(place.begin, last(), place.size, 1));
    terms.log_determinant *= sign;
    return terms;
  }

  /// Sweeps the columns at `place`, or takes that back.
  void flip(Chunk place) {
    bool loses_digits = false;
    for (Index slot = place.begin; slot < place.begin + place.size; ++slot) {
      loses_digits |= at(swept_, slot) && floored_diagonal(slot) * original_(slot, slot) > 1e5;
      sweep(slot);
    }
    if (loses_digits) {
      values_ = original_;
      const std::vector<bool> wanted = std::exchange(swept_, std::vector<bool>(swept_.size()));
      for (Index slot = 0; slot < last(); ++slot) {
        if (at(wanted, slot)) {
          sweep(slot);
        }
      }
    }
  }

 private:
  [[nodiscard]] Index last() const { return values_.cols() - 1; }

  [[nodiscard]] double floored_diagonal(Index slot) const {
    const double entry = original_(slot, slot);
    return at(swept_, slot) ? std::max(-values_(slot, slot), 1 / entry)
                            : std::max(values_(slot, slot), least_pivot * entry);
  }

  void sweep(Index slot) {
    const double pivot = at(swept_, slot) ? -floored_diagonal(slot) : floored_diagonal(slot);
    const Vector column = values_.col(slot);
    for (Index other = 0; other < values_.cols(); ++other) {
      add_scaled(values_.col(other), -column(other) / pivot, column);
    }
    for (Index other = 0; other < values_.cols(); ++other) {
      values_(other, slot) = values_(slot, other) = column(other) / std::abs(pivot);
    }
    values_(slot, slot) = -1 / pivot;
    at(swept_, slot).flip();
  }

  Matrix original_;
  Matrix values_;
  std::vector<bool> swept_;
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
