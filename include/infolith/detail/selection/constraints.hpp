#pragma once

#include <algorithm>
#include <functional>
#include <numeric>
#include <vector>

#include <infolith/detail/selection/state.hpp>
#include <infolith/selection/options.hpp>

namespace infolith::detail {

/// What is left of each limit.
struct Allowance {
  Index count = 0;
  double budget = infinity;
  std::vector<Index> parts;
};

/// The checked constraints of a search, in terms of units: groups, or else single items.
class SelectionConstraints {
 public:
  SelectionConstraints(const Checks& check, Index item_count, const SelectionOptions& options) {
    check_options(check, item_count, options);
    form_units(item_count, options.groups);
    describe_units(check, options);
    whole_ = {options.count.value_or(unit_count()), options.budget.value_or(infinity),
              options.part_limits};
    whole_.budget = with_rounding(whole_.budget);
    place_forced(check, options);
  }

  [[nodiscard]] Index unit_count() const { return std::ssize(starts_) - 1; }
  [[nodiscard]] Items items(Index unit) const {
    return Items(items_).subspan(to_size(at(starts_, unit)),
                                 to_size(at(starts_, unit + 1) - at(starts_, unit)));
  }
  [[nodiscard]] double cost(Index unit) const { return costs_.empty() ? 0 : at(costs_, unit); }

  [[nodiscard]] const std::vector<Index>& forced() const { return forced_; }
  /// The units that are neither forced nor forbidden, and fit beside the forced ones.
  [[nodiscard]] const std::vector<Index>& candidates() const { return candidates_; }
  [[nodiscard]] const Allowance& whole() const { return whole_; }
  [[nodiscard]] const Allowance& after_forced() const { return after_forced_; }

  [[nodiscard]] bool fits(Index unit, const Allowance& left) const {
    return left.count > 0 && cost(unit) <= left.budget &&
           (parts_.empty() || at(left.parts, at(parts_, unit)) > 0);
  }

  void spend(Index unit, Allowance& left) const {
    --left.count;
    left.budget -= cost(unit);
    if (!parts_.empty()) {
      --at(left.parts, at(parts_, unit));
    }
  }

  /// Whether the budget rules out any subset that the count allows.
  [[nodiscard]] bool budget_binds() const {
    return !costs_.empty() &&
           extreme_cost(after_forced_.count, std::greater{}) > after_forced_.budget;
  }

  /// Whether the count rules out any subset that the budget allows.
  [[nodiscard]] bool count_binds() const {
    return after_forced_.count < std::ssize(candidates_) &&
           extreme_cost(after_forced_.count + 1, std::less{}) <= after_forced_.budget;
  }

  [[nodiscard]] bool parts_bind() const {
    Allowance left = after_forced_;
    for (const Index unit : candidates_) {
      spend(unit, left);
    }
    for (std::size_t part = 0; part < left.parts.size(); ++part) {
      if (left.parts[part] < 0 && after_forced_.parts[part] < after_forced_.count) {
        return true;
      }
    }
    return false;
  }

 private:
  static void check_options(const Checks& check, Index item_count,
                            const SelectionOptions& options) {
    check_item_count(check, item_count);
    check.at_least("count", options.count.value_or(0), 0);
    check.non_negative("budget", options.budget.value_or(0));
    check.finite("min_gain", options.min_gain.value_or(0));
    if (!options.groups.empty()) {
      check.size("groups", std::ssize(options.groups), item_count);
    }
    if (!options.parts.empty() || !options.part_limits.empty()) {
      check.size("parts", std::ssize(options.parts), item_count);
    }
    if (!options.costs.empty() || options.budget) {
      check.size("costs", std::ssize(options.costs), item_count);
    }
    for (const Index item : options.forced) {
      check.index("a forced item", item, item_count);
    }
    for (const Index item : options.forbidden) {
      check.index("a forbidden item", item, item_count);
    }
    for (const Index part : options.parts) {
      check.index("a position in part_limits", part, std::ssize(options.part_limits));
    }
    for (const Index limit : options.part_limits) {
      check.at_least("a part's limit", limit, 0);
    }
    for (const double cost : options.costs) {
      check.non_negative("a cost", cost);
    }
  }

  /// Units are numbered in the order of their labels.
  void form_units(Index item_count, const std::vector<Index>& groups) {
    items_ = indices_of({0, item_count});
    const auto label = [&](Index item) { return groups.empty() ? item : at(groups, item); };
    if (!groups.empty()) {
      std::sort(items_.begin(), items_.end(),
                [&](Index a, Index b) { return std::pair(label(a), a) < std::pair(label(b), b); });
    }
    for (Index place = 0; place < item_count; ++place) {
      if (place == 0 || label(at(items_, place)) != label(at(items_, place - 1))) {
        starts_.push_back(place);
      }
    }
    starts_.push_back(item_count);
  }

  void describe_units(const Checks& check, const SelectionOptions& options) {
    costs_.resize(options.costs.empty() ? 0 : to_size(unit_count()));
    for (Index unit = 0; unit < unit_count(); ++unit) {
      const Index first = items(unit).front();
      if (!options.parts.empty()) {
        parts_.push_back(at(options.parts, first));
      }
      for (const Index item : items(unit)) {
        check.that(parts_.empty() || at(options.parts, item) == parts_.back(), "items ", first,
                   " and ", item, " are in one group, so they must be in one part");
        if (!costs_.empty()) {
          at(costs_, unit) += at(options.costs, item);
        }
      }
    }
  }

  void place_forced(const Checks& check, const SelectionOptions& options) {
    std::vector<Index> unit_of(items_.size());
    for (Index unit = 0; unit < unit_count(); ++unit) {
      for (const Index item : items(unit)) {
        at(unit_of, item) = unit;
      }
    }
    enum class Role : char { free, forced, forbidden };
    std::vector<Role> roles(to_size(unit_count()), Role::free);
    for (const Index item : options.forbidden) {
      at(roles, at(unit_of, item)) = Role::forbidden;
    }
    after_forced_ = whole_;
    for (const Index item : options.forced) {
      const Index unit = at(unit_of, item);
      check.that(at(roles, unit) != Role::forbidden, "item ", item,
                 " is forced, but it or its group is forbidden");
      if (std::exchange(at(roles, unit), Role::forced) == Role::free) {
        check.that(fits(unit, after_forced_), "the forced item ", item,
                   " exceeds count, budget or part_limits");
        spend(unit, after_forced_);
        forced_.push_back(unit);
      }
    }
    for (Index unit = 0; unit < unit_count(); ++unit) {
      if (at(roles, unit) == Role::free && fits(unit, after_forced_)) {
        candidates_.push_back(unit);
      }
    }
  }

  /// The cost of the `count` candidates that come first in `order`.
  template <class Order>
  [[nodiscard]] double extreme_cost(Index count, Order order) const {
    std::vector<double> costs = mapped(candidates_, [&](Index unit) { return cost(unit); });
    const auto end = costs.begin() + std::min(count, std::ssize(costs));
    std::nth_element(costs.begin(), end, costs.end(), order);
    return std::accumulate(costs.begin(), end, 0.0);
  }

  std::vector<Index> items_;
  std::vector<Index> starts_;
  std::vector<double> costs_;
  std::vector<Index> parts_;
  std::vector<Index> forced_;
  std::vector<Index> candidates_;
  Allowance whole_;
  Allowance after_forced_;
};

}  // namespace infolith::detail
