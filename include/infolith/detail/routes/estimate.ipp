#pragma once

// Chooses the route of `mutual_information`.

#include <optional>

#include <infolith/detail/routes/closed_form.hpp>
#include <infolith/detail/routes/finite_sum.hpp>
#include <infolith/detail/routes/grid_route.hpp>
#include <infolith/detail/routes/laplace_sampler.hpp>
#include <infolith/detail/routes/multilevel.hpp>
#include <infolith/detail/routes/outcome_sum.hpp>
#include <infolith/detail/routes/target_sampler.hpp>
#include <infolith/information/mutual_information.hpp>

namespace infolith::detail {

/// Whether multilevel sampling promises to finish a long nested run in under half its time.
[[nodiscard]] inline bool multilevel_pays(const BracketSampler& sampler, const Refinement& nested,
                                          const Estimation& estimation) {
  constexpr double least_effort = 2e6;  // 0.2 s; a shorter run cannot repay the levels' pilots
  const Refinement::Plan plan = nested.plan(estimation.tolerance());
  const Cost levels =
      Tally(sampler, Multilevel::coarsest_inner).most_cost(8 * plan.outer) +
      Tally(sampler, plan.inner).most_cost(4 * Multilevel::finest_outer(estimation));
  return !nested.saturated() &&
         nested.effort(plan.cost) > std::max(least_effort, 2 * nested.effort(levels)) &&
         estimation.affords(levels);
}

/// Starts with nested sampling, which is cheapest where it works. If that promises to take long, it
/// races Laplace fits against it, each batch going to whichever promises to finish sooner.
inline void race_samplers(const Measurement& measurement, const BracketSampler& sampler,
                          Estimation& estimation) {
  constexpr double long_effort = 5e4;  // 5 ms
  Refinement nested(sampler, estimation);
  std::optional<BracketSampler> fitted;
  std::optional<Refinement> laplace;
  bool laplace_tried = false;
  bool multilevel_tried = false;
  for (bool moving = nested.advance(); moving && !estimation.converged();) {
    if (!laplace_tried && nested.effort(nested.plan(estimation.tolerance()).cost) > long_effort) {
      laplace_tried = true;
      if ((fitted = laplace_sampler(measurement, estimation))) {
        laplace.emplace(*fitted, estimation).advance();
      }
    } else if (laplace && laplace->priority() < nested.priority()) {
      moving = laplace->advance();
    } else if (!multilevel_tried && multilevel_pays(sampler, nested, estimation)) {
      multilevel_tried = true;
      BracketSampler limited = sampler;  // if the gap closes more slowly than planned, race on
      limited.most_inner = 8 * nested.plan(estimation.tolerance()).inner;
      Multilevel(limited, estimation).run();
    } else {
      moving = nested.advance();
    }
  }
}

inline void estimate_by_sampling(const Measurement& measurement, bool sobol,
                                 Estimation& estimation) {
  const BracketSampler nested = nested_sampler(measurement, sobol);
  if (measurement.structure.proposal && estimation.wants(Route::proposal)) {
    refine(proposal_sampler(measurement), estimation);
  } else if (estimation.wants(Route::automatic)) {
    race_samplers(measurement, nested, estimation);
  } else if (estimation.wants(Route::nested)) {
    refine(nested, estimation);
  } else if (estimation.wants(Route::multilevel)) {
    Multilevel(nested, estimation).run();
  } else if (estimation.wants(Route::laplace)) {
    if (const auto laplace = laplace_sampler(measurement, estimation)) {
      refine(*laplace, estimation);
    }
  }
}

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
    refine(target_sampler(measurement, sobol, estimation), estimation);
  }
}

inline void estimate_finite(const Measurement& measurement, Estimation& estimation) {
  const MutualInformationOptions& options = estimation.options();
  const Channel& channel = measurement.channel;
  Pool pool = finite_pool(measurement.check(), measurement.prior);
  const Stored predictions = predict_all(channel, pool.latents, options.executor, options.progress);
  estimation.spend(prediction_cost(channel, static_cast<double>(pool.size())));
  if (pool.subject != Subject::latent) {
    const Targets targets =
        targets_of(measurement.check(), measurement.prior, *pool.latents, options.executor);
    pool.classify(distinct_classes(targets));
    if (!measurement.prior.exact && too_many_classes(pool.classes)) {
      if (estimation.wants(Route::finite_sum)) {
        thin_target_sum(channel, std::move(pool), targets, predictions, estimation);
      }
      return;
    }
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

INFOLITH_ENGINE MutualInformation estimate_information(const Measurement& measurement,
                                                       std::uint64_t key,
                                                       const MutualInformationOptions& options) {
  const Index max_pairs = options.max_pairs.value_or(
      measurement.channel.is_gaussian() ? 20'000'000'000 : 1'000'000'000);
  // Stopping when an interval first looks narrow favours lucky ones, so each look is allowed only
  // half of the stated miss rate.
  const double z = -normal_quantile((1 - options.confidence) / 4);
  Estimation estimation(options, max_pairs, z, key);
  if (sums_over_points(measurement.prior, estimation)) {
    estimate_finite(measurement, estimation);
  } else {
    estimate_sampled(measurement, estimation);
  }
  const MutualInformation result = estimation.result();
  measurement.check().that(
      result.route != Route::automatic, "route ", to_string(options.route),
      " does not suit this prior and likelihood; leave it at Route::automatic");
  return result;
}

}  // namespace infolith::detail
