#pragma once

// An outcome of a simulator as an observation: its density at each latent is fitted to runs at
// draws from the belief, which is where the update needs it.

#include <algorithm>
#include <limits>
#include <memory>
#include <utility>

#include <infolith/detail/belief/update.hpp>
#include <infolith/detail/samples/joint_draws.hpp>

namespace infolith::detail {

/// It knows the density of the one observed outcome only.
class FittedChannel final : public Channel {
 public:
  FittedChannel(const Checks& check, ConditionalFit fit) : Channel({check}), fit_(std::move(fit)) {}

  /// No outcomes, and densities that a judge of misfit passes over.
  [[nodiscard]] Outcomes simulate(const Store& /*latents*/, IndexSpan sources,
                                  std::uint64_t /*key*/) const override {
    return {nullptr, Eigen::ArrayXd::Constant(std::ssize(sources), -infinity)};
  }

  void log_densities(const Store& /*outcomes*/, Index /*which*/, const Store& latents, Chunk run,
                     double* logs) const override {
    if (run.size > 0) {
      const Eigen::ArrayXd found =
          fit_.log_densities(as_rows(latents.pick(indices_of(run))->coordinates(traits.check)));
      std::copy_n(found.data(), run.size, logs);
    }
  }

 private:
  ConditionalFit fit_;
};

INFOLITH_ENGINE FittedObservation fit_observation(const Source& belief,
                                                  const Observation& simulated, Rng rng,
                                                  const BeliefOptions& options) {
  const Checks& check = simulated.channel->traits.check;
  const Columns observed = simulated.outcome->coordinates(check);
  check.all_finite("the outcome", observed);
  JointDraws draws(check, belief, options.executor, rng);
  DrawnOutcomes outcomes{simulated.channel, rng()};
  draws.grow(options.simulations);
  draws.extend({&outcomes}, draws.size(), {}, options.progress);
  check.size("the outcome", observed.size(), outcomes.rows.cols());
  ConditionalFit fit =
      fit_conditional(draws.table({&outcomes}, draws.size()),
                      {observed.data(), to_size(observed.size())}, draws.plan(Effort::full));
  FittedObservation fitted{nullptr, fit.outside, fit.poor_fit};
  fitted.channel = std::make_shared<FittedChannel>(check, std::move(fit));
  return fitted;
}

}  // namespace infolith::detail
