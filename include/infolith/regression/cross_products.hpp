#pragma once

#include <infolith/detail/regression/data/data.hpp>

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
  explicit CrossProducts(Index columns, Index responses = 1) : columns_(columns) {
    const detail::Checks check{"CrossProducts"};
    check.at_least("columns", columns, 1);
    check.at_least("responses", responses, 1);
    check.that(columns <= 20'000 - responses, "columns and responses must be at most 20000 in all");
    const Index width = columns + responses;
    origin_.setZero(width);
    moments_.sums.setZero(width);
    moments_.products.setZero(width, width);
  }

  /// From sums taken elsewhere over `rows` rows: `products` is [X y]ᵀ[X y], and `sums` has the sum
  /// of each column of [X y].
  /// @throws std::invalid_argument unless they are finite and could have come from real rows.
  template <class = void>
  [[nodiscard]] static CrossProducts from_sums(const Eigen::MatrixXd& products,
                                               const Eigen::VectorXd& sums, Index rows,
                                               Index responses = 1) {
    const detail::Checks check{"CrossProducts::from_sums"};
    check.symmetric("products", products);
    check.size("sums", sums.size(), products.cols());
    check.all_finite("sums", sums);
    check.at_least("rows", rows, 1);
    const auto weight = static_cast<double>(rows);
    for (Index column = 0; column < sums.size(); ++column) {
      check.that(products(column, column) >= (1 - 1e-9) * sums(column) * (sums(column) / weight),
                 "products and sums give column ", column, " a negative variance");
    }
    CrossProducts result{products.cols() - responses, responses};
    result.moments_ = {rows, weight, sums, products};
    return result;
  }

  /// Adds the rows of a dense or sparse `x`. `y` has a column for each response.
  /// @throws std::invalid_argument for a wrong shape or a value that is not finite.
  template <detail::regression::Table X, class Derived>
  void add(const X& x, const Eigen::DenseBase<Derived>& y, const Eigen::VectorXd& weights = {},
           const Executor& executor = {}) {
    namespace core = detail::regression;
    core::with_design(x, executor, [&](const core::Design& design) {
      add_design(design, core::response_matrix(y), weights, executor);
    });
  }

  /// Adds the rows that `other` has seen.
  /// @throws std::invalid_argument unless it has the same columns and responses.
  template <class = void>
  void add(const CrossProducts& other) {
    const detail::Checks check{"CrossProducts::add"};
    check_shape(check, other.columns(), other.responses());
    detail::regression::Moments moved = other.moments_;
    const Eigen::VectorXd origin = rows() > 0 ? origin_ : other.origin_;
    moved.move_origin(origin - other.origin_);
    commit(check, origin, std::move(moved));
  }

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

  template <class = void>
  void add_design(const detail::regression::Design& design, detail::regression::Matrix y,
                  const Eigen::VectorXd& weights, const Executor& executor) {
    namespace core = detail::regression;
    const detail::Checks check{"CrossProducts::add"};
    check_shape(check, design.columns(), y.cols());
    if (design.rows() == 0 && y.rows() == 0) {
      return;
    }
    const core::Sample sample =
        core::make_sample(check, design, y, {.weights = weights, .executor = executor});
    const detail::Indices used = core::weighted_rows(sample.weights);
    Eigen::VectorXd origin = origin_;
    if (rows() == 0) {
      const core::Matrix first = design.gather({used.data(), 1}, detail::indices_of({0, columns_}));
      origin << first.row(0).transpose(), y.row(used.front()).transpose();
    }
    y.rowwise() -= origin.tail(responses()).transpose();
    const core::Spreads from_origin{origin.head(columns_), Eigen::VectorXd::Ones(columns_)};
    commit(check, origin,
           core::moments_of(core::standardised_rows(sample, used, from_origin), y, executor));
  }

  template <class = void>
  void commit(const detail::Checks& check, const Eigen::VectorXd& origin,
              detail::regression::Moments added) {
    added.add(moments_);
    check.that(std::isfinite(added.products.trace()), "the sums of squares overflow");
    origin_ = origin;
    moments_ = std::move(added);
  }

  Index columns_;
  Eigen::VectorXd origin_;
  detail::regression::Moments moments_;
};

namespace detail::regression {

struct CrossProductsAccess {
  [[nodiscard]] static const Vector& origin(const CrossProducts& sums) { return sums.origin_; }
  [[nodiscard]] static const Moments& moments(const CrossProducts& sums) { return sums.moments_; }
};

template <class = void>
[[nodiscard]] Moments moments_about(const CrossProducts& sums, const Vector& origin) {
  Moments moments = CrossProductsAccess::moments(sums);
  moments.move_origin(origin - CrossProductsAccess::origin(sums));
  return moments;
}

template <class = void>
[[nodiscard]] Spreads spreads_of(const CrossProducts& sums, bool intercept) {
  const Moments& raw = CrossProductsAccess::moments(sums);
  Vector mean = Vector::Zero(raw.sums.size());
  if (intercept) {
    mean = CrossProductsAccess::origin(sums) + raw.sums / raw.weight;
  }
  const Moments centred = moments_about(sums, mean);
  Vector spread(mean.size());
  for (Index column = 0; column < mean.size(); ++column) {
    const double squares = centred.products(column, column);
    const bool cancelled = squares <= 1e-13 * raw.products(column, column);
    const double root = cancelled ? 0 : std::sqrt(squares / raw.weight);
    spread(column) = is_rounding(root, mean(column)) ? 0 : root;
  }
  return {std::move(mean), std::move(spread)};
}

/// Each column's correlations with two fixed random mixtures of the columns.
template <class = void>
[[nodiscard]] Matrix fingerprints_of(Gram& gram) {
  const Indices all = indices_of({0, gram.diagonal.size()});
  const Vector units = Spreads{{}, gram.diagonal.cwiseSqrt()}.factors(true);
  Matrix fingerprints(2, units.size());
  Rng rng{0};
  for (Index probe = 0; probe < 2; ++probe) {
    const Vector weights = normal_vector(units.size(), rng).cwiseProduct(units);
    fingerprints.row(probe) = gram.times({{all, weights}}, {}).front().cwiseProduct(units);
  }
  return fingerprints;
}

/// Several `parts` are the folds. The result refers to them.
template <class = void>
[[nodiscard]] Data data_of(const Checks& check, std::span<const CrossProducts> parts,
                           const RegressionOptions& options) {
  check.that(!parts.empty(), "there must be at least one CrossProducts");
  check.that(options.weights.size() == 0 && options.row_groups.empty() && !options.folds,
             "weights, folds and row_groups need the rows: pass weights to CrossProducts::add, ",
             "and one CrossProducts for each fold");
  check.that(parts.size() > 1 || options.size_rule != SizeRule::one_standard_error,
             "SizeRule::one_standard_error needs one CrossProducts for each fold");
  const Index count = parts.front().columns();
  const Index responses = parts.front().responses();
  CrossProducts sums{count, responses};
  for (const CrossProducts& part : parts) {
    check.at_least("the number of rows in each CrossProducts", part.rows(), 1);
    sums.add(part);
  }
  const Spreads all = spreads_of(sums, options.intercept);
  Data data;
  data.columns = {all.mean.head(count), all.spread.head(count)};
  data.responses = {all.mean.tail(responses), all.spread.tail(responses)};
  Vector factors(count + responses);
  factors << data.columns.factors(options.standardise), data.responses.factors(true);
  const auto standardised = [mean = all.mean, factors](const CrossProducts& part) {
    Moments moments = moments_about(part, mean);
    moments.rescale(factors);
    return moments;
  };
  Moments whole = standardised(sums);
  data.gram = gram_of(whole, count);
  data.fingerprints = fingerprints_of(*data.gram);
  data.fold_count = parts.size() > 1 && cross_validates(options) ? std::ssize(parts) : 0;
  data.folds_per_partition = data.fold_count;
  data.fold = [=, whole = std::move(whole), intercept = options.intercept,
               standardise = options.standardise](Index fold) {
    return fold_of_moments(whole, standardised(at(parts, fold)), count, intercept, standardise);
  };
  return data;
}

}  // namespace detail::regression
}  // namespace infolith
