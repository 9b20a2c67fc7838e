#pragma once

#include <infolith/detail/regression/data/summed_data.hpp>
#include <infolith/detail/regression/sampler/linear_rounds.hpp>
#include <infolith/detail/regression/sampler/outliers.hpp>
#include <infolith/detail/regression/sampler/setup.hpp>
#include <infolith/detail/regression/sampler/summary.hpp>

namespace infolith::detail::regression {

/// Whether the chains are faster on the rows of `rows_like`.
[[nodiscard]] inline bool is_tall(const Design& design) {
  return design.rows() > 2 * design.columns() &&
         design.columns() <= (design.is_dense() ? 2048 : 512);
}

/// The penalty that a chain starts from.
[[nodiscard]] inline double starting_penalty(const Task& task, const Shortlist& list) {
  const std::optional<double> strength = task.options.prior_precision.strength();
  if (!strength) {
    return std::min(list.penalty, penalty_unit(task.problem) / PenaltyPrior::least_effect);
  }
  const SupportFactor fit{task.problem, list.penalty, list.support()};
  const double estimate = fit.unexplained(task.problem.gram, 0, fit.factor.size()) /
                          task.problem.free_rows * std::pow(response_unit(task.data, 0), 2);
  return std::clamp(*strength * task.options.noise_variance.value_or(estimate), 1e-200, 1e200);
}

/// Turns the draws' noise into that of a new row, and returns its median before that.
inline double finish_noise(Draws& table, double degrees, std::uint64_t key) {
  Vector sorted = table.noise_variances;
  std::sort(sorted.begin(), sorted.end());
  Rng rng = Rng::stream(key, -1);
  for (Index draw = 0; degrees < infinity && draw < sorted.size(); ++draw) {
    table.noise_variances(draw) *= degrees / draw_chi_squared(degrees, rng);
  }
  return sorted(sorted.size() / 2) * table.response_unit * table.response_unit;
}

/// `sample` is null if there are only cross-products.
[[nodiscard]] inline SupportPosterior sample_linear(const Checks& check, const Data& data,
                                                    const Sample* sample,
                                                    const RegressionOptions& shared,
                                                    const SupportPosteriorOptions& options,
                                                    std::uint64_t key) {
  check.at_least("the number of rows", data.gram->rows, 3);
  check.that(options.offsets.size() + options.event.size() == 0 && options.strata.empty(),
             "offsets, events and strata need the family that they belong to");
  const Space space = make_space(check, data, shared, Copies::kept);
  const Problem problem{*data.gram, space, shared.prior_precision.shape(), shared.intercept};
  Task task{check, data, space, shared, problem};
  if (shared.noise_variance) {
    task.precisions = precisions_for(task, *shared.noise_variance);
  }
  const SupportPrior prior = support_prior(task, options.inclusion_weights);
  const Shortlist list = shortlist_of(task, penalty_grid(task), size_limits(task));
  ChainState start{{}, starting_penalty(task, list)};
  ChainRows rows = sample != nullptr ? rows_in(*sample) : rows_like(problem, shared);
  double degrees = options.noise_degrees_of_freedom.value_or(infinity);
  if (sample != nullptr && (!options.noise_degrees_of_freedom || degrees < infinity)) {
    const Vector residuals = left_out_residuals(task, rows, list);
    if (!options.noise_degrees_of_freedom && !options.noise_variance) {
      degrees = noise_degrees_for(residuals, *sample, rows);
    }
    if (degrees < infinity) {
      start.row_precisions = fit_student(residuals, rows.constant, degrees).precisions;
    }
  }
  if (sample != nullptr && degrees == infinity && is_tall(*sample->design)) {
    rows = rows_like(problem, shared);
  }
  data.gram->keep_only({});
  const Background background = options.background ? find_background(task, rows) : Background{};
  LinearRounds rounds{task, prior, rows, background, degrees};
  Pooled pooled = Chains{task, rounds, list, start, limits_of(options), key}.run();
  Draws table = draws_by_column(task, pooled.means.draws);
  const double noise_variance = finish_noise(table, degrees, key);
  const double probability = add_background(task, rows.columns, background, pooled.means, table);
  SupportPosterior posterior = summarise(task, prior, rows.columns, pooled, std::move(table));
  posterior.noise_variance = noise_variance;
  posterior.noise_degrees_of_freedom = degrees;
  posterior.background_probability = probability;
  return posterior;
}

INFOLITH_ENGINE SupportPosterior sample_supports(const Checks& check, const Design& design,
                                                 Matrix response, std::uint64_t key,
                                                 const SupportPosteriorOptions& options) {
  if (options.family != Family::gaussian) {
    return sample_outcome(check, design, response, key, options);
  }
  const RegressionOptions shared = search_options(check, options, design.columns());
  const Sample sample = make_sample(check, design, std::move(response), shared);
  const Data data = data_of(sample, shared, is_tall(design) || stores_gram(design, shared));
  return sample_linear(check, data, &sample, shared, options, key);
}

INFOLITH_ENGINE SupportPosterior sample_supports(const Checks& check,
                                                 std::span<const CrossProducts> parts,
                                                 std::uint64_t key,
                                                 const SupportPosteriorOptions& options) {
  check.that(!parts.empty(), "there must be at least one CrossProducts");
  check.that(parts.front().responses() == 1, "the CrossProducts must have one response");
  check.that(options.noise_degrees_of_freedom.value_or(infinity) == infinity &&
                 options.family == Family::gaussian,
             "anything but normal noise needs the rows, and not only their cross-products");
  const RegressionOptions shared = search_options(check, options, parts.front().columns());
  return sample_linear(check, data_of(check, parts, shared), nullptr, shared, options, key);
}

}  // namespace infolith::detail::regression
