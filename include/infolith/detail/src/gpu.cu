// The one file of the target infolith::cuda. With it, nvcc need not compile the user's files.

#include <infolith/detail/device/cuda_runtime.cuh>

namespace infolith::detail::device {

std::shared_ptr<const Device> open_linked_gpu(Index gpu, Index threads) {
  return open_gpu(gpu, threads);
}

}  // namespace infolith::detail::device
