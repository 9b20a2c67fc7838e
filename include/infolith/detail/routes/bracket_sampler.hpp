#pragma once

#include <algorithm>
#include <cmath>
#include <functional>
#include <tuple>
#include <vector>

#include <infolith/detail/routes/estimation.hpp>

namespace infolith::detail {

/// Means over one group of outer samples. They may share inner samples, but groups are independent.
struct GroupMeans {
  double lower = 0;   ///< At most the information in expectation.
  double upper = 0;   ///< At least the information in expectation.
  double coarse = 0;  ///< For multilevel: `lower` with each half of the inner samples, averaged.
  double evaluations = 0;
  double pairs = 0;

  [[nodiscard]] auto tied() const { return std::tie(lower, upper, coarse, evaluations, pairs); }
};

[[nodiscard]] inline GroupMeans group_means(double lower, double upper, Cost cost) {
  return {lower, upper, 0, cost.evaluations, cost.pairs};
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
};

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

  /// The share of `most_cost` that the draws so far really took.
  [[nodiscard]] double thrift() const { return allowed_ > 0 ? spent_ / allowed_ : 1; }

  /// Draws about `outer` more samples.
  void draw(double outer, Estimation& estimation) {
    const double groups = group_count(outer);
    const double size = std::ceil(outer / groups);
    const auto work = [&, key = estimation.next_key()](Index group) {
      Rng rng = Rng::stream(key, group);
      return sampler_->draw(static_cast<Index>(size), inner_, rng);
    };
    const MutualInformationOptions& options = estimation.options();
    for (const GroupMeans& means : options.executor.map(
             static_cast<Index>(groups), work, options.progress, to_string(sampler_->route))) {
      groups_.push_back({size, means});
      estimation.spend({means.evaluations, means.pairs});
      spent_ += means.evaluations + means.pairs;
    }
    outer_ += groups * size;
    allowed_ += most_cost(outer).evaluations + most_cost(outer).pairs;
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
  double spent_ = 0;
  double allowed_ = 0;
  std::vector<Group> groups_;
};

/// How many outer samples a first look at an inner size takes.
inline constexpr double pilot_outer = 256;

/// The most outer samples in one batch, which bounds its memory.
inline constexpr double largest_batch = 1 << 22;

[[nodiscard]] inline double effort_of(const BracketSampler& sampler, Cost cost) {
  return sampler.effort.evaluations * cost.evaluations + sampler.effort.pairs * cost.pairs;
}

}  // namespace infolith::detail
