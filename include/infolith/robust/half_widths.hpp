#pragma once

// Catoni, "Challenging the empirical mean and empirical variance" (2012), Prop. 2.4, and Zheng,
// Pacheco and Fisher (2018), Prop. 3. In their notation l = log(1/eps), and confidence = 1 - 2 eps.

#include <cmath>

#include <infolith/core/errors.hpp>

namespace infolith {

/// How Catoni's alpha is chosen. Each choice has its own half-width.
enum class CatoniTuning {
  confidence,  ///< The narrowest interval at the stated confidence. Needs count > 2 l.
  count,       ///< sqrt(2 / (count variance)), for any confidence. Needs count > 2 + 2 l.
};

namespace detail {

[[nodiscard]] inline double catoni_level(double confidence) {
  return -std::log((1 - confidence) / 2);
}

/// The count that a tuning's half-width must exceed.
[[nodiscard]] inline double catoni_least_count(double confidence, CatoniTuning tuning) {
  return 2 * catoni_level(confidence) + (tuning == CatoniTuning::count ? 2 : 0);
}

/// The half-width at unit variance. A weighted sample's count need not be whole.
[[nodiscard]] inline double unit_half_width(double n, double confidence, CatoniTuning tuning) {
  const double l = catoni_level(confidence);
  if (tuning == CatoniTuning::confidence) {
    return std::sqrt(2 * l / (n - 2 * l));
  }
  return 2 * (1 + l) * std::sqrt(1 / (2 * n)) / (1 + std::sqrt(1 - 2 * (1 + l) / n));
}

/// Alpha at unit variance.
[[nodiscard]] inline double unit_alpha(double n, double confidence, CatoniTuning tuning) {
  if (tuning == CatoniTuning::count) {
    return std::sqrt(2 / n);
  }
  const double width = unit_half_width(n, confidence, tuning);
  return std::sqrt(2 * catoni_level(confidence) / (n * (1 + width * width)));
}

inline void check_interval(const Checks& check, double variance, Index count, double confidence) {
  check.non_negative("variance", variance);
  check.at_least("count", count, 1);
  check.open_unit("confidence", confidence);
}

inline void check_catoni_count(const Checks& check, Index count, double confidence,
                               CatoniTuning tuning) {
  const auto least = static_cast<Index>(catoni_least_count(confidence, tuning)) + 1;
  check.that(count >= least, "count must be at least ", least, " at confidence ", confidence,
             ", but is ", count);
}

}  // namespace detail

/// The alpha for `catoni_root` of `count` values whose variance is at most `variance`.
/// @throws std::invalid_argument unless variance > 0, 0 < confidence < 1 and the count suffices.
[[nodiscard]] inline double catoni_alpha(double variance, Index count, double confidence,
                                         CatoniTuning tuning = CatoniTuning::confidence) {
  const detail::Checks check{"catoni_alpha"};
  check.positive("variance", variance);
  detail::check_interval(check, variance, count, confidence);
  if (tuning == CatoniTuning::confidence) {
    detail::check_catoni_count(check, count, confidence, tuning);
  }
  return detail::unit_alpha(static_cast<double>(count), confidence, tuning) / std::sqrt(variance);
}

/// Half-width of the interval around Catoni's root with the same arguments' `catoni_alpha`.
/// The mean lies outside it with probability at most 1 - `confidence`.
/// @throws std::invalid_argument unless variance >= 0, 0 < confidence < 1 and the count suffices.
[[nodiscard]] inline double catoni_half_width(double variance, Index count, double confidence,
                                              CatoniTuning tuning = CatoniTuning::confidence) {
  const detail::Checks check{"catoni_half_width"};
  detail::check_interval(check, variance, count, confidence);
  detail::check_catoni_count(check, count, confidence, tuning);
  return detail::unit_half_width(static_cast<double>(count), confidence, tuning) *
         std::sqrt(variance);
}

/// Half-width of Chebyshev's interval around the sample mean of `count` values.
/// The mean lies outside it with probability at most 1 - `confidence`.
/// @throws std::invalid_argument unless variance >= 0, count > 0 and 0 < confidence < 1.
[[nodiscard]] inline double chebyshev_half_width(double variance, Index count, double confidence) {
  detail::check_interval(detail::Checks{"chebyshev_half_width"}, variance, count, confidence);
  return std::sqrt(variance) / std::sqrt(static_cast<double>(count) * (1 - confidence));
}

}  // namespace infolith
