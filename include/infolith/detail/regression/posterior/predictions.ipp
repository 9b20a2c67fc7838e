#pragma once

#include <infolith/detail/regression/posterior/new_rows.hpp>
#include <infolith/regression/fit.hpp>

namespace infolith::detail::regression {

INFOLITH_ENGINE Vector predict(const SparseModel& model, const Design& design) {
  const Indices rows = checked_rows(Checks{"predict"}, design, model.coefficients.size());
  Vector predictions = Vector::Constant(design.rows(), model.intercept);
  for (const Index column : model.support) {
    add_scaled(predictions, model.coefficients(column), design.gather(rows, {&column, 1}));
  }
  return predictions;
}

INFOLITH_ENGINE Vector variance_of_mean(const RegressionFit& fit, const Design& design) {
  const Indices rows = checked_rows(Checks{"predictive_variance"}, design, fit.coefficients.size());
  return quadratic_forms(design.gather(rows, fit.support), fit.support_means, fit.covariance)
             .array() +
         fit.centre_variance;
}

}  // namespace infolith::detail::regression
