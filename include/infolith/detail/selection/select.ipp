#pragma once

// One call of the greedy selection: its searches, and what they prove.

#include <algorithm>

#include <infolith/detail/selection/greedy_search.hpp>
#include <infolith/detail/selection/swaps.hpp>
#include <infolith/selection/greedy_select.hpp>

namespace infolith::detail {

/// Withholds whatever rests on a declaration that the search has refuted.
inline void certify_selection(Selection& result, const SelectionProblem& problem, double bound,
                              const std::optional<SelectionSampling>& sampling) {
  result.declaration_refuted = problem.refuted;
  if (problem.refuted || bound == infinity) {
    return;
  }
  result.upper_bound = std::max(bound, result.value);
  if (problem.traits.estimated || problem.largest_margin > 1e-6 * problem.largest_gain) {
    return;  // the greedy guarantees need the true gains
  }
  const bool cut_short = result.stop == SelectionStop::small_gain || problem.options.budget;
  if (sampling && result.stop != SelectionStop::small_gain) {
    result.guarantee = std::max(0.0, greedy_share - sampling->miss_rate);
    result.guarantee_in_expectation = true;
  } else if (!sampling && !(cut_short && problem.threshold() > 0)) {
    result.guarantee = greedy_guarantee(problem.constraints);
    if (result.guarantee && problem.largest_margin == 0) {
      bound =
          std::min(bound, result.baseline + (result.value - result.baseline) / *result.guarantee);
    }
  }
  result.upper_bound = std::max(bound, result.value);
}

[[nodiscard]] inline Selection run_selection(SelectionProblem& problem, const SelectionPath& start,
                                             const std::optional<SelectionSampling>& sampling) {
  const bool certifies = problem.certifiable() && start.value() > -infinity;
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
    // Two orders of one set differ in value only by rounding or noise, and the first is clearer.
    const auto& items = search.path().items();
    if (!best || (search.path().value() > best->value() &&
                  !std::is_permutation(items.begin(), items.end(), best->items().begin(),
                                       best->items().end()))) {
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

INFOLITH_ENGINE Selection select_by_state(const Checks& check,
                                          std::unique_ptr<ObjectiveState> state, Index item_count,
                                          const SelectionOptions& options, ObjectiveTraits traits,
                                          const std::optional<SelectionSampling>& sampling) {
  traits.monotone = traits.monotone || options.monotone;
  traits.submodular = traits.submodular || options.submodular;
  SelectionProblem problem{check, options, {check, item_count, options}, traits};
  return run_selection(problem, {problem, std::move(state)}, sampling);
}

}  // namespace infolith::detail
