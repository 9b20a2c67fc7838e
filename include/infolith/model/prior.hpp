#pragma once

#include <concepts>
#include <ranges>
#include <span>
#include <utility>

#include <infolith/core/random.hpp>
#include <infolith/detail/model/boost_distribution.hpp>

namespace infolith {
namespace detail {

template <class P>
concept Sampler = requires(const P& prior, Rng& rng) {
  prior.sample(rng);
};

template <class T>
concept Owning = !EigenDense<T> || EigenPlain<T>;

template <class Callable>
struct CallablePrior {
  Callable draw;
  [[nodiscard]] auto sample(Rng& rng) const { return draw(rng); }
};

}  // namespace detail

/// A Boost.Math distribution, a callable that takes `Rng&`, or an object with `sample(rng)`.
template <class P>
concept Prior =
    detail::Sampler<P> || detail::BoostDistribution<P> || std::invocable<const P&, Rng&>;

/// Any prior as an object with `sample(rng)` and whichever optional members it can offer. An object
/// that already has `sample` is returned by reference.
template <Prior P>
[[nodiscard]] decltype(auto) as_prior(const P& prior) {
  if constexpr (detail::Sampler<P>) {
    return (prior);
  } else if constexpr (detail::BoostDistribution<P>) {
    return detail::BoostPrior<P>(prior);
  } else {
    return detail::CallablePrior<std::decay_t<P>>{prior};
  }
}

namespace detail {

/// The owning type of `as_prior(prior)`.
template <class P>
using PriorObject = std::remove_cvref_t<decltype(as_prior(std::declval<const P&>()))>;

template <class P>
using Declared = const PriorObject<P>&;

}  // namespace detail

/// The type that a prior draws.
template <Prior P>
using LatentOf =
    std::remove_cvref_t<decltype(std::declval<detail::Declared<P>>().sample(std::declval<Rng&>()))>;

/// A prior with `log_density(x)`, normalised, and -infinity outside its support.
template <class P>
concept DensityPrior = Prior<P> && requires(detail::Declared<P> prior, const LatentOf<P>& x) {
  { prior.log_density(x) } -> std::convertible_to<double>;
};

/// A prior that turns `uniform_count()` numbers in (0, 1) into one draw.
template <class P>
concept QuantilePrior = Prior<P> && requires(detail::Declared<P> prior, std::span<const double> u) {
  { prior.uniform_count() } -> std::convertible_to<Index>;
  { prior.from_uniforms(u) } -> std::convertible_to<LatentOf<P>>;
};

/// A prior on `points()`, a random-access range, with `weights()` that sum to 1.
template <class P>
concept FinitePrior = Prior<P> && requires(detail::Declared<P> prior) {
  { prior.points() } -> std::ranges::random_access_range;
  { prior.weights() } -> std::convertible_to<Eigen::VectorXd>;
};

/// A normal prior, with `normal_covariance()`.
template <class P>
concept NormalPrior = Prior<P> && requires(detail::Declared<P> prior) {
  { prior.normal_covariance() } -> std::convertible_to<Eigen::MatrixXd>;
};

namespace detail {

/// Whether P is a prior; if not, a compile error says what it lacks. Public functions put their
/// body under `if constexpr` on this, so that no further errors follow.
template <class P>
consteval bool checked_prior() {
  static_assert(Prior<P>,
                "infolith: the prior needs a const member sample(Rng&), or must be a Boost.Math "
                "distribution or a const callable that takes Rng&");
  if constexpr (Prior<P>) {
    using Latent = LatentOf<P>;
    static_assert(!std::is_void_v<Latent>,
                  "infolith: the prior's sample(rng) must return a latent");
    static_assert(Owning<Latent>,
                  "infolith: the prior's sample returns an Eigen expression; add .eval()");
    return !std::is_void_v<Latent> && Owning<Latent>;
  }
  return false;
}

}  // namespace detail
}  // namespace infolith
