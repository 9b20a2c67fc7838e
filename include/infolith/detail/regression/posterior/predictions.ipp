#pragma once

#include <infolith/detail/numeric/contiguous.hpp>
#include <infolith/regression/fit.hpp>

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

INFOLITH_ENGINE Vector predict(const SparseModel& model, const Design& design) {
  const Indices rows = checked_rows(Checks{"predict"}, design, model.coefficients.size());
  Vector predictions = Vector::Constant(design.rows(), model.intercept);
  for (const Index column : model.support) {
    add_scaled(predictions, model.coefficients(column), design.gather(rows, {&column, 1}));
  }
  return predictions;
}

INFOLITH_ENGINE Vector predictive_variance(const RegressionFit& fit, const Design& design) {
  const Indices rows = checked_rows(Checks{"predictive_variance"}, design, fit.coefficients.size());
  const Matrix used = design.gather(rows, fit.support);
  Vector offset(used.cols());
  return filled_vector(used.rows(), [&](Index row) {
    double spread = 0;
    for (Index slot = 0; slot < offset.size(); ++slot) {
      offset(slot) = used(row, slot) - fit.support_means(slot);
    }
    for (Index slot = 0; slot < offset.size(); ++slot) {
      spread += offset(slot) * dot(fit.covariance.col(slot), offset);
    }
    return fit.noise_variance + fit.centre_variance + std::max(spread, 0.0);
  });
}

}  // namespace infolith::detail::regression
