#pragma once

#include <infolith/detail/numeric/contiguous.hpp>
#include <infolith/detail/regression/data/design.hpp>

namespace infolith::detail::regression {

/// Checks that new rows are finite and have `width` columns, and returns their indices.
[[nodiscard]] inline Indices checked_rows(const Checks& check, const Design& design, Index width) {
  check.that(design.columns() == width, "X must have ", width, " columns, but is ", design.rows(),
             " x ", design.columns());
  Indices rows = indices_of({0, design.rows()});
  const Matrix zeros = design.summarise(Matrix::Zero(design.rows(), probe_count), {});
  for (Index column = 0; column < width; ++column) {
    if (zeros(0, column) != 0) {
      check_finite_column(check, "X", design.gather(rows, {&column, 1}), column);
    }
  }
  return rows;
}

/// (x - `centre`)ᵀ `covariance` (x - `centre`), for each row x of `rows`.
[[nodiscard]] inline Vector quadratic_forms(const Matrix& rows, const Vector& centre,
                                            const Matrix& covariance) {
  return filled_vector(rows.rows(), [&](Index row) {
    const Vector offset =
        filled_vector(rows.cols(), [&](Index slot) { return rows(row, slot) - centre(slot); });
    double sum = 0;
    for (Index slot = 0; slot < offset.size(); ++slot) {
      sum += offset(slot) == 0 ? 0 : offset(slot) * dot(covariance.col(slot), offset);
    }
    return std::max(sum, 0.0);
  });
}

/// The weights of new rows, or ones.
[[nodiscard]] inline Vector new_weights(const Checks& check, const Vector& weights, Index rows) {
  if (weights.size() == 0) {
    return Vector::Ones(rows);
  }
  check.size("weights", weights.size(), rows);
  for (const double weight : weights) {
    check.positive("a new row's weight", weight);
  }
  return weights;
}

}  // namespace infolith::detail::regression
