#pragma once

// Normalised log densities of the non-central distributions (Johnson, Kotz and Balakrishnan, volume
// 2, chapters 29 to 31). Each sums outwards from its greatest term, so none underflows.

#include <infolith/detail/model/log_functions.hpp>

namespace infolith::detail {

/// The logarithm of the sum of exp(`log_term(j)`) over j = 0, 1, ..., for terms that are greatest
/// near `peak` and about as wide as a Poisson distribution there. Wide ones are so smooth that
/// every n-th stands for its neighbours to rounding.
[[nodiscard]] double log_poisson_like_sum(double peak, const auto& log_term) {
  const double centre = peak > 1 ? std::floor(peak) : 0;
  const double stride = std::max(1.0, std::floor(0.5 * std::sqrt(centre)));
  const double greatest = log_term(centre);
  double sum = 1;
  for (const double step : {-stride, stride}) {
    double term = 1;
    for (int count = 1; count < 64 && centre + count * step >= 0 && term > 1e-17; ++count) {
      // Terms so large that their rounding exceeds the cap do not need the sum's digits.
      term = std::exp(std::min(log_term(centre + count * step) - greatest, 700.0));
      sum += term;
    }
  }
  return std::isfinite(greatest) ? greatest + std::log(stride * sum) : greatest;
}

/// The greater root of j^2 + b j = c^2.
[[nodiscard]] inline double greater_root(double b, double c) {
  const double root = std::hypot(0.5 * b, c);
  return b > 0 ? c * (c / (root + 0.5 * b)) : root - 0.5 * b;
}

/// A Poisson mixture of chi-squared distributions with `degrees` + 2 j degrees.
[[nodiscard]] inline double non_central_chi_squared_log_density(double degrees, double lambda,
                                                                double x) {
  const double shape = 0.5 * degrees;
  const double root = 0.5 * std::sqrt(lambda) * std::sqrt(x);
  const double series = log_poisson_like_sum(greater_root(shape - 1, root), [&](double j) {
    return times_log(2 * j, root) - log_gamma(j + 1) - log_gamma(j + shape);
  });
  return times_log(shape - 1, x) - shape * std::numbers::ln2 - 0.5 * x - 0.5 * lambda + series;
}

/// A Poisson mixture of beta(a + j, b), without the factor x^(a - 1) (1 - x)^(b - 1).
[[nodiscard]] inline double non_central_beta_log_factor(double a, double b, double lambda,
                                                        double x) {
  const double rate = 0.5 * lambda * x;
  const double peak = greater_root(a - 1 - rate, std::sqrt(rate * std::max(a + b - 1, 0.0)));
  const double series = log_poisson_like_sum(peak, [&](double j) {
    return times_log(j, rate) - log_gamma(j + 1) + log_gamma_ratio(a + j, b);
  });
  return series - 0.5 * lambda - log_gamma(b);
}

/// With n = degrees + 1 and m = delta t / sqrt(degrees + t^2), the density is a multiple of the
/// integral of u^n exp(-(u - m)^2 / 2) over log u, for which the trapezoid rule is exact to
/// rounding.
[[nodiscard]] inline double non_central_t_log_density(double degrees, double delta, double t) {
  const double n = degrees + 1;
  const double root_degrees = std::sqrt(degrees);
  const double length = std::hypot(root_degrees, t);
  const auto log_integral = [n](double m) {
    const double a = std::asinh(0.5 * m / std::sqrt(n));  // the peak is at u = sqrt(n) exp(a)
    const double peak = std::sqrt(n) * std::exp(a);
    const double width = std::min(0.12, 0.5 / std::hypot(peak, std::sqrt(n)));
    double sum = 1;
    for (const double step : {-width, width}) {
      for (double w = step, term = 1; term > 1e-17; w += step) {
        const double beyond = peak * std::expm1(w);
        sum += term = std::exp(n * (w - std::expm1(w)) - 0.5 * beyond * beyond);
      }
    }
    return n * (a - 0.5 * std::expm1(-2 * a)) + std::log(width * sum);
  };
  const double central = log_gamma_ratio(0.5 * degrees, 0.5) -
                         0.5 * std::log(std::numbers::pi * degrees) -
                         0.5 * n * log1p_square(t, root_degrees);
  const double across = delta * (root_degrees / length);
  return central - 0.5 * across * across + log_integral(delta * (t / length)) - log_integral(0);
}

}  // namespace infolith::detail
