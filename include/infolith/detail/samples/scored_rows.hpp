#pragma once

// Rows as a mixture sees them: each column is a real score or the number of a class.

#include <algorithm>
#include <vector>

#include <infolith/detail/numeric/filled.hpp>
#include <infolith/detail/numeric/simd.hpp>
#include <infolith/detail/samples/samples.hpp>

namespace infolith::detail {

/// Rows are worked on in blocks of this many, which stay in registers.
inline constexpr Index row_block = 32;
using RowLanes = Eigen::Array<double, row_block, 1>;

/// Consecutive rows of one column in four registers, so that no sum waits for the one before.
struct FourVectors {
  static constexpr Index lanes = simd_lanes<double>;

  [[gnu::always_inline]] explicit FourVectors(double value)
      : a(simd_fill(value)), b(a), c(a), d(a) {}
  [[gnu::always_inline]] explicit FourVectors(const double* first)
      : a(simd_load(first)),
        b(simd_load(first + lanes)),
        c(simd_load(first + 2 * lanes)),
        d(simd_load(first + 3 * lanes)) {}

  [[gnu::always_inline]] void add_product(const FourVectors& x, const FourVectors& y) {
    a = simd_multiply_add(x.a, y.a, a);
    b = simd_multiply_add(x.b, y.b, b);
    c = simd_multiply_add(x.c, y.c, c);
    d = simd_multiply_add(x.d, y.d, d);
  }

  [[gnu::always_inline]] void store(double* first) const {
    simd_store(first, a);
    simd_store(first + lanes, b);
    simd_store(first + 2 * lanes, c);
    simd_store(first + 3 * lanes, d);
  }

  [[nodiscard, gnu::always_inline]] double sum() const { return simd_sum((a + b) + (c + d)); }

  SimdVector<double> a, b, c, d;
};

/// The sum of products over whole blocks of rows.
[[nodiscard]] inline double block_dot(const double* x, const double* y, Index rows) {
  FourVectors sums(0.0);
  for (Index k = 0; k < rows; k += 4 * FourVectors::lanes) {
    sums.add_product(FourVectors(x + k), FourVectors(y + k));
  }
  return sums.sum();
}

[[nodiscard]] constexpr Index whole_blocks(Index rows) {
  return (rows + row_block - 1) / row_block * row_block;
}

/// Which of the real columns, and which of the columns of classes.
struct ColumnSet {
  Indices reals{};
  Indices classes{};

  [[nodiscard]] Index size() const { return std::ssize(reals) + std::ssize(classes); }
};

struct RowLayout {
  std::vector<Side> reals{};
  std::vector<Side> classes{};
  Indices levels{};  ///< The number of classes in each such column.

  /// The columns of these sides.
  [[nodiscard]] ColumnSet of(std::initializer_list<Side> sides) const {
    const auto among = [&](const std::vector<Side>& columns) {
      Indices found = indices_of({0, std::ssize(columns)});
      std::erase_if(found, [&](Index k) {
        return std::find(sides.begin(), sides.end(), at(columns, k)) == sides.end();
      });
      return found;
    };
    return {among(reals), among(classes)};
  }

  [[nodiscard]] ColumnSet all() const { return of({Side::first, Side::second, Side::given}); }
};

/// Rows of zeros, which weigh nothing, fill the last block.
struct ScoredRows {
  ScoredRows(const RowLayout& layout, Index rows)
      : size(rows),
        reals(Columns::Zero(whole_blocks(rows), std::ssize(layout.reals))),
        classes(Columns::Zero(whole_blocks(rows), std::ssize(layout.classes))),
        weights(Eigen::ArrayXd::Zero(whole_blocks(rows))) {}

  /// Copies some columns of one row from rows of the same layout.
  void copy(Index to, const ScoredRows& other, Index from, const ColumnSet& columns) {
    for (const Index k : columns.reals) {
      reals(to, k) = other.reals(from, k);
    }
    for (const Index k : columns.classes) {
      classes(to, k) = other.classes(from, k);
    }
  }

  [[nodiscard]] ScoredRows picked(const RowLayout& layout, IndexSpan rows) const {
    ScoredRows some(layout, std::ssize(rows));
    const ColumnSet columns = layout.all();
    for (Index k = 0; k < some.size; ++k) {
      some.copy(k, *this, at(rows, k), columns);
      some.weights[k] = weights[at(rows, k)];
    }
    return some;
  }

  Index size;
  Columns reals;  ///< A row for each row, unlike most `Columns`.
  Columns classes;
  Eigen::ArrayXd weights;  ///< In units of one independent row.
};

}  // namespace infolith::detail
