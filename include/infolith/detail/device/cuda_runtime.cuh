#pragma once

// The only file that calls CUDA. Each host thread has its own stream, so their copies and kernels
// overlap.

#include <cstdint>
#include <stdexcept>
#include <string>

#include <cuda_runtime.h>

#include <infolith/detail/device/tiled_device.hpp>

namespace infolith::detail::device {

inline void require(cudaError_t status, const char* what) {
  if (status != cudaSuccess) {
    cudaGetLastError();  // or the user's next check would report it
    throw std::runtime_error(std::string("cuda_executor: ") + what + ": " +
                             cudaGetErrorString(status));
  }
}

/// Makes a GPU the calling thread's own for a while, and then restores the user's choice.
class OnGpu {
 public:
  explicit OnGpu(int gpu) : gpu_(gpu), before_(gpu) {
    cudaGetDevice(&before_);
    cudaSetDevice(gpu);  // a failure shows in the call that follows
  }
  OnGpu(const OnGpu&) = delete;
  ~OnGpu() {
    if (before_ != gpu_) {
      cudaSetDevice(before_);
    }
  }

 private:
  int gpu_;
  int before_;
};

inline constexpr int block_threads = 128;

template <class Kernel>
__global__ void __launch_bounds__(block_threads) run_threads(Index threads, Kernel kernel) {
  const Index thread = static_cast<Index>(blockIdx.x) * block_threads + threadIdx.x;
  if (thread < threads) {
    kernel(thread);
  }
}

class CudaRuntime {
  struct Free {
    int gpu;
    void operator()(void* memory) const {
      const OnGpu here(gpu);
      cudaFreeAsync(memory, cudaStreamPerThread);
    }
  };

 public:
  template <class T>
  struct Buffer {
    std::unique_ptr<void, Free> memory;
    [[nodiscard]] T* data() const { return static_cast<T*>(memory.get()); }
  };

  /// It has a pool of memory of its own, which keeps what it has taken until the last copy is gone.
  explicit CudaRuntime(int gpu) : gpu_(gpu) {
    cudaMemPoolProps properties{};
    properties.allocType = cudaMemAllocationTypePinned;
    properties.location.type = cudaMemLocationTypeDevice;
    properties.location.id = gpu;
    cudaMemPool_t pool = nullptr;
    require(cudaMemPoolCreate(&pool, &properties), "the GPU has no pools of memory");
    pool_.reset(pool, cudaMemPoolDestroy);
    std::uint64_t kept = UINT64_MAX;
    require(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &kept),
            "the GPU's pool cannot keep memory");
  }

  template <class T>
  [[nodiscard]] Buffer<T> allocate(Index count) const {
    const OnGpu here(gpu_);
    void* memory = nullptr;
    require(cudaMallocFromPoolAsync(&memory, bytes<T>(count), pool_.get(), cudaStreamPerThread),
            "the GPU gave no memory");
    return {{memory, Free{gpu_}}};
  }

  /// It waits for the copy, so `values` may be freed at once.
  template <class T>
  [[nodiscard]] Buffer<T> upload(const T* values, Index count) const {
    Buffer<T> buffer = allocate<T>(count);
    copy(buffer.data(), values, bytes<T>(count), cudaMemcpyHostToDevice);
    return buffer;
  }

  template <class T>
  void download(const Buffer<T>& buffer, T* values, Index count) const {
    copy(values, buffer.data(), bytes<T>(count), cudaMemcpyDeviceToHost);
  }

  template <class Kernel>
  void run(Index threads, const Kernel& kernel) const {
    const OnGpu here(gpu_);
    run_threads<<<static_cast<unsigned>(divide_up(threads, block_threads)), block_threads, 0,
                  cudaStreamPerThread>>>(threads, kernel);
    require(cudaGetLastError(), "a kernel did not start; is it compiled for this GPU?");
  }

 private:
  template <class T>
  [[nodiscard]] static std::size_t bytes(Index count) {
    return static_cast<std::size_t>(count) * sizeof(T);
  }

  void copy(void* to, const void* from, std::size_t size, cudaMemcpyKind direction) const {
    const OnGpu here(gpu_);
    require(cudaMemcpyAsync(to, from, size, direction, cudaStreamPerThread), "a copy failed");
    require(cudaStreamSynchronize(cudaStreamPerThread), "a kernel or a copy failed");
  }

  int gpu_;
  std::shared_ptr<std::remove_pointer_t<cudaMemPool_t>> pool_;
};

/// With room for `threads` concurrent calls in half of the memory that is free now.
[[nodiscard]] inline std::shared_ptr<const Device> open_gpu(Index gpu, Index threads) {
  constexpr Index greatest_tile = Index{1} << 28;
  int count = 0;
  require(cudaGetDeviceCount(&count), "it needs an NVIDIA GPU and its driver");
  if (gpu >= count) {
    throw std::invalid_argument("cuda_executor: device must be below the number of GPUs, " +
                                std::to_string(count) + ", but is " + std::to_string(gpu));
  }
  const OnGpu here(static_cast<int>(gpu));
  std::size_t free = 0;
  std::size_t total = 0;
  require(cudaMemGetInfo(&free, &total), "the GPU is not available");
  return std::make_shared<TiledDevice<CudaRuntime>>(
      CudaRuntime(static_cast<int>(gpu)),
      std::min(static_cast<Index>(free) / (6 * threads), greatest_tile));
}

}  // namespace infolith::detail::device
