#pragma once

// Chooses the route of `mutual_information`.

#include <optional>

#include <infolith/detail/routes/closed_form.hpp>
#include <infolith/detail/routes/finite_sum.hpp>
#include <infolith/detail/routes/grid_route.hpp>
#include <infolith/detail/routes/outcome_sum.hpp>
#include <infolith/detail/routes/sample_route.hpp>
#include <infolith/detail/routes/sampling.hpp>
#include <infolith/detail/routes/target_sampler.hpp>
#include <infolith/information/mutual_information.hpp>

namespace infolith::detail {

inline void estimate_sampled(const Measurement& measurement, Estimation& estimation) {
  const Source& prior = measurement.prior;
  const bool whole_latent = prior.subject == Subject::latent;
  const bool sobol = estimation.options().sobol && takes_sobol(prior);
  if (whole_latent && measurement.structure.linear_map && estimation.wants(Route::closed_form)) {
    return together(estimation.options().executor, [&] { closed_form(measurement, estimation); });
  }
  const bool labelled = whole_latent || (prior.targets && prior.target_kind == TargetKind::integer);
  if (measurement.channel.is_countable() && labelled && estimation.wants(Route::outcome_sum) &&
      grow_replicates(OutcomeAccumulator(measurement), prior, estimation)) {
    return;
  }
  if (suits_grid(measurement) && estimation.wants(Route::grid) &&
      sampled_grid(measurement, estimation)) {
    return;
  }
  if (whole_latent) {
    estimate_by_sampling(measurement, sobol, estimation);
  } else if (estimation.wants(Route::nested)) {
    if (const auto sampler = target_sampler(measurement, sobol, estimation)) {
      refine(*sampler, estimation);
    }
  }
}

inline void estimate_finite(const Measurement& measurement, Estimation& estimation) {
  const MutualInformationOptions& options = estimation.options();
  const Channel& channel = measurement.channel;
  Pool pool = finite_pool(measurement.check(), measurement.prior);
  pool.device = ExecutorAccess::device(options.executor);
  const Stored predictions = predict_all(channel, pool.latents, options.executor, options.progress);
  estimation.spend(prediction_cost(channel, static_cast<double>(pool.size())));
  if (pool.subject != Subject::latent) {
    const double chance = measurement.prior.exact ? 0 : 1;
    const Pool sample = with_classes(
        measurement.check(), measurement.prior,
        {pool.latents, pool.weights, Eigen::ArrayXd::Constant(pool.size(), chance), pool.subject},
        options.executor);
    if (sample.yardstick || (estimation.wants(Route::finite_sum) &&
                             chance_may_tell(channel, sample, *predictions, estimation))) {
      if (estimation.wants(Route::finite_sum)) {
        thin_target_sum(channel, sample, *predictions, estimation);
      }
      return;
    }
    pool.classify(sample.classes);
  }
  estimation.cap(entropy(pool.weights) + sum_rounding);
  if (channel.is_countable() && estimation.wants(Route::outcome_sum)) {
    finite_outcome_sum(channel, pool, predictions, estimation);
  }
  if (suits_grid(measurement) && estimation.wants(Route::grid)) {
    finite_grid(measurement, pool, *predictions, estimation);
  }
  if (estimation.wants(Route::finite_sum)) {
    finite_sum(channel, pool, predictions, estimation);
  }
}

/// A finite prior is summed over, unless the caller asks for a sampling route or cannot afford to
/// run the model at each of its points.
[[nodiscard]] inline bool sums_over_points(const Source& prior, Estimation& estimation) {
  const Route route = estimation.options().route;
  if (!prior.points || route == Route::nested || route == Route::multilevel ||
      route == Route::proposal) {
    return false;
  }
  const bool affordable = estimation.affords({static_cast<double>(prior.weights.size()), 0});
  if (!affordable && route == Route::finite_sum) {
    estimation.note_route(route);
  }
  return affordable;
}

/// A belief's particles cannot show more than their own entropy, and near that they fall short of
/// the distribution that they stand for.
[[nodiscard]] inline bool saturates_particles(const Measurement& measurement, double information) {
  constexpr double least_room = 2;  // with so many nats to spare, they lose about a tenth of one
  const Source& prior = measurement.prior;
  return prior.points && !prior.exact && prior.subject == Subject::latent &&
         information > entropy(checked_weights(measurement.check(), prior).array()) - least_room;
}

INFOLITH_ENGINE MutualInformation estimate_information(const Measurement& measurement,
                                                       std::uint64_t key,
                                                       const MutualInformationOptions& options) {
  const Index max_pairs = options.max_pairs.value_or(
      measurement.channel.is_gaussian() ? 20'000'000'000 : 1'000'000'000);
  // Stopping when an interval first looks narrow favours lucky ones, so each look is allowed only
  // half of the stated miss rate.
  const double z = -normal_quantile((1 - options.confidence) / 4);
  const bool separates = separates_rows(measurement.check(), measurement.prior, options.executor);
  if (options.route == Route::automatic
          ? values_by_samples(measurement.prior, measurement.channel)
          : options.route == Route::samples && measurement.channel.traits.numeric &&
                (measurement.prior.subject == Subject::latent || measurement.prior.targets)) {
    MutualInformation result = estimate_by_samples(measurement, Rng{key}, z, options);
    result.saturated = result.saturated || separates;
    return result;
  }
  measurement.check().that(
      measurement.channel.traits.kind != OutcomeKind::simulated, "route ", to_string(options.route),
      " needs a density, which a simulator lacks; leave it at Route::automatic");
  Estimation estimation(options, max_pairs, z, key);
  if (sums_over_points(measurement.prior, estimation)) {
    estimate_finite(measurement, estimation);
  } else {
    estimate_sampled({measurement.prior, measurement.channel, measurement.structure,
                      ExecutorAccess::device(options.executor)},
                     estimation);
  }
  MutualInformation result = estimation.result();
  result.saturated = separates;
  if (saturates_particles(measurement, result.value)) {
    result.upper = infinity;
    result.converged = result.guaranteed = false;
  }
  measurement.check().that(
      result.route != Route::automatic, "route ", to_string(options.route),
      " does not suit this prior and likelihood; leave it at Route::automatic");
  return result;
}

}  // namespace infolith::detail
