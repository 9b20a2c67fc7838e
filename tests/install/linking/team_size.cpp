// Compiled twice into one program: with OpenMP, and without.

#include <atomic>
#include <cstdio>

#include <omp.h>

#include <infolith/selection/greedy_select.hpp>

/// Records the largest team of threads that has called it.
struct Witness {
  std::atomic<int>* largest;

  double operator()(Eigen::Index /*item*/) const {
    *largest = std::max<int>(*largest, omp_get_num_threads());
    return 1;
  }
  double operator()(std::span<const Eigen::Index> items) const {
    return (*this)(std::ssize(items));
  }
};

static bool runs_on(int threads) {
  std::atomic<int> mapping = 0;
  std::atomic<int> selecting = 0;
  const infolith::Executor executor = infolith::Executor::threads(2);
  std::ignore = executor.map(1000, Witness{&mapping});
  std::ignore =
      infolith::greedy_select(Witness{&selecting}, 1000, {.count = 1, .executor = executor});
  std::printf("Threads: %d expected, %d in map, %d in greedy_select\n", threads, mapping.load(),
              selecting.load());
  return mapping == threads && selecting == threads;
}

bool serial_file_runs_on_one_thread();

#ifdef _OPENMP
int main() { return runs_on(2) && serial_file_runs_on_one_thread() ? 0 : 1; }
#else
bool serial_file_runs_on_one_thread() { return runs_on(1); }
#endif
