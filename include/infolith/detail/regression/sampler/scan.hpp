#pragma once

#include <infolith/detail/regression/sampler/chain.hpp>
#include <infolith/detail/regression/search/swaps.hpp>

namespace infolith::detail::regression {

/// Raises `interest` for the units that could join a chain's support, or replace one of its units.
/// It uses the greedy search's scores on all columns, and only steers the windows.
inline void scan_from(const Problem& problem, const SupportPrior& prior, const ChainState& state,
                      const std::optional<Vector>& precisions, Vector& interest) {
  constexpr Index most_contenders = 256;
  constexpr Index batch_width = 8;  // the columns are mostly cached, so more would only take memory
  constexpr double least_log_odds = -9;
  SupportPath path{problem, state.penalty, problem.space.forced};
  for (const Index unit : state.support) {
    path.add(problem, unit);
  }
  catch_up(problem, {&path}, {}, batch_width);
  const Scoring scoring = scoring_of(problem, path, precisions);
  // Contenders share the probability with a rival: the unit that they would replace, or none.
  const auto consider = [&](const Remainders& left, double rival_score, Index others) {
    const double without = -2 * prior.log_odds(std::min(others, prior.free - 1));
    const double rival = std::max(rival_score, without);
    const double boost = 2 * prior.log_weights.maxCoeff();
    const std::vector<Contender> contenders = best_units(
        problem, path, left, scoring, most_contenders, rival - boost + 2 * least_log_odds);
    for (const Contender& contender : contenders) {
      const double log_odds = (contender.score - rival) / 2 + prior.log_weights(contender.unit);
      interest(contender.unit) = std::max(interest(contender.unit), 1 / (1 + std::exp(-log_odds)));
    }
  };
  const Index chosen = std::ssize(state.support);
  consider(path.left, -infinity, chosen);
  try_removals(
      problem, scoring, {prior.forced, chosen}, path,
      [&](const Removal& removal, const Remainders& left) {
        consider(left, removal.score, chosen - 1);
      },
      batch_width);
}

}  // namespace infolith::detail::regression
