#include <mpi.h>
#include <omp.h>

#if !defined(_OPENMP) || !defined(OMPI_SKIP_MPICXX) || !__has_include(<infolith/core.hpp>)
#error "a target lacks its usage requirements"
#endif

int main() {
  int started = 0;
  return MPI_Initialized(&started) == MPI_SUCCESS && omp_get_max_threads() > 0 ? 0 : 1;
}
