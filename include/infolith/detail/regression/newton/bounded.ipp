#pragma once

#include <infolith/detail/regression/newton/describe.hpp>
#include <infolith/regression/sparse_regression.hpp>

namespace infolith::detail::regression {

INFOLITH_ENGINE MultiResponseFit solve_within_bounds(const Checks& check, const Design& design,
                                                     Matrix responses, RegressionOptions options) {
  check.that(responses.cols() == 1, "bounds need a single response");
  const Sample sample = make_sample(check, design, std::move(responses), options);
  const Normal outcome{sample.responses};
  Matrix intercept = intercept_of(Family::gaussian, design, options);
  const OutcomeCall call{
      check, design, outcome, std::move(intercept), options, Copies::kept, sample.response_spreads};
  ModeFinder finder{call.job(), sample.weights};
  const OutcomeSolution solution = solve(finder);
  const Task& task = call.job().task;
  const double variance = solution.dispersion * std::pow(response_unit(task.data, 0), 2);
  const double constant =
      -static_cast<double>(task.problem.gram.rows) * (log_two_pi + std::log(variance)) / 2;
  const RegressionFit fit = describe(call, finder, solution, constant);
  return {fit.support, {fit}};
}

}  // namespace infolith::detail::regression
