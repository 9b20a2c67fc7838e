#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <span>
#include <stdexcept>
#include <utility>

#include <infolith/detail/model/boost_families.hpp>
#include <infolith/detail/numeric/bisection.hpp>

namespace infolith::detail {

template <class D>
concept BoostDistribution = requires(const D& distribution) {
  typename D::value_type;
  typename D::policy_type;
  support(distribution);
};

/// A Boost.Math distribution as a prior over doubles.
template <class D>
class BoostPrior {
 public:
  static constexpr bool discrete = DiscreteFamily<D>;

  explicit BoostPrior(const D& distribution) : distribution_(distribution) {
    const auto [least, greatest] = support(distribution_);
    least_ = std::max<double>(least, -largest);
    greatest_ = std::min<double>(greatest, largest);
    if constexpr (has_kernel && !NormalisedFamily<D>) {
      const double centre = typical_value();
      log_normaliser_ = log_pdf(centre) - log_kernel(distribution_, centre);
    }
  }

  [[nodiscard]] double sample(Rng& rng) const {
    if constexpr (std::is_void_v<decltype(direct_draw(distribution_, rng))>) {
      return inverse_cdf(rng.uniform());
    } else {
      return std::clamp<double>(direct_draw(distribution_, rng), least_, greatest_);
    }
  }

  [[nodiscard]] double log_density(double x) const {
    if (std::isnan(x)) {
      return x;
    }
    // Boost starts some supports at the least normal number, where they start at 0.
    const double start = least_ == std::numeric_limits<Real>::min() ? 0 : least_;
    if (x < start || x > greatest_ || (discrete && x != std::floor(x))) {
      return -infinity;
    }
    if constexpr (has_kernel) {
      // Two terms of a kernel overflow together only where the falling one has long won.
      const double kernel = log_kernel(distribution_, x);
      // A draw may round onto a pole, as Beta(0.01, 0.01) does at 1; it gets the greatest density.
      return std::isnan(kernel) ? -infinity : std::min(log_normaliser_ + kernel, greatest_log);
    } else {
      return log_pdf(x);
    }
  }

  [[nodiscard]] static constexpr Index uniform_count() { return 1; }
  [[nodiscard]] double from_uniforms(std::span<const double> u) const { return inverse_cdf(u[0]); }

  [[nodiscard]] Eigen::MatrixXd normal_covariance() const
      requires(is_family<D, bm::normal_distribution>) {
    return Eigen::MatrixXd::Constant(1, 1, variance(distribution_));
  }

  [[nodiscard]] double cumulative(double x) const {
    if (x < least_ || x >= greatest_) {
      return x < least_ ? 0 : 1;
    }
    if constexpr (is_inverse_gaussian) {
      return inverse_gaussian_of(distribution_).cumulative(x);
    } else {
      return static_cast<double>(cdf(distribution_, static_cast<Real>(x)));
    }
  }

  /// The least x with P(X <= x) >= u.
  [[nodiscard]] double inverse_cdf(double u) const {
    if constexpr (discrete) {
      return least_whole(u);
    } else {
      return std::clamp(family_quantile(inside_unit(u)), least_, greatest_);
    }
  }

 private:
  using Real = typename D::value_type;
  static constexpr bool has_kernel = !std::is_void_v<decltype(log_kernel(std::declval<D>(), 0.0))>;
  static constexpr bool is_inverse_gaussian = is_family<D, bm::inverse_gaussian_distribution>;
  static constexpr double greatest_log = 745;
  static constexpr double largest = std::numeric_limits<double>::max();

  /// Boost's quantile, or where that overflows or gives up, a bisection of the CDF.
  [[nodiscard]] double family_quantile(double u) const {
    if constexpr (!is_inverse_gaussian) {
      try {
        if (const double x = quantile(distribution_, static_cast<Real>(u)); !std::isnan(x)) {
          return x;
        }
      } catch (const std::runtime_error&) {
      }
    }
    return least_double(least_, greatest_, [&](double x) { return cumulative(x) >= u; });
  }

  /// Brackets the answer from the mean, and bisects. Boost's quantile rounds as the distribution's
  /// policy says, outwards by default, and can take minutes where the CDF is flat to rounding.
  [[nodiscard]] double least_whole(double u) const {
    double high = std::floor(static_cast<double>(mean(distribution_)));
    double low = high;
    const double first_step =
        std::floor(1 + std::fmax(0.0, 0.5 * standard_deviation(distribution_)));
    for (double step = first_step; low >= least_ && cumulative(low) >= u; step *= 2) {
      high = std::exchange(low, low - step);
    }
    for (double step = first_step; high < greatest_ && cumulative(high) < u; step *= 2) {
      low = std::exchange(high, high + step);
    }
    for (double middle = 0;
         (middle = std::floor(std::midpoint(low, high))) > low && middle < high;) {
      (cumulative(middle) < u ? low : high) = middle;
    }
    return std::clamp(high, least_, greatest_);
  }

  /// Keeps a probability from rounding to 1 in a distribution over floats.
  static double inside_unit(double u) {
    return std::min(u, 1 - static_cast<double>(std::numeric_limits<Real>::epsilon()) / 2);
  }

  [[nodiscard]] double log_pdf(double x) const {
    return std::log(static_cast<double>(pdf(distribution_, static_cast<Real>(x))));
  }

  /// A point where the density neither underflows nor overflows.
  [[nodiscard]] double typical_value() const {
    if constexpr (is_family<D, bm::beta_distribution> || is_family<D, bm::gamma_distribution> ||
                  is_family<D, bm::chi_squared_distribution> || is_inverse_gaussian) {
      return mean(distribution_);
    } else if constexpr (is_family<D, bm::poisson_distribution> ||
                         is_family<D, bm::negative_binomial_distribution>) {
      return std::floor(mean(distribution_));
    } else if constexpr (is_family<D, bm::inverse_gamma_distribution> ||
                         is_family<D, bm::inverse_chi_squared_distribution> ||
                         is_family<D, bm::triangular_distribution> ||
                         is_family<D, bm::hypergeometric_distribution>) {
      return mode(distribution_);
    } else if constexpr (is_family<D, bm::weibull_distribution>) {
      return distribution_.scale();
    } else if constexpr (is_family<D, bm::skew_normal_distribution>) {
      return distribution_.location();
    } else {
      return median(distribution_);
    }
  }

  D distribution_;
  double least_ = 0;
  double greatest_ = 0;
  double log_normaliser_ = 0;
};

template <class P>
inline constexpr bool is_discrete_boost = false;

template <class D>
inline constexpr bool is_discrete_boost<BoostPrior<D>> = DiscreteFamily<D>;

}  // namespace infolith::detail
