#pragma once

#include <memory>
#include <optional>

#include <infolith/core/random.hpp>
#include <infolith/detail/selection/state.hpp>
#include <infolith/selection/options.hpp>

namespace infolith {
namespace detail {

struct SelectionSampling {
  double miss_rate = 0;
  Rng rng;
};

/// `state` is the objective at the empty subset.
[[nodiscard]] INFOLITH_ENGINE Selection
select_by_state(const Checks& check, std::unique_ptr<ObjectiveState> state, Index item_count,
                const SelectionOptions& options, ObjectiveTraits traits,
                const std::optional<SelectionSampling>& sampling = {});

template <class Objective>
[[nodiscard]] Selection select_items(const Checks& check, Objective& objective, Index item_count,
                                     const SelectionOptions& options,
                                     const std::optional<SelectionSampling>& sampling = {}) {
  using Plain = std::remove_cv_t<Objective>;
  check_item_count(check, item_count);
  ObjectiveTraits traits{.batched = BatchedObjective<Plain>};
  if constexpr (DeclaredObjective<Plain>) {
    traits.monotone = objective.monotone();
    traits.submodular = objective.submodular();
  }
  std::unique_ptr<ObjectiveState> state;
  together(options.executor, [&] { state = first_state(check, objective, item_count); });
  return select_by_state(check, std::move(state), item_count, options, traits, sampling);
}

}  // namespace detail

/// A subset of 0, ..., `item_count` - 1 with a high objective, grown by the item of greatest gain.
/// Ties go to the lower index. The objective is a `SetFunction` or an `IncrementalObjective`, and
/// may be -infinity. The caller's incremental objective is left as it was.
/// @throws std::invalid_argument if the options contradict each other or `item_count`.
/// @throws std::domain_error, naming the subset, if the objective is NaN or +infinity.
template <class Objective>
[[nodiscard]] INFOLITH_FRONT Selection greedy_select(Objective&& objective, Index item_count,
                                                     const SelectionOptions& options = {}) {
  return detail::select_items(detail::Checks{"greedy_select"}, objective, item_count,
                              detail::for_this_file(options));
}

/// As `greedy_select`, but each step looks at a random sample, so that about `item_count` times
/// log(1 / `epsilon`) gains are computed whatever the count. The guarantee falls by `epsilon` and
/// holds in expectation only; the upper bound still holds always.
/// @throws std::invalid_argument unless 0 < epsilon < 1 and a count is the only limit.
template <class Objective>
[[nodiscard]] INFOLITH_FRONT Selection stochastic_greedy_select(Objective&& objective,
                                                                Index item_count, double epsilon,
                                                                Rng& rng,
                                                                const SelectionOptions& options) {
  const detail::Checks check{"stochastic_greedy_select"};
  check.open_unit("epsilon", epsilon);
  check.that(options.count && !options.budget && options.parts.empty(),
             "sampling needs a count, and takes no budget or parts");
  return detail::select_items(check, objective, item_count, detail::for_this_file(options),
                              detail::SelectionSampling{epsilon, Rng{rng()}});
}

}  // namespace infolith

#ifndef INFOLITH_SEPARATE_COMPILATION
#include <infolith/detail/selection/select.ipp>
#endif
