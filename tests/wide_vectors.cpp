// The SIMD kernels and Eigen's reductions, compiled for AVX-512 on any x86 processor.

#include <infolith/detail/density/gauss_transform.hpp>
#include <infolith/detail/regression/data/kernels.hpp>

namespace detail = infolith::detail;

double gauss_kernel(const detail::GaussTransform& transform, const detail::Columns& outcomes) {
  return transform(outcomes).log_totals().sum();
}

void regression_kernel(const detail::regression::Matrix& rows, detail::regression::Matrix& sums) {
  detail::regression::add_self_product(rows, sums, infolith::Executor::serial());
  detail::regression::add_tile_sums(detail::regression::tile_of(rows), rows, sums.data());
}
