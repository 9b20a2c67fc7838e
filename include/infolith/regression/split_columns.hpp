#pragma once

#include <infolith/detail/regression/data/dense_design.hpp>
#include <infolith/detail/regression/data/sparse_design.hpp>

namespace infolith {

/// One process's share of the columns of X; see `local_columns`.
template <class Local>
struct LocalColumns {
  /// A matrix is referred to; a block or map, which may be a temporary, is kept.
  std::conditional_t<(Local::Flags & Eigen::NestByRefBit) != 0, const Local&, Local> columns;
};

/// Marks `x` as this rank's share of X, for a call whose executor spans several ranks. Rank 0 holds
/// the first columns, rank 1 the next, and so on; every rank has all the rows. Column indices in
/// the options and the result are those of the whole X. The result refers to `x`.
template <detail::regression::Table Local>
[[nodiscard]] LocalColumns<Local> local_columns(const Local& x) {
  return {x};
}

namespace detail::regression {

/// The whole X, of which this process holds the `local` columns.
[[nodiscard]] INFOLITH_ENGINE OwnedDesign joined(OwnedDesign local, const Cluster& cluster);

template <class Local>
[[nodiscard]] OwnedDesign design_of(const LocalColumns<Local>& x, const Executor& executor) {
  OwnedDesign local = design_of(x.columns, executor);
  const Cluster* cluster = ExecutorAccess::cluster(executor);
  return cluster != nullptr ? joined(std::move(local), *cluster) : std::move(local);
}

template <class T>
inline constexpr bool is_local_columns = false;

template <class Local>
inline constexpr bool is_local_columns<LocalColumns<Local>> = true;

/// What a regression takes as X.
template <class T>
concept Predictors = Table<T> || is_local_columns<T>;

}  // namespace detail::regression
}  // namespace infolith

#ifndef INFOLITH_SEPARATE_COMPILATION
#include <infolith/detail/regression/data/split_design.ipp>
#endif
