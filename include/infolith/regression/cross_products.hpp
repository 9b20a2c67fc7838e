#pragma once

#include <infolith/core/random.hpp>
#include <infolith/regression/fit.hpp>
#include <infolith/regression/options.hpp>

namespace infolith {
namespace detail::regression {

struct CrossProductsAccess;

/// y or Y as a matrix of doubles with a column for each response.
template <class Derived>
[[nodiscard]] Matrix response_matrix(const Eigen::DenseBase<Derived>& responses) {
  return responses.derived().template cast<double>().matrix();
}

}  // namespace detail::regression

/// XᵀX and Xᵀy of rows that arrive in chunks, for tables too long to hold. The sums are taken about
/// the first row, so columns far from zero lose no precision.
class CrossProducts {
 public:
  /// No rows yet.
  /// @throws std::invalid_argument unless both are positive and they sum to at most 20,000.
  INFOLITH_ENGINE explicit CrossProducts(Index columns, Index responses = 1);

  /// From sums taken elsewhere over `rows` rows: `products` is [X y]ᵀ[X y], and `sums` has the sum
  /// of each column of [X y].
  /// @throws std::invalid_argument unless they are finite and could have come from real rows, and
  /// no column lies so far from 0 that rounding has taken its spread.
  [[nodiscard]] INFOLITH_ENGINE static CrossProducts from_sums(const Eigen::MatrixXd& products,
                                                               const Eigen::VectorXd& sums,
                                                               Index rows, Index responses = 1);

  /// Adds the rows of a dense or sparse `x`. `y` has a column for each response.
  /// @throws std::invalid_argument for a wrong shape or a value that is not finite.
  template <detail::regression::Table X, class Derived>
  INFOLITH_FRONT void add(const X& x, const Eigen::DenseBase<Derived>& y,
                          const Eigen::VectorXd& weights = {}, const Executor& executor = {}) {
    namespace core = detail::regression;
    const Executor own = detail::ExecutorAccess::on(detail::this_files_team, executor);
    add_design(*core::design_of(x, own), core::response_matrix(y), weights, own);
  }

  /// Adds the rows that `other` has seen.
  /// @throws std::invalid_argument unless it has the same columns and responses.
  INFOLITH_ENGINE void add(const CrossProducts& other);

  [[nodiscard]] Index columns() const { return columns_; }
  [[nodiscard]] Index responses() const { return origin_.size() - columns_; }

  /// The rows so far, without those of weight 0.
  [[nodiscard]] Index rows() const { return moments_.rows; }

 private:
  friend struct detail::regression::CrossProductsAccess;

  void check_shape(const detail::Checks& check, Index x_columns, Index y_columns) const {
    check.that(x_columns == columns() && y_columns == responses(), "X and y must have ", columns(),
               " and ", responses(), " columns, but have ", x_columns, " and ", y_columns);
  }

  INFOLITH_ENGINE void add_design(const detail::regression::Design& design,
                                  detail::regression::Matrix y, const Eigen::VectorXd& weights,
                                  const Executor& executor);

  INFOLITH_ENGINE void commit(const detail::Checks& check, const Eigen::VectorXd& origin,
                              detail::regression::Moments added);

  Index columns_;
  Eigen::VectorXd origin_;
  detail::regression::Moments moments_;
};

}  // namespace infolith

#ifndef INFOLITH_SEPARATE_COMPILATION
#include <infolith/detail/regression/data/cross_products.ipp>
#endif
