#pragma once

#include <cmath>
#include <numbers>

#include <Eigen/Core>

#include "support/catch.hpp"

namespace infolith::test {

/// The values of `draw(0)`, ..., `draw(count - 1)`.
template <class Draw>
Eigen::ArrayXd collect(Eigen::Index count, Draw&& draw) {
  Eigen::ArrayXd values(count);
  for (Eigen::Index k = 0; k < count; ++k) {
    values[k] = static_cast<double>(draw(k));
  }
  return values;
}

inline double deviation_of(const Eigen::ArrayXd& values) {
  return std::sqrt((values - values.mean()).square().sum() /
                   static_cast<double>(values.size() - 1));
}

/// Checks that the mean of independent draws is within four standard errors of `expected`.
inline void check_mean(const Eigen::ArrayXd& draws, double expected) {
  const double error = deviation_of(draws) / std::sqrt(static_cast<double>(draws.size()));
  CHECK_THAT(draws.mean(), WithinAbs(expected, 4 * error));
}

/// The most misses in `trials` that a miss rate of `rate` explains, at three standard errors.
inline double allowed_misses(Eigen::Index trials, double rate) {
  const double expected = static_cast<double>(trials) * rate;
  return expected + 3 * std::sqrt(expected * (1 - rate));
}

/// The log density of a normal distribution about 0.
inline double log_normal(double residual, double deviation) {
  return -0.5 * std::pow(residual / deviation, 2) -
         std::log(deviation * std::sqrt(2 * std::numbers::pi));
}

}  // namespace infolith::test
