#pragma once

// Builds a design one action at a time, and improves it by exchanging each action in turn for the
// best one beside the others (Meyer and Nachtsheim 1995).

#include <optional>
#include <utility>

#include <infolith/detail/box/climb.hpp>
#include <infolith/detail/design/criteria.hpp>
#include <infolith/detail/design/spacing.hpp>

namespace infolith::detail {

/// The actions of a design that are not for the search to choose.
struct Given {
  Points fixed{};
  Points taken{};  ///< Already in the belief, so they only keep others at a distance.
};

[[nodiscard]] inline Points joined(Points first, const Points& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

/// It refers to all that it is given.
struct Exchange {
  const BoxSpace& space;
  const Spacing& spacing;
  const Given& given;
  const Points& candidates;
  Criterion& criterion;
  Precision precision;
  const Executor& executor;
  SteadyProgress& progress;

  /// Adds the best action until there are `count`, no room is left, or `stop()`.
  void fill(Points& chosen, Index count, const std::function<bool()>& stop = {}) const {
    while (std::ssize(chosen) < count) {
      criterion.hold(joined(given.fixed, chosen));
      const std::optional<Point> best = stop && stop() ? std::nullopt : best_beside(chosen, {});
      if (!best) {
        return;
      }
      chosen.push_back(*best);
    }
  }

  /// Passes over the actions from `first` on, until a pass changes nothing.
  void improve(Points& chosen, Index passes, Index first = 0) const {
    for (bool changed = true; changed && passes-- > 0;) {
      changed = false;
      // A queue of actions that wait for room moves up in one pass if that starts at its head.
      std::sort(chosen.begin() + first, chosen.end(), [&](const Point& a, const Point& b) {
        return passes % 2 == 0 ? precedes(a, b) : precedes(b, a);
      });
      for (Index position = first; position < std::ssize(chosen); ++position) {
        Point& own = at(chosen, position);
        Points others = chosen;
        others.erase(others.begin() + position);
        criterion.hold(joined(given.fixed, others));
        const Point best = best_beside(others, {own}).value_or(own);
        const auto is_better = [&](Index) { return criterion.beats(best, own) ? 1 : 0; };
        if (!coincide(best, own) && executor.map(1, is_better).front() == 1) {
          own = best;
          changed = true;
        }
      }
    }
  }

 private:
  /// For the actions that the criterion holds.
  [[nodiscard]] std::optional<Point> best_beside(const Points& others, const Points& own) const {
    constexpr std::size_t most_neighbours = 32;  // whose own places and borders are tried
    const Points occupied = joined(joined(given.taken, given.fixed), others);
    const Points some(
        occupied.end() - static_cast<Index>(std::min(occupied.size(), most_neighbours)),
        occupied.end());
    const BoxSpace room = spacing.beside(space, occupied);
    Points actions;
    together(executor, [&] {
      actions = room.admitted(
          joined(joined(own, some), joined(spacing.next_to(space, some), candidates)));
    });
    if (actions.empty()) {
      return std::nullopt;
    }
    Trials trials(
        room, [&](const Point& action) { return criterion.gain(action); }, executor, progress);
    const Climber climber(room, trials.ranked(actions).front(),
                          spread_gap(space, std::ssize(candidates)) / 2);
    return climb(trials, {climber}, precision).front().action;
  }
};

}  // namespace infolith::detail
