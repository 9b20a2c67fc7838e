#pragma once

#include <infolith/regression/prior.hpp>

namespace infolith {

/// Says that the coefficients of two columns are alike.
struct GraphEdge {
  Index first = 0;
  Index second = 0;
  double weight = 1;
};

struct GraphPriorOptions {
  bool normalised = true;  ///< Divide the Laplacian by the roots of the degrees on both sides.
  double ridge = 0.01;     ///< Added to the diagonal, since a Laplacian is singular.
};

namespace detail::regression {

/// Joins cells that are one step apart along one axis.
[[nodiscard]] INFOLITH_ENGINE PriorPrecision cell_prior(const Checks& check,
                                                        const std::vector<Indices>& cells,
                                                        const GraphPriorOptions& options);

}  // namespace detail::regression

/// The Laplacian of any graph on `count` columns, with a strength that is chosen from the data.
/// Repeated edges add up.
/// @throws std::invalid_argument for an edge that is out of range, a loop, or not positive.
[[nodiscard]] INFOLITH_ENGINE PriorPrecision graph_prior(Index count,
                                                         const std::vector<GraphEdge>& edges,
                                                         const GraphPriorOptions& options = {});

/// The Laplacian of `count` columns in a row, such as the wavelengths of a spectrum.
/// @throws std::invalid_argument unless 1 <= count <= 2^28.
[[nodiscard]] INFOLITH_ENGINE PriorPrecision chain_prior(Index count,
                                                         const GraphPriorOptions& options = {});

/// The Laplacian of a grid of any dimension. The columns are the cells that `mask` keeps (all, if
/// it is empty), in the order where the last axis varies fastest, as in NumPy.
/// @throws std::invalid_argument unless the grid has 1 to 2^28 cells, and the mask one entry each.
[[nodiscard]] INFOLITH_ENGINE PriorPrecision grid_prior(const std::vector<Index>& shape,
                                                        const std::vector<bool>& mask = {},
                                                        const GraphPriorOptions& options = {});

/// The Laplacian of pixels or voxels. Row j of `coordinates` holds column j's whole-number indices
/// on the grid, and cells that share a face are neighbours.
/// @throws std::invalid_argument for a coordinate that is not a whole number, or a repeated cell.
template <class Derived>
[[nodiscard]] PriorPrecision voxel_prior(const Eigen::DenseBase<Derived>& coordinates,
                                         const GraphPriorOptions& options = {}) {
  const detail::Checks check{"voxel_prior"};
  const auto& values = coordinates.eval();
  std::vector<std::vector<Index>> cells(detail::to_size(values.rows()));
  for (Index row = 0; row < values.rows(); ++row) {
    for (Index axis = 0; axis < values.cols(); ++axis) {
      const auto value = static_cast<double>(values(row, axis));
      check.that(value == std::floor(value) && std::abs(value) < 1e15,
                 "coordinates must be whole numbers, but one is ", value, " in row ", row,
                 ", column ", axis);
      detail::at(cells, row).push_back(static_cast<Index>(value));
    }
  }
  return detail::regression::cell_prior(check, cells, options);
}

}  // namespace infolith

#ifndef INFOLITH_SEPARATE_COMPILATION
#include <infolith/detail/regression/prior/laplacian.ipp>
#endif
