#pragma once

#include <infolith/detail/regression/newton/call.hpp>
#include <infolith/detail/regression/sampler/laplace_rounds.hpp>
#include <infolith/detail/regression/sampler/setup.hpp>
#include <infolith/detail/regression/sampler/summary.hpp>

namespace infolith::detail::regression {

INFOLITH_ENGINE SupportPosterior sample_outcome(const Checks& check, const Design& design, Vector y,
                                                std::uint64_t key,
                                                const SupportPosteriorOptions& options) {
  check.that(!options.noise_degrees_of_freedom, "Student's noise is for the linear model");
  RegressionOptions shared = search_options(check, options, design.columns());
  const auto outcome =
      make_outcome(check, options.family, design, std::move(y), options.event, shared);
  Matrix intercept = intercept_of(options.family, design, shared);
  const OutcomeCall call{check, design, *outcome, std::move(intercept), shared, Copies::kept};
  const OutcomeTask& job = call.job();
  const Task& task = job.task;
  const SupportPrior prior = support_prior(task, options.inclusion_weights);
  ModeFinder finder{job, job.weights};
  const ModeShortlist list = shortlist_of(finder, size_limits(task));

  const ChainState start{{}, list.dispersion * list.penalty};
  LaplaceRounds rounds{job, prior, likeliest_mode(finder, list), list.dispersion};
  finder.keep_only({});
  const Pooled pooled = Chains{task, rounds, list, start, limits_of(options), key}.run();
  SupportPosterior posterior =
      summarise(task, prior, job.rows, pooled, draws_by_column(task, pooled.means.draws));
  posterior.noise_variance = list.dispersion;
  posterior.family = options.family;
  posterior.approximate = true;
  return posterior;
}

}  // namespace infolith::detail::regression
