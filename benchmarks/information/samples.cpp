// sample_information on the arrays "x" and "y". The argument is a seed. It prints the value, its
// standard error, the lower bound, the flag, the seconds and the peak MB.

#include <chrono>
#include <cstdio>
#include <string>

#include <infolith/information/sample_information.hpp>

#include "support/arrays.hpp"
#include "support/memory.hpp"

int main(int argc, char** argv) {
  if (argc != 2) {
    std::fputs("Arguments: SEED\n", stderr);
    return 2;
  }
  const Eigen::MatrixXd x = bench::load("x");
  const Eigen::MatrixXd y = bench::load("y");
  infolith::Rng rng{std::stoul(argv[1])};
  const auto start = std::chrono::steady_clock::now();
  const infolith::SampleInformation found = infolith::sample_information(x, y, rng);
  const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
  std::printf("%g %g %g %d %g %g\n", found.value, found.standard_error, found.lower,
              found.poor_fit ? 1 : 0, taken.count(), bench::peak_megabytes());
}
