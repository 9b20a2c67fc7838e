#pragma once

#include <string>
#include <utility>

#include <infolith/detail/archive/stored_type.hpp>

namespace infolith {

/// The action and the outcome of one update of a saved belief. Ask for each by the type that
/// `update` was given; for an Eigen expression that is its plain type, and for a span a vector.
class Reading {
 public:
  /// Only `load_belief` makes readings.
  Reading(Index index, detail::StoredValue action, detail::StoredValue outcome)
      : index_(index), action_(std::move(action)), outcome_(std::move(outcome)) {}

  /// The number of updates before this one.
  [[nodiscard]] Index index() const { return index_; }

  /// Whether these are the types of its action and its outcome.
  template <class Action, class Outcome>
  [[nodiscard]] bool holds() const {
    static_assert(detail::checked_storable<Action>() && detail::checked_storable<Outcome>());
    return action_.is<Action>() && outcome_.is<Outcome>();
  }

  /// @throws std::invalid_argument if it has another type.
  template <class Action>
  [[nodiscard]] Action action() const {
    static_assert(detail::checked_storable<Action>());
    return action_.as<Action>(detail::Checks{"Reading::action"}, name("action"));
  }

  /// @throws std::invalid_argument if it has another type.
  template <class Outcome>
  [[nodiscard]] Outcome outcome() const {
    static_assert(detail::checked_storable<Outcome>());
    return outcome_.as<Outcome>(detail::Checks{"Reading::outcome"}, name("outcome"));
  }

 private:
  [[nodiscard]] std::string name(const std::string& part) const {
    return "the " + part + " of reading " + std::to_string(index_);
  }

  Index index_;
  detail::StoredValue action_;
  detail::StoredValue outcome_;
};

}  // namespace infolith
