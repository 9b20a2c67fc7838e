#pragma once

// Opt-in: sums of Gaussian densities on an NVIDIA GPU. Include it in an ordinary C++ file and link
// infolith::cuda, or in a file that nvcc compiles.

#include <algorithm>
#include <thread>

#include <infolith/core/executor.hpp>
#include <infolith/detail/device/device.hpp>

#ifdef __CUDACC__
#include <infolith/detail/device/cuda_runtime.cuh>
#endif

namespace infolith {
namespace detail::device {

[[nodiscard]] std::shared_ptr<const Device> open_linked_gpu(Index gpu, Index threads);

}  // namespace detail::device

struct CudaExecutorOptions {
  Index device = 0;  ///< CUDA's number for the GPU.
  Executor host{};   ///< Runs the model and all other work.
};

/// An executor that sends large sums of Gaussian densities to a GPU. Results repeat exactly on one
/// GPU, and each sum is within 1e-4 nats of the processor's.
/// @throws std::runtime_error if there is no GPU or no driver.
/// @throws std::invalid_argument if there is none of that number.
[[nodiscard]] inline Executor cuda_executor(const CudaExecutorOptions& options = {}) {
  detail::Checks{"cuda_executor"}.at_least("device", options.device, 0);
  const Index threads = std::max<Index>(
      {detail::ExecutorAccess::threads(options.host), std::thread::hardware_concurrency(), 1});
#ifdef __CUDACC__
  auto gpu = detail::device::open_gpu(options.device, threads);
#else
  auto gpu = detail::device::open_linked_gpu(options.device, threads);
#endif
  return detail::ExecutorAccess::beside(std::move(gpu), options.host);
}

}  // namespace infolith
