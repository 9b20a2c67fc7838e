#pragma once

#include <infolith/detail/numeric/normal.hpp>
#include <infolith/regression/options.hpp>

namespace infolith::detail::regression {

/// The expected outcome at some linear predictors. Cox's stay log hazard ratios.
[[nodiscard]] inline Vector expected(Family family, Vector predictors) {
  for (double& value : predictors) {
    value = family == Family::logistic  ? 1 / (1 + std::exp(-value))
            : family == Family::poisson ? std::exp(value)
                                        : value;
  }
  return predictors;
}

[[nodiscard]] inline Vector with_offsets(Vector predictors, const Vector& offsets) {
  if (offsets.size() > 0) {
    const Checks check{"predict"};
    check.size("offsets", offsets.size(), predictors.size());
    check.all_finite("offsets", offsets);
    predictors += offsets;
  }
  return predictors;
}

/// The least count whose cumulative probability reaches `level`, under the negative binomial
/// distribution with this mean and variance. Large counts take Wilson and Hilferty's approximation.
[[nodiscard]] inline double count_quantile(double mean, double variance, double level) {
  if (!(variance < infinity)) {
    return level < 0.5 ? 0 : infinity;
  }
  if (mean > 1000 || variance > 1e7) {
    const double ninth = variance / mean / mean / 9;
    return std::round(
        mean * std::pow(std::max(1 - ninth + normal_quantile(level) * std::sqrt(ninth), 0.0), 3));
  }
  const double excess = std::max(variance / std::max(mean, 1e-300) - 1, 1e-9);
  const double shape = mean / excess;
  double log_chance = -shape * std::log1p(excess);
  double count = 0;
  for (double sum = std::exp(log_chance); sum < std::min(level, 1 - 1e-10); ++count) {
    log_chance += std::log((shape + count) / (count + 1) * excess / (1 + excess));
    sum += std::exp(log_chance);
  }
  return count;
}

}  // namespace infolith::detail::regression
