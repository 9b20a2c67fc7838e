#pragma once

// Compares the scores of a race's rounds, and says how sure its winner is.

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <vector>

#include <infolith/detail/scoring/score.hpp>
#include <infolith/planning/choice.hpp>

namespace infolith::detail {

/// How far an action is behind another in utility, on the same random numbers.
struct Deficit {
  double gap = 0;
  GroupErrors errors;
  double own_doubt = 0;
  double leader_doubt = 0;
  double hidden =
      0;  ///< By how much more the action's pool may have cut it short than the leader's.
  bool tie = false;  ///< The two agree in every group, up to rounding.

  [[nodiscard]] double error() const { return std::sqrt(errors.square().sum()); }
};

struct RaceRound {
  Index size = 0;
  std::vector<Index> actions;  ///< Ascending.
  std::vector<Score> scores;
  bool run_off = false;

  [[nodiscard]] bool has(Index action) const {
    return std::binary_search(actions.begin(), actions.end(), action);
  }

  [[nodiscard]] const Score& of(Index action) const {
    return at(scores, std::lower_bound(actions.begin(), actions.end(), action) - actions.begin());
  }
};

class Utilities {
 public:
  explicit Utilities(const ChoiceOptions& options) : options_(options) {}

  /// Units of utility for each nat.
  [[nodiscard]] double rate(Index action) const {
    const bool ratio = !options_.costs.empty() && options_.cost_rule == CostRule::ratio;
    return ratio ? 1 / at(options_.costs, action) : 1;
  }

  [[nodiscard]] double of(Index action, double information) const {
    const bool less = !options_.costs.empty() && options_.cost_rule == CostRule::difference;
    return rate(action) * information - (less ? at(options_.costs, action) : 0);
  }

  [[nodiscard]] Deficit deficit(const RaceRound& round, Index action, Index leader) const {
    const Score& own = round.of(action);
    const Score& best = round.of(leader);
    Deficit result{
        of(leader, best.value) - of(action, own.value),
        rate(leader) * best.errors - rate(action) * own.errors, rate(action) * own.doubt,
        rate(leader) * best.doubt,
        rate(action) * (own.doubt - own.merged) - rate(leader) * (best.doubt - best.merged)};
    constexpr double table_precision = 1e-13;
    constexpr double kernel_precision = 1e-6;
    const double precision = own.tabulated && best.tabulated ? table_precision : kernel_precision;
    const double rounding = precision * rate(leader) * (1 + std::abs(best.value));
    result.tie = std::abs(result.gap) <= rounding && result.error() <= rounding;
    return result;
  }

  [[nodiscard]] Index leader(const RaceRound& round) const {
    const auto worse = [&](Index a, Index b) {
      return of(a, round.of(a).value) < of(b, round.of(b).value);
    };
    const Index best = *std::max_element(round.actions.begin(), round.actions.end(), worse);
    return *std::find_if(round.actions.begin(), round.actions.end(), [&](Index action) {
      return action == best || deficit(round, action, best).tie;
    });
  }

 private:
  const ChoiceOptions& options_;
};

/// So many actions may reach the last round of simulated outcomes, and twice as many each earlier.
inline constexpr Index finalists = 8;

/// The actions that may yet be the best, or the `most` best of them.
[[nodiscard]] inline std::vector<Index> contenders(const RaceRound& round,
                                                   const Utilities& utilities, Index most) {
  // An action drops out when it is behind by this many paired standard errors, and by this many
  // times its doubt, which can only hide information.
  constexpr double errors_behind = 4;
  constexpr double doubts_behind = 3;
  const Index leader = utilities.leader(round);
  // An outcome too rare to have been seen yet can hold about this much.
  const auto size = static_cast<double>(round.size);
  const double unseen = 2 * std::log(size) / size;
  std::vector<std::pair<double, Index>> ranked;
  for (const Index action : round.actions) {
    const Deficit behind = utilities.deficit(round, action, leader);
    const double margin = errors_behind * behind.error() + doubts_behind * behind.own_doubt +
                          behind.leader_doubt + unseen * utilities.rate(action);
    if (behind.gap <= margin || round.of(action).at_ceiling()) {
      ranked.emplace_back(
          behind.tie ? 0 : (behind.gap - behind.own_doubt + behind.leader_doubt) / margin, action);
    }
  }
  std::sort(ranked.begin(), ranked.end());
  std::vector<Index> kept;
  for (Index k = 0; k < std::min(most, std::ssize(ranked)); ++k) {
    kept.push_back(at(ranked, k).second);
  }
  std::sort(kept.begin(), kept.end());
  return kept;
}

/// Draws of the true utilities, by flipping the signs of the groups' errors. One scale for each
/// draw gives them the tails of Student's t with 3 degrees of freedom: under normal tails, one pair
/// in ten of equally good actions would seem to have a winner at 95%.
class UtilityDraws {
  static constexpr Index width = 32;              // draws that stay in registers together
  static constexpr std::size_t panel_count = 16;  // with the mirrored ones, 1024 draws
  static constexpr double hopeless_spreads = 12;  // so far behind, a rival wins one draw in 2000
  static constexpr float least_doubt = 0.01F;     // as a share of the spread; less cannot be seen
  using Lanes = Eigen::Array<float, width, 1>;
  using Losses = Eigen::Array<double, width, 1>;

  /// Each draw serves twice, with either sign.
  struct Panel {
    std::array<Lanes, score_groups> signs;
    Lanes scales;
    Lanes leader_noise;
    Losses losses = Losses::Zero();
    Losses mirrored_losses = Losses::Zero();
  };

 public:
  explicit UtilityDraws(Rng rng) : rng_(rng), panels_(panel_count) {
    for (Panel& panel : panels_) {
      for (Index lane = 0; lane < width; ++lane) {
        const double two_squares = -2 * std::log(rng_.uniform());
        const double third = rng_.normal();
        panel.scales[lane] = static_cast<float>(std::sqrt(3 / (two_squares + third * third)));
        panel.leader_noise[lane] = static_cast<float>(rng_.normal());
      }
      for (Lanes& signs : panel.signs) {
        const std::uint64_t bits = rng_();
        for (Index lane = 0; lane < width; ++lane) {
          signs[lane] = static_cast<float>(2 * static_cast<int>((bits >> lane) & 1U) - 1);
        }
      }
    }
  }

  void add(Deficit rival) {
    rival.gap -= rival.hidden / 2;  // a ceiling only ever hides information
    const double spread = std::hypot(rival.error(), rival.own_doubt, rival.leader_doubt);
    if (rival.gap >= hopeless_spreads * spread) {
      return;
    }
    const auto scaled = [&](double error) {
      return static_cast<float>(spread > 0 ? error / spread : 0);
    };
    std::array<float, score_groups> errors{};
    std::transform(rival.errors.data(), rival.errors.data() + score_groups, errors.begin(), scaled);
    const float own_doubt = scaled(rival.own_doubt);
    for (Panel& panel : panels_) {
      Lanes noise = scaled(rival.leader_doubt) * panel.leader_noise;
      for (std::size_t group = 0; group < errors.size(); ++group) {
        noise += errors[group] * panel.signs[group];
      }
      for (Index lane = 0; lane < width && own_doubt > least_doubt; ++lane) {
        noise[lane] += own_doubt * static_cast<float>(rng_.normal());
      }
      for (Index lane = 0; lane < width; ++lane) {
        const double shift = spread * (noise[lane] * panel.scales[lane]);
        panel.losses[lane] = std::max(panel.losses[lane], shift - rival.gap);
        panel.mirrored_losses[lane] = std::max(panel.mirrored_losses[lane], -shift - rival.gap);
      }
    }
  }

  /// The mean over the draws of `term(loss)`.
  template <class Term>
  [[nodiscard]] double mean(const Term& term) const {
    double sum = 0;
    for (const Panel& panel : panels_) {
      for (Index lane = 0; lane < width; ++lane) {
        sum += term(panel.losses[lane]) + term(panel.mirrored_losses[lane]);
      }
    }
    return sum / static_cast<double>(2 * width * std::ssize(panels_));
  }

 private:
  Rng rng_;
  std::vector<Panel> panels_;
};

/// Holds each action against the winner in the last round that it ran. One that never entered a
/// run-off is held against the winner of the first race.
[[nodiscard]] inline Choice settle_race(const std::vector<RaceRound>& rounds,
                                        const Utilities& utilities, Rng rng) {
  Choice choice{.index = utilities.leader(rounds.back())};
  choice.estimates.resize(rounds.front().actions.size());
  const Score& best = rounds.back().of(choice.index);
  choice.saturated = best.saturated();
  UtilityDraws draws(rng);
  double ties = 0;
  Index winner = choice.index;
  for (Index r = std::ssize(rounds) - 1; r >= 0; --r) {
    const RaceRound& round = at(rounds, r);
    const bool before_run_off = rounds.back().run_off && !round.run_off;
    winner = before_run_off && at(rounds, r + 1).run_off ? utilities.leader(round) : winner;
    for (const Index action : round.actions) {
      if (ActionEstimate& estimate = at(choice.estimates, action); estimate.samples == 0) {
        const Score& score = round.of(action);
        const double information = std::max(score.value, 0.0);
        estimate = {information, score.reported_error(), utilities.of(action, information),
                    round.size};
        const bool may_lead = utilities.of(action, score.value + score.doubt) >
                              utilities.of(choice.index, best.value);
        if (score.at_ceiling()) {  // a winner that was cut short as much still shows who is ahead
          choice.saturated |= before_run_off || !round.of(winner).at_ceiling() ||
                              (may_lead && score.doubt > 2 * round.of(winner).doubt);
        } else {
          choice.saturated |= may_lead && score.merged > Score::most_doubt;
        }
        if (const Deficit behind = utilities.deficit(round, action, winner); behind.tie) {
          ++ties;
        } else {
          draws.add(behind);
        }
      }
    }
  }
  choice.probability_best = draws.mean([](double loss) { return loss == 0 ? 1.0 : 0.0; }) / ties;
  choice.expected_loss = draws.mean(std::identity{});
  return choice;
}

}  // namespace infolith::detail
