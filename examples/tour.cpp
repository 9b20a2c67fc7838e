// A tour of both halves of the library, on simulated data. The calls are in tour/.

#include "support/flags.hpp"
#include "tour/halves.hpp"

int main(int argc, char** argv) {
  return programs::run([&] {
    programs::Flags("A short tour of infolith on simulated data.").parse(argc, argv);
    infolith::Rng rng{42};
    tour::what_to_measure_next(rng);
    tour::which_variables_matter(rng);
  });
}
