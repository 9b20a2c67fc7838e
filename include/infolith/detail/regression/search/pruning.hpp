#pragma once

// Columns that matter only together, or whose noisy total is a column too, hide from a search that
// adds one at a time. They stand out in a fit on all columns.

#include <infolith/detail/regression/search/swept.hpp>

namespace infolith::detail::regression {

/// Pruning costs the cube of the columns.
inline constexpr Index most_pruned_columns = 256;

[[nodiscard]] inline bool can_prune(const Problem& problem) {
  const Index columns = std::ssize(problem.space.members);
  return problem.gram.cross.cols() == 1 && columns <= most_pruned_columns &&
         static_cast<double>(columns) <= 0.8 * problem.free_rows;
}

/// All units: the forced ones, then the others in the reverse of the order in which backward
/// elimination drops them.
[[nodiscard]] inline Indices pruned_order(const Problem& problem, double penalty) {
  const Space& space = problem.space;
  const Index width = std::ssize(space.members);
  Matrix products = bordered_prior(problem, space.members, penalty);
  products.topLeftCorner(width, width) += problem.gram.block(space.members);
  for (Index slot = 0; slot < width; ++slot) {
    products(slot, width) = products(width, slot) = problem.gram.cross(at(space.members, slot), 0);
  }
  SweptMatrix system{products};
  system.flip({0, width});
  Indices order = indices_of({0, space.size()});
  const std::vector<Chunk> places = space.places(order);
  const auto explained_per_column = [&](Index unit) {
    const Chunk place = at(places, unit);
    return place.size == 1 ? system.column_terms(place.begin).first
                           : system.terms(place).quadratic / static_cast<double>(place.size);
  };
  std::erase_if(order, [&](Index unit) {
    return std::find(space.forced.begin(), space.forced.end(), unit) != space.forced.end();
  });
  for (Index kept = std::ssize(order); kept > 1; --kept) {
    Index weakest = 0;
    filled_vector(kept, [&](Index rank) {
      return explained_per_column(at(order, rank));
    }).minCoeff(&weakest);
    system.flip(at(places, at(order, weakest)));
    std::swap(at(order, weakest), at(order, kept - 1));
  }
  order.insert(order.begin(), space.forced.begin(), space.forced.end());
  return order;
}

}  // namespace infolith::detail::regression
