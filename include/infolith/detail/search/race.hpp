#pragma once

// Scores the actions on doubling samples, and drops those that are clearly behind.

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>
#include <vector>

#include <infolith/detail/search/contest.hpp>
#include <infolith/detail/search/verdict.hpp>

namespace infolith::detail {

/// Sizes the rounds of a race.
class Race {
 public:
  Race(Contest& contest, const ChoiceOptions& options)
      : contest_(contest), options_(options), utilities_(options) {}

  /// A race that no pool could settle ends early if `has_run_off()`.
  [[nodiscard]] std::vector<RaceRound> run(Index action_count,
                                           const std::function<bool()>& has_run_off) {
    RaceRound next{first_size(action_count), std::vector<Index>(to_size(action_count)), {}};
    std::iota(next.actions.begin(), next.actions.end(), Index{0});
    std::vector<RaceRound> rounds;
    do {
      next.scores = contest_.scores(next.actions, next.size);
      next.size = is_tabulated(next) ? contest_.latents(next.size) : next.size;
      next = following(rounds.emplace_back(std::move(next)));
      if (is_hopeless(rounds.back()) && has_run_off()) {
        break;
      }
    } while (next.actions.size() > 1 || is_unsettled(next, rounds.back()));
    return rounds;
  }

 private:
  /// The first round shares this many samples among the actions, but gives each at least the next.
  static constexpr Index first_round_samples = 4096;
  static constexpr Index least_first_size = 128;
  /// Fewer points could not show an outcome that varies within the cells of a measured target.
  static constexpr Index least_with_cells = 512;
  /// Under a budget, the first round of a race takes one part in this many.
  static constexpr Index budget_parts = 3;
  /// The default last round for a sampled prior: latents of a table, or latents and outcomes.
  static constexpr Index last_tabulated = 32768;
  static constexpr Index last_simulated = 4096;
  /// An exact prior has no error of its own, so it gets outcomes until they make this many pairs.
  static constexpr Index exact_pairs = 2048 * 4096;
  static constexpr Index most_exact_outcomes = 16384;
  /// More outcomes than this for each particle cannot make up for the particles' own error. Their
  /// number stays within the next two, or else equals that of the particles, up to the last.
  static constexpr Index outcomes_per_particle = 8;
  static constexpr Index least_outcomes = 512;
  static constexpr Index most_outcomes_for_few = 2048;
  static constexpr Index most_particles_used = 8192;

  [[nodiscard]] static bool is_tabulated(const RaceRound& round) {
    return std::all_of(round.scores.begin(), round.scores.end(),
                       [](const Score& score) { return score.tabulated; });
  }

  /// A winner whose own value is still in doubt runs on alone.
  [[nodiscard]] static bool is_unsettled(const RaceRound& next, const RaceRound& last) {
    return next.actions.size() == 1 && last.of(next.actions.front()).saturated();
  }

  /// Whether the leader hides more than the last round's larger pool could show.
  [[nodiscard]] bool is_hopeless(const RaceRound& round) const {
    const Score& leader = round.of(utilities_.leader(round));
    const double growth = static_cast<double>(contest_.latents(last_size(false))) /
                          static_cast<double>(contest_.latents(round.size));
    return leader.unresolved > 0.9 && leader.doubt > std::log(growth);
  }

  /// A table costs in proportion to the latents, and simulated outcomes to their square.
  [[nodiscard]] Index last_size(bool tabulated) const {
    const Index points = contest_.available();
    const bool finite = points < std::numeric_limits<Index>::max();
    if (tabulated) {
      return std::min(points, options_.samples.value_or(finite ? points : last_tabulated));
    }
    if (!finite) {
      return options_.samples.value_or(last_simulated);
    }
    const Index for_few =
        contest_.source().exact
            ? std::min(exact_pairs / points, most_exact_outcomes)
            : std::clamp(outcomes_per_particle * points, least_outcomes, most_outcomes_for_few);
    return options_.samples.value_or(std::max(for_few, std::min(points, most_particles_used)));
  }

  [[nodiscard]] Index first_size(Index actions) const {
    Index size = last_size(false);
    if (options_.race) {
      const Source& source = contest_.source();
      const bool measured =
          source.subject == Subject::target && source.target_kind == TargetKind::measured;
      size = std::min(
          size,
          static_cast<Index>(std::bit_floor(to_size(std::max(
              measured ? least_with_cells : least_first_size, first_round_samples / actions)))));
    }
    if (options_.max_evaluations && contest_.cost(actions, size) > 0) {
      const Index share =
          *options_.max_evaluations / actions / (options_.race && actions > 1 ? budget_parts : 1);
      size = std::min(size, std::max(share, least_choice_samples));
    }
    return size;
  }

  /// Has no actions after the last round.
  [[nodiscard]] RaceRound following(const RaceRound& round) const {
    const bool tabulated = is_tabulated(round);
    const Index last = last_size(tabulated);
    const Index size = options_.race ? std::min(2 * round.size, last) : last;
    if (round.size >= last || (!options_.race && options_.max_evaluations)) {
      return {};
    }
    if (!options_.race) {
      return {size, round.actions, {}};
    }
    const Index most = capacity(std::ssize(round.actions), size, last, tabulated);
    return {size, contenders(round, utilities_, most), {}};
  }

  /// How many actions may enter a round. A budget is spread evenly over the rounds that are left,
  /// as in successive halving (Karnin, Koren and Somekh 2013).
  [[nodiscard]] Index capacity(Index actions, Index size, Index last, bool tabulated) const {
    const Index cost = contest_.cost(actions, size);
    if (!options_.max_evaluations || cost == 0) {
      return tabulated ? actions : std::max(finalists, finalists * last / size);
    }
    const Index affordable = (*options_.max_evaluations - contest_.evaluations()) / cost;
    Index rounds = 1;
    while ((size << (rounds - 1)) < last && affordable / (rounds + 1) >= (Index{2} << rounds)) {
      ++rounds;
    }
    return affordable / rounds;
  }

  Contest& contest_;
  const ChoiceOptions& options_;
  Utilities utilities_;
};

}  // namespace infolith::detail
