#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <span>

#include <infolith/detail/model/boost_families.hpp>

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
    least_ = static_cast<double>(least);
    greatest_ = static_cast<double>(greatest);
    if constexpr (has_kernel) {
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
    if (x < least_ || x > greatest_ || (discrete && x != std::floor(x))) {
      return -infinity;
    }
    if constexpr (has_kernel) {
      // A draw may round onto a pole, as Beta(0.01, 0.01) does at 1; it gets the greatest density.
      return std::min<double>(log_normaliser_ + log_kernel(distribution_, x), greatest_log);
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
    double x = family_quantile(inside_unit(u));
    // Boost rounds as the distribution's policy says, outwards by default.
    if constexpr (discrete) {
      x = std::floor(x);
      while (x > least_ && x < 0x1p53 && cumulative(x - 1) >= u) {
        --x;
      }
      while (x < 0x1p53 && cumulative(x) < u) {
        ++x;
      }
    }
    return x;
  }

 private:
  using Real = typename D::value_type;
  static constexpr bool has_kernel = !std::is_void_v<decltype(log_kernel(std::declval<D>(), 0.0))>;
  static constexpr bool is_inverse_gaussian = is_family<D, bm::inverse_gaussian_distribution>;
  static constexpr double greatest_log = 745;

  [[nodiscard]] double family_quantile(double u) const {
    if constexpr (is_inverse_gaussian) {
      return inverse_gaussian_of(distribution_).quantile(u);
    } else {
      return static_cast<double>(quantile(distribution_, static_cast<Real>(u)));
    }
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
    } else if constexpr (is_family<D, bm::poisson_distribution>) {
      return std::floor(mean(distribution_));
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
