#pragma once

#include <infolith/detail/numeric/values.hpp>
#include <infolith/regression/cross_products.hpp>
#include <infolith/regression/split_columns.hpp>

namespace infolith {
namespace detail::regression {

/// One CrossProducts, or a contiguous range of them.
template <class T>
concept Summaries =
    std::same_as<T, CrossProducts> || std::convertible_to<const T&, std::span<const CrossProducts>>;

template <Summaries Sums>
[[nodiscard]] std::span<const CrossProducts> parts_of(const Sums& sums) {
  if constexpr (std::same_as<Sums, CrossProducts>) {
    return {&sums, 1};
  } else {
    return sums;
  }
}

[[nodiscard]] INFOLITH_ENGINE MultiResponseFit solve(const Checks& check, const Design& design,
                                                     Matrix responses,
                                                     const RegressionOptions& options);
[[nodiscard]] INFOLITH_ENGINE MultiResponseFit solve(const Checks& check,
                                                     std::span<const CrossProducts> parts,
                                                     const RegressionOptions& options);

[[nodiscard]] INFOLITH_ENGINE MultiResponseFit solve_within_bounds(const Checks& check,
                                                                   const Design& design,
                                                                   Matrix responses,
                                                                   RegressionOptions options);

}  // namespace detail::regression

/// The few columns of `x` that explain `y`, and the Gaussian posterior of their coefficients
/// (Sparse-G of Koyejo, Khanna, Ghosh and Poldrack 2014). The support s is searched for the
/// greatest J(s), the log posterior density that all other coefficients are 0. `x` is a dense or
/// sparse Eigen matrix, which is not copied, or `local_columns(x)`.
/// @throws std::invalid_argument for a wrong shape or option, or a value that is not finite.
/// @throws Cancelled if `options.progress` returns false.
template <detail::regression::Predictors X, detail::Values Y>
[[nodiscard]] INFOLITH_FRONT RegressionFit
sparse_regression(const X& x, const Y& y, const RegressionOptions& options = {}) {
  namespace core = detail::regression;
  const detail::Checks check{"sparse_regression"};
  const RegressionOptions own = detail::for_this_file(options);
  const core::OwnedDesign design = core::design_of(x, own.executor);
  return std::move(core::solve(check, *design, detail::as_vector(check, "y", y), own).responses[0]);
}

/// The same from the cross-products alone. Several CrossProducts are the folds of cross-validation;
/// with one, what is left out is chosen by the evidence.
/// @throws std::invalid_argument for a wrong option, no rows, or several responses.
template <detail::regression::Summaries Sums>
[[nodiscard]] INFOLITH_FRONT RegressionFit
sparse_regression(const Sums& sums, const RegressionOptions& options = {}) {
  const detail::Checks check{"sparse_regression"};
  const std::span<const CrossProducts> parts = detail::regression::parts_of(sums);
  check.that(parts.empty() || parts.front().responses() == 1,
             "several responses need multi_response_regression");
  return std::move(
      detail::regression::solve(check, parts, detail::for_this_file(options)).responses[0]);
}

/// `sparse_regression` of each column of `y`, all on one support. Unless it or the prior's strength
/// is given, each response has its own noise variance, so their units do not matter.
template <detail::regression::Predictors X, class Derived>
[[nodiscard]] INFOLITH_FRONT MultiResponseFit multi_response_regression(
    const X& x, const Eigen::DenseBase<Derived>& y, const RegressionOptions& options = {}) {
  namespace core = detail::regression;
  const RegressionOptions own = detail::for_this_file(options);
  return core::solve(detail::Checks{"multi_response_regression"}, *core::design_of(x, own.executor),
                     core::response_matrix(y), own);
}

/// The same from the cross-products alone.
template <detail::regression::Summaries Sums>
[[nodiscard]] INFOLITH_FRONT MultiResponseFit
multi_response_regression(const Sums& sums, const RegressionOptions& options = {}) {
  return detail::regression::solve(detail::Checks{"multi_response_regression"},
                                   detail::regression::parts_of(sums),
                                   detail::for_this_file(options));
}

}  // namespace infolith

#ifndef INFOLITH_SEPARATE_COMPILATION
#include <infolith/detail/regression/newton/bounded.ipp>
#include <infolith/detail/regression/sparse_regression.ipp>
#endif
