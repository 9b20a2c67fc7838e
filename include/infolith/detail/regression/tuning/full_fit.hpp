#pragma once

// Many like effects hide each other: each looks like noise beside the rest. On few rows, only a fit
// on all columns shows them.

#include <infolith/detail/regression/tuning/shortlist.hpp>

namespace infolith::detail::regression {

/// That fit costs the cube of the columns, which up to here is little beside cross-validation.
inline constexpr Index most_full_columns = 2 * default_size_limit;

/// Whether Fisher's `ratio` on `added` and `spare` degrees of freedom speaks for the larger fit.
/// Below 2 that predicts no better. Noise should pass once in 1000, or once in 40 where the ratio
/// is so large that ignoring it would cost far more than a false alarm.
[[nodiscard]] inline bool is_worth_folds(double ratio, double added, double spare) {
  const double root = std::cbrt(ratio);
  const double above = 2 / (9 * added);
  const double below = 2 / (9 * spare);
  // Paulson's approximation makes it normal.
  const double deviate =
      ((1 - below) * root - (1 - above)) / std::sqrt(below * root * root + above);
  return ratio > 2 && deviate > (ratio > 6 ? 1.96 : 3.09);
}

/// The mean square on new rows of a fit on all columns, if that clearly beats the one on `path`.
/// Several responses are pooled.
[[nodiscard]] inline std::optional<double> error_of_better_full_fit(const Task& task,
                                                                    const SupportFactor& path,
                                                                    Index most_columns) {
  constexpr double most_rows_per_column = 10;  // beyond that, the columns show one by one
  const Problem& problem = task.problem;
  const Gram& gram = problem.gram;
  const Index width = std::ssize(problem.space.members);
  if (width > most_columns || width > gram.rows ||
      problem.free_rows > most_rows_per_column * static_cast<double>(width)) {
    return std::nullopt;
  }
  Indices columns = path.columns;
  for (const Index column : problem.space.members) {
    if (!path.taken[to_size(at(problem.space.unit_of, column))]) {
      columns.push_back(column);
    }
  }
  const Index chosen = path.factor.size();
  const Matrix products = gram.block(columns);
  Cholesky factor;
  double added = 0;  // the degrees of freedom of the rest
  double spare = problem.free_rows;
  for (Index slot = 0; slot < width; ++slot) {
    Vector entries = products.col(slot).head(slot + 1);
    entries(slot) *= 1 + least_share;
    if (factor.append(std::move(entries)) > shortlist_share * products(slot, slot)) {
      added += slot < chosen ? 0 : 1;
      --spare;
    }
  }
  const Matrix whitened = factor.whitened(rows_of(gram.cross, columns));
  const Vector explained = whitened.cwiseAbs2().rowwise().mean();
  const double total = gram.total.mean();
  const double left = std::max(total - explained.sum(), least_share * total);
  const double noise = std::max(left / spare, task.least_noise);
  const double gain = explained.tail(width - chosen).sum();
  if (added == 0 || spare <= 1 || !is_worth_folds(gain / added / noise, added, spare)) {
    return std::nullopt;
  }
  return noise * std::pow(gram.rows, 2) / spare / gram.weight;
}

}  // namespace infolith::detail::regression
