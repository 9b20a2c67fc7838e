#pragma once

#include <concepts>
#include <span>

#include <infolith/core/types.hpp>

namespace infolith {

/// The value of any subset, the empty one included.
template <class F>
concept SetFunction = requires(F& function, std::span<const Index> items) {
  { function(items) } -> std::convertible_to<double>;
};

/// An objective that remembers the items added so far. `gain(item)` is what `add(item)` would add
/// to its value. Searches work on copies, so share large data between them.
template <class T>
concept IncrementalObjective = std::copy_constructible<T> &&
    requires(T& objective, const T& fixed, Index item) {
  { fixed.gain(item) } -> std::convertible_to<double>;
  objective.add(item);
};

/// One that also gives the gains of several items, each on its own, faster than one at a time.
template <class T>
concept BatchedObjective = IncrementalObjective<T> &&
    requires(const T& objective, std::span<const Index> items) {
  { objective.gains(items) } -> std::same_as<Eigen::VectorXd>;
};

/// One that also gives the gain of several items together, faster than a copy that adds them.
template <class T>
concept GroupObjective = IncrementalObjective<T> &&
    requires(const T& objective, std::span<const Index> items) {
  { objective.group_gain(items) } -> std::convertible_to<double>;
};

/// One that knows its value. Without this, the value starts at 0 and is the sum of the gains.
template <class T>
concept ValuedObjective = IncrementalObjective<T> && requires(const T& objective) {
  { objective.value() } -> std::convertible_to<double>;
};

/// An objective of either kind that declares its own properties and its number of items.
template <class T>
concept DeclaredObjective = requires(const T& objective) {
  { objective.monotone() } -> std::convertible_to<bool>;
  { objective.submodular() } -> std::convertible_to<bool>;
  { objective.item_count() } -> std::convertible_to<Index>;
};

}  // namespace infolith
