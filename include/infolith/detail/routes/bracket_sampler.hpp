#pragma once

#include <algorithm>
#include <cmath>
#include <functional>
#include <memory>
#include <tuple>
#include <vector>

#include <infolith/detail/routes/estimation.hpp>

namespace infolith::detail {

/// Means over one group of outer samples. They may share inner samples, but groups are independent.
struct GroupMeans {
  double lower = 0;  ///< At most the information in expectation.
  double upper = 0;  ///< At least the information in expectation.
  /// A cheaper estimate on the same samples: the sampler's control, or for multilevel sampling
  /// `lower` with each half of the inner samples, averaged.
  double coarse = 0;
  double evaluations = 0;
  double pairs = 0;
  Index directions = 1;  ///< See `directions_between`.
  double averaged = 0;   ///< What the control, drawn alone, would give for these samples.

  [[nodiscard]] auto tied() const {
    return std::tie(lower, upper, coarse, evaluations, pairs, directions, averaged);
  }
};

[[nodiscard]] inline GroupMeans group_means(double lower, double upper, Cost cost,
                                            Index directions = 1) {
  return {lower, upper, 0, cost.evaluations, cost.pairs, directions};
}

/// A sampling route. Its bracket closes as `inner` grows, about as 1 / inner.
struct BracketSampler {
  Route route = Route::nested;
  std::function<GroupMeans(Index outer, Index inner, Rng&)> draw{};
  std::function<Cost(double outer, double inner)> most_cost{};  ///< Of one group.
  Index first_inner = 64;
  Index most_inner = Index{1} << 20;
  Index largest_group = 1536;
  Cost effort{3, 0.15};  ///< As in `channel_effort`.
  bool sobol = false;
  double lasting_gap = 0;  ///< About how much of the bracket no inner size can close.
  /// If there is one, it draws what has the mean of `coarse`, alone. Many of those and a few whole
  /// samples may then do the work of many whole samples.
  std::shared_ptr<const BracketSampler> control{};
};

[[nodiscard]] inline double effort_of(const BracketSampler& sampler, Cost cost) {
  return sampler.effort.evaluations * cost.evaluations + sampler.effort.pairs * cost.pairs;
}

/// How many outer samples a first look at an inner size takes.
inline constexpr double pilot_outer = 256;

/// The most outer samples in one batch, which bounds its memory.
inline constexpr double largest_batch = 1 << 22;

/// The groups that one sampler has drawn at one inner size.
class Tally {
 public:
  static constexpr Index least_groups = 16;

  Tally(const BracketSampler& sampler, Index inner) : sampler_(&sampler), inner_(inner) {}

  [[nodiscard]] Index inner() const { return inner_; }
  [[nodiscard]] double outer() const { return outer_; }

  /// The most that `outer` more samples can cost.
  [[nodiscard]] Cost most_cost(double outer) const {
    const double groups = group_count(outer);
    return groups * sampler_->most_cost(std::ceil(outer / groups), static_cast<double>(inner_));
  }

  /// What `outer` samples at any inner size are likely to cost, given what those so far did.
  [[nodiscard]] Cost likely_cost(double outer, Index inner) const {
    const Cost most = Tally(*sampler_, inner).most_cost(outer);
    if (groups_.empty()) {
      return most;
    }
    const Cost by_share = effort_of(*sampler_, spent_) / allowed_ * most;
    const Cost by_size = std::max(outer, pilot_outer) / outer_ * static_cast<double>(inner) /
                         static_cast<double>(inner_) * spent_;
    return effort_of(*sampler_, by_size) < effort_of(*sampler_, by_share) ? by_size : by_share;
  }

  /// Draws about `outer` more samples.
  void draw(double outer, Estimation& estimation) {
    const double groups = group_count(outer);
    const double size = std::ceil(outer / groups);
    const auto work = [&, key = estimation.next_key()](Index group) {
      Rng rng = Rng::stream(key, group);
      return sampler_->draw(static_cast<Index>(size), inner_, rng);
    };
    if (groups_.empty()) {
      estimation.note_tally();
    }
    const MutualInformationOptions& options = estimation.options();
    for (const GroupMeans& means : options.executor.map(
             static_cast<Index>(groups), work, options.progress, to_string(sampler_->route))) {
      groups_.push_back({size, means});
      estimation.spend({means.evaluations, means.pairs});
      estimation.note_directions(means.directions);
      spent_ = spent_ + Cost{means.evaluations, means.pairs};
    }
    outer_ += groups * size;
    allowed_ += effort_of(*sampler_, most_cost(outer));
  }

  /// The mean of `term(group)`, with the groups as the independent units of its error.
  template <class Term>
  [[nodiscard]] Mean mean(const Term& term) const {
    double sum = 0;
    for (const Group& group : groups_) {
      sum += group.size * std::invoke(term, group.means);
    }
    const double value = sum / outer_;
    double squares = 0;
    for (const Group& group : groups_) {
      squares += std::pow(group.size * (std::invoke(term, group.means) - value), 2);
    }
    const double variance = squares * (degrees() + 1) / degrees() / (outer_ * outer_);
    return {value, std::isfinite(value) ? std::sqrt(variance) : infinity};
  }

  /// Satterthwaite's degrees of freedom for groups of unequal size.
  [[nodiscard]] double degrees() const {
    double squares = 0;
    for (const Group& group : groups_) {
      squares += group.size * group.size;
    }
    return outer_ * outer_ / squares - 1;
  }

 private:
  struct Group {
    double size = 0;
    GroupMeans means;
  };

  [[nodiscard]] double group_count(double outer) const {
    const double needed = std::ceil(outer / static_cast<double>(sampler_->largest_group));
    return std::max<double>(least_groups, needed);
  }

  const BracketSampler* sampler_;
  Index inner_;
  double outer_ = 0;
  Cost spent_;
  double allowed_ = 0;
  std::vector<Group> groups_;
};

}  // namespace infolith::detail
