#pragma once

#include <memory>
#include <utility>

#include <infolith/core/types.hpp>

namespace infolith::detail {

/// A matrix of floats or doubles in any storage order, which is cheap to copy.
template <class Scalar>
struct StridedMatrix {
  using Vector = Eigen::Map<const Eigen::ArrayX<Scalar>, 0, Eigen::InnerStride<>>;
  using Packed = Eigen::Map<const Eigen::ArrayX<Scalar>>;

  const Scalar* data = nullptr;
  Index rows = 0;
  Index columns = 0;
  Index row_step = 0;
  Index column_step = 0;
  std::shared_ptr<const void> owner{};

  [[nodiscard]] double operator()(Index row, Index column) const {
    return data[row * row_step + column * column_step];
  }
  [[nodiscard]] Vector column(Index index) const {
    return {data + index * column_step, rows, Eigen::InnerStride<>(row_step)};
  }
  /// The same for a `row_step` of 1, in a form that Eigen vectorises.
  [[nodiscard]] Packed packed_column(Index index) const {
    return {data + index * column_step, rows};
  }
  [[nodiscard]] StridedMatrix transposed() const {
    return {data, columns, rows, column_step, row_step, owner};
  }
};

template <class Matrix>
using StridedScalar =
    std::conditional_t<std::is_same_v<typename std::remove_cvref_t<Matrix>::Scalar, float>, float,
                       double>;

/// Refers to stored floats or doubles. It takes over a temporary matrix and evaluates anything
/// else.
template <EigenDense Matrix>
[[nodiscard]] auto strided_matrix(Matrix&& matrix) {
  using Type = std::remove_cvref_t<Matrix>;
  using Scalar = StridedScalar<Matrix>;
  constexpr bool stored = (Type::Flags & Eigen::DirectAccessBit) != 0;
  const auto view = [](const auto& m, std::shared_ptr<const void> owner) {
    return StridedMatrix<Scalar>{m.data(),      m.rows(),      m.cols(),
                                 m.rowStride(), m.colStride(), std::move(owner)};
  };
  if constexpr (!stored || !std::is_same_v<typename Type::Scalar, Scalar>) {
    const auto owner =
        std::make_shared<Eigen::MatrixX<Scalar>>(matrix.template cast<Scalar>().matrix());
    return view(*owner, owner);
  } else if constexpr (EigenPlain<Type> && !std::is_lvalue_reference_v<Matrix>) {
    const auto owner = std::make_shared<Type>(std::forward<Matrix>(matrix));
    return view(*owner, owner);
  } else {
    return view(matrix, nullptr);
  }
}

}  // namespace infolith::detail
