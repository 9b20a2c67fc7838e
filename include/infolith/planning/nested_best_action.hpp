#pragma once

#include <infolith/information/nested_information.hpp>
#include <infolith/planning/choice.hpp>
#include <infolith/planning/probability_largest.hpp>
#include <infolith/robust/robust_mean.hpp>

namespace infolith {

struct NestedChoiceOptions {
  Average average = Average::catoni;        ///< Of the outer terms.
  Average inner_average = Average::catoni;  ///< Of the inner densities.
  Weighting weighting = Weighting::values;  ///< Where the particles' weights enter Catoni's sums.
  Executor executor{};
  ProgressCallback progress{};
};

namespace detail {

[[nodiscard]] INFOLITH_ENGINE Choice choose_as_in_paper(const Checks& check, const Source& outer,
                                                        const Source& inner,
                                                        const ActionChannels& actions,
                                                        std::uint64_t key,
                                                        const NestedChoiceOptions& options);

}  // namespace detail

/// The paper's procedure, for comparison: each action gets its own outcome from every particle of
/// `outer`, whose density is averaged over `inner`. The two are separate beliefs that the caller
/// updates alike. `probability_best` is `probability_largest`, and ignores the inner set's error.
/// `best_action` ranks better for the same work.
/// @throws std::invalid_argument if there are no actions, std::domain_error for a model's NaN.
template <FinitePrior Belief, class L, class Actions>
[[nodiscard]] INFOLITH_FRONT Choice nested_best_action(const Belief& outer, const Belief& inner,
                                                       const L& likelihood, Actions&& actions,
                                                       Rng& rng,
                                                       const NestedChoiceOptions& options = {}) {
  using Action = detail::ListedAction<Actions>;
  if constexpr (detail::checked_problem<Belief, L, Action>()) {
    if constexpr (TargetPrior<Belief>) {
      static_assert(detail::Categorical<TargetOf<Belief>>,
                    "infolith: nested_best_action needs a target that is an integer or enumerator");
    }
    const detail::Checks check{"nested_best_action"};
    const auto list = detail::action_list(check, actions);
    return detail::choose_as_in_paper(
        check, detail::source_about<Belief>(check, outer),
        detail::source_about<Belief>(check, inner),
        detail::channels_of<LatentOf<Belief>>(check, likelihood, list), rng(),
        detail::for_this_file(options));
  } else {
    return {};
  }
}

}  // namespace infolith

#ifndef INFOLITH_SEPARATE_COMPILATION
#include <infolith/detail/search/paper_procedure.ipp>
#endif
