#pragma once

#include <optional>
#include <vector>

#include <infolith/core/progress.hpp>
#include <infolith/core/random.hpp>
#include <infolith/detail/selection/state.hpp>

namespace infolith {

struct ObjectiveCheckOptions {
  Index samples = 1000;     ///< How many subsets to try. If that covers all, all are tried.
  Index max_count = 30;     ///< The largest subset to sample.
  double tolerance = 1e-9;  ///< Violations below this share of the values compared are rounding.
  ProgressCallback progress{};
};

/// Adding `item` to `subset` lowers the objective.
struct MonotoneWitness {
  std::vector<Index> subset{};
  Index item = 0;
  double gain = 0;
};

/// `item` gains more at `subset` once `other` has been added to it.
struct SubmodularWitness {
  std::vector<Index> subset{};
  Index other = 0;
  Index item = 0;
  double gain_before = 0;
  double gain_after = 0;
};

struct ObjectiveCheck {
  std::optional<MonotoneWitness> not_monotone{};      ///< The worst violation found.
  std::optional<SubmodularWitness> not_submodular{};  ///< The worst violation found.
  bool exhaustive = false;  ///< Only then does the lack of a witness prove a property.
};

namespace detail {

[[nodiscard]] INFOLITH_ENGINE ObjectiveCheck
search_for_witnesses(const Checks& check, const ObjectiveState& empty, Index count, Rng rng,
                     const ObjectiveCheckOptions& options);

}  // namespace detail

/// Looks for evidence that an objective is not monotone or not submodular, whatever it declares.
/// The objective is called serially, about 40 times a sample.
/// @throws std::domain_error, naming the subset, if the objective is NaN or +infinity.
template <class Objective>
[[nodiscard]] ObjectiveCheck check_objective(Objective&& objective, Index item_count, Rng& rng,
                                             const ObjectiveCheckOptions& options = {}) {
  const detail::Checks check{"check_objective"};
  detail::check_item_count(check, item_count);
  check.at_least("samples", options.samples, 1);
  check.at_least("max_count", options.max_count, 0);
  check.non_negative("tolerance", options.tolerance);
  return detail::search_for_witnesses(check, *detail::first_state(check, objective, item_count),
                                      item_count, Rng{rng()}, options);
}

}  // namespace infolith

#ifndef INFOLITH_SEPARATE_COMPILATION
#include <infolith/detail/objectives/witnesses.ipp>
#endif
