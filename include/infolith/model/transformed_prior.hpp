#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <span>
#include <utility>

#include <infolith/detail/numeric/coordinates.hpp>
#include <infolith/model/prior.hpp>

namespace infolith {
namespace detail {

template <class Base, class Map>
class Transformed {
 public:
  using Latent = std::remove_cvref_t<std::invoke_result_t<const Map&, const LatentOf<Base>&>>;
  static_assert(Owning<Latent>, "infolith: the map returns an Eigen expression; add .eval()");

  Transformed(Base prior, Map map) : base_(std::move(prior)), map_(std::move(map)) {}

  [[nodiscard]] Latent sample(Rng& rng) const { return map_(base_.sample(rng)); }

  [[nodiscard]] Index uniform_count() const requires(QuantilePrior<Base>) {
    return base_.uniform_count();
  }
  [[nodiscard]] Latent from_uniforms(std::span<const double> u) const
      requires(QuantilePrior<Base>) {
    return map_(base_.from_uniforms(u));
  }

 protected:
  [[nodiscard]] const Base& base() const { return base_; }
  [[nodiscard]] const Map& map() const { return map_; }

 private:
  Base base_;
  Map map_;
};

/// The greatest difference of two latents' coordinates, as a share of the greatest coordinate.
template <class T>
[[nodiscard]] double relative_gap(const T& a, const T& b) {
  const auto first = coordinates_of(a);
  const auto second = coordinates_of(b);
  double gap = first.size() == second.size() ? 0 : infinity;
  double size = std::numeric_limits<double>::min();
  for (std::size_t k = 0; k < std::min(first.size(), second.size()); ++k) {
    const auto difference = std::abs(static_cast<double>(first[k] - second[k]));
    gap = std::isfinite(difference) ? std::max(gap, difference) : infinity;
    size = std::max(size, std::abs(static_cast<double>(first[k])));
  }
  return gap < infinity ? gap / size : gap;
}

template <class Base, class Map, class Inverse, class LogJacobian>
class TransformedDensity : public Transformed<Base, Map> {
  using Source = LatentOf<Base>;

 public:
  using typename Transformed<Base, Map>::Latent;

  TransformedDensity(Base prior, Map map, Inverse inverse, LogJacobian log_jacobian)
      : Transformed<Base, Map>(std::move(prior), std::move(map)),
        inverse_(std::move(inverse)),
        log_jacobian_(std::move(log_jacobian)) {
    check_maps();
  }

  /// An inverse may give a value where the map never leads, as the square does for a negative root.
  [[nodiscard]] double log_density(const Latent& y) const {
    const Source x = inverse_(y);
    const bool is_finite = relative_gap(x, x) == 0;
    const double log_base = is_finite ? this->base().log_density(x) : -infinity;
    if (log_base == -infinity || relative_gap<Latent>(y, this->map()(x)) > agreement) {
      return -infinity;
    }
    return log_base - log_jacobian_(x);
  }

 private:
  static constexpr double agreement = 1e-3;  // far above rounding, and far below any slip

  /// A few draws may lie where the map rounds to a constant, so only most have to agree.
  void check_maps() const {
    constexpr int draws = 16;
    Rng rng;
    int not_inverted = 0;
    int not_sloped = 0;
    for (int done = 0; done < draws; ++done) {
      const Source x = this->base().sample(rng);
      not_inverted += relative_gap<Source>(x, inverse_(this->map()(x))) < agreement ? 0 : 1;
      if constexpr (std::floating_point<Source> && std::floating_point<Latent>) {
        const Source near = std::lerp(x, this->base().sample(rng), Source{1e-4});
        const double slope = (this->map()(near) - this->map()(x)) / (near - x);
        const double stated = log_jacobian_(std::midpoint(x, near));
        not_sloped += std::abs(std::log(std::abs(slope)) - stated) < 10 * agreement ? 0 : 1;
      }
    }
    const Checks check{"transformed_prior"};
    check.that(4 * not_inverted <= draws, "inverse(map(x)) must be x, but is not at ", not_inverted,
               " of ", draws, " draws");
    check.that(4 * not_sloped <= draws, "log_jacobian(x) must be log |d map / dx|, but is not at ",
               not_sloped, " of ", draws, " draws");
  }

  Inverse inverse_;
  LogJacobian log_jacobian_;
};

}  // namespace detail

/// The prior of `map(x)`. It takes Sobol points if `prior` does, and has no density.
template <Prior P, std::invocable<const LatentOf<P>&> Map>
[[nodiscard]] auto transformed_prior(const P& prior, Map map) {
  return detail::Transformed<detail::PriorObject<P>, Map>(as_prior(prior), std::move(map));
}

/// The same with a density, for a one-to-one map of numbers or vectors. `log_jacobian(x)` is
/// log |det d map / dx|.
/// @throws std::invalid_argument if some draws show that the inverse, or for numbers the Jacobian,
/// is not that of the map.
template <DensityPrior P, std::invocable<const LatentOf<P>&> Map, class Inverse, class LogJacobian>
[[nodiscard]] auto transformed_prior(const P& prior, Map map, Inverse inverse,
                                     LogJacobian log_jacobian) {
  return detail::TransformedDensity<detail::PriorObject<P>, Map, Inverse, LogJacobian>(
      as_prior(prior), std::move(map), std::move(inverse), std::move(log_jacobian));
}

}  // namespace infolith
