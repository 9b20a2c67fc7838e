#pragma once

// The library's vector operations, in the vector extension of GCC and Clang. Eigen's exp handles
// every input to full precision, and costs twice what the Gauss kernel needs.

#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <limits>
#include <numbers>

#include <infolith/core/types.hpp>

#if defined(__AVX512F__) || defined(__FMA__)
#include <immintrin.h>
#elif defined(__aarch64__)
#include <arm_neon.h>
#endif

namespace infolith::detail {

#if defined(__AVX512F__)
inline constexpr int simd_bytes = 64;
#elif defined(__AVX__)
inline constexpr int simd_bytes = 32;
#else
inline constexpr int simd_bytes = 16;
#endif

template <class Real>
struct Simd;

// `powers` holds the minimax polynomial for (2^r - 1) / r on [-1/2, 1/2], highest power first. It
// gives 2^r to a relative error of 3e-6 in float and 2e-9 in double.
template <>
struct Simd<float> {
  using Vector = float __attribute__((vector_size(simd_bytes)));
  using Bits = std::uint32_t __attribute__((vector_size(simd_bytes)));
  static constexpr std::array<float, 4> powers{0.009582853F, 0.05590643F, 0.24024099F, 0.69312419F};
};

template <>
struct Simd<double> {
  using Vector = double __attribute__((vector_size(simd_bytes)));
  using Bits = std::uint64_t __attribute__((vector_size(simd_bytes)));
  static constexpr std::array<double, 6> powers{0.0001535336205907, 0.001339887458833,
                                                0.0096184373585,    0.05550332470703,
                                                0.2402264791361,    0.6931472028553};
};

template <class Real>
using SimdVector = typename Simd<Real>::Vector;

template <class Real>
inline constexpr Index simd_lanes = simd_bytes / sizeof(Real);

template <class Real>
[[nodiscard, gnu::always_inline]] inline SimdVector<Real> simd_fill(Real value) {
  return value - SimdVector<Real>{};
}

template <class Real>
[[nodiscard, gnu::always_inline]] inline SimdVector<Real> simd_load(const Real* source) {
  SimdVector<Real> vector;
  std::memcpy(&vector, source, sizeof vector);
  return vector;
}

template <class Real>
[[gnu::always_inline]] inline void simd_store(Real* target, SimdVector<Real> vector) {
  std::memcpy(target, &vector, sizeof vector);
}

template <class Vector>
[[nodiscard, gnu::always_inline]] inline Vector simd_max(Vector a, Vector b) {
  return a > b ? a : b;
}

/// a b + c, in one instruction where there is one, whatever the optimiser would choose to fuse.
[[nodiscard, gnu::always_inline]] inline SimdVector<double> simd_multiply_add(
    SimdVector<double> a, SimdVector<double> b, SimdVector<double> c) {
#if defined(__AVX512F__)
  return _mm512_fmadd_pd(a, b, c);
#elif defined(__FMA__)
  return _mm256_fmadd_pd(a, b, c);
#elif defined(__aarch64__)
  return vfmaq_f64(c, a, b);
#else
  return a * b + c;
#endif
}

/// The sum of the lanes of a vector of doubles, half by half.
template <class Vector>
[[nodiscard, gnu::always_inline]] inline double simd_sum(Vector v) {
  if constexpr (sizeof v == 64) {
    return simd_sum(__builtin_shufflevector(v, v, 0, 1, 2, 3) +
                    __builtin_shufflevector(v, v, 4, 5, 6, 7));
  } else if constexpr (sizeof v == 32) {
    return (v[0] + v[2]) + (v[1] + v[3]);
  } else {
    return v[0] + v[1];
  }
}

/// A vector that stays in a register. GCC would load it again for each use, which is a third
/// slower.
[[nodiscard, gnu::always_inline]] inline SimdVector<double> simd_load_once(const double* source) {
  SimdVector<double> vector = simd_load(source);
#ifdef __FMA__
  __asm__("" : "+x"(vector));
#endif
  return vector;
}

/// Starts to load what lies `offset` entries on. That may be outside the array, so no pointer to it
/// is formed by arithmetic.
template <class Scalar>
[[gnu::always_inline]] inline void prefetch_ahead(const Scalar* entry, Index offset) {
  const auto bytes = static_cast<std::uintptr_t>(offset) * sizeof(Scalar);
  __builtin_prefetch(std::bit_cast<const void*>(std::bit_cast<std::uintptr_t>(entry) + bytes));
}

inline constexpr double rough_log_error = 0.06;

/// At most `rough_log_error` below log x, and never above. Read as a whole number, the bits of a
/// positive double follow log x along straight lines between the powers of two.
[[nodiscard, gnu::always_inline]] inline SimdVector<double> simd_rough_log(SimdVector<double> x) {
#ifdef __clang__
#pragma clang fp reassociate(off)
#endif
  using Bits = Simd<double>::Bits;
  constexpr double carrier = 0x1p52;  // a whole number in its lowest bits adds to it exactly
  const Bits upper = (std::bit_cast<Bits>(x) >> 12U) | std::bit_cast<std::uint64_t>(carrier);
  return (std::bit_cast<SimdVector<double>>(upper) - (carrier + 1023 * 0x1p40)) *
         (0x1p-40 * std::numbers::ln2);
}

inline constexpr int least_exp2 = -60;

/// 2^x for x <= 0. It is exactly 1 at 0, and stops falling at 2^-60, so that neither it nor a
/// product of two is subnormal.
template <class Real>
[[nodiscard, gnu::always_inline]] inline SimdVector<Real> simd_exp2(SimdVector<Real> x) {
#ifdef __clang__
#pragma clang fp reassociate(off)
#endif
  using Limits = std::numeric_limits<Real>;
  using Bits = typename Simd<Real>::Bits;
  constexpr int mantissa = Limits::digits - 1;
  // Adding this rounds x to a whole number and leaves its biased exponent in the lowest bits.
  constexpr Real rounder = Real{1.5} * Real{1LL << mantissa} + Real{Limits::max_exponent - 1};
  x = simd_max(x, simd_fill<Real>(least_exp2));
  const SimdVector<Real> rounded = x + rounder;
  const SimdVector<Real> rest = x - (rounded - rounder);
  SimdVector<Real> power = simd_fill(Simd<Real>::powers[0]);
#pragma GCC unroll 8
  for (std::size_t k = 1; k < Simd<Real>::powers.size(); ++k) {
    power = power * rest + Simd<Real>::powers[k];
  }
  const Bits exponent = std::bit_cast<Bits>(rounded) << mantissa;
  return (power * rest + Real{1}) * std::bit_cast<SimdVector<Real>>(exponent);
}

}  // namespace infolith::detail
