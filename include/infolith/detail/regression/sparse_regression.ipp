#pragma once

#include <infolith/detail/regression/data/summed_data.hpp>
#include <infolith/detail/regression/solve.hpp>
#include <infolith/regression/sparse_regression.hpp>

namespace infolith::detail::regression {

INFOLITH_ENGINE MultiResponseFit solve(const Checks& check, const Design& design, Matrix responses,
                                       const RegressionOptions& options) {
  check_options(check, options, design.columns());
  const Sample sample = make_sample(check, design, std::move(responses), options);
  return solve(check, data_of(sample, options), options);
}

INFOLITH_ENGINE MultiResponseFit solve(const Checks& check, std::span<const CrossProducts> parts,
                                       const RegressionOptions& options) {
  const Data data = data_of(check, parts, options);
  check_options(check, options, parts.front().columns());
  return solve(check, data, options);
}

}  // namespace infolith::detail::regression
