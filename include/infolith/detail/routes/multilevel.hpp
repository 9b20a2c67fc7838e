#pragma once

// Antithetic multilevel Monte Carlo: Goda, Hironaka and Iwamoto, "Multilevel Monte Carlo estimation
// of expected information gains" (2020). The levels telescope the contrastive estimate, whose terms
// are bounded, and the finest level's gap to the nested estimate bounds the bias that is left.

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include <infolith/detail/routes/bracket_sampler.hpp>

namespace infolith::detail {

class Multilevel {
 public:
  static constexpr Index coarsest_inner = 16;

  /// `nested` gives `GroupMeans::coarse`.
  Multilevel(BracketSampler nested, Estimation& estimation)
      : sampler_(std::move(nested)), estimation_(estimation) {
    sampler_.route = Route::multilevel;
    sampler_.largest_group = sampler_.effort.pairs < 0.1 ? 192 : 48;
  }

  Multilevel(const Multilevel&) = delete;  // the levels point at the sampler
  Multilevel& operator=(const Multilevel&) = delete;
  ~Multilevel() = default;

  /// The outer samples that the finest level needs, so that outcomes too rare for it to have met
  /// could not take it beyond the tolerance.
  [[nodiscard]] static double finest_outer(const Estimation& estimation) {
    double outer = 10 * estimation.z() * estimation.z() / estimation.tolerance();
    while (estimation.unseen_reading(outer) > 0.6 * estimation.tolerance()) {
      outer *= 1.1;
    }
    return outer;
  }

  void run() {
    estimation_.note_route(Route::multilevel);
    for (bool moving = add_level(); moving;) {
      estimation_.offer(estimate(), Route::multilevel, sampler_.sobol);
      moving = !estimation_.converged() &&
               (gap() > 0.5 * estimation_.tolerance() ? add_level() : add_samples());
    }
  }

 private:
  [[nodiscard]] Mean correction(std::size_t level, double GroupMeans::*fine) const {
    return levels_[level].mean(
        [&](const GroupMeans& means) { return means.*fine - (level > 0 ? means.coarse : 0); });
  }

  [[nodiscard]] double gap() const {
    return levels_.back().mean([](const GroupMeans& m) { return m.upper - m.lower; }).value;
  }

  /// The sum over the levels, with `finest` in the last place.
  [[nodiscard]] Mean total(double GroupMeans::*finest) const {
    Mean sum;
    for (std::size_t level = 0; level < levels_.size(); ++level) {
      sum = sum + correction(level, level + 1 == levels_.size() ? finest : &GroupMeans::lower);
    }
    return sum;
  }

  /// What outcomes too rare for the finest level could add, beyond what its inner samples resolve.
  [[nodiscard]] double unseen_at_finest() const {
    const double rarity = estimation_.z() * estimation_.z() / levels_.back().outer();
    return rarity * (1 + std::log1p(1 / (rarity * static_cast<double>(levels_.back().inner()))));
  }

  [[nodiscard]] Information estimate() const {
    const auto fewest =
        std::min_element(levels_.begin(), levels_.end(),
                         [](const Tally& a, const Tally& b) { return a.degrees() < b.degrees(); });
    const Mean high = total(&GroupMeans::upper);
    Information result = estimation_.bracket(total(&GroupMeans::lower), high, fewest->degrees(),
                                             levels_.front().outer());
    result.upper = std::max(result.upper + unseen_at_finest(),
                            high.value + estimation_.reading_margin(estimation_.z() * high.error,
                                                                    levels_.back().outer()));
    return result;
  }

  bool add_level() {
    Tally level(sampler_, levels_.empty() ? coarsest_inner : 2 * levels_.back().inner());
    if (level.inner() > sampler_.most_inner || !estimation_.affords(level.most_cost(pilot_outer))) {
      return false;
    }
    level.draw(pilot_outer, estimation_);
    levels_.push_back(std::move(level));
    return true;
  }

  /// Shares samples among the levels in proportion to sqrt(variance / cost).
  bool add_samples() {
    const auto deviation = [&](std::size_t level) {
      return correction(level, &GroupMeans::lower).error * std::sqrt(levels_[level].outer());
    };
    const auto root_effort = [&](std::size_t level) {
      return std::sqrt(effort_of(sampler_, levels_[level].most_cost(largest_batch)));
    };
    double total_weight = 0;
    for (std::size_t level = 0; level < levels_.size(); ++level) {
      total_weight += deviation(level) * root_effort(level);
    }
    const double slack = 0.7 * estimation_.tolerance() - std::max(gap(), 0.0) / 2;
    const double scale = std::pow(estimation_.z() / slack, 2) * total_weight;
    const auto shortfall = [&](std::size_t level) {
      const double needed = scale * deviation(level) / root_effort(level);
      return std::max(needed, finest_outer(estimation_)) - levels_[level].outer();
    };
    // If the plan was met and still fell short, every level grows a little.
    return draw_each(shortfall) ||
           draw_each([&](std::size_t level) { return levels_[level].outer() / 4; });
  }

  /// Draws up to `wanted(level)` samples at each level; false if none was wanted and affordable.
  template <class Wanted>
  bool draw_each(const Wanted& wanted) {
    bool drew = false;
    for (std::size_t level = 0; level < levels_.size(); ++level) {
      const double have = levels_[level].outer();
      const double more = std::min({wanted(level), 8 * have, largest_batch});
      if (more >= std::min(have, largest_batch) / 16 &&
          estimation_.affords(levels_[level].most_cost(more))) {
        levels_[level].draw(more, estimation_);
        drew = true;
      }
    }
    return drew;
  }

  BracketSampler sampler_;
  Estimation& estimation_;
  std::vector<Tally> levels_;
};

}  // namespace infolith::detail
