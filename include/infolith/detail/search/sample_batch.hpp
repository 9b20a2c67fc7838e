#pragma once

// A race from simulated outcomes alone as an objective of the greedy selection.

#include <algorithm>
#include <map>
#include <memory>
#include <vector>

#include <infolith/detail/search/sample_race.hpp>
#include <infolith/selection/greedy_select.hpp>

namespace infolith::detail {

/// Item k is action k modulo their number. Each repeat has outcomes of its own.
class SampleBatchState final : public ObjectiveState {
 public:
  /// Its copies share the race. `costs` has one for each item, or none.
  SampleBatchState(SampleRace& race, Index actions, const std::vector<double>& costs)
      : race_(race), actions_(actions) {
    constexpr double nearly_free = 1e-100;
    ranking_.costs = mapped(costs, [](double cost) { return std::max(cost, double{nearly_free}); });
  }

  [[nodiscard]] std::unique_ptr<ObjectiveState> clone() const override {
    return std::make_unique<SampleBatchState>(*this);
  }

  [[nodiscard]] const Score& total() const { return total_; }
  [[nodiscard]] double value() const override { return total_.value; }
  [[nodiscard]] double group_gain(Items items) const override { return gains(items).front(); }

  /// An action that left the race gets no more than would keep it behind the finalists.
  [[nodiscard]] std::vector<double> gains(Items items) const override {
    Indices rivals = mapped(items, [&](Index item) { return next_copy(item); });
    std::sort(rivals.begin(), rivals.end());
    rivals.erase(std::unique(rivals.begin(), rivals.end()), rivals.end());
    if (rivals.empty()) {
      return {};
    }
    const Utilities utilities(ranking_);
    const std::vector<RaceRound> rounds = race_.run(rivals, utilities, taken_, total_);
    const RaceRound& last = rounds.back();
    double least = infinity;
    for (const Index item : last.actions) {
      known_[item] = last.of(item);
      least = std::min(least, utilities.of(item, last.of(item).value));
    }
    return mapped(items, [&](Index item) {
      const Index own = next_copy(item);
      const double gain =
          last.has(own) ? last.of(own).value
                        : std::min(rounds.front().of(own).value, least / utilities.rate(own) / 2);
      return std::max(gain, 0.0);
    });
  }

  /// More outcomes never tell less, though a fit to more columns may show less.
  void add(Index item) override {
    const double before = total_.value;
    const auto known = known_.find(taken_.emplace_back(next_copy(item)));
    total_ = known != known_.end() ? known->second : race_.total(taken_);
    total_.value = std::max(total_.value + (known != known_.end() ? before : 0), before);
    known_.clear();
  }

 private:
  [[nodiscard]] Index next_copy(Index item) const {
    const auto is_alike = [&](Index other) { return other % actions_ == item % actions_; };
    return item % actions_ + actions_ * std::count_if(taken_.begin(), taken_.end(), is_alike);
  }

  SampleRace& race_;
  Index actions_;
  ChoiceOptions ranking_;
  Indices taken_;
  Score total_;
  mutable std::map<Index, Score> known_;  // the finalists' gains at this subset
};

}  // namespace infolith::detail
