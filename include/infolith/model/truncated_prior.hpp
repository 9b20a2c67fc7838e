#pragma once

#include <algorithm>
#include <cmath>
#include <utility>

#include <boost/math/distributions/complement.hpp>

#include <infolith/model/prior.hpp>

namespace infolith {
namespace detail {

// Free functions, because members named cdf and quantile would hide Boost's.
template <class Base, class Real>
[[nodiscard]] Real upper_tail(const Base& base, Real x) {
  return cdf(boost::math::complement(base, x));
}

template <class Base, class Real>
[[nodiscard]] Real upper_quantile(const Base& base, Real tail) {
  return quantile(boost::math::complement(base, tail));
}

}  // namespace detail

/// The numbers from `lower` to `upper`, both included.
struct Interval {
  double lower = -detail::infinity;
  double upper = detail::infinity;
};

/// A Boost.Math distribution restricted to an interval. It is a prior over doubles.
template <detail::BoostDistribution Base>
class Truncated {
 public:
  /// @throws std::invalid_argument if the interval's probability is 0, or below about 1e-308.
  Truncated(const Base& base, const Interval& interval,
            const detail::Checks& check = detail::Checks{"Truncated"})
      : base_(base), prior_(base) {
    check.that(interval.lower <= interval.upper, "the interval must have lower <= upper, but is [",
               interval.lower, ", ", interval.upper, "]");
    const auto [least, greatest] = support(base);
    interval_ = {
        std::max<double>(discrete ? std::ceil(interval.lower) : interval.lower, least),
        std::min<double>(discrete ? std::floor(interval.upper) : interval.upper, greatest)};
    const double before = discrete ? interval_.lower - 1 : interval_.lower;
    from_above_ = prior_.cumulative(before) > 0.5;
    start_ = level(before);
    probability_ = level(interval_.upper) - start_;
    narrow_ = !discrete && probability_ < 1e-6 * std::abs(start_);
    if (narrow_) {  // the difference has cancelled, but the density is all but constant
      const double width = interval_.upper - interval_.lower;
      probability_ = width * std::exp(prior_.log_density(interval_.lower + width / 2));
    }
    check.that(probability_ >= std::numeric_limits<double>::min(), "the interval [", interval.lower,
               ", ", interval.upper, "] has probability 0, or too little for a double");
  }

  [[nodiscard]] const Base& base() const { return base_; }
  /// The part of the given interval that lies in the base's support.
  [[nodiscard]] const Interval& interval() const { return interval_; }
  /// The base's probability of the interval.
  [[nodiscard]] double probability() const { return probability_; }

  [[nodiscard]] double log_density(double x) const {
    if (x < interval_.lower || x > interval_.upper) {
      return -detail::infinity;
    }
    return prior_.log_density(x) - std::log(probability_);
  }

  [[nodiscard]] double cdf(double x) const {
    const double share = narrow_ ? (x - interval_.lower) / (interval_.upper - interval_.lower)
                                 : (level(discrete ? std::floor(x) : x) - start_) / probability_;
    return std::clamp(share, 0.0, 1.0);
  }

  /// The least x with cdf(x) >= `share`, for 0 < share < 1.
  [[nodiscard]] double quantile(double share) const {
    detail::Checks{"Truncated::quantile"}.open_unit("share", share);
    if constexpr (discrete) {
      return least_whole(share);
    } else {
      const double x = narrow_ ? std::lerp(interval_.lower, interval_.upper, share)
                               : at_level(start_ + share * probability_);
      return std::clamp(x, interval_.lower, interval_.upper);
    }
  }

  [[nodiscard]] double sample(Rng& rng) const { return quantile(rng.uniform()); }
  [[nodiscard]] static constexpr Index uniform_count() { return 1; }
  [[nodiscard]] double from_uniforms(std::span<const double> u) const { return quantile(u[0]); }

 private:
  using Real = typename Base::value_type;
  static constexpr bool discrete = detail::BoostPrior<Base>::discrete;

  /// The base's CDF. In the upper tail it is that minus 1, which keeps its digits there.
  [[nodiscard]] double level(double x) const {
    if (!from_above_) {
      return prior_.cumulative(x);
    }
    const auto [least, greatest] = support(base_);
    if (x < least || x >= greatest) {
      return x < least ? -1 : 0;
    }
    return -static_cast<double>(detail::upper_tail(base_, static_cast<Real>(x)));
  }

  [[nodiscard]] double at_level(double target) const {
    if (!from_above_) {
      return prior_.inverse_cdf(target);
    }
    const auto tail = static_cast<Real>(-target);
    return tail > 0 ? static_cast<double>(detail::upper_quantile(base_, tail)) : interval_.upper;
  }

  [[nodiscard]] double least_whole(double share) const {
    double below = interval_.lower - 1;
    double step = 1;
    for (; below + step < interval_.upper && cdf(below + step) < share; step *= 2) {
      below += step;
    }
    while ((step /= 2) >= 1) {
      below += cdf(below + step) < share ? step : 0;
    }
    return std::min(below + 1, interval_.upper);
  }

  Base base_;
  detail::BoostPrior<Base> prior_;
  Interval interval_;
  bool from_above_ = false;
  bool narrow_ = false;
  double start_ = 0;
  double probability_ = 1;
};

namespace detail {

/// The draws of a prior that pass a test.
template <class Base, class Test>
class Accepted {
 public:
  Accepted(Base prior, Test allowed) : base_(std::move(prior)), allowed_(std::move(allowed)) {
    constexpr Index wanted = 40'000;  // for an error of at most 0.005 in the log probability
    constexpr Index rarest = 1000;
    constexpr Index patience = 20 * rarest;
    Rng rng;
    Index passed = 0;
    Index tried = 0;
    for (; passed < (DensityPrior<Base> ? wanted : patience / rarest); ++tried) {
      Checks{"truncated_prior"}.that(tried < patience + rarest * passed, "at least 1 draw in ",
                                     rarest, " must be allowed, but ", passed, " of ", tried,
                                     " were");
      passed += std::as_const(allowed_)(base_.sample(rng)) ? 1 : 0;
    }
    log_probability_ = std::log(static_cast<double>(passed) / static_cast<double>(tried));
  }

  [[nodiscard]] LatentOf<Base> sample(Rng& rng) const {
    while (true) {
      if (LatentOf<Base> x = base_.sample(rng); allowed_(std::as_const(x))) {
        return x;
      }
    }
  }

  [[nodiscard]] double log_density(const LatentOf<Base>& x) const requires(DensityPrior<Base>) {
    const double log_base = base_.log_density(x);
    return log_base == -infinity || !allowed_(x) ? -infinity : log_base - log_probability_;
  }

 private:
  Base base_;
  Test allowed_;
  double log_probability_ = 0;
};

}  // namespace detail

/// A Boost.Math distribution between two limits, both included; either may be infinite.
/// @throws std::invalid_argument if that has probability 0, or below about 1e-308.
template <detail::BoostDistribution Base>
[[nodiscard]] Truncated<Base> truncated_prior(const Base& distribution, double lower,
                                              double upper = detail::infinity) {
  return {distribution, {lower, upper}, detail::Checks{"truncated_prior"}};
}

/// Any prior where `allowed(x)` holds, by rejection. If it has a density, the probability of that
/// is estimated to 0.5% from draws with a fixed seed.
/// @throws std::invalid_argument if fewer than about 1 draw in 1000 is allowed.
template <Prior P, std::predicate<const LatentOf<P>&> Test>
[[nodiscard]] auto truncated_prior(const P& prior, Test allowed) {
  return detail::Accepted<detail::PriorObject<P>, Test>(as_prior(prior), std::move(allowed));
}

}  // namespace infolith
