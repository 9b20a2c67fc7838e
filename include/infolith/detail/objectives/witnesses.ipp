#pragma once

#include <infolith/selection/check_objective.hpp>

namespace infolith::detail {

class ObjectiveChecker {
 public:
  ObjectiveChecker(const Checks& check, const ObjectiveState& empty, double tolerance)
      : check_(check), empty_(empty), tolerance_(tolerance) {}

  /// Tests every item of `probes`, and every pair of them, at `subset`.
  void examine(const std::vector<Index>& subset, Items probes) {
    const std::unique_ptr<ObjectiveState> state = empty_.clone();
    for (const Index item : subset) {
      state->add(item);
    }
    const std::vector<double> before = checked_gains(*state, subset, probes);
    if (state->value() == -infinity) {
      return;
    }
    for (std::size_t i = 0; i < probes.size(); ++i) {
      const double worst = result.not_monotone ? result.not_monotone->gain : 0;
      if (before[i] < std::min(worst, -tolerance_ * std::abs(state->value()))) {
        result.not_monotone = {subset, probes[i], before[i]};
      }
      if (before[i] > -infinity && i + 1 < probes.size()) {
        examine_pairs(*state, subset, probes.subspan(i), std::span(before).subspan(i));
      }
    }
  }

  ObjectiveCheck result;

 private:
  [[nodiscard]] std::vector<double> checked_gains(const ObjectiveState& state, Items subset,
                                                  Items probes) const {
    check_objective_value(check_, state.value(), subset);
    std::vector<double> gains = state.gains(probes);
    for (std::size_t i = 0; i < probes.size(); ++i) {
      check_objective_value(check_, gains[i], subset, probes.subspan(i, 1));
    }
    return gains;
  }

  /// Adds the first probe, and looks for a later one whose gain grows.
  void examine_pairs(const ObjectiveState& state, const std::vector<Index>& subset, Items probes,
                     std::span<const double> before) {
    const std::unique_ptr<ObjectiveState> larger = state.clone();
    larger->add(probes[0]);
    std::vector<Index> extended = subset;
    extended.push_back(probes[0]);
    const std::vector<double> after = checked_gains(*larger, extended, probes.subspan(1));
    for (std::size_t i = 1; i < probes.size(); ++i) {
      const double scale =
          std::abs(state.value()) + std::abs(larger->value()) + std::abs(after[i - 1]);
      const auto& known = result.not_submodular;
      const double worst = known ? known->gain_after - known->gain_before : 0;
      if (after[i - 1] - before[i] > std::max(worst, tolerance_ * scale)) {
        result.not_submodular = {subset, probes[0], probes[i], before[i], after[i - 1]};
      }
    }
  }

  Checks check_;
  const ObjectiveState& empty_;
  double tolerance_;
};

INFOLITH_ENGINE ObjectiveCheck search_for_witnesses(const Checks& check,
                                                    const ObjectiveState& empty, Index count,
                                                    Rng rng, const ObjectiveCheckOptions& options) {
  ObjectiveChecker checker(check, empty, options.tolerance);
  const bool exhaustive = count < 62 && (Index{1} << count) <= options.samples;
  const Index total = exhaustive ? Index{1} << count : options.samples;
  Indices items = indices_of({0, count});
  for (Index sample = 0; sample < total; ++sample) {
    Index size = 0;
    Index end = count;
    if (exhaustive) {
      const auto is_member = [&](Index item) { return ((sample >> item) & 1) == 1; };
      size = std::partition(items.begin(), items.end(), is_member) - items.begin();
    } else {
      size = rng.below(1 + std::clamp<Index>(count - 2, 0, options.max_count));
      end = std::min(count, size + 8);
      for (Index place = 0; place < end; ++place) {
        std::swap(at(items, place), at(items, place + rng.below(count - place)));
      }
    }
    checker.examine({items.begin(), items.begin() + size},
                    Items(items).subspan(to_size(size), to_size(end - size)));
    notify(options.progress, {"checking", sample + 1, total});
  }
  checker.result.exhaustive = exhaustive;
  return checker.result;
}

}  // namespace infolith::detail
