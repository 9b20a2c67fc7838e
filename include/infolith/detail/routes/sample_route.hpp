#pragma once

// `mutual_information` from simulated outcomes alone.

#include <algorithm>
#include <cmath>

#include <infolith/detail/problem/structure.hpp>
#include <infolith/detail/samples/joint_draws.hpp>
#include <infolith/information/options.hpp>

namespace infolith::detail {

/// A pilot shows how many runs bring `z` standard errors within the tolerance. A table is used
/// whole.
[[nodiscard]] inline MutualInformation estimate_by_samples(
    const Measurement& measurement, Rng rng, double z, const MutualInformationOptions& options) {
  constexpr Index pilot_runs = 2048;
  constexpr double most_runs = 1'000'000;
  const Checks& check = measurement.check();
  check.at_least("max_evaluations, without a density,", options.max_evaluations, least_sample_rows);
  JointDraws draws(check, measurement.prior, options.executor, rng);
  DrawnOutcomes outcomes{SharedChannel(SharedChannel(), &measurement.channel), rng()};
  const auto grow = [&](Index runs) {
    draws.grow(std::min(runs, options.max_evaluations));
    draws.extend({&outcomes}, draws.size(), {}, options.progress);
  };
  grow(measurement.prior.is_sample ? draws.available() : pilot_runs);
  if (!measurement.prior.is_sample && draws.size() < options.max_evaluations) {
    const SampleEstimate pilot =
        estimate_from_samples(draws.table({&outcomes}, draws.size()), draws.plan(Effort::full));
    const double shortfall =
        std::max(z * pilot.standard_error(), pilot.poor_fit ? 0.2 : pilot.doubt) /
        options.tolerance;
    grow(static_cast<Index>(std::min(shortfall * shortfall * pilot_runs, most_runs)));
  }
  FitPlan plan = draws.plan(Effort::full);
  plan.after_step = [&] { report(options.executor, options.progress, {"fitting mixtures", 0, 1}); };
  const SampleInformation found =
      bounded_from_samples(draws.table({&outcomes}, draws.size()), options.confidence, plan);
  const double reach = std::max(found.value - found.lower, found.upper - found.value);
  MutualInformation result{found, reach <= options.tolerance, Route::samples};
  result.evaluations = draws.size();
  result.saturated = found.poor_fit;
  return result;
}

}  // namespace infolith::detail
