// Built with flags that let the compiler reorder sums. It must be refused, or else be right.

#include <cmath>

#include <infolith/detail/numeric/simd.hpp>

int main(int argc, char** /*argv*/) {
  namespace detail = infolith::detail;
  const double x = -0.3 * argc;  // unknown to the optimiser
  const double found = detail::simd_exp2<double>(detail::simd_fill<double>(x))[0];
  return std::abs(found - std::exp2(x)) < 2e-9 ? 0 : 1;  // as simd.hpp states
}
