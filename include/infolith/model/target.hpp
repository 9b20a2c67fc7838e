#pragma once

#include <utility>

#include <infolith/model/prior.hpp>

namespace infolith {

/// A prior with `target(x)`. Information is then about the target; the rest is nuisance.
template <class P>
concept TargetPrior = Prior<P> && requires(detail::Declared<P> prior, const LatentOf<P>& x) {
  prior.target(x);
};

/// The type of a prior's target.
template <TargetPrior P>
using TargetOf = std::remove_cvref_t<decltype(std::declval<detail::Declared<P>>().target(
    std::declval<const LatentOf<P>&>()))>;

/// A prior with a target and `sample_given(target, rng)`, which draws a latent with that target.
template <class P>
concept ConditionalPrior = TargetPrior<P> &&
    requires(detail::Declared<P> prior, const TargetOf<P>& target, Rng& rng) {
  { prior.sample_given(target, rng) } -> std::convertible_to<LatentOf<P>>;
};

namespace detail {

/// A target that names a class, such as a model index, rather than measuring a quantity.
template <class T>
concept Categorical = std::is_integral_v<T> || std::is_enum_v<T>;

template <class Base, class Target>
class Targeted : public Base {
 public:
  Targeted(Base prior, Target part) : Base(std::move(prior)), target_(std::move(part)) {}

  [[nodiscard]] auto target(const LatentOf<Base>& x) const {
    static_assert(Owning<decltype(target_(x))>,
                  "infolith: the target returns an Eigen expression; add .eval()");
    return target_(x);
  }

 private:
  Target target_;
};

template <class Base, class Conditional>
class Conditioned : public Base {
 public:
  Conditioned(Base prior, Conditional given) : Base(std::move(prior)), draw_(std::move(given)) {}

  [[nodiscard]] LatentOf<Base> sample_given(const TargetOf<Base>& value, Rng& rng) const {
    static_assert(Owning<decltype(draw_(value, rng))>,
                  "infolith: the conditional sampler returns an Eigen expression; add .eval()");
    return draw_(value, rng);
  }

 private:
  Conditional draw_;
};

}  // namespace detail

/// A copy of `prior` whose information is about `target(x)` alone: an integer or enumerator such as
/// a model index, a number, or a short Eigen vector.
template <Prior P, std::invocable<const LatentOf<P>&> Target>
[[nodiscard]] auto with_target(const P& prior, Target target) {
  return detail::Targeted<detail::PriorObject<P>, Target>(as_prior(prior), std::move(target));
}

/// The same for a target of any type and size; `conditional(target, rng)` draws a latent from the
/// prior given its target.
template <Prior P, std::invocable<const LatentOf<P>&> Target, class Conditional>
[[nodiscard]] auto with_target(const P& prior, Target target, Conditional conditional) {
  auto targeted = with_target(prior, std::move(target));
  return detail::Conditioned<decltype(targeted), Conditional>(std::move(targeted),
                                                              std::move(conditional));
}

}  // namespace infolith
