#pragma once

// A second race, for the contenders of a first that its pool could not resolve.

#include <algorithm>
#include <bit>
#include <map>
#include <vector>

#include <infolith/detail/scoring/resolver.hpp>
#include <infolith/detail/search/verdict.hpp>

namespace infolith::detail {

class RunOff {
 public:
  /// `rounds` are those of the first race, whose pools `pool` holds. It refers to all its
  /// arguments.
  RunOff(const Resolver& resolver, const Pool& pool, const ActionChannels& actions,
         const ChoiceOptions& options, std::vector<RaceRound>& rounds)
      : resolver_(resolver),
        pool_(pool),
        actions_(actions),
        options_(options),
        utilities_(options),
        rounds_(rounds) {}

  [[nodiscard]] static Index last_size(const ChoiceOptions& options) {
    return std::min(options.samples.value_or(most_size), most_size);
  }

  /// Appends its own rounds, and returns the model evaluations that they took.
  Index run(std::uint64_t key) {
    const Index last = last_size(options_);
    RaceRound next{0, enter(), {}, true};
    next.size = std::min(last, std::clamp(first_round_samples / std::ssize(next.actions),
                                          least_size, most_first_size));
    while (!next.actions.empty()) {
      const double before = evaluations_;
      score(next, Experiments(pool_, next.size, Rng::stream(key, std::ssize(rounds_))));
      const RaceRound& round = rounds_.emplace_back(std::move(next));
      next = following(round, last, evaluations_ - before);
    }
    return static_cast<Index>(evaluations_);
  }

 private:
  static constexpr Index first_round_samples = 8192;  // over all entrants
  static constexpr Index least_size = 32;
  static constexpr Index most_first_size = 128;
  static constexpr Index most_size = 2048;
  static constexpr Index most_entrants = 1024;
  /// A thorough fit searches for other modes too, and takes several times as long.
  static constexpr Index quick_inner = 16;
  static constexpr Index thorough_inner = 128;
  static constexpr double thorough_cost = 6;
  static constexpr double most_quick_doubt = 0.03;
  /// No round is started that promises to take the evaluations beyond this: a second or two.
  static constexpr double most_evaluations = 8e6;
  static constexpr Index run_length = 64;  // of the experiments in one work item

  struct Entrant {
    Score pooled;       ///< Its last in the first race.
    bool fair = false;  ///< That came from a large round and is beyond doubt, so it stands.
    Index inner = quick_inner;
  };

  /// The finalists, and the most promising of those that dropped out at the ceiling.
  [[nodiscard]] Indices enter() {
    std::vector<std::pair<double, Index>> ranked;
    for (Index r = std::ssize(rounds_) - 1; r >= 0; --r) {
      const bool is_last = r + 1 == std::ssize(rounds_);
      for (const Index action : at(rounds_, r).actions) {
        const Score& score = at(rounds_, r).of(action);
        if (is_last || (score.at_ceiling() && !at(rounds_, r + 1).has(action))) {
          entrants_[action] = {
              score, at(rounds_, r).size >= last_size(options_) && score.doubt <= most_quick_doubt};
          ranked.emplace_back(
              is_last ? -infinity : -utilities_.of(action, score.value + score.doubt), action);
        }
      }
    }
    std::sort(ranked.begin(), ranked.end());
    ranked.resize(std::min(ranked.size(), to_size(most_entrants)));
    Indices actions = mapped(ranked, [](const auto& entry) { return entry.second; });
    std::sort(actions.begin(), actions.end());
    return actions;
  }

  void score(RaceRound& round, const Experiments& experiments) {
    Indices open = round.actions;
    std::erase_if(open, [&](Index action) { return entrants_[action].fair; });
    const Chunks runs{round.size, run_length};
    const auto work = [&](Index item) {
      const Index action = at(open, item / runs.count());
      return blaming(actions_, action, [&] {
        return resolver_.part(pool_, experiments, runs[item % runs.count()], *actions_.at(action),
                              entrants_.at(action).inner);
      });
    };
    const std::vector<ResolvedPart> parts = options_.executor.map(
        std::ssize(open) * runs.count(), work, options_.progress, "resolving saturated actions");
    for (const ResolvedPart& part : parts) {
      evaluations_ += part.evaluations;
    }
    std::span<const ResolvedPart> left = parts;
    for (const Index action : round.actions) {
      const Entrant& entrant = entrants_[action];
      if (entrant.fair) {
        round.scores.push_back(entrant.pooled);
        continue;
      }
      const Score fresh = resolver_.score(pool_, experiments, left.first(to_size(runs.count())));
      left = left.subspan(to_size(runs.count()));
      round.scores.push_back(sounder(entrant.pooled, fresh, round.size));
    }
  }

  /// So few experiments may have met too few of the outcomes that the pool could not resolve. Where
  /// the fits fail, both scores are too low, and the pool's doubt stands.
  [[nodiscard]] static Score sounder(const Score& pooled, const Score& fresh, Index size) {
    if (!(fresh.doubt <= std::max(pooled.doubt, Score::most_doubt))) {
      Score higher = fresh.value > pooled.value + 2 * fresh.error() ? fresh : pooled;
      higher.doubt = pooled.doubt;
      higher.unresolved = 1;
      return higher;
    }
    constexpr double enough_met = 8;
    const double met = pooled.unresolved * static_cast<double>(size);
    Score score = met < enough_met && pooled.value > fresh.value ? pooled : fresh;
    score.unresolved = fresh.doubt > most_quick_doubt ? 1 : 0;
    score.doubt = fresh.doubt + pooled.doubt * std::exp(-std::pow(met / enough_met, 2));
    return score;
  }

  /// Has no actions after the last round. `spent` is what this one took.
  [[nodiscard]] RaceRound following(const RaceRound& round, Index last, double spent) {
    const Indices kept =
        contenders(round, utilities_, std::max(finalists, finalists * last / (2 * round.size)));
    Index open = 0;
    Index deepened = 0;
    bool hopeless = true;
    for (const Index action : kept) {
      if (Entrant& entrant = entrants_[action]; !entrant.fair) {
        ++open;
        const Score& own = round.of(action);
        hopeless =
            hopeless && entrant.inner == thorough_inner && own.unresolved > 0 && own.at_ceiling();
        if (own.unresolved > 0 && entrant.inner == quick_inner) {
          entrant.inner = thorough_inner;
          ++deepened;
        }
      }
    }
    if (hopeless || (deepened == 0 && round.size >= last)) {
      return {};
    }
    const Index size =
        deepened > 0 ? round.size : std::min(last, (kept.size() == 1 ? 4 : 2) * round.size);
    const double each = spent / static_cast<double>(round.size * std::ssize(round.actions));
    const double next = each * static_cast<double>(size) *
                        (static_cast<double>(open) + thorough_cost * static_cast<double>(deepened));
    return evaluations_ + next <= most_evaluations ? RaceRound{size, kept, {}, true} : RaceRound{};
  }

  const Resolver& resolver_;
  const Pool& pool_;
  const ActionChannels& actions_;
  const ChoiceOptions& options_;
  Utilities utilities_;
  std::vector<RaceRound>& rounds_;
  std::map<Index, Entrant> entrants_;
  double evaluations_ = 0;
};

}  // namespace infolith::detail
