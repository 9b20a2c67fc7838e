#pragma once

// A log density of -infinity is legal and a NaN is an error; finite-math modes can tell neither.
#if defined(__FAST_MATH__) || (defined(__FINITE_MATH_ONLY__) && __FINITE_MATH_ONLY__)
#error "infolith needs infinities and NaNs: compile without -ffast-math and -ffinite-math-only"
#endif

#include <algorithm>
#include <cstddef>
#include <iterator>
#include <limits>
#include <type_traits>

// clang-format off
#include <infolith/detail/intrinsics.hpp>
#include <Eigen/Core>
// clang-format on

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

/// An element of a standard container, by signed index.
template <class Container>
[[nodiscard]] constexpr decltype(auto) at(Container& container, Index index) {
  return container[static_cast<std::size_t>(index)];
}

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

}  // namespace detail
}  // namespace infolith
