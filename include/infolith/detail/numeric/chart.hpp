#pragma once

#include <cmath>

#include <infolith/detail/numeric/normal.hpp>

namespace infolith::detail {

/// A smooth, monotone map of (x - centre) / width.
struct Chart {
  enum class Curve { linear, log, logit, probit, asinh };

  Curve curve = Curve::linear;
  double centre = 0;
  double width = 1;  ///< -1 gives the logarithm of a negative coordinate.

  [[nodiscard]] double onto(double x) const {
    const double u = (x - centre) / width;
    switch (curve) {
      case Curve::log:
        return std::log(u);
      case Curve::logit:
        return std::log(u / (1 - u));
      case Curve::probit:
        return normal_quantile(u);
      case Curve::asinh:
        return std::asinh(u);
      default:
        return u;
    }
  }

  [[nodiscard]] double off(double z) const {
    switch (curve) {
      case Curve::log:
        return centre + width * std::exp(z);
      case Curve::logit:
        return centre + width / (1 + std::exp(-z));
      case Curve::probit:
        return centre + width * normal_cdf(z);
      case Curve::asinh:
        return centre + width * std::sinh(z);
      default:
        return centre + width * z;
    }
  }

  /// Whether x is at an end of the chart, which only rounding reaches. A density may have a pole
  /// there.
  [[nodiscard]] bool is_end(double x) const {
    const bool has_two = curve == Curve::logit || curve == Curve::probit;
    return ((has_two || curve == Curve::log) && x == centre) || (has_two && x == centre + width);
  }

  /// log |dx/dz|, less log |width|.
  [[nodiscard]] double log_slope(double z) const {
    switch (curve) {
      case Curve::log:
        return z;
      case Curve::logit:
        return -std::abs(z) - 2 * std::log1p(std::exp(-std::abs(z)));
      case Curve::probit:
        return -0.5 * (z * z + log_two_pi);
      case Curve::asinh:
        return std::abs(z) + std::log(0.5 + 0.5 * std::exp(-2 * std::abs(z)));
      default:
        return 0;
    }
  }
};

}  // namespace infolith::detail
