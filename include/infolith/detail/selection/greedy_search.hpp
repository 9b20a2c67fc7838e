#pragma once

#include <bit>
#include <cmath>
#include <vector>

#include <infolith/core/random.hpp>
#include <infolith/detail/selection/certificate.hpp>

namespace infolith::detail {

/// Extends a path greedily. It remembers each unit's last gain, which for a submodular objective
/// bounds all later ones: that serves the lazy search (Minoux 1978) and the upper bound alike.
class GreedySearch {
 public:
  GreedySearch(SelectionProblem& problem, SelectionPath path, bool per_cost)
      : problem_(problem),
        path_(std::move(path)),
        per_cost_(per_cost),
        gains_(to_size(problem.constraints.unit_count()), infinity),
        ceilings_(gains_),
        ages_(gains_.size(), -1) {}

  /// Each step takes the best of all units.
  void run() {
    UnitQueue queue;
    bool queued = false;
    extend([&] {
      if (!is_lazy()) {
        return best_of(path_.open_units());
      }
      if (!std::exchange(queued, true)) {
        queue = queue_of(path_.open_units());
      }
      return best_in(queue);
    });
  }

  /// Each step takes the best of a sample (Mirzasoleiman et al. 2015).
  void run_on_samples(double miss_rate, Rng rng) {
    std::vector<Index> pool = path_.open_units();
    const auto steps = static_cast<double>(problem_.constraints.after_forced().count);
    const double wanted =
        std::ceil(static_cast<double>(pool.size()) / steps * -std::log(miss_rate));
    extend([&] {
      const auto size = static_cast<Index>(std::min(wanted, static_cast<double>(pool.size())));
      for (Index place = 0; place < size; ++place) {
        std::swap(at(pool, place), at(pool, place + rng.below(std::ssize(pool) - place)));
      }
      const std::vector<Index> sample(pool.begin(), pool.begin() + size);
      auto queue = is_lazy() ? queue_of(sample) : UnitQueue{};
      const RankedUnit best = is_lazy() ? best_in(queue) : best_of(sample);
      if (best.unit >= 0) {
        *std::find(pool.begin(), pool.end(), best.unit) = pool.back();
        pool.pop_back();
      }
      return best;
    });
  }

  /// The least bound met on the way, or the one at the end with its leading gains brought up to
  /// date.
  [[nodiscard]] double upper_bound() {
    std::vector<Index> stale = problem_.constraints.candidates();
    std::erase_if(stale, [&](Index unit) { return path_.has(unit) || at(ages_, unit) >= 0; });
    for (int round = 0; round < 50 && (round == 0 || !stale.empty()); ++round) {
      refresh(stale);
      stale = tighten_bound();
      std::erase_if(stale, [&](Index unit) { return at(ages_, unit) == age(); });
    }
    return bound_;
  }

  [[nodiscard]] SelectionPath& path() { return path_; }
  [[nodiscard]] SelectionStop stop() const { return stop_; }

 private:
  template <class Choose>
  void extend(const Choose& choose) {
    const Index total = std::min(problem_.constraints.after_forced().count,
                                 std::ssize(problem_.constraints.candidates()));
    while (!path_.is_full()) {
      report(problem_.options.executor, problem_.options.progress, {"choosing", age(), total});
      const RankedUnit best = choose();
      if (best.unit < 0 || (best.score == -infinity && path_.value() > -infinity)) {
        stop_ = best.unit < 0 ? SelectionStop::nothing_fits : SelectionStop::small_gain;
        break;
      }
      // A bound costs a pass over all units, so long searches take one at ever longer intervals.
      if (problem_.certifiable() && (age() < 16 || std::has_single_bit(to_size(age())))) {
        tighten_bound();
      }
      path_.take(best.unit);
    }
    report(problem_.options.executor, problem_.options.progress, {"choosing", total, total});
  }

  [[nodiscard]] Index age() const { return std::ssize(path_.units()); }
  [[nodiscard]] bool is_lazy() const {
    return problem_.options.lazy && problem_.traits.submodular && comparable_;
  }

  [[nodiscard]] RankedUnit ranked(Index unit, double margin = 0) const {
    const double gain = at(gains_, unit) + margin;
    if (gain <= problem_.threshold() && path_.value() > -infinity) {
      return {-infinity, unit};
    }
    return {per_cost_ ? gain_per_cost(gain, problem_.constraints.cost(unit)) : gain, unit};
  }

  /// Computes the gains that are out of date, and holds them against the declared properties.
  void refresh(std::vector<Index> units) {
    std::erase_if(units, [&](Index unit) { return at(ages_, unit) == age(); });
    const std::vector<double> fresh = path_.gains(units);
    const double doubt = 1e-6 * problem_.largest_gain + path_.rounding();
    for (std::size_t i = 0; i < units.size(); ++i) {
      const Index unit = units[i];
      const double lost = problem_.certifiable()
                              ? path_.state().rounding_margin(problem_.constraints.items(unit))
                              : 0;
      problem_.largest_margin = std::max(problem_.largest_margin, lost);
      const double old =
          std::exchange(at(ceilings_, unit), fresh[i] + path_.state().gain_margin(unit) + lost);
      at(gains_, unit) = fresh[i];
      at(ages_, unit) = age();
      const bool grew = problem_.traits.submodular && comparable_ && fresh[i] > old + lost + doubt;
      const bool fell = problem_.traits.monotone && comparable_ && fresh[i] < -doubt;
      problem_.refuted = problem_.refuted || (!problem_.traits.estimated && (grew || fell));
    }
  }

  RankedUnit best_of(const std::vector<Index>& units) {
    refresh(units);
    RankedUnit best;
    for (const Index unit : units) {
      best = best.unit < 0 ? ranked(unit) : std::max(best, ranked(unit));
    }
    return best;
  }

  /// Old gains are queued with a margin for rounding, so that near ties end as in the plain search.
  UnitQueue queue_of(const std::vector<Index>& units) {
    std::vector<Index> unseen = units;
    std::erase_if(unseen, [&](Index unit) { return at(ages_, unit) >= 0; });
    refresh(unseen);
    const auto entry = [&](Index unit) { return ranked(unit, path_.rounding()); };
    return UnitQueue(std::less<RankedUnit>{}, mapped(units, entry));
  }

  /// Refreshes the head of the queue, in growing batches, until no old gain can win.
  RankedUnit best_in(UnitQueue& queue) {
    RankedUnit best;
    std::vector<Index> seen;
    const auto can_win = [&] { return !queue.empty() && (best.unit < 0 || best < queue.top()); };
    while (can_win()) {
      const std::size_t size = std::max(to_size(problem_.traits.least_batch),
                                        std::min<std::size_t>(1 + seen.size() / 4, 256));
      std::vector<Index> batch;
      for (; batch.size() < size && can_win(); queue.pop()) {
        if (path_.can_take(queue.top().unit)) {
          batch.push_back(queue.top().unit);
        }
      }
      if (const RankedUnit winner = best_of(batch); winner.unit >= 0) {
        best = best.unit < 0 ? winner : std::max(best, winner);
      }
      seen.insert(seen.end(), batch.begin(), batch.end());
    }
    for (const Index unit : seen) {
      queue.push(ranked(unit, path_.rounding()));
    }
    return best;
  }

  std::vector<Index> tighten_bound() {
    GainCeiling ceiling = gain_ceiling(problem_.constraints, path_, ceilings_);
    const double margin = path_.state().value_margin();
    problem_.largest_margin = std::max(problem_.largest_margin, margin);
    bound_ = std::min(bound_, path_.value() + margin + ceiling.sum);
    return std::move(ceiling.units);
  }

  SelectionProblem& problem_;
  SelectionPath path_;
  bool per_cost_;
  bool comparable_ = path_.value() > -infinity;  ///< Gains over -infinity bound no later ones.
  std::vector<double> gains_;
  std::vector<double> ceilings_;  ///< The gains with their margins, where they are not exact.
  std::vector<Index> ages_;       ///< The length of the path when each gain was computed.
  double bound_ = infinity;
  SelectionStop stop_ = SelectionStop::count;
};

}  // namespace infolith::detail
