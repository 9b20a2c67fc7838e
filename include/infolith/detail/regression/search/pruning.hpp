#pragma once

// Columns that matter only together, or whose noisy total is a column too, hide from a search that
// adds one at a time. They stand out in a fit on all columns.

#include <infolith/detail/regression/search/swept.hpp>

namespace infolith::detail::regression {

/// Pruning costs the cube of the columns.
inline constexpr Index most_pruned_columns = 256;

[[nodiscard]] inline bool can_prune(const Problem& problem, Index columns) {
  return problem.gram.cross.cols() == 1 && columns <= most_pruned_columns &&
         static_cast<double>(columns) <= 0.8 * problem.free_rows;
}

/// The `units`, which include the forced ones: first those, then the others in the reverse of the
/// order in which backward elimination drops them.
[[nodiscard]] inline Indices pruned_order(const Problem& problem, double penalty, Indices units) {
  const Space& space = problem.space;
  Indices columns;
  std::vector<Chunk> places(to_size(space.size()));
  for (const Index unit : units) {
    const IndexSpan own = space.columns(unit);
    at(places, unit) = {std::ssize(columns), std::ssize(own)};
    columns.insert(columns.end(), own.begin(), own.end());
  }
  const Index width = std::ssize(columns);
  Matrix products = bordered_prior(problem, columns, penalty);
  products.topLeftCorner(width, width) += problem.gram.block(columns);
  for (Index slot = 0; slot < width; ++slot) {
    products(slot, width) = products(width, slot) = problem.gram.cross(at(columns, slot), 0);
  }
  SweptMatrix system{products};
  system.flip({0, width});
  const auto explained_per_column = [&](Index unit) {
    const Chunk place = at(places, unit);
    return place.size == 1 ? system.column_terms(place.begin).first
                           : system.terms(place).quadratic / static_cast<double>(place.size);
  };
  std::erase_if(units, [&](Index unit) {
    return std::find(space.forced.begin(), space.forced.end(), unit) != space.forced.end();
  });
  for (Index kept = std::ssize(units); kept > 1; --kept) {
    Index weakest = 0;
    filled_vector(kept, [&](Index rank) {
      return explained_per_column(at(units, rank));
    }).minCoeff(&weakest);
    system.flip(at(places, at(units, weakest)));
    std::swap(at(units, weakest), at(units, kept - 1));
  }
  units.insert(units.begin(), space.forced.begin(), space.forced.end());
  return units;
}

}  // namespace infolith::detail::regression
