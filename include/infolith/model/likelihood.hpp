#pragma once

#include <concepts>
#include <ranges>
#include <span>
#include <utility>
#include <vector>

#include <infolith/model/prior.hpp>

namespace infolith {

/// The type that a likelihood draws.
template <class L, class Latent, class Action>
using OutcomeOf = std::remove_cvref_t<decltype(std::declval<const L&>().sample(
    std::declval<const Latent&>(), std::declval<const Action&>(), std::declval<Rng&>()))>;

/// An object with the const members `sample(x, action, rng)` and `log_density(y, x, action)`.
template <class L, class Latent, class Action>
concept Likelihood = requires(const L& likelihood, const OutcomeOf<L, Latent, Action>& y,
                              const Latent& x, const Action& action) {
  { likelihood.log_density(y, x, action) } -> std::convertible_to<double>;
};

/// A likelihood in two steps, so that the costly one runs once for each latent: `predict(x,
/// action)`, then `family()` with `sample(prediction, rng)` and `log_density(y, prediction)`.
template <class L, class Latent, class Action>
concept PredictiveLikelihood = Likelihood<L, Latent, Action> &&
    requires(const L& likelihood, const Latent& x, const Action& action, Rng& rng) {
  likelihood.family().log_density(likelihood.family().sample(likelihood.predict(x, action), rng),
                                  likelihood.predict(x, action));
};

/// A likelihood whose `outcomes(action)` lists every possible outcome once.
template <class L, class Latent, class Action>
concept EnumerableLikelihood = Likelihood<L, Latent, Action> &&
    requires(const L& likelihood, const Action& action) {
  { likelihood.outcomes(action) } -> std::ranges::input_range;
};

/// A likelihood with the derivatives of its log density in the latent.
template <class L, class Latent, class Action>
concept DifferentiableLikelihood = Likelihood<L, Latent, Action> &&
    requires(const L& likelihood, const OutcomeOf<L, Latent, Action>& y, const Latent& x,
             const Action& action) {
  likelihood.log_density_gradient(y, x, action);
  likelihood.log_density_hessian(y, x, action);
};

/// A likelihood whose `proposal(y, action)` is a prior with a density, close to the posterior.
template <class L, class Latent, class Action>
concept ProposalLikelihood = Likelihood<L, Latent, Action> &&
    requires(const L& likelihood, const OutcomeOf<L, Latent, Action>& y, const Action& action) {
  { likelihood.proposal(y, action) } -> DensityPrior;
};

namespace detail {

template <class L, class Action, class Outcome>
concept Advances = requires(L& likelihood, const Action& action, const Outcome& y) {
  likelihood.advance(action, y);
};

template <class L, class Action, class Outcome>
void advance_if_stateful([[maybe_unused]] L& likelihood, [[maybe_unused]] const Action& action,
                         [[maybe_unused]] const Outcome& y) {
  if constexpr (Advances<L, Action, Outcome>) {
    likelihood.advance(action, y);
  }
}

}  // namespace detail

/// A likelihood whose outcome depends on a known state that earlier actions left. The non-const
/// `advance(action, outcome)` takes it one step on. See `with_state`.
template <class L, class Latent, class Action>
concept StatefulLikelihood = Likelihood<L, Latent, Action> && std::copy_constructible<L> &&
    detail::Advances<L, Action, OutcomeOf<L, Latent, Action>>;

namespace detail {

template <class L, class Latent, class Action>
concept Samples = requires {
  typename OutcomeOf<L, Latent, Action>;
};

/// Whether L is a likelihood; if not, a compile error names the missing member.
template <class L, class Latent, class Action>
consteval bool checked_likelihood() {
  static_assert(Samples<L, Latent, Action>,
                "infolith: the likelihood needs a const member sample(latent, action, Rng&)");
  if constexpr (Samples<L, Latent, Action>) {
    constexpr bool owning = Owning<OutcomeOf<L, Latent, Action>>;
    static_assert(owning,
                  "infolith: the likelihood's sample returns an Eigen expression; add .eval()");
    static_assert(Likelihood<L, Latent, Action>,
                  "infolith: the likelihood needs a const member log_density(outcome, latent, "
                  "action) that takes what sample returns and gives a number; with no density, see "
                  "il::simulator for the calls that take one");
    return owning && Likelihood<L, Latent, Action>;
  }
  return false;
}

/// `checked_prior` and `checked_likelihood` together.
template <class P, class L, class Action>
consteval bool checked_problem() {
  if constexpr (checked_prior<P>()) {
    return checked_likelihood<L, LatentOf<P>, Action>();
  }
  return false;
}

template <class Base, class Propose>
class Proposing : public Base {
 public:
  Proposing(Base likelihood, Propose propose)
      : Base(std::move(likelihood)), propose_(std::move(propose)) {}

  template <class Outcome, class Action>
  [[nodiscard]] auto proposal(const Outcome& y, const Action& action) const {
    static_assert(DensityPrior<decltype(propose_(y, action))>,
                  "infolith: the proposal needs the const members sample(Rng&) and log_density(x)");
    return propose_(y, action);
  }

 private:
  Propose propose_;
};

}  // namespace detail

/// `likelihood` with the user's approximation of the posterior: `propose(y, action)` returns a
/// prior with a density. A poor one widens the bracket but cannot make it wrong.
template <class L, class Propose>
[[nodiscard]] auto with_proposal(L likelihood, Propose propose) {
  return detail::Proposing<L, Propose>(std::move(likelihood), std::move(propose));
}

}  // namespace infolith
