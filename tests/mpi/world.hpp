#pragma once

#include <cstdlib>

#include <infolith/mpi.hpp>

namespace infolith::test {

/// MPI, from its first use to the end of the test program. Every rank runs every test.
class World {
 public:
  World() {
    int provided = 0;
    MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    executor = mpi_executor(MPI_COMM_WORLD);
  }
  World(const World&) = delete;
  World& operator=(const World&) = delete;
  /// The executor outlives MPI, and must then refuse work. No test case runs so late, so the status
  /// tells.
  ~World() {
    MPI_Finalize();
    try {
      std::ignore = executor.map(1, [](Index i) { return i; });
    } catch (const std::invalid_argument&) {
      return;
    }
    std::_Exit(EXIT_FAILURE);
  }

  [[nodiscard]] static int sum(int own) {
    MPI_Allreduce(MPI_IN_PLACE, &own, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    return own;
  }

  int rank = 0;
  int size = 1;
  Executor executor;
};

inline const World& world() {
  static const World instance;
  return instance;
}

}  // namespace infolith::test
