#pragma once

#include <infolith/detail/regression/posterior/posterior.hpp>
#include <infolith/detail/regression/search/exact.hpp>

namespace infolith::detail::regression {

/// The greedy fit, with all that was left out chosen.
struct Draft {
  Tuned tuned;
  SupportPath path;
  Noise noise;
  bool is_decisive = false;  ///< Then no swap could improve it.
};

/// The fit on a decisive shortlist, whose `path` is given.
[[nodiscard]] inline Draft decisive_draft(const Task& task, const Shortlist& list,
                                          SupportPath path) {
  const Matrix inverse = path.factor.inverse();
  const Noise estimate = estimate_noise(task, path, inverse, {});
  // With the support beyond doubt, generalised cross-validation stands in for the folds.
  const Gram& gram = task.problem.gram;
  const auto rows = static_cast<double>(gram.rows);
  Vector errors = estimate.variances * (rows * rows / estimate.degrees_of_freedom / gram.weight);
  return Draft{{list.size, list.penalty, list.curves, std::move(errors)},
               std::move(path),
               task.precisions ? Noise{task.precisions->cwiseInverse()} : estimate,
               true};
}

/// The fit on a support that the evidence settles, if it does. If not, `doubts` say why.
[[nodiscard]] inline std::optional<Draft> draft_without_folds(const Task& task,
                                                              const std::vector<double>& penalties,
                                                              SizeRange limits, Doubts& doubts) {
  const SizeRange sizes{std::ssize(task.space.forced), limits.most};
  const Shortlist list = shortlist_of(task, penalties, sizes);
  SupportPath path{task.problem, list.penalty, list.support()};
  doubts = doubts_about(task, path);
  doubts.add_evidence_for_none(task, list, [&] {
    SupportPath none{task.problem, list.penalty, task.space.forced};
    return doubts_about(task, none).excess;
  });
  if (task.data.folds_were_given) {
    return std::nullopt;
  }
  if ((doubts.is_decisive || list.overrules_folds) && list.size >= limits.least) {
    return decisive_draft(task, list, std::move(path));
  }
  if (const auto weeded = weeded_shortlist(task, list, penalties, sizes);
      weeded && weeded->size >= limits.least) {
    path = SupportPath{task.problem, weeded->penalty, weeded->support()};
    if (doubts_about(task, path).is_decisive) {
      return decisive_draft(task, *weeded, std::move(path));
    }
  }
  return std::nullopt;
}

/// `noise_variance` is in y². Without it, the prior's strength is tuned even if it was given.
[[nodiscard]] inline Draft make_draft(Task task, std::optional<double> noise_variance) {
  if (noise_variance) {
    task.precisions = precisions_for(task, *noise_variance);
  }
  const std::optional<double> strength = task.options.prior_precision.strength();
  const std::vector<double> penalties =
      noise_variance && strength
          ? std::vector{std::clamp(*noise_variance * *strength, 1e-300, 1e200)}
          : penalty_grid(task);
  const SizeRange limits = size_limits(task);
  Tuned tuned{limits.most, penalties.front(), {}, {}, false};
  if (penalties.size() > 1 || limits.least < limits.most) {
    Doubts doubts;
    if (task.data.fold_count > 0 && task.options.size_rule == SizeRule::least_error) {
      if (std::optional<Draft> draft = draft_without_folds(task, penalties, limits, doubts)) {
        return std::move(*draft);
      }
    }
    const auto curves_for = [&](const std::vector<double>& tried, SizeRange range) {
      return task.data.fold_count > 0 ? cross_validate(task, tried, range)
                                      : weigh_evidence(task, tried, range);
    };
    tuned = tune(task, penalties, limits, std::clamp<Index>(task.problem.gram.rows / 2, 4, 32),
                 doubts, curves_for);
  }
  SupportPath path =
      std::move(greedy_paths(task.problem, {tuned.penalty}, tuned.size, task.precisions,
                             task.ticker("greedy search", tuned.size))
                    .front());
  if (tuned.errors && tuned.errors->maxCoeff() < exact_fit) {
    path = SupportPath{task.problem, penalties.front(), path.units};  // nothing to shrink
  }
  Noise noise = task.precisions ? Noise{task.precisions->cwiseInverse()}
                                : estimate_noise(task, path, path.factor.inverse(), tuned.errors);
  return {std::move(tuned), std::move(path), std::move(noise)};
}

/// The responses' mean noise variance, in y².
[[nodiscard]] inline double mean_variance(const Task& task, const Noise& noise) {
  return filled_vector(noise.variances.size(),
                       [&](Index response) {
                         return noise.variances(response) *
                                std::pow(response_unit(task.data, response), 2);
                       })
      .mean();
}

/// The searches depend on noise variance x strength. So where only the strength is given, the noise
/// comes from a fit that tunes that product, unless the given prior leaves far less unexplained.
[[nodiscard]] inline Draft draft_of(const Task& task) {
  Draft first = make_draft(task, task.options.noise_variance);
  if (task.options.noise_variance || !task.options.prior_precision.strength()) {
    return first;
  }
  const auto draft_under = [&](const Noise& noise) {
    Draft draft = make_draft(task, mean_variance(task, noise));
    draft.noise.degrees_of_freedom = noise.degrees_of_freedom;
    return draft;
  };
  Draft draft = draft_under(first.noise);
  const Noise own =
      estimate_noise(task, draft.path, draft.path.factor.inverse(), first.tuned.errors);
  if (mean_variance(task, own) < mean_variance(task, first.noise) / 2) {
    return draft_under(own);
  }
  return draft;
}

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

/// Runs the searches that follow the greedy one, and returns what all responses' fits share.
[[nodiscard]] inline RegressionFit refine(const Task& task, Draft& draft) {
  const RegressionOptions& options = task.options;
  const Search search =
      options.search.value_or(options.support_size ? Search::swaps : Search::greedy);
  const Vector precisions = draft.noise.variances.cwiseInverse();
  RegressionFit fit;
  if (search != Search::greedy && !draft.is_decisive) {
    improve_by_swaps(task.problem, precisions, draft.path, task.ticker("swaps", draft.path.size()));
  }
  if (search == Search::exact) {
    search_exactly(task, precisions, draft.path, fit);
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
