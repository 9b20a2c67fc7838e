// Which voxels of a brain scan tell two conditions apart, under a prior that says that neighbouring
// voxels are alike (Koyejo, Khanna, Ghosh and Poldrack 2014).

#include <infolith/regression/graph_priors.hpp>
#include <infolith/regression/outcomes.hpp>
#include <infolith/regression/sparse_regression.hpp>

#include "brain_decoding/command_line.hpp"

namespace il = infolith;

int main(int argc, char** argv) {
  return programs::run([&] {
    const brain_program::Settings settings = brain_program::read_settings(argc, argv);
    const brain_program::Scans scans = brain_program::read_scans(settings);

    const il::PriorPrecision prior =
        settings.identity_prior ? il::PriorPrecision{} : il::voxel_prior(scans.coordinates);
    // Scans of one run are alike, so cross-validation holds out whole runs.
    const il::RegressionOptions options{.support_size = settings.size,
                                        .prior_precision = prior,
                                        .row_groups = scans.runs,
                                        .progress = programs::progress_bar()};
    if (settings.continuous) {
      report(settings, scans, il::sparse_regression(scans.voxels, scans.response, options));
    } else {
      report(settings, scans,
             il::logistic_regression(scans.voxels, scans.response.array() > 0, options));
    }
  });
}
