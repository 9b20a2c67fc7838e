#pragma once

#include <infolith/detail/regression/data/summed_data.hpp>
#include <infolith/detail/regression/solve.hpp>
#include <infolith/regression/sparse_regression.hpp>

namespace infolith::detail::regression {

inline void check_options(const Checks& check, const RegressionOptions& options, Index columns) {
  check.at_least("support_size", options.support_size.value_or(0), 0);
  check.at_least("max_support_size", options.max_support_size.value_or(0), 0);
  check.positive("noise_variance", options.noise_variance.value_or(1));
  check.finite("threshold", options.threshold);
  check.at_least("folds", options.folds.value_or(2), 2);
  check.at_least("node_budget", options.node_budget.value_or(0), 0);
  if (const SparseMatrix* shape = options.prior_precision.shape()) {
    check.that(shape->cols() == columns, "prior_precision must be ", columns, " x ", columns,
               ", but is ", shape->rows(), " x ", shape->cols());
  }
  if (!options.groups.empty()) {
    check.size("groups", std::ssize(options.groups), columns);
  }
  for (const Index column : options.forced) {
    check.index("a forced column", column, columns);
  }
  for (const Index column : options.forbidden) {
    check.index("a forbidden column", column, columns);
  }
}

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
