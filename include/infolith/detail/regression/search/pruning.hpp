#pragma once

// Columns that matter only together, or whose noisy total is a column too, hide from a search that
// adds one at a time. They stand out in a fit on all columns.

#include <infolith/detail/regression/search/swept.hpp>

namespace infolith::detail::regression {

/// Pruning costs the cube of the columns.
inline constexpr Index most_pruned_columns = 256;

[[nodiscard]] inline bool can_prune(const Problem& problem, Index columns,
                                    Index most_columns = most_pruned_columns) {
  return problem.gram.cross.cols() == 1 && columns <= most_columns &&
         static_cast<double>(columns) <= 0.8 * problem.free_rows;
}

/// The `units`, which include the forced ones: first those, then the others in the reverse of the
/// order in which backward elimination drops them.
[[nodiscard]] inline Indices pruned_order(const Problem& problem, double penalty, IndexSpan units) {
  const Space& space = problem.space;
  const Indices columns = space.columns_of(units);
  const std::vector<Chunk> places = space.places(units);
  const Index width = std::ssize(columns);
  Matrix products = bordered_prior(problem, columns, penalty);
  products.topLeftCorner(width, width) += problem.gram.block(columns);
  for (Index slot = 0; slot < width; ++slot) {
    products(slot, width) = products(width, slot) = problem.gram.cross(at(columns, slot), 0);
  }
  SweptMatrix system{products};
  system.flip({0, width});
  const auto explained_per_column = [&](Index slot) {
    const Chunk place = at(places, slot);
    return place.size == 1 ? system.column_terms(place.begin).first
                           : system.terms(place).quadratic / static_cast<double>(place.size);
  };
  Indices slots = indices_of({0, std::ssize(units)});
  std::erase_if(slots, [&](Index slot) {
    return std::find(space.forced.begin(), space.forced.end(), at(units, slot)) !=
           space.forced.end();
  });
  for (Index kept = std::ssize(slots); kept > 1; --kept) {
    Index weakest = 0;
    filled_vector(kept, [&](Index rank) {
      return explained_per_column(at(slots, rank));
    }).minCoeff(&weakest);
    system.flip(at(places, at(slots, weakest)));
    std::swap(at(slots, weakest), at(slots, kept - 1));
  }
  Indices order = space.forced;
  for (const Index slot : slots) {
    order.push_back(at(units, slot));
  }
  return order;
}

}  // namespace infolith::detail::regression
