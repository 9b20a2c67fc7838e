#pragma once

#include <optional>

#include <infolith/detail/selection/greedy_search.hpp>
#include <infolith/detail/selection/swaps.hpp>

namespace infolith {
namespace detail {

struct SelectionSampling {
  double miss_rate = 0;
  Rng rng;
};

/// Withholds whatever rests on a declaration that the search has refuted.
inline void certify_selection(Selection& result, const SelectionProblem& problem, double bound,
                              const std::optional<SelectionSampling>& sampling) {
  result.declaration_refuted = problem.refuted;
  if (problem.refuted || bound == infinity) {
    return;
  }
  const bool cut_short = result.stop == SelectionStop::small_gain || problem.options.budget;
  if (sampling && result.stop != SelectionStop::small_gain) {
    result.guarantee = std::max(0.0, greedy_share - sampling->miss_rate);
    result.guarantee_in_expectation = true;
  } else if (!sampling && !(cut_short && problem.threshold() > 0)) {
    result.guarantee = greedy_guarantee(problem.constraints);
    if (result.guarantee) {
      bound =
          std::min(bound, result.baseline + (result.value - result.baseline) / *result.guarantee);
    }
  }
  result.upper_bound = std::max(bound, result.value);
}

[[nodiscard]] inline Selection run_selection(SelectionProblem& problem, const SelectionPath& start,
                                             const std::optional<SelectionSampling>& sampling) {
  const bool certifies = problem.monotone && problem.submodular && start.value() > -infinity;
  Selection result{.baseline = start.value()};
  std::optional<SelectionPath> best;
  double bound = infinity;
  // Under a budget either ranking can be arbitrarily bad, but the better of the two is not.
  for (int ranking = 0; ranking < (problem.constraints.budget_binds() ? 2 : 1); ++ranking) {
    GreedySearch search(problem, start.branch(), ranking == 1);
    if (sampling) {
      search.run_on_samples(sampling->miss_rate, sampling->rng);
    } else {
      search.run();
    }
    bound = certifies ? std::min(bound, search.upper_bound()) : infinity;
    if (!best || search.path().value() > best->value()) {
      best = std::move(search.path());
      result.stop = search.stop();
    }
  }
  if (problem.options.swaps) {
    best = swap_while_better(problem, start, std::move(*best));
  }
  result.items = best->items();
  result.value = best->value();
  result.gains = best->item_gains();
  result.cost = best->cost();
  result.evaluations = problem.evaluations;
  certify_selection(result, problem, bound, sampling);
  if (best->is_full()) {
    result.stop = problem.options.count ? SelectionStop::count : SelectionStop::nothing_fits;
  }
  return result;
}

template <class Objective>
[[nodiscard]] Selection select_items(const Checks& check, Objective& objective, Index item_count,
                                     const SelectionOptions& options,
                                     const std::optional<SelectionSampling>& sampling = {}) {
  using Plain = std::remove_cv_t<Objective>;
  SelectionProblem problem{.check = check,
                           .options = options,
                           .constraints = {check, item_count, options},
                           .monotone = options.monotone,
                           .submodular = options.submodular,
                           .batched = BatchedObjective<Plain>};
  if constexpr (DeclaredObjective<Plain>) {
    problem.monotone = problem.monotone || objective.monotone();
    problem.submodular = problem.submodular || objective.submodular();
  }
  problem.lazy = options.lazy && problem.submodular;
  std::unique_ptr<ObjectiveState> state;
  together(options.executor, [&] { state = first_state(check, objective, item_count); });
  return run_selection(problem, {problem, std::move(state)}, sampling);
}

}  // namespace detail

/// A subset of 0, ..., `item_count` - 1 with a high objective, grown by the item of greatest gain.
/// Ties go to the lower index. The objective is a `SetFunction` or an `IncrementalObjective`, and
/// may be -infinity. The caller's incremental objective is left as it was.
/// @throws std::invalid_argument if the options contradict each other or `item_count`.
/// @throws std::domain_error, naming the subset, if the objective is NaN or +infinity.
template <class Objective>
[[nodiscard]] Selection greedy_select(Objective&& objective, Index item_count,
                                      const SelectionOptions& options = {}) {
  return detail::select_items(detail::Checks{"greedy_select"}, objective, item_count, options);
}

/// As `greedy_select`, but each step looks at a random sample, so that about `item_count` times
/// log(1 / `epsilon`) gains are computed whatever the count. The guarantee falls by `epsilon` and
/// holds in expectation only; the upper bound still holds always.
/// @throws std::invalid_argument unless 0 < epsilon < 1 and a count is the only limit.
template <class Objective>
[[nodiscard]] Selection stochastic_greedy_select(Objective&& objective, Index item_count,
                                                 double epsilon, Rng& rng,
                                                 const SelectionOptions& options) {
  const detail::Checks check{"stochastic_greedy_select"};
  check.open_unit("epsilon", epsilon);
  check.that(options.count && !options.budget && options.parts.empty(),
             "sampling needs a count, and takes no budget or parts");
  return detail::select_items(check, objective, item_count, options,
                              detail::SelectionSampling{epsilon, Rng{rng()}});
}

}  // namespace infolith
