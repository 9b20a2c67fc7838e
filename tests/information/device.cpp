// The GPU's kernels and their tiling, run by plain loops.

#include <atomic>

#include <infolith/detail/device/tiled_device.hpp>

#include "support/device_checks.hpp"

namespace infolith::test {
namespace {

struct LoopRuntime {
  template <class T>
  struct Buffer {
    std::unique_ptr<std::vector<T>> values;
    [[nodiscard]] T* data() const { return values->data(); }
  };

  template <class T>
  [[nodiscard]] Buffer<T> allocate(Index count) const {
    return {std::make_unique<std::vector<T>>(count)};
  }

  template <class T>
  [[nodiscard]] Buffer<T> upload(const T* values, Index count) const {
    return {std::make_unique<std::vector<T>>(values, values + count)};
  }

  template <class T>
  void download(const Buffer<T>& buffer, T* values, Index count) const {
    std::copy_n(buffer.data(), count, values);
  }

  template <class Kernel>
  void run(Index threads, const Kernel& kernel) const {
    ++*launches;
    while (threads > 0) {
      kernel(--threads);
    }
  }

  std::atomic<Index>* launches;
};

detail::SharedDevice loop_device(Index tile_bytes, std::atomic<Index>& launches) {
  return std::make_shared<detail::device::TiledDevice<LoopRuntime>>(LoopRuntime{&launches},
                                                                    tile_bytes);
}

}  // namespace

TEST_CASE("a device's kernels give the direct sums, in one tile or in many") {
  std::atomic<Index> launches = 0;
  check_device_sums(loop_device(GENERATE(1, 1 << 28), launches));
  CHECK(launches > 0);
}

TEST_CASE("a device's memory changes no bit") {
  Rng rng{2};
  const detail::GaussPoints points{detail::normal_matrix(5, 1500, rng)};
  const detail::Columns outcomes = detail::normal_matrix(5, 300, rng);
  std::atomic<Index> few = 0;
  std::atomic<Index> many = 0;
  const detail::BlockSums whole =
      gauss_sums(points, {}, 4, loop_device(1 << 28, few))(outcomes, false);
  const detail::BlockSums tiled =
      gauss_sums(points, {}, 4, loop_device(10'000, many))(outcomes, false);
  CHECK(((whole.sums == tiled.sums).all() && (whole.shift == tiled.shift).all() && many > 4 * few));
}

TEST_CASE("estimates, batches and policies use an executor's device") {
  std::atomic<Index> launches = 0;
  const Executor executor = detail::ExecutorAccess::beside(loop_device(1 << 28, launches), {});
  const auto check_use = [&] { CHECK(launches.exchange(0) > 0); };
  check_device_estimates(executor, check_use);
  check_device_policies(executor, check_use);
}

}  // namespace infolith::test
