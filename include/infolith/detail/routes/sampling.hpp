#pragma once

// Chooses among the routes that sample the whole latent: nested, multilevel, Laplace and proposal.

#include <deque>

#include <infolith/detail/routes/laplace_sampler.hpp>
#include <infolith/detail/routes/multilevel.hpp>
#include <infolith/detail/routes/nested_sampler.hpp>
#include <infolith/detail/routes/refinement.hpp>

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

/// Samplers that race: each batch goes to whichever promises to finish soonest.
class SamplerRace {
 public:
  SamplerRace(const Measurement& measurement, Estimation& estimation)
      : measurement_(measurement), estimation_(estimation) {}

  Refinement& enter(BracketSampler sampler) {
    return refinements_.emplace_back(samplers_.emplace_back(std::move(sampler)), estimation_);
  }

  /// Enters Laplace fits in each of the prior's charts, if it is smooth.
  void enter_laplace(double effort) {
    if (measurement_.prior.log_densities) {
      smooth_ = smooth_prior(measurement_, effort, estimation_);
    }
    for (std::size_t k = 0; smooth_.normaliser && k < smooth_.fits.size(); ++k) {
      Refinement& entered =
          enter(laplace_sampler(measurement_, smooth_.fits[k], *smooth_.normaliser, estimation_));
      if (k == 0) {
        entered.advance();
      }
    }
  }

  /// Null when the race is over.
  [[nodiscard]] Refinement* leader() {
    Refinement* best = nullptr;
    double least = infinity;
    for (Refinement& refinement : refinements_) {
      if (const double priority = estimation_.converged() ? infinity : refinement.priority();
          priority < least) {
        best = &refinement;
        least = priority;
      }
    }
    return best;
  }

 private:
  const Measurement& measurement_;
  Estimation& estimation_;
  SmoothPrior smooth_;
  std::deque<BracketSampler> samplers_;
  std::deque<Refinement> refinements_;
};

/// Starts with nested sampling, which is cheapest where it works. If that promises to take long,
/// Laplace fits race it.
inline void race_samplers(const Measurement& measurement, const BracketSampler& sampler,
                          Estimation& estimation) {
  constexpr double long_effort = 5e4;  // 5 ms
  SamplerRace race(measurement, estimation);
  Refinement& nested = race.enter(sampler);
  bool laplace_tried = false;
  bool multilevel_tried = false;
  nested.advance();
  while (Refinement* leader = race.leader()) {
    if (const double effort = nested.effort(nested.plan(estimation.tolerance()).cost);
        !laplace_tried && effort > long_effort) {
      laplace_tried = true;
      race.enter_laplace(effort);
    } else if (leader == &nested && !multilevel_tried &&
               multilevel_pays(sampler, nested, estimation)) {
      multilevel_tried = true;
      BracketSampler limited = sampler;  // if the gap closes more slowly than planned, race on
      limited.most_inner = 8 * nested.plan(estimation.tolerance()).inner;
      Multilevel(limited, estimation).run();
    } else {
      leader->advance();
    }
  }
}

/// False if the prior's density is plainly not that of its draws. One that is not smooth cannot be
/// checked, and is trusted.
inline bool follow_proposal(const Measurement& measurement, Estimation& estimation) {
  const SmoothPrior smooth = smooth_prior(measurement, infinity, estimation);
  if (!smooth.fits.empty() && !smooth.normaliser) {
    return false;
  }
  refine(proposal_sampler(measurement, smooth.normaliser.value_or(Mean{}), estimation), estimation);
  return true;
}

inline void estimate_by_sampling(const Measurement& measurement, bool sobol,
                                 Estimation& estimation) {
  const BracketSampler nested = nested_sampler(measurement, sobol);
  if (measurement.structure.proposal && estimation.wants(Route::proposal) &&
      follow_proposal(measurement, estimation)) {
    return;
  }
  if (estimation.wants(Route::automatic)) {
    race_samplers(measurement, nested, estimation);
  } else if (estimation.wants(Route::nested)) {
    refine(nested, estimation);
  } else if (estimation.wants(Route::multilevel)) {
    Multilevel(nested, estimation).run();
  } else if (estimation.wants(Route::laplace)) {
    SamplerRace race(measurement, estimation);
    race.enter_laplace(infinity);
    while (Refinement* leader = race.leader()) {
      leader->advance();
    }
  }
}

}  // namespace infolith::detail
