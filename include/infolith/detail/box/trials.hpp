#pragma once

#include <algorithm>
#include <functional>
#include <limits>
#include <map>
#include <vector>

#include <infolith/detail/box/space.hpp>
#include <infolith/detail/box/steady_progress.hpp>

namespace infolith::detail {

struct Trial {
  Point action;
  double value = -infinity;
};

/// Puts the best first, and keeps the order of ties.
inline void rank(std::vector<Trial>& trials) {
  std::stable_sort(trials.begin(), trials.end(),
                   [](const Trial& a, const Trial& b) { return a.value > b.value; });
}

/// Values actions on the executor, each only once.
class Trials {
 public:
  /// The same action always has the same worth. It is called concurrently.
  using Worth = std::function<double(const Point&)>;

  Trials(const BoxSpace& box, Worth worth, const Executor& executor, SteadyProgress& progress)
      : space(box), worth_(std::move(worth)), executor_(executor), progress_(progress) {}

  [[nodiscard]] Index count() const { return count_; }
  /// Any further action is worth -infinity.
  void limit_to(Index most) { most_ = most; }
  [[nodiscard]] bool exhausted() const { return count_ >= most_; }

  /// The actions that `propose` lists, in their order. It may run the user's test.
  [[nodiscard]] std::vector<Trial> operator()(const std::function<Points()>& propose) {
    Points actions;
    together(executor_, [&] { actions = propose(); });
    std::vector<Known::iterator> fresh;
    for (const Point& action : actions) {
      if (!exhausted()) {
        if (const auto [entry, is_new] = known_.try_emplace(action); is_new) {
          fresh.push_back(entry);
          ++count_;
        }
      }
    }
    const std::vector<double> values = executor_.map(
        std::ssize(fresh), [&](Index k) { return worth_(at(fresh, k)->first); }, progress_.loop());
    for (std::size_t k = 0; k < fresh.size(); ++k) {
      fresh[k]->second = values[k];
    }
    return mapped(actions, [&](const Point& action) {
      const auto entry = known_.find(action);
      return Trial{action, entry == known_.end() ? -infinity : entry->second};
    });
  }

  /// The distinct ones of some feasible actions, the best first.
  [[nodiscard]] std::vector<Trial> ranked(const Points& actions) {
    std::vector<Trial> trials = (*this)([&] { return actions; });
    std::map<Point, bool, PointOrder> seen;
    std::erase_if(trials, [&](const Trial& one) { return !seen.try_emplace(one.action).second; });
    rank(trials);
    return trials;
  }

  const BoxSpace& space;

 private:
  using Known = std::map<Point, double, PointOrder>;

  Worth worth_;
  const Executor& executor_;
  SteadyProgress& progress_;
  Known known_;
  Index count_ = 0;
  Index most_ = std::numeric_limits<Index>::max();
};

}  // namespace infolith::detail
