#pragma once

// How the linear model's size and prior are chosen: by the evidence where that is enough, and
// otherwise by cross-validation.

#include <infolith/detail/regression/posterior/posterior.hpp>

namespace infolith::detail::regression {

/// The greedy fit, with all that was left out chosen.
struct Draft {
  Tuned tuned;
  SupportPath path;
  Noise noise;
  bool is_decisive = false;  ///< Then no swap could improve it.
};

/// With the support beyond doubt, generalised cross-validation stands in for the folds.
[[nodiscard]] inline Vector errors_without_folds(const Gram& gram, const Noise& noise) {
  const auto rows = static_cast<double>(gram.rows);
  return noise.variances * (rows * rows / noise.degrees_of_freedom / gram.weight);
}

/// The fit on a decisive shortlist, whose `path` is given.
[[nodiscard]] inline Draft decisive_draft(const Task& task, const Shortlist& list,
                                          SupportPath path) {
  const Noise estimate = estimate_noise(task, path, path.factor.inverse(), {});
  return Draft{
      {list.size, list.penalty, list.curves, errors_without_folds(task.problem.gram, estimate)},
      std::move(path),
      task.precisions ? Noise{task.precisions->cwiseInverse()} : estimate,
      true};
}

/// The fit of one response on a shortlist with a few effects in doubt, and at least `least` units.
/// A false unit adds to the error on new rows what it took from the residuals, so the error grows
/// by twice that, times the chance that it is false.
[[nodiscard]] inline Draft hopeful_draft(const Task& task, Shortlist list, Index least) {
  const Gram& gram = task.problem.gram;
  const Vector& scores = list.choose_for_prediction(least).scores;
  SupportPath path{task.problem, list.penalty, list.support()};
  const Matrix inverse = path.factor.inverse();
  Vector errors = errors_without_folds(gram, estimate_noise(task, path, inverse, {}));
  const Indices counts = column_counts(task.space, path, list.size);
  for (Index size = std::ssize(task.space.forced); size < list.size; ++size) {
    const double lead = scores(size) - scores.tail(scores.size() - size - 1).minCoeff();
    errors *= std::pow(path.unexplained(gram, 0, at(counts, size)) /
                           path.unexplained(gram, 0, at(counts, size + 1)),
                       2 / (1 + std::exp(lead)));
  }
  Noise noise = estimate_noise(task, path, inverse, errors);
  return {
      {list.size, list.penalty, list.curves, std::move(errors)}, std::move(path), std::move(noise)};
}

/// What the evidence says without any folds.
struct FirstLook {
  Doubts doubts;
  std::optional<Draft> draft{};  ///< If that is enough.
};

[[nodiscard]] inline FirstLook first_look(const Task& task, const std::vector<double>& penalties,
                                          SizeRange limits) {
  const SizeRange sizes{std::ssize(task.space.forced), limits.most};
  Shortlist list = shortlist_of(task, penalties, sizes);
  SupportPath path{task.problem, list.penalty, list.support()};
  Doubts doubts = doubts_about(task, path);
  doubts.add_evidence_for_none(task, list, [&] {
    SupportPath none{task.problem, list.penalty, task.space.forced};
    return excess_of_the_rest(task, none);
  });
  if (task.data.folds_were_given || (!list.overrules_folds && may_mislead(task, list))) {
    return {doubts};
  }
  if ((doubts.is_decisive || list.overrules_folds) && list.size >= limits.least) {
    return {doubts, decisive_draft(task, list, std::move(path))};
  }
  double excess = doubts.excess;
  if (std::optional<Shortlist> weeded = weeded_shortlist(task, list, penalties, sizes)) {
    list = std::move(*weeded);
    if (may_mislead(task, list)) {
      return {doubts};
    }
    path = SupportPath{task.problem, list.penalty, list.support()};
    const Doubts left = doubts_about(task, path);
    if (left.is_decisive && list.size >= limits.least) {
      return {doubts, decisive_draft(task, list, std::move(path))};
    }
    excess = left.excess;
  }
  if (!doubts.favours_none && limits.least <= std::ssize(list.units) &&
      has_few_effects(task, list, excess)) {
    return {doubts, hopeful_draft(task, std::move(list), limits.least)};
  }
  return {doubts};
}

[[nodiscard]] inline double penalty_for(double noise_variance, double strength) {
  return std::clamp(noise_variance * strength, 1e-300, 1e200);
}

/// `noise_variance` is in y². Without it, the prior's strength is tuned even if it was given.
[[nodiscard]] inline Draft make_draft(Task task, std::optional<double> noise_variance) {
  if (noise_variance) {
    task.precisions = precisions_for(task, *noise_variance);
  }
  const std::optional<double> strength = task.options.prior_precision.strength();
  const std::vector<double> penalties = noise_variance && strength
                                            ? std::vector{penalty_for(*noise_variance, *strength)}
                                            : penalty_grid(task);
  const SizeRange limits = size_limits(task);
  Tuned tuned{limits.most, penalties.front(), {}, {}, false};
  if (penalties.size() > 1 || limits.least < limits.most) {
    FirstLook look = task.data.fold_count > 0 && task.options.size_rule == SizeRule::least_error
                         ? first_look(task, penalties, limits)
                         : FirstLook{};
    if (look.draft) {
      return std::move(*look.draft);
    }
    const auto curves_for = [&](const std::vector<double>& tried, SizeRange range) {
      return task.data.fold_count > 0 ? cross_validate(task, tried, range)
                                      : weigh_evidence(task, tried, range);
    };
    tuned = tune(task, penalties, limits, std::clamp<Index>(task.problem.gram.rows / 2, 4, 32),
                 look.doubts, curves_for);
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

/// Greedy searches on part of the rows can miss what a search on all of them finds. The folds then
/// overstate the error, and call for too strong a prior and too many units. This is the fit that
/// the evidence gives instead, if such a `draft` has a firm core with far less error. A given size
/// is kept.
[[nodiscard]] inline std::optional<Draft> second_look(const Task& task, const Draft& draft) {
  constexpr double overstatement =
      1.3;  // generalised cross-validation and folds mostly agree within it
  const RegressionOptions& options = task.options;
  const Problem& problem = task.problem;
  if (!draft.tuned.errors || draft.is_decisive || task.data.folds_were_given ||
      options.size_rule != SizeRule::least_error || options.search == Search::greedy ||
      !can_prune(problem, draft.path.factor.size())) {
    return std::nullopt;
  }
  const Index forced = std::ssize(task.space.forced);
  const Shortlist list =
      shortlist_among(task, draft.path.units, penalty_grid(task), {forced, draft.path.size()});
  SupportPath core{problem, list.penalty, list.support()};
  Draft better = options.support_size && list.size < draft.path.size()
                     ? hopeful_draft(task, list, draft.path.size())
                     : decisive_draft(task, list, core);
  if ((*draft.tuned.errors)(0) < overstatement * (*better.tuned.errors)(0) ||
      list.favours_none(forced) || core.factor.size() >= problem.gram.rows / 3 ||
      may_mislead(task, list) || !doubts_about(task, core, many_effects).is_decisive) {
    return std::nullopt;
  }
  if (options.noise_variance) {
    better.noise = draft.noise;
  }
  if (const std::optional<double> strength = options.prior_precision.strength()) {
    better.tuned.penalty = penalty_for(mean_variance(task, better.noise), *strength);
    better.path = SupportPath{problem, better.tuned.penalty, better.path.units};
  }
  return better;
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

}  // namespace infolith::detail::regression
