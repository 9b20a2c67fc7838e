// Which few columns of a table explain another, and how sure that is.

#include <infolith/regression.hpp>

#include "sparse_regression/command_line.hpp"

int main(int argc, char** argv) {
  return programs::run([&] {
    namespace program = regression_program;
    const program::Settings settings = program::read_settings(argc, argv);
    const program::Problem problem = program::read_problem(settings);
    const infolith::RegressionOptions& options = problem.options;

    if (settings.spike_and_slab) {
      const infolith::SpikeAndSlabFit fit =
          infolith::spike_and_slab(problem.x, problem.y,
                                   {.noise_variance = options.noise_variance,
                                    .intercept = options.intercept,
                                    .standardise = options.standardise,
                                    .weights = options.weights,
                                    .progress = options.progress});
      const infolith::SparseModel model =
          options.support_size ? fit.projected(*options.support_size) : fit.thresholded();
      program::report(settings, problem, fit, model);
    } else {
      program::report(settings, problem,
                      infolith::multi_response_regression(problem.x, problem.y, options));
    }
  });
}
