#pragma once

#include <ranges>

#include <infolith/core/errors.hpp>

namespace infolith::detail {

/// A contiguous range of numbers, or an Eigen vector or expression.
template <class T>
concept Values = EigenDense<T> ||
    (std::ranges::contiguous_range<const T>&& Arithmetic<std::ranges::range_value_t<const T>>);

/// `values` as a column of doubles: a view where they already are one, otherwise a copy. The result
/// converts to `Eigen::Ref<const Eigen::VectorXd>` without a further copy.
template <Values T>
[[nodiscard]] auto as_vector(const Checks& check, std::string_view name, const T& values) {
  using View = Eigen::Map<const Eigen::VectorXd>;
  if constexpr (EigenDense<T>) {
    check.vector_shape(name, values);
    if constexpr (EigenPlain<T> && std::is_same_v<typename T::Scalar, double>) {
      return View(values.data(), values.size());
    } else {
      return Eigen::VectorXd(values.template cast<double>().matrix().reshaped());
    }
  } else {
    using Number = std::ranges::range_value_t<const T>;
    const Eigen::Map<const Eigen::VectorX<Number>> view(std::data(values), std::ssize(values));
    if constexpr (std::is_same_v<Number, double>) {
      return view;
    } else {
      return Eigen::VectorXd(view.template cast<double>());
    }
  }
}

}  // namespace infolith::detail
