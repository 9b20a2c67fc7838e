#pragma once

// Scores the actions on doubling samples, and drops those that are clearly behind.

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <functional>
#include <numeric>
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
  bool tie = false;  ///< The two agree in every group, up to rounding.

  [[nodiscard]] double error() const { return std::sqrt(errors.square().sum()); }
};

struct RaceRound {
  Index size = 0;
  std::vector<Index> actions;  ///< Ascending.
  std::vector<Score> scores;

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
    Deficit result{of(leader, best.value) - of(action, own.value),
                   rate(leader) * best.errors - rate(action) * own.errors, rate(action) * own.doubt,
                   rate(leader) * best.doubt};
    const double precision = own.tabulated && best.tabulated ? 1e-13 : 1e-6;  // of the sums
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

/// The actions that may yet be the best, or the `most` best of them.
[[nodiscard]] inline std::vector<Index> contenders(const RaceRound& round,
                                                   const Utilities& utilities, Index most) {
  const Index leader = utilities.leader(round);
  // An outcome too rare to have been seen yet can hold about this much.
  const auto size = static_cast<double>(round.size);
  const double unseen = 2 * std::log(size) / size;
  std::vector<std::pair<double, Index>> ranked;
  for (const Index action : round.actions) {
    const Deficit behind = utilities.deficit(round, action, leader);
    const double margin = 4 * behind.error() + 3 * behind.own_doubt + behind.leader_doubt +
                          unseen * utilities.rate(action);
    if (behind.gap <= margin) {
      ranked.emplace_back(behind.tie ? 0 : behind.gap / margin, action);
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
  static constexpr Index width = 32;  // draws that stay in registers together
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
  explicit UtilityDraws(Rng rng) : rng_(rng), panels_(16) {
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

  void add(const Deficit& rival) {
    const double spread = std::hypot(rival.error(), rival.own_doubt, rival.leader_doubt);
    if (rival.gap >= 12 * spread) {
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
      for (Index lane = 0; lane < width && own_doubt > 0.01F; ++lane) {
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

/// Holds each action against the winner in the last round that it ran.
template <class Draws = UtilityDraws>
[[nodiscard]] Choice settle_race(const std::vector<RaceRound>& rounds, const Utilities& utilities,
                                 Rng rng) {
  Choice choice{.index = utilities.leader(rounds.back())};
  choice.estimates.resize(rounds.front().actions.size());
  choice.saturated = rounds.back().of(choice.index).doubt > 0.1;
  Draws draws(rng);
  double ties = 0;
  // NOLINTNEXTLINE(modernize-loop-convert): Clang 14 cannot compile a reversed view
  for (auto round = rounds.rbegin(); round != rounds.rend(); ++round) {
    for (const Index action : round->actions) {
      if (ActionEstimate& estimate = at(choice.estimates, action); estimate.samples == 0) {
        const Score& score = round->of(action);
        const double information = std::max(score.value, 0.0);
        estimate = {information, std::sqrt(score.errors.square().sum()),
                    utilities.of(action, information), round->size};
        if (const Deficit behind = utilities.deficit(*round, action, choice.index); behind.tie) {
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

/// Sizes the rounds of a race. A Scorer has `scores(actions, size)`; `cost(count, size)`, the model
/// evaluations that each of `count` actions would need next; `evaluations()`, those made so far;
/// `latents(size)`, those that a round would use; `available()`, the most there are; and `exact()`.
template <class Scorer>
class Race {
 public:
  Race(Scorer& scorer, const ChoiceOptions& options)
      : scorer_(scorer), options_(options), utilities_(options) {}

  [[nodiscard]] Choice run(Index action_count, Rng rng) {
    RaceRound next{first_size(action_count), std::vector<Index>(to_size(action_count)), {}};
    std::iota(next.actions.begin(), next.actions.end(), Index{0});
    std::vector<RaceRound> rounds;
    do {
      next.scores = scorer_.scores(next.actions, next.size);
      next.size = is_tabulated(next) ? scorer_.latents(next.size) : next.size;
      next = following(rounds.emplace_back(std::move(next)));
    } while (next.actions.size() > 1);
    Choice choice = settle_race(rounds, utilities_, rng);
    choice.evaluations = scorer_.evaluations();
    return choice;
  }

 private:
  [[nodiscard]] static bool is_tabulated(const RaceRound& round) {
    return std::all_of(round.scores.begin(), round.scores.end(),
                       [](const Score& score) { return score.tabulated; });
  }

  /// A table costs in proportion to the latents, and simulated outcomes to their square.
  [[nodiscard]] Index last_size(bool tabulated) const {
    const Index points = scorer_.available();
    const bool finite = points < std::numeric_limits<Index>::max();
    if (tabulated) {
      return std::min(points, options_.samples.value_or(finite ? points : 32768));
    }
    // More outcomes than about eight for each particle cannot make up for the particles' own error.
    const Index for_few = scorer_.exact()
                              ? std::min<Index>(2048 * 4096 / points, 16384)
                              : std::clamp<Index>(8 * std::min<Index>(points, 256), 512, 2048);
    return options_.samples.value_or(finite ? std::max(for_few, std::min<Index>(points, 8192))
                                            : 4096);
  }

  [[nodiscard]] Index first_size(Index actions) const {
    Index size = last_size(false);
    if (options_.race) {
      size = std::min(
          size, static_cast<Index>(std::bit_floor(to_size(std::max<Index>(128, 4096 / actions)))));
    }
    if (options_.max_evaluations && scorer_.cost(actions, size) > 0) {
      const Index share =
          *options_.max_evaluations / actions / (options_.race && actions > 1 ? 3 : 1);
      size = std::min(size, std::max(share, least_choice_samples));
    }
    return size;
  }

  /// Has fewer than two actions if the race is over.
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
    const Index cost = scorer_.cost(actions, size);
    if (!options_.max_evaluations || cost == 0) {
      return tabulated ? actions : std::max<Index>(8, 8 * last / size);
    }
    const Index affordable = (*options_.max_evaluations - scorer_.evaluations()) / cost;
    Index rounds = 1;
    while ((size << (rounds - 1)) < last && affordable / (rounds + 1) >= (Index{2} << rounds)) {
      ++rounds;
    }
    return affordable / rounds;
  }

  Scorer& scorer_;
  const ChoiceOptions& options_;
  Utilities utilities_;
};

}  // namespace infolith::detail
