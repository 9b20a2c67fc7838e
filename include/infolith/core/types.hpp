#pragma once

#include <algorithm>
#include <cstddef>
#include <iterator>
#include <limits>
#include <numeric>
#include <span>
#include <type_traits>
#include <vector>

#include <infolith/detail/config.hpp>

namespace infolith {

/// The signed type of every count and index.
using Index = Eigen::Index;

namespace detail {

inline constexpr double infinity = std::numeric_limits<double>::infinity();
inline constexpr double epsilon = std::numeric_limits<double>::epsilon();
inline constexpr double log_two_pi = 1.8378770664093454836;

template <class T>
concept Arithmetic = std::is_arithmetic_v<std::remove_cvref_t<T>>;

template <class Derived>
void accepts_dense(const Eigen::DenseBase<Derived>&);

/// Any dense Eigen matrix, array, map or expression.
template <class T>
concept EigenDense = requires(const std::remove_cvref_t<T>& x) {
  detail::accepts_dense(x);
};

/// An Eigen matrix or array that owns its coefficients.
template <class T>
concept EigenPlain = EigenDense<T> &&
    std::is_base_of_v<typename std::remove_cvref_t<T>::PlainObject, std::remove_cvref_t<T>>;

/// An element of a standard container, by signed index. As an object, it hides any function of that
/// name beside the user's types.
inline constexpr auto at = [](auto& container, Index index) -> decltype(auto) {
  return container[static_cast<std::size_t>(index)];
};

[[nodiscard]] constexpr std::size_t to_size(Index count) { return static_cast<std::size_t>(count); }

/// Consecutive indices: one work item's share of a longer loop.
struct Chunk {
  Index begin = 0;
  Index size = 0;
};

/// Cuts `total` indices into chunks of `length`. The cut never depends on the executor, so neither
/// does a sum taken chunk by chunk.
struct Chunks {
  Index total = 0;
  Index length = 1;

  [[nodiscard]] constexpr Index count() const { return (total + length - 1) / length; }
  [[nodiscard]] constexpr Chunk operator[](Index chunk) const {
    const Index begin = chunk * length;
    return {begin, std::min(length, total - begin)};
  }
};

/// Points as columns that are contiguous whatever Eigen's default storage order.
template <class Real>
using PointColumns = Eigen::Matrix<Real, Eigen::Dynamic, Eigen::Dynamic, Eigen::ColMajor>;
using Columns = PointColumns<double>;

using Indices = std::vector<Index>;
using IndexSpan = std::span<const Index>;

[[nodiscard]] inline Indices indices_of(Chunk chunk) {
  Indices indices(to_size(chunk.size));
  std::iota(indices.begin(), indices.end(), chunk.begin);
  return indices;
}

}  // namespace detail
}  // namespace infolith
