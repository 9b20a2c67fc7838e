#pragma once

// GCC 12's AVX-512 intrinsics make an undefined vector as `__Y = __Y`, and the compiler then
// reports that as uninitialised wherever Eigen inlines one. A pragma silences the lines that it
// encloses, so reading the compiler's header here, before Eigen does, leaves the warnings on for
// all other code.
#if defined(__AVX512F__) && defined(__GNUC__) && !defined(__clang__) && __GNUC__ < 13
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wuninitialized"
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#include <immintrin.h>
#pragma GCC diagnostic pop
#endif
