#pragma once

// How a file's compiler flags reach the library. docs/architecture.md explains both macros.

// A log density of -infinity is legal and a NaN is an error; finite-math modes can tell neither.
#if defined(__FAST_MATH__) || (defined(__FINITE_MATH_ONLY__) && __FINITE_MATH_ONLY__)
#error "infolith needs infinities and NaNs: compile without -ffast-math and -ffinite-math-only"
#endif

// The kernels round by adding and subtracting a constant, which reassociation would cancel. Clang
// does not announce that mode, so `simd_exp2` turns it off there.
#ifdef __ASSOCIATIVE_MATH__
#error \
    "infolith needs sums in their order: compile without -funsafe-math-optimizations and -fassociative-math"
#endif

// clang-format off
#include <infolith/detail/intrinsics.hpp>
#include <Eigen/Core>
// clang-format on

/// Marks a function of the engine. A header declares it, and an .ipp file defines it.
#ifdef INFOLITH_SEPARATE_COMPILATION
#define INFOLITH_ENGINE
#else
#define INFOLITH_ENGINE inline
#endif

/// Marks a function that decides whether the user's code may run on threads. The tag is part of its
/// symbol, so the linker never gives one file the copy that was compiled for another.
#ifdef _OPENMP
#define INFOLITH_FRONT [[gnu::abi_tag("with_openmp")]]
#else
#define INFOLITH_FRONT [[gnu::abi_tag("without_openmp")]]
#endif

#ifdef INFOLITH_SEPARATE_COMPILATION
namespace infolith::detail {

#if defined(__AVX512F__)
using VectorInstructions = struct Avx512;
#elif defined(__AVX2__)
using VectorInstructions = struct Avx2;
#elif defined(__AVX__)
using VectorInstructions = struct Avx;
#else
using VectorInstructions = struct BaselineVectors;
#endif

template <int bytes>
struct EigenAlignment;

/// Every file calls this under its own flags, and the engine defines it under the engine's. Where
/// they differ, the program fails to link; it would otherwise free memory by the wrong alignment.
INFOLITH_FRONT bool engine_built_with_the_same_flags(
    VectorInstructions* = nullptr, EigenAlignment<EIGEN_MAX_ALIGN_BYTES>* = nullptr);
[[maybe_unused]] static const bool flags_suit_the_engine = engine_built_with_the_same_flags();

}  // namespace infolith::detail
#endif
