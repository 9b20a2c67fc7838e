#pragma once

#include <map>

#include <infolith/regression/graph_priors.hpp>

namespace infolith {
namespace detail::regression {

[[nodiscard]] inline PriorPrecision laplacian_prior(const Checks& check, Index count,
                                                    const std::vector<GraphEdge>& edges,
                                                    const GraphPriorOptions& options) {
  check.at_least("the number of columns", count, 1);
  check.at_most("the number of columns", count, Index{1} << 28);
  check.positive("ridge", options.ridge);
  Vector degrees = Vector::Zero(count);
  for (const GraphEdge& edge : edges) {
    check.index("an edge's first column", edge.first, count);
    check.index("an edge's second column", edge.second, count);
    check.that(edge.first != edge.second, "an edge joins column ", edge.first, " to itself");
    check.positive("an edge's weight", edge.weight);
    degrees(edge.first) += edge.weight;
    degrees(edge.second) += edge.weight;
  }
  std::vector<Eigen::Triplet<double, Index>> entries;
  entries.reserve(to_size(count) + 2 * edges.size());
  for (Index node = 0; node < count; ++node) {
    entries.emplace_back(node, node, (options.normalised ? 1 : degrees(node)) + options.ridge);
  }
  for (const GraphEdge& edge : edges) {
    const double divisor =
        options.normalised ? std::sqrt(degrees(edge.first)) * std::sqrt(degrees(edge.second)) : 1;
    entries.emplace_back(edge.first, edge.second, -edge.weight / divisor);
    entries.emplace_back(edge.second, edge.first, -edge.weight / divisor);
  }
  SparseMatrix laplacian(count, count);
  laplacian.setFromTriplets(entries.begin(), entries.end());
  return PriorPrecision{laplacian}.tuned();
}

INFOLITH_ENGINE PriorPrecision cell_prior(const Checks& check, const std::vector<Indices>& cells,
                                          const GraphPriorOptions& options) {
  std::map<Indices, Index> column_at;
  for (Index column = 0; column < std::ssize(cells); ++column) {
    const auto [found, fresh] = column_at.emplace(at(cells, column), column);
    check.that(fresh, "columns ", found->second, " and ", column, " have the same coordinates");
  }
  std::vector<GraphEdge> edges;
  for (Index column = 0; column < std::ssize(cells); ++column) {
    Indices cell = at(cells, column);
    for (Index& coordinate : cell) {
      ++coordinate;
      if (const auto found = column_at.find(cell); found != column_at.end()) {
        edges.push_back({column, found->second});
      }
      --coordinate;
    }
  }
  return laplacian_prior(check, std::ssize(cells), edges, options);
}

}  // namespace detail::regression

INFOLITH_ENGINE PriorPrecision graph_prior(Index count, const std::vector<GraphEdge>& edges,
                                           const GraphPriorOptions& options) {
  return detail::regression::laplacian_prior(detail::Checks{"graph_prior"}, count, edges, options);
}

INFOLITH_ENGINE PriorPrecision chain_prior(Index count, const GraphPriorOptions& options) {
  const detail::Checks check{"chain_prior"};
  check.at_most("count", count, Index{1} << 28);
  std::vector<GraphEdge> edges;
  for (Index column = 1; column < count; ++column) {
    edges.push_back({column - 1, column});
  }
  return detail::regression::laplacian_prior(check, count, edges, options);
}

INFOLITH_ENGINE PriorPrecision grid_prior(const std::vector<Index>& shape,
                                          const std::vector<bool>& mask,
                                          const GraphPriorOptions& options) {
  const detail::Checks check{"grid_prior"};
  check.that(!shape.empty(), "shape must not be empty");
  Index total = 1;
  for (const Index length : shape) {
    check.at_least("each length in shape", length, 1);
    check.that(length <= (Index{1} << 28) / total, "shape must have at most 2^28 cells");
    total *= length;
  }
  check.size("mask", mask.empty() ? total : std::ssize(mask), total);
  std::vector<std::vector<Index>> cells;
  for (Index cell = 0; cell < total; ++cell) {
    if (mask.empty() || detail::at(mask, cell)) {
      std::vector<Index>& coordinates = cells.emplace_back();
      Index stride = total;
      for (const Index length : shape) {
        stride /= length;
        coordinates.push_back(cell / stride % length);
      }
    }
  }
  return detail::regression::cell_prior(check, cells, options);
}

}  // namespace infolith
