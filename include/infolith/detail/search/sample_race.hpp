#pragma once

// The race between actions that are valued from simulated outcomes alone: quick fits on few rows,
// if the actions are many, and then full fits for the finalists.

#include <algorithm>
#include <map>
#include <vector>

#include <infolith/detail/samples/joint_draws.hpp>
#include <infolith/detail/search/verdict.hpp>

namespace infolith::detail {

class SampleRace {
 public:
  /// With `shares_noise` all actions meet the same random numbers, which suits rivals but not the
  /// members of a batch. It refers to the source and the actions.
  SampleRace(const Checks& check, const Source& source, const ActionChannels& actions,
             ChoiceOptions options, bool shares_noise, Rng& rng)
      : actions_(actions),
        options_(std::move(options)),
        draws_(check, source, options_.executor, rng),
        key_(rng()),
        shares_noise_(shares_noise) {
    check.that(actions.count <= most_listed, "without a density there may be ", most_listed,
               " actions, but there are ", actions.count);
    check.at_least("samples, without a density,", options_.samples.value_or(least_sample_rows),
                   least_sample_rows);
    last_ = std::min(options_.samples.value_or(source.is_sample ? usual_rows : usual_runs),
                     draws_.available());
    first_ = std::min(last_, source.is_sample ? 2 * quick_runs : quick_runs);
    if (const std::optional<Index> budget = options_.max_evaluations) {
      const Index each = *budget / actions.count;
      first_ = std::min(first_, std::max(each / 2, least_sample_rows));
      last_ = std::min(last_, has_heats(actions.count)
                                  ? first_ + (*budget - first_ * actions.count) / most_finalists
                                  : each);
    }
    draws_.grow(first_);
    draws_.grow(last_);
  }

  [[nodiscard]] Index evaluations() const { return evaluations_; }

  /// The score of some items together. Item k is action k modulo their number.
  [[nodiscard]] Score total(const Indices& items) {
    return scores(Indices(items.begin(), items.end() - 1), {items.back()}, last_, Effort::full)
        .front();
  }

  /// The scores of each of the ascending `items` together with those `taken`, less `before`.
  [[nodiscard]] std::vector<RaceRound> run(Indices items, const Utilities& utilities,
                                           const Indices& taken = {}, const Score& before = {}) {
    std::vector<RaceRound> rounds;
    const auto add_round = [&](Index size, Effort effort) {
      rounds.push_back({size, items, scores(taken, items, size, effort)});
      for (Score& score : rounds.back().scores) {
        score.value -= before.value;
      }
    };
    if (has_heats(std::ssize(items))) {
      add_round(first_, Effort::quick);
      items = contenders(rounds.back(), utilities, most_finalists);
    }
    add_round(last_, Effort::full);
    return rounds;
  }

 private:
  static constexpr Index most_listed = 10'000;
  static constexpr Index most_finalists = 16;
  static constexpr Index quick_runs = 512;
  /// The default size of the final, for a simulator and for a table whose rows cost nothing.
  static constexpr Index usual_runs = 4096;
  static constexpr Index usual_rows = 32768;

  [[nodiscard]] bool has_heats(Index count) const {
    return options_.race && count > most_finalists;
  }

  [[nodiscard]] DrawnOutcomes& outcomes_of(Index item) {
    const auto [entry, is_new] = outcomes_.try_emplace(item);
    if (is_new) {
      const Index action = item % actions_.count;
      entry->second = {actions_.at(action), Rng::stream(key_, shares_noise_ ? 0 : item)(), action};
    }
    return entry->second;
  }

  [[nodiscard]] std::vector<Score> scores(const Indices& taken, const Indices& items, Index size,
                                          Effort effort) {
    const auto list_of = [&](Index item) { return &outcomes_of(item); };
    const std::vector<DrawnOutcomes*> held = mapped(taken, list_of);
    const std::vector<DrawnOutcomes*> own = mapped(items, list_of);
    evaluations_ += draws_.extend(held, size, actions_, options_.progress);
    evaluations_ += draws_.extend(own, size, actions_, options_.progress);
    const auto score = [&](Index k) {
      std::vector<const DrawnOutcomes*> lists(held.begin(), held.end());
      lists.push_back(at(own, k));
      return draws_.score(lists, size, effort);
    };
    return options_.executor.map(std::ssize(items), score, options_.progress, "scoring actions");
  }

  const ActionChannels& actions_;
  ChoiceOptions options_;
  JointDraws draws_;
  std::uint64_t key_;
  bool shares_noise_;
  Index first_ = 0;  // the rows of the heats
  Index last_ = 0;   // and of the final
  std::map<Index, DrawnOutcomes> outcomes_;
  Index evaluations_ = 0;
};

}  // namespace infolith::detail
