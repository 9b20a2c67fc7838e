#pragma once

#include <infolith/detail/regression/data/summed_data.hpp>
#include <infolith/detail/regression/solve.hpp>
#include <infolith/regression/sparse_regression.hpp>

namespace infolith::detail::regression {

inline void check_linear(const Checks& check, const RegressionOptions& options) {
  check.that(options.offsets.size() == 0, "a linear model takes no offsets; subtract them from y");
  check.that(options.strata.empty(), "strata are for Cox's model");
}

INFOLITH_ENGINE MultiResponseFit solve(const Checks& check, const Design& design, Matrix responses,
                                       const RegressionOptions& options) {
  check_options(check, options, design.columns());
  check_linear(check, options);
  if (has_bounds(options)) {
    return solve_within_bounds(check, design, std::move(responses), options);
  }
  const Sample sample = make_sample(check, design, std::move(responses), options);
  return solve(check, data_of(sample, options), options);
}

INFOLITH_ENGINE MultiResponseFit solve(const Checks& check, std::span<const CrossProducts> parts,
                                       const RegressionOptions& options) {
  check_linear(check, options);
  check.that(!has_bounds(options), "bounds need the rows, and not only their cross-products");
  const Data data = data_of(check, parts, options);
  check_options(check, options, parts.front().columns());
  return solve(check, data, options);
}

}  // namespace infolith::detail::regression
