#pragma once

#include <Eigen/SparseCore>

#include <infolith/core/executor.hpp>
#include <infolith/detail/numeric/filled.hpp>

namespace infolith::detail::regression {

using Matrix = Columns;
using Vector = Eigen::VectorXd;
using SparseMatrix = Eigen::SparseMatrix<double, Eigen::ColMajor>;

/// The first pass takes each column's products with the row weights and three more vectors.
inline constexpr Index probe_count = 4;

/// Of e = x - shift: its product with each probe, then its weighted sum of squares.
inline constexpr Index sum_count = probe_count + 1;

/// Adds one row's e to the `sum_count` sums. That row's probes lie `stride` apart, the weight
/// first.
inline void add_entry_sums(double entry, const double* probes, Index stride, double* sums) {
  for (Index slot = 0; slot < probe_count; ++slot) {
    sums[slot] += entry * probes[slot * stride];
  }
  sums[probe_count] += entry * (entry * probes[0]);
}

/// Weighted sums and cross-products of the rows of [X Y], measured from some origin.
struct Moments {
  Index rows = 0;  ///< Of positive weight.
  double weight = 0;
  Vector sums;
  Matrix products;
};

/// Asks for diag(factors) (X - 1 centresᵀ)ᵀ U over some rows.
struct Product {
  IndexSpan rows;                   ///< Ascending.
  const Matrix& vectors;            ///< U, a row for each of `rows`.
  std::span<const double> centres;  ///< Or empty. If given, U's columns must sum to 0.
  std::span<const double> factors;
};

/// Where a `Product` goes: for each column of U, room for as many entries as X has columns.
using Targets = std::span<double* const>;

/// The user's X, however it is stored. This is all that the solvers know of it, so they are
/// compiled once.
class Design {
 public:
  virtual ~Design() = default;

  [[nodiscard]] virtual Index rows() const = 0;
  [[nodiscard]] virtual Index columns() const = 0;

  /// Whether reading every entry costs no more than a pass does.
  [[nodiscard]] virtual bool is_dense() const { return true; }

  /// Whether every process must make each call, on its calling thread.
  [[nodiscard]] virtual bool collective() const { return false; }

  /// The entries in the ascending `rows` of `columns`.
  [[nodiscard]] virtual Matrix gather(IndexSpan rows, IndexSpan columns) const = 0;

  /// For each column its `sum_count` sums, then the shift. The shift is 0 without an `anchor` row,
  /// and otherwise one of the column's entries, so that a constant column gives exact zeros.
  [[nodiscard]] virtual Matrix summarise(const Matrix& probes,
                                         std::optional<Index> anchor) const = 0;

  virtual void multiply(const Product& product, Targets targets) const = 0;
};

using OwnedDesign = std::unique_ptr<const Design>;

/// A dense or sparse Eigen matrix or expression.
template <class T>
concept Table = EigenDense<T> || std::is_same_v<typename T::StorageKind, Eigen::Sparse>;

/// The vectors that `write` fills: so many, each of `size` entries.
[[nodiscard]] std::vector<Vector> written_vectors(Index count, Index size, const auto& write) {
  std::vector<Vector> vectors(to_size(count));
  std::vector<double*> targets;
  for (Vector& vector : vectors) {
    vector.resize(size);
    targets.push_back(vector.data());
  }
  write(targets);
  return vectors;
}

/// Names the first entry of a whole `column` that is NaN or infinite.
inline void check_finite_column(const Checks& check, std::string_view name, const Matrix& values,
                                Index column) {
  for (Index row = 0; row < values.size(); ++row) {
    check.that(std::isfinite(values(row)), name, " must be finite, but is ", values(row),
               " in row ", row, ", column ", column);
  }
}

}  // namespace infolith::detail::regression
