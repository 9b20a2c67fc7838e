#pragma once

// A mixture that misses how both sides follow the given columns takes that for a relation between
// them. Rows that swap second sides with their nearest neighbours in the given columns keep that
// false relation and lose any true one. On them the mean of exp(term) is 1 for a sound fit, and its
// logarithm is what the value must give up to be a lower bound (Donsker and Varadhan).

#include <algorithm>
#include <cmath>

#include <infolith/detail/samples/ranked_table.hpp>

namespace infolith::detail {

/// For each of the first rows, the nearest other one in the given columns. None if there are none.
[[nodiscard]] inline Indices given_neighbours(const RankedTable& table, const RankedRows& rows) {
  constexpr Index most_rows = 2048;
  constexpr Index most_candidates = 8192;
  const Index candidates = std::min(rows.size(), most_candidates);
  return mapped(
      indices_of({0, table.has(Side::given) ? std::min(rows.size(), most_rows) : 0}),
      [&](Index row) {
        Eigen::ArrayXd squares = Eigen::ArrayXd::Zero(candidates);
        for (const Index k : table.bases.back()) {
          if (at(table.columns, k).side == Side::given) {
            squares += (Eigen::ArrayXd::Map(&rows.middles(0, k), candidates) - rows.middles(row, k))
                           .square();
          }
        }
        squares[row] = infinity;
        // Starting after the row itself, so that tied rows do not all choose one.
        const double least = squares.minCoeff();
        Index nearest = (row + 1) % candidates;
        while (squares[nearest] > least) {
          nearest = (nearest + 1) % candidates;
        }
        return nearest;
      });
}

[[nodiscard]] inline ScoredRows swapped_rows(const ScoredRows& rows, const RowLayout& layout,
                                             IndexSpan neighbours) {
  ScoredRows swapped = rows.picked(layout, indices_of({0, std::ssize(neighbours)}));
  const ColumnSet second = layout.of({Side::second});
  for (Index k = 0; k < swapped.size; ++k) {
    swapped.copy(k, rows, at(neighbours, k), second);
    swapped.weights[k] *= rows.weights[at(neighbours, k)];
  }
  return swapped;
}

/// From the swapped rows' terms, less two standard errors.
[[nodiscard]] inline double false_information(const Eigen::ArrayXd& terms,
                                              const ScoredRows& swapped) {
  constexpr double most_term = 4;  // so that no one row decides
  const Eigen::ArrayXd shares = swapped.weights.head(swapped.size) / swapped.weights.sum();
  const Eigen::ArrayXd ratios = terms.min(most_term).exp();
  const double mean = (shares * ratios).sum();
  return std::log(std::max(mean - 2 * std::sqrt((shares * (ratios - mean)).square().sum()), 1.0));
}

}  // namespace infolith::detail
