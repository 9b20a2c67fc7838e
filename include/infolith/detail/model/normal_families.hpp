#pragma once

// The families whose outcomes are normal on some scale, seen on that scale.

#include <infolith/model/lognormal_likelihood.hpp>

namespace infolith::detail {

template <class Family>
inline constexpr bool is_varying_gaussian = false;

template <class Deviation>
inline constexpr bool is_varying_gaussian<VaryingGaussianNoise<Deviation>> = true;

template <class Family>
inline constexpr bool is_lognormal = std::same_as<Family, LogNormalNoise>;

template <class Family>
concept GaussianFamily =
    std::same_as<Family, GaussianNoise> || is_varying_gaussian<Family> || is_lognormal<Family>;

/// Null if the noise varies.
template <GaussianFamily Family>
[[nodiscard]] const GaussianNoise* constant_noise([[maybe_unused]] const Family& family) {
  if constexpr (is_varying_gaussian<Family>) {
    return nullptr;
  } else if constexpr (is_lognormal<Family>) {
    return &family.of_logarithms();
  } else {
    return &family;
  }
}

/// A number or a vector: a reference to the prediction's own, unless it takes logarithms.
template <GaussianFamily Family, class Prediction>
[[nodiscard]] decltype(auto) normal_means(const Prediction& prediction) {
  if constexpr (is_lognormal<Family>) {
    return Family::logarithms(prediction);
  } else {
    return mean_in(prediction);
  }
}

/// A column, for independent outputs.
template <GaussianFamily Family, class Prediction>
[[nodiscard]] auto normal_deviations(const Family& family, const Prediction& prediction) {
  if constexpr (is_varying_gaussian<Family>) {
    return family.deviations(prediction);
  } else {
    return constant_noise(family)->deviations(prediction);
  }
}

/// A limit on the outcome, on the normal scale.
template <GaussianFamily Family>
[[nodiscard]] double normal_limit(double limit) {
  return is_lognormal<Family> ? std::log(std::max(limit, 0.0)) : limit;
}

}  // namespace infolith::detail
