#pragma once

// Direct samplers and log densities for the Boost.Math distributions. Inverting their CDF is
// slow, and log(pdf) underflows to -infinity at 40 standard deviations.

#include <cmath>
#include <type_traits>

#include <boost/math/distributions/fwd.hpp>
#include <boost/random/gamma_distribution.hpp>
#include <boost/random/poisson_distribution.hpp>

#include <infolith/core/log_space.hpp>
#include <infolith/detail/model/inverse_gaussian.hpp>
#include <infolith/detail/model/non_central.hpp>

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

/// Those whose `log_kernel` is the log density itself.
template <class D>
concept NormalisedFamily = is_family<D, bm::non_central_beta_distribution> ||
    is_family<D, bm::non_central_chi_squared_distribution> ||
    is_family<D, bm::non_central_f_distribution> || is_family<D, bm::non_central_t_distribution> ||
    is_family<D, bm::hyperexponential_distribution> || is_family<D, bm::fisher_f_distribution> ||
    is_family<D, bm::pareto_distribution> || is_family<D, bm::geometric_distribution>;

/// Student's t is normal to rounding from these degrees of freedom on, and may have infinitely
/// many.
inline constexpr double most_degrees = 1e17;

/// The logarithm of a Gamma(shape, 1) draw, which for a tiny shape would itself underflow.
[[nodiscard]] inline double log_gamma_draw(double shape, Rng& rng) {
  const double boosted = std::log(boost::random::gamma_distribution<double>{shape + 1}(rng));
  return boosted + std::log(rng.uniform()) / shape;
}

/// Boost's sampler loses its digits at a large mean, where the distribution is all but normal.
[[nodiscard]] inline double poisson_draw(double mean, Rng& rng) {
  if (mean > 1e11) {
    return std::round(mean + std::sqrt(mean) * rng.normal());
  }
  return mean > 0 ? static_cast<double>(boost::random::poisson_distribution<Index>{mean}(rng)) : 0;
}

/// The logarithm of half a chi-squared draw.
[[nodiscard]] inline double log_half_chi_squared_draw(double degrees, double non_centrality,
                                                      Rng& rng) {
  return log_gamma_draw(0.5 * degrees + poisson_draw(0.5 * non_centrality, rng), rng);
}

/// 0 for a central distribution.
template <class D>
[[nodiscard]] double non_centrality_of([[maybe_unused]] const D& d) {
  if constexpr (requires { d.non_centrality(); }) {
    return d.non_centrality();
  } else {
    return 0;
  }
}

template <class D>
[[nodiscard]] InverseGaussian inverse_gaussian_of(const D& d) {
  return {static_cast<double>(d.mean()), static_cast<double>(d.scale())};
}

[[nodiscard]] inline double inverse_gamma_kernel(double shape, double scale, double x) {
  return x > 0 ? -(shape + 1) * std::log(x) - scale / x : -infinity;
}

/// The ratio of the two chi-squared variates is a beta variate's odds.
[[nodiscard]] inline double fisher_log_density(double above, double below, double lambda,
                                               double x) {
  const double a = 0.5 * above;
  const double b = 0.5 * below;
  const double log_ratio = std::log(above) - std::log(below);
  const double log_odds = std::log(x) + log_ratio;
  const double log_total = log_add_exp(0, log_odds);
  return a * log_ratio + times_log(a - 1, x) - (a + b) * log_total +
         non_central_beta_log_factor(a, b, lambda, std::exp(log_odds - log_total));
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
    return -log1p_square(x - d.location(), d.scale());
  } else if constexpr (is_family<D, bm::students_t_distribution>) {
    const double degrees = std::min<double>(d.degrees_of_freedom(), most_degrees);
    return -0.5 * (degrees + 1) * log1p_square(x, std::sqrt(degrees));
  } else if constexpr (is_family<D, bm::extreme_value_distribution>) {
    const double z = (x - d.location()) / d.scale();
    return -z - std::exp(-z);
  } else if constexpr (is_family<D, bm::weibull_distribution>) {
    return times_log(d.shape() - 1, x) -
           std::exp(d.shape() * (std::log(x) - std::log(static_cast<double>(d.scale()))));
  } else if constexpr (is_family<D, bm::rayleigh_distribution>) {
    return std::log(x) - 0.5 * square(x / d.sigma());
  } else if constexpr (is_family<D, bm::pareto_distribution>) {
    const double log_scale = std::log(static_cast<double>(d.scale()));
    return times_log(1, d.shape()) - log_scale - (d.shape() + 1) * (std::log(x) - log_scale);
  } else if constexpr (is_family<D, bm::chi_squared_distribution>) {
    return times_log(0.5 * d.degrees_of_freedom() - 1, x) - 0.5 * x;
  } else if constexpr (is_family<D, bm::inverse_gamma_distribution>) {
    return inverse_gamma_kernel(d.shape(), d.scale(), x);
  } else if constexpr (is_family<D, bm::inverse_chi_squared_distribution>) {
    const double half = 0.5 * d.degrees_of_freedom();
    return inverse_gamma_kernel(half, half * d.scale(), x);
  } else if constexpr (is_family<D, bm::inverse_gaussian_distribution>) {
    return inverse_gaussian_of(d).log_kernel(x);
  } else if constexpr (is_family<D, bm::fisher_f_distribution> ||
                       is_family<D, bm::non_central_f_distribution>) {
    return fisher_log_density(d.degrees_of_freedom1(), d.degrees_of_freedom2(),
                              non_centrality_of(d), x);
  } else if constexpr (is_family<D, bm::non_central_beta_distribution>) {
    return times_log(d.alpha() - 1, x) + times_log_complement(d.beta() - 1, x) +
           non_central_beta_log_factor(d.alpha(), d.beta(), d.non_centrality(), x);
  } else if constexpr (is_family<D, bm::non_central_chi_squared_distribution>) {
    return non_central_chi_squared_log_density(d.degrees_of_freedom(), d.non_centrality(), x);
  } else if constexpr (is_family<D, bm::non_central_t_distribution>) {
    return non_central_t_log_density(std::min<double>(d.degrees_of_freedom(), most_degrees),
                                     d.non_centrality(), x);
  } else if constexpr (is_family<D, bm::skew_normal_distribution>) {
    const double z = (x - d.location()) / d.scale();
    return -0.5 * z * z + log_normal_cdf(d.shape() * z);
  } else if constexpr (is_family<D, bm::hyperexponential_distribution>) {
    const auto shares = d.probabilities();
    const auto rates = d.rates();
    double sum = -infinity;
    for (std::size_t k = 0; k < rates.size(); ++k) {
      sum = log_add_exp(sum, times_log(1, shares[k]) + times_log(1, rates[k]) - rates[k] * x);
    }
    return sum;
  } else if constexpr (is_family<D, bm::triangular_distribution>) {
    const double end = x < d.mode() ? d.lower() : d.upper();
    return x == d.mode() ? 0 : std::log(std::abs(x - end)) - std::log(std::abs(d.mode() - end));
  } else if constexpr (is_family<D, bm::arcsine_distribution>) {
    return -0.5 * (std::log(x - d.x_min()) + std::log(d.x_max() - x));
  } else if constexpr (is_family<D, bm::poisson_distribution>) {
    return times_log(x, d.mean()) - log_gamma(x + 1);
  } else if constexpr (is_family<D, bm::geometric_distribution>) {
    return times_log(1, d.success_fraction()) + times_log_complement(x, d.success_fraction());
  } else if constexpr (is_family<D, bm::negative_binomial_distribution>) {
    return times_log_complement(x, d.success_fraction()) + log_gamma_ratio(x + 1, d.successes()) -
           std::log(x + d.successes());
  } else if constexpr (is_family<D, bm::binomial_distribution>) {
    const double failures = d.trials() - x;
    return times_log(x, d.success_fraction()) +
           times_log_complement(failures, d.success_fraction()) +
           log_gamma_ratio(std::max(x, failures) + 1, std::min(x, failures)) -
           log_gamma(std::min(x, failures) + 1);
  } else if constexpr (is_family<D, bm::hypergeometric_distribution>) {
    const double missed = d.defective() - x;
    const double others = d.sample_count() - x;
    return -log_gamma(x + 1) - log_gamma(missed + 1) - log_gamma(others + 1) -
           log_gamma_ratio(d.total() - d.defective() + 1.0, -others);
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
  } else if constexpr (is_family<D, bm::inverse_gamma_distribution>) {
    return d.scale() * std::exp(-log_gamma_draw(d.shape(), rng));
  } else if constexpr (is_family<D, bm::inverse_chi_squared_distribution>) {
    const double half = 0.5 * d.degrees_of_freedom();
    return half * d.scale() * std::exp(-log_gamma_draw(half, rng));
  } else if constexpr (is_family<D, bm::chi_squared_distribution> ||
                       is_family<D, bm::non_central_chi_squared_distribution>) {
    return 2 *
           std::exp(log_half_chi_squared_draw(d.degrees_of_freedom(), non_centrality_of(d), rng));
  } else if constexpr (is_family<D, bm::beta_distribution> ||
                       is_family<D, bm::non_central_beta_distribution>) {
    const double first = log_half_chi_squared_draw(2 * d.alpha(), non_centrality_of(d), rng);
    return 1 / (1 + std::exp(log_gamma_draw(d.beta(), rng) - first));
  } else if constexpr (is_family<D, bm::fisher_f_distribution> ||
                       is_family<D, bm::non_central_f_distribution>) {
    const double above = d.degrees_of_freedom1();
    const double below = d.degrees_of_freedom2();
    const double first = log_half_chi_squared_draw(above, non_centrality_of(d), rng);
    return below / above * std::exp(first - log_gamma_draw(0.5 * below, rng));
  } else if constexpr (is_family<D, bm::students_t_distribution> ||
                       is_family<D, bm::non_central_t_distribution>) {
    const double half = 0.5 * std::min<double>(d.degrees_of_freedom(), most_degrees);
    const double z = rng.normal() + non_centrality_of(d);
    return z * std::sqrt(half) * std::exp(-0.5 * log_gamma_draw(half, rng));
  } else if constexpr (is_family<D, bm::skew_normal_distribution>) {
    const double folded = d.shape() * std::abs(rng.normal());
    return d.location() + d.scale() * ((folded + rng.normal()) / std::hypot(1.0, d.shape()));
  } else if constexpr (is_family<D, bm::hyperexponential_distribution>) {
    const auto shares = d.probabilities();
    std::size_t phase = 0;
    for (double u = rng.uniform(); phase + 1 < shares.size() && u >= shares[phase]; ++phase) {
      u -= shares[phase];
    }
    return -std::log(rng.uniform()) / d.rates()[phase];
  } else if constexpr (is_family<D, bm::poisson_distribution>) {
    return poisson_draw(d.mean(), rng);
  } else if constexpr (is_family<D, bm::geometric_distribution> ||
                       is_family<D, bm::negative_binomial_distribution>) {
    const double odds = (1.0 - d.success_fraction()) / d.success_fraction();
    return poisson_draw(odds * std::exp(log_gamma_draw(d.successes(), rng)), rng);
  }
}

}  // namespace infolith::detail
