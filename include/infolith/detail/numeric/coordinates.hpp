#pragma once

// Numbers, Eigen objects and lists of numbers as rows of one table, and its weighted summaries.

#include <algorithm>
#include <cmath>
#include <numeric>
#include <optional>
#include <span>
#include <vector>

#include <infolith/detail/numeric/values.hpp>

namespace infolith::detail {

template <class T>
concept HasCoordinates = Arithmetic<T> || EigenPlain<T> ||(!EigenDense<T> && Values<T>);

template <class T>
[[nodiscard]] auto coordinates_of(T& value) {
  if constexpr (Arithmetic<T>) {
    return std::span<T>(&value, 1);
  } else {
    return std::span(value.data(), static_cast<std::size_t>(value.size()));
  }
}

/// A row for the coordinates of `feature(point)` at each point.
template <class Points, class Feature>
[[nodiscard]] Eigen::ArrayXXd coordinate_table(const Checks& check, const Points& points,
                                               const Feature& feature) {
  Eigen::ArrayXXd table;
  for (Index row = 0; row < std::ssize(points); ++row) {
    const auto& point = at(points, row);
    const auto& value = feature(point);
    const auto coordinates = coordinates_of(value);
    if (row == 0) {
      table.resize(std::ssize(points), std::ssize(coordinates));
    }
    check.size("every particle", std::ssize(coordinates), table.cols());
    for (Index k = 0; k < table.cols(); ++k) {
      table(row, k) = static_cast<double>(at(coordinates, k));
    }
  }
  return table;
}

/// Whether the points can be rows of one table.
template <class T>
[[nodiscard]] bool have_like_coordinates([[maybe_unused]] const std::vector<T>& points) {
  if constexpr (HasCoordinates<T> && !Arithmetic<T>) {
    return std::all_of(points.begin(), points.end(),
                       [&](const T& x) { return x.size() == points.front().size(); });
  } else {
    return Arithmetic<T>;
  }
}

/// Writes a row into `value`. False if its type cannot hold the numbers, as a bool cannot hold 2.
template <class T>
[[nodiscard]] bool assign_coordinates(T& value, const Eigen::ArrayXXd& table, Index row) {
  const auto coordinates = coordinates_of(value);
  using Scalar = typename decltype(coordinates)::value_type;
  using Limits = std::numeric_limits<Scalar>;
  for (Index k = 0; k < table.cols(); ++k) {
    const double number = table(row, k);
    if (!(number >= static_cast<double>(Limits::lowest()) &&
          number < static_cast<double>(Limits::max()) + 1 && std::isfinite(number))) {
      return false;
    }
    at(coordinates, k) = static_cast<Scalar>(number);
  }
  return true;
}

/// One number for each coordinate, in the shape of `like`.
template <class T>
[[nodiscard]] auto shaped_like([[maybe_unused]] const T& like, const Eigen::VectorXd& numbers) {
  if constexpr (Arithmetic<T>) {
    return numbers[0];
  } else if constexpr (EigenPlain<T>) {
    auto result = like.template cast<double>().eval();
    std::copy_n(numbers.data(), numbers.size(), result.data());
    return std::remove_cvref_t<decltype(result)>(result);
  } else {
    return numbers;
  }
}

[[nodiscard]] inline Eigen::VectorXd column_means(const Eigen::ArrayXXd& table,
                                                  const Eigen::VectorXd& weights) {
  Eigen::VectorXd means(table.cols());
  for (Index k = 0; k < table.cols(); ++k) {
    means[k] = (weights.array() > 0).select(table.col(k) * weights.array(), 0.0).sum();
  }
  return means;
}

/// The columns less their means, times the roots of the weights.
[[nodiscard]] inline Eigen::ArrayXXd weighted_deviations(Eigen::ArrayXXd table,
                                                         const Eigen::VectorXd& weights) {
  const Eigen::VectorXd means = column_means(table, weights);
  const Eigen::ArrayXd roots = weights.array().sqrt();
  for (Index k = 0; k < table.cols(); ++k) {
    table.col(k) = (roots > 0).select((table.col(k) - means[k]) * roots, 0.0);
  }
  return table;
}

/// The dot products of all pairs of columns, outside Eigen's threaded product.
[[nodiscard]] inline Eigen::MatrixXd column_products(const Eigen::ArrayXXd& table) {
  Eigen::MatrixXd products(table.cols(), table.cols());
  for (Index j = 0; j < table.cols(); ++j) {
    for (Index k = 0; k <= j; ++k) {
      products(j, k) = products(k, j) = (table.col(j) * table.col(k)).sum();
    }
  }
  return products;
}

/// For each column, the least value of positive weight with at least `level` at or below it.
[[nodiscard]] inline Eigen::VectorXd column_quantiles(const Eigen::ArrayXXd& table,
                                                      const Eigen::VectorXd& weights,
                                                      double level) {
  std::vector<Index> order(to_size(table.rows()));
  std::iota(order.begin(), order.end(), Index{0});
  std::erase_if(order, [&](Index row) { return weights[row] == 0; });
  Eigen::VectorXd quantiles(table.cols());
  for (Index k = 0; k < table.cols(); ++k) {
    std::sort(order.begin(), order.end(),
              [&](Index a, Index b) { return table(a, k) < table(b, k); });
    double below = 0;
    const auto reached = [&](Index row) { return (below += weights[row]) >= level * (1 - 1e-12); };
    quantiles[k] = table(*std::find_if(order.begin(), order.end() - 1, reached), k);
  }
  return quantiles;
}

}  // namespace infolith::detail
