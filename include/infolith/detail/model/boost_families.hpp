#pragma once

// Direct samplers and log densities for the common Boost.Math distributions. Inverting their CDF is
// slow, and log(pdf) underflows to -infinity at 40 standard deviations.

#include <cmath>
#include <type_traits>

#include <boost/math/distributions/fwd.hpp>
#include <boost/random/gamma_distribution.hpp>

#include <infolith/core/random.hpp>
#include <infolith/detail/model/inverse_gaussian.hpp>

namespace infolith::detail {

namespace bm = boost::math;

template <class D, template <class, class> class Family>
inline constexpr bool is_family = false;

template <class Real, class Policy, template <class, class> class Family>
inline constexpr bool is_family<Family<Real, Policy>, Family> = true;

template <class D>
concept DiscreteFamily = is_family<D, bm::bernoulli_distribution> ||
    is_family<D, bm::binomial_distribution> || is_family<D, bm::poisson_distribution> ||
    is_family<D, bm::geometric_distribution> || is_family<D, bm::negative_binomial_distribution> ||
    is_family<D, bm::hypergeometric_distribution>;

/// a log x, which is 0 at a = 0 whatever x is.
[[nodiscard]] inline double times_log(double a, double x) { return a == 0 ? 0 : a * std::log(x); }

/// a log(1 - x), which is 0 at a = 0 whatever x is.
[[nodiscard]] inline double times_log_complement(double a, double x) {
  return a == 0 ? 0 : a * std::log1p(-x);
}

/// log Gamma(x) for x > 0, by Stirling's series. std::lgamma writes a global variable, which
/// threads must not share, and Boost's costs seconds to compile.
[[nodiscard]] inline double log_gamma(double x) {
  if (x < 20) {
    return std::log(std::tgamma(x));
  }
  const double r = 1 / (x * x);
  const double series = (1.0 / 12 - r * (1.0 / 360 - r * (1.0 / 1260 - r / 1680))) / x;
  return (x - 0.5) * std::log(x) - x + 0.5 * log_two_pi + series;
}

/// The logarithm of a Gamma(shape, 1) draw, which for a tiny shape would itself underflow.
[[nodiscard]] inline double log_gamma_draw(double shape, Rng& rng) {
  const double boosted = std::log(boost::random::gamma_distribution<double>{shape + 1}(rng));
  return boosted + std::log(rng.uniform()) / shape;
}

template <class D>
[[nodiscard]] InverseGaussian inverse_gaussian_of(const D& d) {
  return {static_cast<double>(d.mean()), static_cast<double>(d.scale())};
}

[[nodiscard]] inline double inverse_gamma_kernel(double shape, double scale, double x) {
  return x > 0 ? -(shape + 1) * std::log(x) - scale / x : -infinity;
}

/// The log density up to a constant, for x within the support. Returns nothing for other families.
template <class D>
[[nodiscard]] auto log_kernel([[maybe_unused]] const D& d, [[maybe_unused]] double x) {
  const auto square = [](double z) { return z * z; };
  if constexpr (is_family<D, bm::normal_distribution>) {
    return -0.5 * square((x - d.mean()) / d.standard_deviation());
  } else if constexpr (is_family<D, bm::lognormal_distribution>) {
    return x > 0 ? -0.5 * square((std::log(x) - d.location()) / d.scale()) - std::log(x)
                 : -infinity;
  } else if constexpr (is_family<D, bm::uniform_distribution>) {
    return 0.0;
  } else if constexpr (is_family<D, bm::beta_distribution>) {
    return times_log(d.alpha() - 1, x) + times_log_complement(d.beta() - 1, x);
  } else if constexpr (is_family<D, bm::gamma_distribution>) {
    return times_log(d.shape() - 1, x) - x / d.scale();
  } else if constexpr (is_family<D, bm::exponential_distribution>) {
    return -d.lambda() * x;
  } else if constexpr (is_family<D, bm::laplace_distribution>) {
    return -std::abs(x - d.location()) / d.scale();
  } else if constexpr (is_family<D, bm::logistic_distribution>) {
    const double z = std::abs(x - d.location()) / d.scale();
    return -z - 2 * std::log1p(std::exp(-z));
  } else if constexpr (is_family<D, bm::cauchy_distribution>) {
    return -std::log1p(square((x - d.location()) / d.scale()));
  } else if constexpr (is_family<D, bm::students_t_distribution>) {
    const double degrees = std::min<double>(d.degrees_of_freedom(), 1e17);
    return -0.5 * (degrees + 1) * std::log1p(x * x / degrees);
  } else if constexpr (is_family<D, bm::extreme_value_distribution>) {
    const double z = (x - d.location()) / d.scale();
    return -z - std::exp(-z);
  } else if constexpr (is_family<D, bm::weibull_distribution>) {
    return times_log(d.shape() - 1, x) - std::pow(x / d.scale(), d.shape());
  } else if constexpr (is_family<D, bm::rayleigh_distribution>) {
    return std::log(x) - 0.5 * square(x / d.sigma());
  } else if constexpr (is_family<D, bm::pareto_distribution>) {
    return -(d.shape() + 1) * std::log(x);
  } else if constexpr (is_family<D, bm::chi_squared_distribution>) {
    return times_log(0.5 * d.degrees_of_freedom() - 1, x) - 0.5 * x;
  } else if constexpr (is_family<D, bm::inverse_gamma_distribution>) {
    return inverse_gamma_kernel(d.shape(), d.scale(), x);
  } else if constexpr (is_family<D, bm::inverse_chi_squared_distribution>) {
    const double half = 0.5 * d.degrees_of_freedom();
    return inverse_gamma_kernel(half, half * d.scale(), x);
  } else if constexpr (is_family<D, bm::inverse_gaussian_distribution>) {
    return inverse_gaussian_of(d).log_kernel(x);
  } else if constexpr (is_family<D, bm::fisher_f_distribution>) {
    const double above = d.degrees_of_freedom1();
    const double below = d.degrees_of_freedom2();
    return times_log(0.5 * above - 1, x) - 0.5 * (above + below) * std::log1p(above * x / below);
  } else if constexpr (is_family<D, bm::arcsine_distribution>) {
    return -0.5 * (std::log(x - d.x_min()) + std::log(d.x_max() - x));
  } else if constexpr (is_family<D, bm::poisson_distribution>) {
    return times_log(x, d.mean()) - log_gamma(x + 1);
  } else if constexpr (is_family<D, bm::geometric_distribution>) {
    return times_log_complement(x, d.success_fraction());
  } else if constexpr (is_family<D, bm::negative_binomial_distribution>) {
    return times_log_complement(x, d.success_fraction()) + log_gamma(x + d.successes()) -
           log_gamma(x + 1);
  } else if constexpr (is_family<D, bm::binomial_distribution>) {
    const double failures = d.trials() - x;
    return times_log(x, d.success_fraction()) +
           times_log_complement(failures, d.success_fraction()) - log_gamma(x + 1) -
           log_gamma(failures + 1);
  }
}

/// One draw without inverting the CDF. Returns nothing for families that have no faster way.
template <class D>
[[nodiscard]] auto direct_draw([[maybe_unused]] const D& d, [[maybe_unused]] Rng& rng) {
  if constexpr (is_family<D, bm::normal_distribution>) {
    return d.mean() + d.standard_deviation() * rng.normal();
  } else if constexpr (is_family<D, bm::lognormal_distribution>) {
    return std::exp(d.location() + d.scale() * rng.normal());
  } else if constexpr (is_family<D, bm::gamma_distribution>) {
    return d.scale() * std::exp(log_gamma_draw(d.shape(), rng));
  } else if constexpr (is_family<D, bm::inverse_gaussian_distribution>) {
    return inverse_gaussian_of(d).draw(rng);
  } else if constexpr (is_family<D, bm::beta_distribution>) {
    const double first = log_gamma_draw(d.alpha(), rng);
    return 1 / (1 + std::exp(log_gamma_draw(d.beta(), rng) - first));
  } else if constexpr (is_family<D, bm::students_t_distribution>) {
    const double half = 0.5 * std::min<double>(d.degrees_of_freedom(), 1e17);
    const double z = rng.normal();
    return z * std::sqrt(half) * std::exp(-0.5 * log_gamma_draw(half, rng));
  }
}

}  // namespace infolith::detail
