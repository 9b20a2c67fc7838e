#pragma once

#include <infolith/detail/numeric/cholesky.hpp>
#include <infolith/detail/regression/data/design.hpp>

namespace infolith::detail::regression {

/// The factor of `shape` restricted to `columns`, which must be positive semidefinite.
[[nodiscard]] inline Cholesky factorise_prior(const Checks& check, const SparseMatrix& shape,
                                              IndexSpan columns) {
  Cholesky factor;
  for (const Index column : columns) {
    Vector entries = filled_vector(
        factor.size() + 1, [&](Index row) { return shape.coeff(at(columns, row), column); });
    entries(factor.size()) *= 1 + 1e-12;
    check.that(factor.append(entries) > -1e-5 * shape.coeff(column, column),
               "prior_precision must be positive semidefinite, but has a negative pivot at column ",
               column);
  }
  return factor;
}

}  // namespace infolith::detail::regression
