#pragma once

// The set on which a prior's draws lie. A move that left it would be accepted by any `log_density`
// that does not test for it, so moves are proposed within it. survey.hpp finds it.

#include <algorithm>
#include <cmath>
#include <functional>
#include <vector>

#include <infolith/detail/belief/chart.hpp>

namespace infolith::detail {

/// A coordinate that moves may change. Its *position* is a real number: for a discrete coordinate,
/// the number of its value, give or take a half.
struct FreeCoordinate {
  enum class Kind { real, lattice, listed };

  Index row = 0;  ///< In the latent.
  Kind kind = Kind::real;
  double least = -infinity;
  double greatest = infinity;
  double origin = 0;  ///< Of a lattice.
  double step = 1;
  /// Ascending: all values if they are listed, or those real values that have mass of their own.
  std::vector<double> values{};
  std::vector<Chart> charts{};  ///< The curved ones that are worth trying.

  [[nodiscard]] bool has_atoms() const { return kind == Kind::real && !values.empty(); }
  [[nodiscard]] bool is_continuous() const { return kind == Kind::real && values.empty(); }

  /// A density says nothing of moves to or from a real value with mass of its own, or a value that
  /// the survey never saw. A particle that has one keeps it.
  [[nodiscard]] bool can_leave(double value) const {
    if (value < least || value > greatest) {
      return false;
    }
    if (kind == Kind::lattice) {
      return std::fmod(value - origin, step) == 0;
    }
    return std::binary_search(values.begin(), values.end(), value) == (kind == Kind::listed);
  }

  [[nodiscard]] double position_of(double value) const {
    if (kind == Kind::listed) {
      return static_cast<double>(std::lower_bound(values.begin(), values.end(), value) -
                                 values.begin());
    }
    return (value - origin) / step;
  }

  /// Infinity for a position beyond the list.
  [[nodiscard]] double value_at(double position) const {
    if (kind == Kind::real) {
      return position;
    }
    const double number = std::round(position);
    if (kind == Kind::lattice) {
      return origin + step * number;
    }
    const bool listed = number >= 0 && number < static_cast<double>(values.size());
    return listed ? at(values, static_cast<Index>(number)) : infinity;
  }
};

/// A coordinate that is an affine function of others, as the last of a simplex is.
struct TiedCoordinate {
  Index row = 0;
  double constant = 0;
  Indices sources{};
  std::vector<double> factors{};
  bool whole = false;
  double least = -infinity;

  /// Sets the coordinate in `latent`. False if it has no value there.
  [[nodiscard]] bool follow(double* latent) const {
    double value = constant;
    for (std::size_t k = 0; k < sources.size(); ++k) {
      value += factors[k] * latent[sources[k]];
    }
    latent[row] = whole ? std::round(value) : value;
    return latent[row] >= least && std::abs(latent[row] - value) < 1e-6;
  }
};

/// Free coordinates that lie on a sphere about 0. Their positions are their values times a common
/// random stretch, which fills a shell in which ordinary proposals work.
struct SphereCoordinates {
  static constexpr double log_stretch_deviation = 0.1;  ///< Any would do; this is nearly normal.

  Indices members;  ///< Among the free coordinates.
  double radius = 1;
};

/// A coordinate that is neither free nor tied never changes.
struct PriorSupport {
  Index rows = 0;
  std::vector<FreeCoordinate> free{};
  std::vector<TiedCoordinate> tied{};
  std::vector<SphereCoordinates> spheres{};
  bool unknown = false;  ///< The draws lie on some other surface, which no move can follow.

  /// Whether the prior's density is one over all of the latent's coordinates.
  [[nodiscard]] bool is_solid() const {
    return !unknown && spheres.empty() && std::ssize(free) == rows &&
           std::all_of(free.begin(), free.end(), std::mem_fn(&FreeCoordinate::is_continuous));
  }
};

}  // namespace infolith::detail
