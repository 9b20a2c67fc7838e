#include <infolith/cuda.cuh>

#include "support/device_checks.hpp"

namespace infolith::test {

TEST_CASE("A GPU that does not exist is an error that says so") {
  CHECK_THROWS_WITH(cuda_executor({.device = -1}), mentions("device"));
  CHECK_THROWS_WITH(cuda_executor({.device = 1'000'000}),
                    mentions("number of GPUs") || mentions("an NVIDIA GPU and its driver"));
}

TEST_CASE("A GPU gives the processor's sums and estimates", "[gpu]") {
  Executor gpu;
  try {
    gpu = cuda_executor();
  } catch (const std::runtime_error& error) {
    WARN("SKIPPED: " << error.what());
    return;
  }
  check_device_sums(detail::ExecutorAccess::device(gpu));
  check_device_estimates(gpu);
  check_device_policies(gpu);
}

}  // namespace infolith::test
