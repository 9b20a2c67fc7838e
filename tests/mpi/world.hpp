#pragma once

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
  ~World() {
    executor = Executor{};
    MPI_Finalize();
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
