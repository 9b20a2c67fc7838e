#pragma once

// Numbers, Eigen objects and lists of numbers as columns of doubles.

#include <algorithm>
#include <cmath>
#include <functional>
#include <span>
#include <vector>

#include <infolith/detail/numeric/values.hpp>

namespace infolith::detail {

template <class T>
concept HasCoordinates = Arithmetic<T> || EigenPlain<T> ||(!EigenDense<T> && Values<T>);

template <class T>
[[nodiscard]] auto coordinates_of(T& value) {
  if constexpr (Arithmetic<T> || std::is_enum_v<T>) {
    return std::span<T>(&value, 1);
  } else {
    return std::span(value.data(), static_cast<std::size_t>(value.size()));
  }
}

/// A column for the coordinates of `feature(point)` at each point. `name` is what an error calls
/// one.
template <class Points, class Feature = std::identity>
[[nodiscard]] Columns coordinate_columns(const Checks& check, std::string_view name,
                                         const Points& points, const Feature& feature = {}) {
  Columns columns;
  if constexpr (std::same_as<Points, std::vector<double>> && std::same_as<Feature, std::identity>) {
    columns.resize(1, std::ssize(points));
    std::copy(points.begin(), points.end(), columns.data());
    return columns;
  }
  for (Index k = 0; k < std::ssize(points); ++k) {
    const std::ranges::range_value_t<Points>& point = at(points, k);  // never a proxy for a bool
    const auto& value = feature(point);
    const auto coordinates = coordinates_of(value);
    if (k == 0) {
      columns.resize(std::ssize(coordinates), std::ssize(points));
    }
    check.size(name, std::ssize(coordinates), columns.rows());
    std::transform(coordinates.begin(), coordinates.end(), columns.data() + k * columns.rows(),
                   [](auto number) { return static_cast<double>(number); });
  }
  return columns;
}

[[nodiscard]] inline Columns columns_at(const Columns& columns, IndexSpan indices) {
  Columns chosen(columns.rows(), std::ssize(indices));
  for (Index k = 0; k < chosen.cols(); ++k) {
    for (Index row = 0; row < chosen.rows(); ++row) {
      chosen(row, k) = columns(row, at(indices, k));
    }
  }
  return chosen;
}

/// Whether the points can be columns of one matrix.
template <class T>
[[nodiscard]] bool have_like_coordinates([[maybe_unused]] const std::vector<T>& points) {
  if constexpr (HasCoordinates<T> && !Arithmetic<T>) {
    return std::all_of(points.begin(), points.end(),
                       [&](const T& x) { return x.size() == points.front().size(); });
  } else {
    return Arithmetic<T>;
  }
}

/// Writes `numbers` into `value`. False if its type cannot hold the numbers, as a bool cannot
/// hold 2.
template <class T>
[[nodiscard]] bool assign_coordinates(T& value, const double* numbers) {
  const auto coordinates = coordinates_of(value);
  using Scalar = typename decltype(coordinates)::value_type;
  using Limits = std::numeric_limits<Scalar>;
  for (Index k = 0; k < std::ssize(coordinates); ++k) {
    const double number = numbers[k];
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
    using Result = std::remove_cvref_t<decltype(like.template cast<double>().eval())>;
    Result result = Result::Zero(like.rows(), like.cols());
    std::copy_n(numbers.data(), numbers.size(), result.data());
    return result;
  } else {
    return numbers;
  }
}

}  // namespace infolith::detail
