#pragma once

#include <infolith/detail/regression/sampler/chains.hpp>
#include <infolith/regression/support_posterior.hpp>

namespace infolith::detail::regression {

/// Each step of a chain factorises the block of every group in its window.
inline constexpr Index most_group_columns = 256;

/// Checks the options, and returns those that the searches share.
[[nodiscard]] inline RegressionOptions search_options(const Checks& check,
                                                      const SupportPosteriorOptions& options,
                                                      Index columns) {
  check.positive("tolerance", options.tolerance);
  check.at_least("chains", options.chains, 2);
  check.at_most("chains", options.chains, 1024);
  check.at_least("max_rounds", options.max_rounds, 1);
  check.that(options.noise_degrees_of_freedom.value_or(1) >= 1,
             "noise_degrees_of_freedom must be at least 1, but is ",
             options.noise_degrees_of_freedom.value_or(1));
  if (options.inclusion_weights.size() > 0) {
    check.size("inclusion_weights", options.inclusion_weights.size(), columns);
  }
  for (const double weight : options.inclusion_weights) {
    check.that(weight > 0 && weight < infinity, "inclusion_weights must be positive and finite, ",
               "but one is ", weight, "; to rule a column out, list it in forbidden");
  }
  RegressionOptions shared{.noise_variance = options.noise_variance,
                           .prior_precision = options.prior_precision,
                           .intercept = options.intercept,
                           .standardise = options.standardise,
                           .weights = options.weights,
                           .forced = options.forced,
                           .forbidden = options.forbidden,
                           .groups = options.groups,
                           .size_rule = SizeRule::evidence,
                           .max_support_size = options.max_support_size,
                           .executor = options.executor,
                           .progress = options.progress,
                           .offsets = options.offsets,
                           .strata = options.strata};
  check_options(check, shared, columns);
  return shared;
}

/// A group has the mean weight of its columns, and the free units' weights are scaled to a mean
/// of 1.
[[nodiscard]] inline SupportPrior support_prior(const Task& task, const Vector& weights) {
  const Space& space = task.space;
  const Index forced = std::ssize(space.forced);
  task.check.that(space.size() > 0, "X must have a column that varies and is not forbidden");
  for (const Index unit : space.groups) {
    task.check.at_most("the number of columns in a group", std::ssize(space.columns(unit)),
                       most_group_columns);
  }
  SupportPrior prior{forced, space.size() - forced, size_limits(task).most - forced,
                     Vector::Zero(space.size())};
  if (weights.size() > 0 && prior.free > 0) {
    const double greatest = weights.maxCoeff();
    Vector shares = filled_vector(space.size(), [&](Index unit) {
      return entries_at(weights, space.columns(unit)).mean() / greatest;
    });
    set_entries(shares, space.forced, Vector::Zero(forced));
    const double mean = shares.sum() / static_cast<double>(prior.free);
    prior.log_weights = filled_vector(
        space.size(), [&](Index unit) { return std::log(std::max(shares(unit) / mean, 1e-300)); });
  }
  return prior;
}

[[nodiscard]] inline ChainLimits limits_of(const SupportPosteriorOptions& options) {
  return {options.chains, options.tolerance, options.max_rounds};
}

}  // namespace infolith::detail::regression
