#pragma once

#include <infolith/detail/regression/tuning/task.hpp>

namespace infolith::detail::regression {

/// The least and the greatest value of some coefficients.
struct Bounds {
  Vector lower;
  Vector upper;
};

/// In the user's units.
[[nodiscard]] inline Bounds checked_bounds(const Checks& check, const RegressionOptions& options,
                                           Index columns) {
  const auto given = [&](std::string_view name, const Vector& values, double otherwise) -> Vector {
    if (values.size() == 0) {
      return Vector::Constant(columns, otherwise);
    }
    check.size(name, values.size(), columns);
    return values;
  };
  Bounds bounds{given("lower_bounds", options.lower_bounds, -infinity),
                given("upper_bounds", options.upper_bounds, infinity)};
  for (Index column = 0; column < columns; ++column) {
    double& lower = bounds.lower(column);
    const double upper = bounds.upper(column);
    lower = options.non_negative && lower < 0 ? 0 : lower;
    check.that(lower <= upper && lower < infinity && upper > -infinity, "the bounds of column ",
               column, " leave no value: they run from ", lower, " to ", upper);
  }
  return bounds;
}

/// The step s within `room` that maximises gᵀs - ½ sᵀAs, by the method of active sets. The room
/// must hold 0.
[[nodiscard]] inline Vector bounded_step(const Matrix& a, const Vector& g, const Bounds& room) {
  Vector step = Vector::Zero(g.size());
  Vector pull = g;  // the gradient at `step`
  const auto is_held = [&](Index slot) {
    return (step(slot) <= room.lower(slot) && pull(slot) <= 0) ||
           (step(slot) >= room.upper(slot) && pull(slot) >= 0);
  };
  Indices free;
  for (Index turn = 0; turn < 10 + 4 * g.size(); ++turn) {
    Indices wanted = indices_of({0, g.size()});
    std::erase_if(wanted, is_held);
    if (turn > 0 && std::includes(free.begin(), free.end(), wanted.begin(), wanted.end())) {
      break;
    }
    // Move towards the best point of the free ones, and hold each that meets a bound on the way.
    free = std::move(wanted);
    for (Index blocked = 0; blocked >= 0 && !free.empty();) {
      const Cholesky factor(submatrix(a, free));
      Vector move = entries_at(pull, free);
      factor.solve_lower(move);
      factor.solve_upper(move);
      const auto bound_of = [&](Index index) {
        return (move(index) > 0 ? room.upper : room.lower)(at(free, index));
      };
      double share = 1;
      blocked = -1;
      for (Index index = 0; index < move.size(); ++index) {
        const double gap = std::abs(bound_of(index) - step(at(free, index)));
        if (gap < share * std::abs(move(index))) {
          share = gap / std::abs(move(index));
          blocked = index;
        }
      }
      for (Index index = 0; index < move.size(); ++index) {
        step(at(free, index)) += share * move(index);
        add_scaled(pull, -share * move(index), a.col(at(free, index)));
      }
      if (blocked >= 0) {
        step(at(free, blocked)) = bound_of(blocked);
        free.erase(free.begin() + blocked);
      }
    }
  }
  return step;
}

}  // namespace infolith::detail::regression
