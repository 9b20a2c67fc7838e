#pragma once

#include <infolith/detail/regression/prior/factor.hpp>
#include <infolith/regression/prior.hpp>

namespace infolith::detail::regression {

INFOLITH_ENGINE void check_precision(const Checks& check, const SparseMatrix& shape,
                                     double rounding) {
  check.that(shape.rows() == shape.cols() && shape.rows() > 0,
             "prior_precision must be square and not empty, but is ", shape.rows(), " x ",
             shape.cols());
  Vector roots(shape.cols());
  for (Index column = 0; column < shape.cols(); ++column) {
    const double value = shape.coeff(column, column);
    check.that(value > 0 && value < infinity, "prior_precision must have a positive, finite ",
               "diagonal, but is ", value, " in row ", column, ", column ", column);
    roots(column) = std::sqrt(value);
  }
  for (Index column = 0; column < shape.cols(); ++column) {
    for (SparseMatrix::InnerIterator entry(shape, column); entry; ++entry) {
      const double mirror = shape.coeff(column, entry.row());
      const double scale = roots(entry.row()) * roots(column);
      const auto require = [&](bool holds, std::string_view property) {
        check.that(holds, "prior_precision must be ", property, ", but is ", entry.value(),
                   " in row ", entry.row(), ", column ", column);
      };
      require(std::isfinite(entry.value()), "finite");
      require(!(std::abs(entry.value() - mirror) > rounding * scale), "symmetric");
      require(std::abs(entry.value()) <= (1 + rounding) * scale, "positive semidefinite");
    }
  }
  // Factorising a larger matrix could cost more than the fit, which checks its own support.
  if (shape.cols() <= 512 && shape.nonZeros() > shape.cols()) {
    std::ignore = factorise_prior(check, shape, indices_of({0, shape.cols()}));
  }
}

}  // namespace infolith::detail::regression
