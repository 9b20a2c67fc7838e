#pragma once

// How the linear model's size and prior are chosen: by the evidence where that is enough, and
// otherwise by cross-validation.

#include <infolith/detail/regression/looks.hpp>

namespace infolith::detail::regression {

/// What a draft's support leaves unexplained, in noise variances and with the prior's penalty.
[[nodiscard]] inline double misfit_of(const Task& task, const Draft& draft) {
  const Vector& variances = draft.noise.variances;
  return filled_vector(variances.size(),
                       [&](Index response) {
                         return draft.path.unexplained(task.problem.gram, response,
                                                       draft.path.factor.size()) /
                                variances(response);
                       })
      .sum();
}

/// Whether the folds chose a prior too weak to hold back a support that fits the rows anyway. J
/// favours columns that are nearly dependent, so swaps may then give up some fit for those, and
/// predict far worse than the folds said.
[[nodiscard]] inline bool may_swap_astray(const Task& task, const Draft& draft) {
  constexpr double weak_share = 0.005;
  return draft.tuned.errors && may_fit_by_chance(task, draft.path) &&
         draft.path.penalty < weak_share * penalty_unit(task.problem);
}

/// Improves a draft by swaps, if the options ask for them and it could gain. Swaps that went astray
/// are kept only if they were asked for by name.
[[nodiscard]] inline Draft with_swaps(const Task& task, Draft draft) {
  if (search_of(task.options) == Search::greedy || draft.is_decisive) {
    return draft;
  }
  const Indices validated = draft.path.units;
  const double misfit = misfit_of(task, draft);
  improve_by_swaps(task.problem, draft.noise.variances.cwiseInverse(), draft.path,
                   task.ticker("swaps", draft.path.size()));
  if (!task.options.search && may_swap_astray(task, draft) && misfit_of(task, draft) > misfit) {
    draft.path = SupportPath{task.problem, draft.path.penalty, validated};
  }
  return draft;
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
  FirstLook look;
  if (penalties.size() > 1 || limits.least < limits.most) {
    if (task.data.fold_count > 0 && task.options.size_rule == SizeRule::least_error) {
      look = first_look(task, penalties, limits);
    } else if (task.data.fold_count > 0 && limits.least < limits.most) {
      const SupportFactor forced{task.problem, penalties.front(), task.space.forced};
      look.doubts.full_error = error_of_better_full_fit(task, forced, most_full_columns);
    }
    if (look.draft) {
      return with_swaps(task, std::move(*look.draft));
    }
    FoldPaths grown;
    const auto curves_for = [&](const std::vector<double>& tried, SizeRange range) {
      return task.data.fold_count > 0 ? cross_validate(task, tried, range, grown)
                                      : weigh_evidence(task, tried, range);
    };
    tuned = tune(task, penalties, limits,
                 std::clamp<Index>(task.problem.gram.rows / 2, 4, look.first_span), look.doubts,
                 curves_for);
  }
  SupportPath path =
      std::move(greedy_paths(task.problem, {tuned.penalty}, tuned.size, task.precisions,
                             task.ticker("greedy search", tuned.size))
                    .front());
  if (tuned.errors && tuned.errors->maxCoeff() < exact_fit) {
    path = SupportPath{task.problem, penalties.front(), path.units};  // nothing to shrink
  }
  Noise noise = noise_of(task, path, tuned.errors);
  Draft draft = with_swaps(task, {std::move(tuned), std::move(path), std::move(noise)});
  std::optional<Draft> better = task.data.fold_count > 0
                                    ? second_look(task, draft, look.rival, penalties, limits)
                                    : pruned_look(task, draft, penalties, limits);
  return better ? with_swaps(task, std::move(*better)) : draft;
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

/// Gives a `draft` the support of a `rival` that was found under another prior, if that is far
/// likelier under its own.
[[nodiscard]] inline Draft with_likelier_support(Task task, Draft draft, const Draft& rival) {
  task.precisions = draft.noise.variances.cwiseInverse();
  const auto score = [&](const SupportFactor& path) {
    return evidence_curve(task, path, {path.size(), path.size()}).scores(path.size());
  };
  const bool may_stand_in =
      task.options.support_size ? task.options.search != Search::greedy : rival.is_decisive;
  SupportPath other{task.problem, draft.path.penalty, rival.path.units};
  if (!may_stand_in || score(other) > score(draft.path) - misleading_lead) {
    return draft;
  }
  draft.path = std::move(other);
  draft.tuned.size = rival.tuned.size;
  draft.tuned.errors = draft.tuned.errors ? rival.tuned.errors : std::nullopt;
  return with_swaps(task, std::move(draft));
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
    return with_likelier_support(task, std::move(draft), first);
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
