#pragma once

#include <infolith/detail/regression/draft.hpp>
#include <infolith/detail/regression/search/exact.hpp>

namespace infolith::detail::regression {

/// Replaces the path by the best that branch and bound finds.
inline void search_exactly(const Task& task, const Vector& precisions, SupportPath& path,
                           RegressionFit& fit) {
  const Index columns = std::ssize(task.space.members);
  check_exact_size(task.check, columns, path.size());
  ExactResult result{path.units};
  if (path.size() > std::ssize(task.space.forced)) {
    const Index budget = task.options.node_budget.value_or(default_node_budget(columns));
    result =
        BranchAndBound(task.problem, path, precisions, budget, task.ticker("exact search", budget))
            .result();
  }
  if (!std::is_permutation(result.units.begin(), result.units.end(), path.units.begin())) {
    path = SupportPath(task.problem, path.penalty, result.units);
  }
  fit.gap = result.gap;
  fit.proven_optimal = result.gap == 0;
  fit.nodes = result.nodes;
}

/// Runs any exact search, and returns what all responses' fits share.
[[nodiscard]] inline RegressionFit refine(const Task& task, Draft& draft) {
  RegressionFit fit;
  if (task.options.search == Search::exact) {
    search_exactly(task, draft.noise.variances.cwiseInverse(), draft.path, fit);
  }
  fit.degrees_of_freedom = draft.noise.degrees_of_freedom;
  describe_choices(task, draft.tuned, draft.path.size(), fit);
  return fit;
}

[[nodiscard]] inline MultiResponseFit solve(const Checks& check, const Data& data,
                                            const RegressionOptions& options) {
  const Space space = make_space(check, data, options);
  if (options.search == Search::exact) {
    check_exact_size(check, std::ssize(space.members),
                     std::min(options.support_size.value_or(0), space.size()));
  }
  const Problem problem{*data.gram, space, options.prior_precision.shape(), options.intercept};
  const Task task{check, data, space, options, problem};
  Draft draft = draft_of(task);
  const RegressionFit shared = refine(task, draft);
  const Matrix inverse = draft.path.factor.inverse();
  const SupportFactor unshrunk{
      problem, std::min(least_share * penalty_unit(problem), draft.path.penalty), draft.path.units};
  const Matrix unshrunk_inverse = unshrunk.factor.inverse();
  MultiResponseFit result;
  for (Index response = 0; response < data.responses.mean.size(); ++response) {
    RegressionFit& fit = result.responses.emplace_back(shared);
    describe_posterior(task, draft.path, inverse, response, draft.noise.variances(response), fit);
    fit.unshrunk = model_of(task, unshrunk, response);
    fit.unshrunk_covariance =
        covariance_of(task, unshrunk.columns, unshrunk_inverse, fit.noise_variance);
    if (draft.tuned.errors) {
      fit.validation_error =
          (*draft.tuned.errors)(response)*std::pow(data.responses.spread(response), 2);
    }
  }
  result.support = result.responses.front().support;
  return result;
}

}  // namespace infolith::detail::regression
