#pragma once

// The actions and outcomes that a belief has seen, as the bytes that `save_belief` writes.

#include <infolith/detail/archive/stored_type.hpp>

namespace infolith::detail {

/// Two `StoredValue`s end to end, or nothing if a type cannot be saved.
template <class Action, class Outcome>
[[nodiscard]] Bytes encode_reading([[maybe_unused]] const Action& action,
                                   [[maybe_unused]] const Outcome& outcome) {
  Bytes bytes;
  if constexpr (Storable<Action> && Storable<Outcome>) {
    write_values(bytes, StoredValue::of(action), StoredValue::of(outcome));
  }
  return bytes;
}

/// It ends before the first reading that it could not keep.
struct ReadingLog {
  enum class Gap { none, not_encoded, out_of_turn };

  Bytes bytes{};
  Index count = 0;
  Gap gap = Gap::none;

  /// Returns the reading, which `add` can then take without failing.
  [[nodiscard]] Bytes make_room_for(Bytes reading) {
    if (gap == Gap::none && bytes.size() + reading.size() > bytes.capacity()) {
      bytes.reserve(2 * bytes.size() + reading.size());
    }
    return reading;
  }

  /// `in_turn` is false if earlier readings have yet to be remembered.
  void add(const Bytes& reading, bool in_turn = true) {
    if (gap != Gap::none) {
      return;
    }
    if (reading.empty() || !in_turn) {
      gap = in_turn ? Gap::not_encoded : Gap::out_of_turn;
    } else {
      write_raw(bytes, reading.data(), reading.size());
      ++count;
    }
  }
};

}  // namespace infolith::detail
