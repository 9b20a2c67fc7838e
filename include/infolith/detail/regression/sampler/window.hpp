#pragma once

// A chain works on a few columns at a time, whose cross-products are small. So a round costs the
// same however many columns X has.

#include <infolith/detail/regression/tuning/evidence.hpp>

namespace infolith::detail::regression {

/// The prior over supports.
struct SupportPrior {
  Index forced = 0;    ///< Units.
  Index free = 0;      ///< The others.
  Index most = 0;      ///< Of those, in one support.
  Vector log_weights;  ///< By unit: added to its log odds.

  /// The log odds of a unit of typical weight, beside `others`. Up to about four units are
  /// expected. Expecting one, as the choice of a single support does, halves the odds of every
  /// further effect, and leaves many a true one just short of a credible set.
  [[nodiscard]] double log_odds(Index others) const {
    return log_odds_of_one_more(others, free, std::min(free, 8 + free / 4));
  }

  /// Of the free `units`, against none.
  [[nodiscard]] double log_density(IndexSpan units) const {
    double sum = 0;
    for (Index count = 0; count < std::ssize(units); ++count) {
      sum += log_odds(count) + log_weights(at(units, count));
    }
    return sum;
  }
};

/// The units that one round of a chain may add or drop, after the forced ones.
struct Window {
  Indices units;
  Indices columns;
  std::vector<Chunk> places;  ///< Of each unit among `columns`.
  std::vector<double> tilts;  ///< What each unit's log odds gain from its being in the window.
  std::vector<bool> inside;   ///< Whether it is in the support.

  [[nodiscard]] Index size() const { return std::ssize(units); }

  /// The positions in `columns` of the support.
  [[nodiscard]] Indices support_slots() const {
    Indices slots;
    for (Index slot = 0; slot < size(); ++slot) {
      for (Index offset = 0; at(inside, slot) && offset < at(places, slot).size; ++offset) {
        slots.push_back(at(places, slot).begin + offset);
      }
    }
    return slots;
  }

  [[nodiscard]] Indices columns_at(IndexSpan slots) const {
    return mapped(slots, [&](Index slot) { return at(columns, slot); });
  }

  /// The units of the support from the position `first` on. After the forced ones they ascend.
  [[nodiscard]] Indices support_from(Index first) const {
    Indices support;
    for (Index slot = first; slot < size(); ++slot) {
      if (at(inside, slot)) {
        support.push_back(at(units, slot));
      }
    }
    return support;
  }
};

/// The ascending free units of `support`, and every other one with its chance. Given the window, a
/// unit's odds of being in the support are then 1 / chance times greater. With that tilt the chains
/// sample the same posterior under any positive chances.
[[nodiscard]] inline Window draw_window(const Space& space, IndexSpan support,
                                        const Vector& chances, Rng& rng) {
  Window window;
  const auto add = [&](Index unit, double chance, bool inside) {
    window.units.push_back(unit);
    window.tilts.push_back(-std::log(chance));
    window.inside.push_back(inside);
  };
  for (const Index unit : space.forced) {
    add(unit, 1, true);
  }
  auto next = support.begin();
  for (Index unit = 0; unit < space.size(); ++unit) {
    const bool inside = next != support.end() && *next == unit;
    next += inside ? 1 : 0;
    if (inside || rng.uniform() < chances(unit)) {
      add(unit, chances(unit), inside);
    }
  }
  window.columns = space.columns_of(window.units);
  window.places = space.places(window.units);
  return window;
}

/// Up to so many columns are all in every window.
inline constexpr Index whole_window = 128;

/// Beyond that, a window has about so many columns that were drawn blindly,
inline constexpr double blind_columns = 24;

/// and so many that were drawn for their interest, plus two for each column of the support.
inline constexpr double interesting_columns = 48;

/// Each unit's chance of being in a window, in proportion to its `interest`: a guess at its
/// inclusion probability. Forced units get 0, since they are there anyway.
[[nodiscard]] inline Vector window_chances(const Space& space, const Vector& interest,
                                           double support_columns) {
  const auto columns = static_cast<double>(space.members.size());
  const double blind = std::ssize(space.members) <= whole_window ? 1 : blind_columns / columns;
  const auto expected_columns = [&](double gain) {
    double sum = 0;
    for (Index unit = 0; unit < space.size(); ++unit) {
      sum += std::min(gain * interest(unit), 1.0) * static_cast<double>(space.columns(unit).size());
    }
    return sum;
  };
  double gain = 2560;
  while (gain > 10 && expected_columns(gain) > interesting_columns + 2 * support_columns) {
    gain /= 2;
  }
  Vector chances = filled_vector(
      space.size(), [&](Index unit) { return std::min(blind + gain * interest(unit), 1.0); });
  for (const Index unit : space.forced) {
    chances(unit) = 0;
  }
  return chances;
}

}  // namespace infolith::detail::regression
