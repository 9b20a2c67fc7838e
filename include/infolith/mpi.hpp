#pragma once

// Opt-in: link infolith::mpi. Every rank makes the same calls, in the same order, with the same
// arguments and seeds, and gets the same results as one process would.

#include <infolith/detail/mpi/cluster.hpp>

namespace infolith {

struct MpiExecutorOptions {
  Index threads = 1;  ///< OpenMP threads in each rank. More than 1 needs MPI_THREAD_FUNNELED.
};

/// An executor that spreads work over the ranks of `communicator`. Creating it is collective. So is
/// destroying its last copy, unless it is on MPI_COMM_WORLD, an exception destroys it, or
/// MPI_Finalize has come first. An exception or a cancellation on one rank ends a call on all.
/// @throws std::invalid_argument if MPI is not initialised or the communicator is null.
[[nodiscard]] inline Executor mpi_executor(MPI_Comm communicator,
                                           const MpiExecutorOptions& options = {}) {
  const detail::Checks check{"mpi_executor"};
  int initialised = 0;
  MPI_Initialized(&initialised);
  int finalized = 0;
  MPI_Finalized(&finalized);
  check.that(initialised != 0 && finalized == 0, "call it between MPI_Init and MPI_Finalize");
  int level = 0;
  MPI_Query_thread(&level);
  check.that(options.threads <= 1 || level >= MPI_THREAD_FUNNELED, "threads is ", options.threads,
             ", which needs MPI_Init_thread with MPI_THREAD_FUNNELED");
  check.that(communicator != MPI_COMM_NULL, "communicator must not be MPI_COMM_NULL");
  Executor local = Executor::threads(options.threads);
  return detail::ExecutorAccess::over(
      std::make_shared<const detail::MpiCluster>(communicator, options.threads), std::move(local));
}

}  // namespace infolith
