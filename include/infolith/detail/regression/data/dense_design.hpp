#pragma once

#include <infolith/detail/numeric/simd.hpp>
#include <infolith/detail/regression/data/design.hpp>

namespace infolith::detail::regression {

/// The passes over dense storage, which read it tile by tile as column-major doubles.
class DenseDesign : public Design {
 public:
  [[nodiscard]] Index rows() const final { return rows_; }
  [[nodiscard]] Index columns() const final { return columns_; }
  [[nodiscard]] INFOLITH_ENGINE Matrix summarise(const Matrix& probes,
                                                 std::optional<Index> anchor) const final;
  INFOLITH_ENGINE void multiply(const Product& product, Targets targets) const final;

 protected:
  /// Writes a block of X as column-major doubles.
  virtual void copy(Chunk rows, Chunk columns, double* to) const = 0;

  Index rows_ = 0;
  Index columns_ = 0;
  Index row_stride_ = 0;
  Index column_stride_ = 0;
  bool by_rows_ = false;
  const double* in_place_ = nullptr;  ///< The entries, if they need no copy.
  Executor executor_;

 private:
  template <class Visit>
  void for_each_tile(Chunk strip, std::span<const double> centres, const Visit& visit) const;
};

/// Stored entries of any scalar type, with any strides. `owner` keeps them alive if X does not.
template <class Scalar>
class StridedDesign final : public DenseDesign {
 public:
  template <class Derived>
  StridedDesign(const Derived& x, const Executor& executor, std::shared_ptr<const void> owner = {})
      : data_(x.data()), owner_(std::move(owner)) {
    rows_ = x.rows();
    columns_ = x.cols();
    row_stride_ = x.rowStride();
    column_stride_ = x.colStride();
    by_rows_ = Derived::IsRowMajor != 0;
    executor_ = executor;
    if constexpr (std::is_same_v<Scalar, double>) {
      in_place_ = row_stride_ == 1 ? data_ : nullptr;
    }
  }

  [[nodiscard]] Matrix gather(IndexSpan rows, IndexSpan columns) const override {
    if (!rows.empty() && rows.back() - rows.front() + 1 == std::ssize(rows)) {
      Matrix block(std::ssize(rows), std::ssize(columns));
      for (Index column = 0; column < block.cols(); ++column) {
        copy({rows.front(), block.rows()}, {at(columns, column), 1}, &block(0, column));
      }
      return block;
    }
    return filled_matrix(std::ssize(rows), std::ssize(columns), [&](Index row, Index column) {
      return static_cast<double>(
          data_[at(columns, column) * column_stride_ + at(rows, row) * row_stride_]);
    });
  }

 private:
  static constexpr Index band_height = 8;  ///< Fills a cache line of a tile.

  void copy(Chunk rows, Chunk columns, double* to) const override {
    const Scalar* source = data_ + rows.begin * row_stride_ + columns.begin * column_stride_;
    const Index banded = row_stride_ == 1 ? 0 : rows.size - rows.size % band_height;
    for (Index row = 0; row < banded; row += band_height) {
      copy_band(source + row * row_stride_, columns.size, rows.size, to + row);
    }
    for (Index column = 0; column < columns.size; ++column, to += rows.size) {
      const Scalar* from = source + column * column_stride_;
      for (Index row = banded; row < rows.size; ++row) {
        to[row] = static_cast<double>(from[row * row_stride_]);
      }
    }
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

  const Scalar* data_;
  std::shared_ptr<const void> owner_;
};

#ifdef INFOLITH_SEPARATE_COMPILATION
extern template class StridedDesign<double>;
extern template class StridedDesign<float>;
#endif

/// `x` as a Design that refers to it. An expression that has no storage is evaluated first.
template <class Derived>
[[nodiscard]] OwnedDesign design_of(const Eigen::DenseBase<Derived>& x, const Executor& executor) {
  using Strided = StridedDesign<typename Derived::Scalar>;
  if constexpr ((Derived::Flags & Eigen::DirectAccessBit) != 0) {
    return std::make_unique<Strided>(x.derived(), executor);
  } else {
    const auto values = std::make_shared<typename Derived::PlainObject>(x);
    return std::make_unique<Strided>(*values, executor, values);
  }
}

}  // namespace infolith::detail::regression

#ifndef INFOLITH_SEPARATE_COMPILATION
#include <infolith/detail/regression/data/dense_design.ipp>
#endif
