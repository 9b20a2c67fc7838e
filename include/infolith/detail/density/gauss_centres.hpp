#pragma once

// What the processor's kernel and a device's both read. It needs neither Eigen nor C++20.

#include <cstddef>

#ifdef __CUDACC__
#define INFOLITH_ANYWHERE __host__ __device__
#else
#define INFOLITH_ANYWHERE
#endif

namespace infolith::detail {

/// How the exponent of outcome y and centre c is formed, on top of the centre's bias.
enum class GaussForm {
  product,     ///< y . c; the squared norms are in the bias and outside the kernel
  difference,  ///< -|y - c|^2
  scaled,      ///< -|(y - c) * precision|^2
  affine,      ///< -|y * precision - c|^2, the same with c already scaled
};

/// Adds one coordinate to an exponent, or to a SIMD vector of them. Only two forms read the
/// precision.
template <GaussForm form, class Value, class Real>
[[gnu::always_inline]] INFOLITH_ANYWHERE inline void add_coordinate(
    Value& exponent, Value y, Real position, [[maybe_unused]] Real precision) {
  if constexpr (form == GaussForm::product) {
    exponent += y * position;
  } else if constexpr (form == GaussForm::affine) {
    const Value distance = y * precision - position;
    exponent -= distance * distance;
  } else {
    Value distance = position - y;
    if constexpr (form == GaussForm::scaled) {
      distance *= precision;
    }
    exponent -= distance * distance;
  }
}

template <GaussForm form>
inline constexpr bool has_precisions = form == GaussForm::scaled || form == GaussForm::affine;

/// Columns of `dimension` numbers for each centre.
template <class Real>
struct GaussCentres {
  std::ptrdiff_t dimension = 0;
  const Real* positions = nullptr;
  const Real* biases = nullptr;
  const Real* precisions = nullptr;
};

}  // namespace infolith::detail
