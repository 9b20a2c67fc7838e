// Which few columns of a table explain another, and how sure that is.

#include <infolith/regression.hpp>

#include "sparse_regression/command_line.hpp"

namespace il = infolith;
namespace program = regression_program;

namespace {

/// The textbook subset is the best under next to no noise and no prior. Its intervals need the real
/// noise, so it is fitted again.
il::MultiResponseFit least_squares(const program::Problem& problem) {
  const double variance = std::pow(program::spread_of(problem.y.col(0)), 2) + 1e-100;
  il::RegressionOptions options = problem.options;
  options.noise_variance = 1e-10 * variance;
  options.prior_precision = 1 / variance;
  const il::RegressionFit found =
      il::multi_response_regression(problem.x, problem.y, options).responses.front();
  options.forced = program::order_of(found);
  options.noise_variance = problem.options.noise_variance;
  options.prior_precision = 1e-10 / variance;
  options.size_rule = il::SizeRule::evidence;
  options.search = il::Search::greedy;
  il::MultiResponseFit fit = il::multi_response_regression(problem.x, problem.y, options);
  for (il::RegressionFit& own : fit.responses) {
    own.proven_optimal = found.proven_optimal;
  }
  return fit;
}

/// One fit for each response or class.
std::vector<program::Fit> fit_model(const program::Settings& settings,
                                    const program::Problem& problem) {
  const il::RegressionOptions& options = problem.options;
  if (problem.outcome.has_classes()) {
    return programs::mapped(il::multinomial_regression(problem.x, problem.y, options).classes,
                            [](const il::OutcomeFit& fit) { return program::Fit{fit}; });
  }
  switch (problem.outcome.family) {
    case il::Family::logistic:
      return {{il::logistic_regression(problem.x, problem.y, options)}};
    case il::Family::poisson:
      return {{il::poisson_regression(problem.x, problem.y, options)}};
    case il::Family::cox:
      return {il::cox_regression(problem.x, problem.y, problem.event, options)};
    default:
      const il::MultiResponseFit fit =
          settings.least_squares ? least_squares(problem)
                                 : il::multi_response_regression(problem.x, problem.y, options);
      return programs::mapped(fit.responses,
                              [](const il::RegressionFit& own) { return program::Fit{{own}}; });
  }
}

il::SupportPosterior sample_supports(const program::Settings& settings,
                                     const program::Problem& problem) {
  const il::RegressionOptions& options = problem.options;
  il::Rng rng{static_cast<std::uint64_t>(settings.seed)};
  return il::support_posterior(problem.x, problem.y, rng,
                               {.noise_variance = options.noise_variance,
                                .prior_precision = options.prior_precision,
                                .intercept = options.intercept,
                                .standardise = options.standardise,
                                .weights = options.weights,
                                .forced = options.forced,
                                .forbidden = options.forbidden,
                                .groups = options.groups,
                                .max_support_size = options.max_support_size,
                                .background = !settings.spike_and_slab,
                                .max_rounds = settings.max_rounds,
                                .progress = options.progress,
                                .family = problem.outcome.family,
                                .offsets = options.offsets,
                                .event = problem.event,
                                .strata = options.strata});
}

}  // namespace

int main(int argc, char** argv) {
  return programs::run([&] {
    const program::Settings settings = program::read_settings(argc, argv);
    if (!settings.model.empty()) {
      program::report(settings, program::load_model(settings.model));
      return;
    }
    const program::Problem problem = program::read_problem(settings);
    if (settings.samples_supports()) {
      program::report(settings, problem, sample_supports(settings, problem));
    } else {
      program::report(settings, problem, fit_model(settings, problem));
    }
  });
}
