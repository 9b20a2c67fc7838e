// The mean of one column of a table, estimated so that a few wild values cannot drag it far.

#include <infolith/robust.hpp>

#include "robust_mean/command_line.hpp"

int main(int argc, char** argv) {
  return programs::run([&] {
    const auto settings = robust_mean_program::read_settings(argc, argv);
    const auto column = robust_mean_program::read_column(settings);
    const infolith::RobustMean mean = infolith::robust_mean(
        column.values,
        {.confidence = settings.confidence, .variance_bound = settings.variance_bound});
    robust_mean_program::print_mean(settings, column, mean);
  });
}
