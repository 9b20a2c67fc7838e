#pragma once

#include <infolith/detail/regression/data/data.hpp>
#include <infolith/regression/cross_products.hpp>

namespace infolith {
namespace detail::regression {

/// Sums about 0 lose the spread of a column that lies far from 0, and it then looks constant. A
/// column that is constant has no covariance with another, and mostly a round value.
inline void check_digits_remain(const Checks& check, const Moments& sums, Index responses) {
  const double rounding = std::max(1e-13, 16 * epsilon * std::sqrt(sums.weight));
  const auto vanishes = [&](Index first, Index second) {
    const double centred =
        sums.products(first, second) - sums.sums(first) * (sums.sums(second) / sums.weight);
    return std::abs(centred) <= rounding * std::sqrt(sums.products(first, first)) *
                                    std::sqrt(sums.products(second, second));
  };
  const Indices all = indices_of({0, sums.sums.size()});
  const bool response_varies = !vanishes(std::ssize(all) - responses, std::ssize(all) - responses);
  for (const Index column : all) {
    const double mean = std::abs(sums.sums(column)) / sums.weight;
    if (sums.rows == 1 || mean == 0 || !vanishes(column, column)) {
      continue;
    }
    const double digits = mean / std::pow(10.0, std::floor(std::log10(mean)) - 5);
    const bool is_round = std::abs(digits - std::round(digits)) <= 4 * epsilon * digits;
    const auto unrelated = [&](Index other) { return vanishes(column, other); };
    check.that(((is_round && mean < 1e7) || response_varies) &&
                   std::all_of(all.begin(), all.end(), unrelated),
               "column ", column, " of [X y] lies so far from 0, at ", mean,
               ", that the digits of its spread have cancelled; subtract a typical value before ",
               "summing, or use CrossProducts::add");
  }
}

}  // namespace detail::regression

INFOLITH_ENGINE CrossProducts::CrossProducts(Index columns, Index responses) : columns_(columns) {
  const detail::Checks check{"CrossProducts"};
  check.at_least("columns", columns, 1);
  check.at_least("responses", responses, 1);
  check.that(columns <= 20'000 - responses, "columns and responses must be at most 20000 in all");
  const Index width = columns + responses;
  origin_.setZero(width);
  moments_.sums.setZero(width);
  moments_.products.setZero(width, width);
}

INFOLITH_ENGINE CrossProducts CrossProducts::from_sums(const Eigen::MatrixXd& products,
                                                       const Eigen::VectorXd& sums, Index rows,
                                                       Index responses) {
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
  check_digits_remain(check, result.moments_, responses);
  return result;
}

INFOLITH_ENGINE void CrossProducts::add(const CrossProducts& other) {
  const detail::Checks check{"CrossProducts::add"};
  check_shape(check, other.columns(), other.responses());
  detail::regression::Moments moved = other.moments_;
  const Eigen::VectorXd origin = rows() > 0 ? origin_ : other.origin_;
  move_origin(moved, origin - other.origin_);
  commit(check, origin, std::move(moved));
}

INFOLITH_ENGINE void CrossProducts::add_design(const detail::regression::Design& design,
                                               detail::regression::Matrix y,
                                               const Eigen::VectorXd& weights,
                                               const Executor& executor) {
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
    for (Index column = 0; column < origin.size(); ++column) {
      origin(column) = column < columns_ ? first(0, column) : y(used.front(), column - columns_);
    }
  }
  for (Index response = 0; response < y.cols(); ++response) {
    y.col(response).array() -= origin(columns_ + response);
  }
  const core::Spreads from_origin{origin.head(columns_), Eigen::VectorXd::Ones(columns_)};
  commit(check, origin,
         core::moments_of(core::standardised_rows(sample, used, from_origin), y, executor));
}

INFOLITH_ENGINE void CrossProducts::commit(const detail::Checks& check,
                                           const Eigen::VectorXd& origin,
                                           detail::regression::Moments added) {
  add_rows(added, moments_);
  check.that(std::isfinite(added.products.trace()), "the sums of squares overflow");
  origin_ = origin;
  moments_ = std::move(added);
}

}  // namespace infolith
