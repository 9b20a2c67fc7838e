#pragma once

#include <optional>

#include <Eigen/SparseCore>

#include <infolith/detail/regression/data/kernels.hpp>

namespace infolith::detail::regression {

/// Asks for diag(factors) (X - 1 centresᵀ)ᵀ U over some rows.
struct Product {
  IndexSpan rows;                   ///< Ascending.
  const Matrix& vectors;            ///< U, a row for each of `rows`.
  std::span<const double> centres;  ///< Or empty. If given, U's columns must sum to 0.
  std::span<const double> factors;
};

/// The user's X, however it is stored. This is all that the solvers know of it, so they are
/// compiled once.
class Design {
 public:
  Design() = default;
  Design(const Design&) = delete;
  Design& operator=(const Design&) = delete;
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

  /// One vector of `columns()` entries for each column of U.
  [[nodiscard]] virtual std::vector<Vector> multiply(const Product& product) const = 0;
};

template <class = void>
[[nodiscard]] std::vector<Vector> uninitialised_vectors(Index count, Index size) {
  std::vector<Vector> vectors(to_size(count));
  for (Vector& vector : vectors) {
    vector.resize(size);
  }
  return vectors;
}

/// Dense storage with any strides. Column-major doubles are read in place, the rest tile by tile.
template <class Scalar>
class DenseDesign final : public Design {
 public:
  template <class Derived>
  DenseDesign(const Derived& x, Executor executor)
      : data_(x.data()),
        rows_(x.rows()),
        columns_(x.cols()),
        row_stride_(x.rowStride()),
        column_stride_(x.colStride()),
        by_rows_(Derived::IsRowMajor != 0),
        executor_(std::move(executor)) {}

  [[nodiscard]] Index rows() const override { return rows_; }
  [[nodiscard]] Index columns() const override { return columns_; }

  [[nodiscard]] Matrix gather(IndexSpan rows, IndexSpan columns) const override {
    Matrix block(std::ssize(rows), std::ssize(columns));
    for (Index column = 0; column < block.cols(); ++column) {
      for (Index row = 0; row < block.rows(); ++row) {
        block(row, column) = entry(at(rows, row), at(columns, column));
      }
    }
    return block;
  }

  [[nodiscard]] Matrix summarise(const Matrix& probes, std::optional<Index> anchor) const override {
    Matrix sums(sum_count + 1, columns_);
    for_each_strip([&](Chunk strip) {
      sums.middleCols(strip.begin, strip.size).setZero();
      for_each_tile(strip, {}, [&](const Tile& tile) {
        for (Index offset = 0; offset < tile.columns.size; ++offset) {
          const Index column = tile.columns.begin + offset;
          if (anchor && tile.rows.begin == 0) {
            sums(sum_count, column) = entry(*anchor, column);
          }
          add_column_sums(tile.data + offset * tile.stride, tile.rows, sums(sum_count, column),
                          probes, &sums(0, column));
        }
      });
    });
    return sums;
  }

  [[nodiscard]] std::vector<Vector> multiply(const Product& product) const override {
    std::vector<Vector> results = uninitialised_vectors(product.vectors.cols(), columns_);
    const Chunks groups{product.vectors.cols(), panel_width};
    std::vector<Panel> panels(to_size(groups.count()));
    for (Index group = 0; group < groups.count(); ++group) {
      at(panels, group) = pack_panel(product.vectors, groups[group]);
    }
    for_each_strip([&](Chunk strip) { multiply_strip(product, panels, strip, results); });
    return results;
  }

 private:
  static constexpr Index band_height = 8;  ///< Fills a cache line of a tile.

  [[nodiscard]] double entry(Index row, Index column) const {
    return static_cast<double>(data_[row * row_stride_ + column * column_stride_]);
  }

  void for_each_strip(const std::function<void(Chunk)>& work) const {
    const Chunks strips{columns_, columns_ > 2048 ? 256 : 32};
    for_each_local(executor_, strips.count(), [&](Index strip) { work(strips[strip]); });
  }

  void for_each_tile(Chunk strip, std::span<const double> centres,
                     const std::function<void(const Tile&)>& visit) const {
    const Chunks heights{rows_, by_rows_ ? 120 : 2040};
    const Chunks widths{strip.size, by_rows_ || reads_in_place(centres) ? strip.size : 16};
    Vector buffer;
    for (Index down = 0; down < heights.count(); ++down) {
      for (Index across = 0; across < widths.count(); ++across) {
        const Chunk columns{strip.begin + widths[across].begin, widths[across].size};
        visit(tile_of(heights[down], columns, centres, buffer));
      }
    }
  }

  [[nodiscard]] bool reads_in_place(std::span<const double> centres) const {
    return std::is_same_v<Scalar, double> && row_stride_ == 1 && centres.empty();
  }

  [[nodiscard]] Tile tile_of(Chunk rows, Chunk columns, std::span<const double> centres,
                             Vector& buffer) const {
    const Scalar* source = data_ + rows.begin * row_stride_ + columns.begin * column_stride_;
    if constexpr (std::is_same_v<Scalar, double>) {
      if (reads_in_place(centres)) {
        return {source, column_stride_, rows, columns};
      }
    }
    buffer.resize(std::max(buffer.size(), rows.size * columns.size));
    const Index banded = row_stride_ == 1 ? 0 : rows.size - rows.size % band_height;
    for (Index row = 0; row < banded; row += band_height) {
      copy_band(source + row * row_stride_, columns.size, rows.size, buffer.data() + row);
    }
    for (Index column = 0; column < columns.size; ++column) {
      const Scalar* from = source + column * column_stride_;
      auto to = buffer.segment(column * rows.size, rows.size);
      if (row_stride_ == 1) {
        to = Eigen::Map<const Eigen::VectorX<Scalar>>(from, rows.size).template cast<double>();
      }
      for (Index row = banded; row_stride_ != 1 && row < rows.size; ++row) {
        to(row) = static_cast<double>(from[row * row_stride_]);
      }
      if (!centres.empty()) {
        to.array() -= at(centres, columns.begin + column);
      }
    }
    return {buffer.data(), rows.size, rows, columns};
  }

  /// Transposes a few rows, and meanwhile asks for the next few.
  void copy_band(const Scalar* from, Index columns, Index stride, double* to) const {
    for (Index column = 0; column < columns; ++column, from += column_stride_, to += stride) {
      prefetch_ahead(from, (band_height + column % band_height) * row_stride_);
#pragma GCC unroll 8
      for (Index row = 0; row < band_height; ++row) {
        to[row] = static_cast<double>(from[row * row_stride_]);
      }
    }
  }

  void multiply_strip(const Product& product, const std::vector<Panel>& panels, Chunk strip,
                      std::vector<Vector>& results) const {
    Matrix sums = Matrix::Zero(panel_width * strip.size, std::ssize(panels));
    for_each_tile(strip, product.centres, [&](const Tile& tile) {
      for (Index index = 0; index < sums.cols(); ++index) {
        const Panel& panel = at(panels, index);
        const Index first = (tile.columns.begin - strip.begin) * panel.values.rows();
        multiply_tile(tile, product.rows, panel, &sums(first, index));
      }
    });
    for (Index vector = 0; vector < std::ssize(results); ++vector) {
      const Index height = at(panels, vector / panel_width).values.rows();
      const double* sum = &sums(vector % panel_width, vector / panel_width);
      for (Index column = strip.begin; column < strip.begin + strip.size; ++column) {
        at(results, vector)(column) =
            sum[(column - strip.begin) * height] * at(product.factors, column);
      }
    }
  }

  const Scalar* data_;
  Index rows_;
  Index columns_;
  Index row_stride_;
  Index column_stride_;
  bool by_rows_;
  Executor executor_;
};

/// Compressed columns. A pass costs the number of stored entries.
template <class Scalar, class StorageIndex>
class SparseDesign final : public Design {
 public:
  template <class Derived>
  SparseDesign(const Derived& x, Executor executor) : x_(x), executor_(std::move(executor)) {}

  [[nodiscard]] Index rows() const override { return x_.rows(); }
  [[nodiscard]] Index columns() const override { return x_.cols(); }
  [[nodiscard]] bool is_dense() const override { return false; }

  [[nodiscard]] Matrix gather(IndexSpan rows, IndexSpan columns) const override {
    Matrix block = Matrix::Zero(std::ssize(rows), std::ssize(columns));
    for (Index column = 0; column < block.cols() && !rows.empty(); ++column) {
      const Entries entries = entries_of(at(columns, column));
      auto row = rows.begin();
      for (auto entry = std::lower_bound(entries.rows.begin(), entries.rows.end(), rows.front());
           entry != entries.rows.end() && *entry <= rows.back(); ++entry) {
        row = std::lower_bound(row, rows.end(), *entry);
        if (*row == *entry) {
          block(row - rows.begin(), column) = entries.value(entry - entries.rows.begin());
        }
      }
    }
    return block;
  }

  [[nodiscard]] Matrix summarise(const Matrix& probes, std::optional<Index> anchor) const override {
    Matrix sums = Matrix::Zero(sum_count + 1, columns());
    const Index weighted_rows = (probes.col(0).array() > 0).count();
    for_each_column([&](Index column) {
      const Entries entries = entries_of(column);
      const auto weighted = [&](StorageIndex row) { return probes(row, 0) > 0; };
      if (anchor &&
          std::count_if(entries.rows.begin(), entries.rows.end(), weighted) == weighted_rows) {
        const auto found = std::lower_bound(entries.rows.begin(), entries.rows.end(), *anchor);
        sums(sum_count, column) = entries.value(found - entries.rows.begin());
      }
      for (Index index = 0; index < std::ssize(entries.rows); ++index) {
        add_column_sums(std::array{entries.value(index)}.data(), {at(entries.rows, index), 1},
                        sums(sum_count, column), probes, &sums(0, column));
      }
    });
    return sums;
  }

  [[nodiscard]] std::vector<Vector> multiply(const Product& product) const override {
    std::vector<Vector> results = uninitialised_vectors(product.vectors.cols(), columns());
    Matrix by_row = Matrix::Zero(product.vectors.cols(), rows());
    for (Index row = 0; row < std::ssize(product.rows); ++row) {
      by_row.col(at(product.rows, row)) = product.vectors.row(row).transpose();
    }
    const Chunks strips{columns(), 256};
    for_each_local(executor_, strips.count(), [&](Index strip) {
      Vector sum(by_row.rows());
      for (const Index column : indices_of(strips[strip])) {
        const Entries entries = entries_of(column);
        // A column with a zero in it has a mean that is comparable to its spread.
        const bool centred = !product.centres.empty() && std::ssize(entries.rows) == rows();
        const double centre = centred ? at(product.centres, column) : 0.0;
        sum.setZero();
        for (Index index = 0; index < std::ssize(entries.rows); ++index) {
          sum += (entries.value(index) - centre) * by_row.col(at(entries.rows, index));
        }
        for (Index vector = 0; vector < sum.size(); ++vector) {
          at(results, vector)(column) = sum(vector) * at(product.factors, column);
        }
      }
    });
    return results;
  }

 private:
  struct Entries {
    std::span<const StorageIndex> rows;
    const Scalar* values;

    [[nodiscard]] double value(Index index) const { return static_cast<double>(values[index]); }
  };

  [[nodiscard]] Entries entries_of(Index column) const {
    const Index begin = x_.outerIndexPtr()[column];
    const Index count =
        x_.isCompressed() ? x_.outerIndexPtr()[column + 1] - begin : x_.innerNonZeroPtr()[column];
    return {{x_.innerIndexPtr() + begin, to_size(count)}, x_.valuePtr() + begin};
  }

  void for_each_column(const std::function<void(Index)>& work) const {
    const Chunks strips{columns(), 256};
    for_each_local(executor_, strips.count(), [&](Index strip) {
      for (const Index column : indices_of(strips[strip])) {
        work(column);
      }
    });
  }

  Eigen::Ref<const Eigen::SparseMatrix<Scalar, Eigen::ColMajor, StorageIndex>> x_;
  Executor executor_;
};

/// Calls `use` with `x` as a Design. An expression that has no storage is evaluated first.
template <class Derived, class Use>
auto with_design(const Eigen::DenseBase<Derived>& x, const Executor& executor, const Use& use) {
  if constexpr ((Derived::Flags & Eigen::DirectAccessBit) != 0) {
    return use(DenseDesign<typename Derived::Scalar>(x.derived(), executor));
  } else {
    return with_design(typename Derived::PlainObject(x), executor, use);
  }
}

template <class Derived, class Use>
auto with_design(const Eigen::SparseMatrixBase<Derived>& x, const Executor& executor,
                 const Use& use) {
  using Sparse = SparseDesign<typename Derived::Scalar, typename Derived::StorageIndex>;
  return use(Sparse(x.derived(), executor));
}

/// A dense or sparse Eigen matrix or expression.
template <class T>
concept Table = EigenDense<T> || std::is_same_v<typename T::StorageKind, Eigen::Sparse>;

}  // namespace infolith::detail::regression
