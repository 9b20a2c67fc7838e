// Spreads a slow simulator over MPI ranks. Every rank makes the same call with the same seed.
//   examples/run slow_simulator && mpirun -n 2 .build/examples/bin/slow_simulator

#include <chrono>
#include <cmath>

#include <boost/math/distributions/uniform.hpp>

#include <infolith/information/nested_information.hpp>
#include <infolith/mpi.hpp>

#include "support/flags.hpp"
#include "support/messages.hpp"

namespace {

namespace il = infolith;
using Clock = std::chrono::steady_clock;

/// The temperature of a cooling body, computed as slowly as a real solver would.
struct Simulator {
  std::chrono::duration<double, std::milli> duration;

  double operator()(double rate, double time) const {
    for (const auto end = Clock::now() + duration; Clock::now() < end;) {
    }
    return 20 + 80 * std::exp(-rate * time);
  }
};

void estimate(int argc, char** argv) {
  double milliseconds = 1;
  programs::Flags flags("Estimates information from a slow simulator. Start it with mpirun.");
  flags.option("--milliseconds", milliseconds, "How long one simulation takes",
               programs::between(0, 1000));
  flags.parse(argc, argv);

  const boost::math::uniform rate(0.05, 0.5);
  const auto thermometer =
      il::gaussian_likelihood(Simulator{decltype(Simulator::duration){milliseconds}}, 2.0);
  const il::Executor ranks = il::mpi_executor(MPI_COMM_WORLD);
  il::Rng rng{42};

  const auto start = Clock::now();
  const auto result = il::nested_information(rate, thermometer, 4.0, rng,
                                             {.outer = 1000, .inner = 1000, .executor = ranks});
  const std::chrono::duration<double> elapsed = Clock::now() - start;

  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  if (rank == 0) {
    fmt::print("{} nats, within [{:.3f}, {:.3f}], in {:.3f} s\n", result.value, result.lower,
               result.upper, elapsed.count());
  }
}

}  // namespace

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  const int status = programs::run([&] { estimate(argc, argv); });
  MPI_Finalize();
  return status;
}
