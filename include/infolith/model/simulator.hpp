#pragma once

#include <utility>

#include <infolith/detail/numeric/coordinates.hpp>
#include <infolith/model/likelihood.hpp>

namespace infolith {
namespace detail {

template <class Run>
struct Simulator {
  Run run;

  template <class Latent, class Action>
  requires std::invocable<const Run&, const Latent&, const Action&, Rng&>
  [[nodiscard]] auto sample(const Latent& x, const Action& action, Rng& rng) const {
    return run(x, action, rng);
  }
};

template <class L>
inline constexpr bool is_simulator = false;

template <class Run>
inline constexpr bool is_simulator<Simulator<Run>> = true;

/// `checked_likelihood`, for the calls that take a simulator too.
template <class L, class Latent, class Action>
consteval bool checked_outcomes() {
  if constexpr (!is_simulator<L>) {
    return checked_likelihood<L, Latent, Action>();
  } else if constexpr (Samples<L, Latent, Action>) {
    using Outcome = OutcomeOf<L, Latent, Action>;
    constexpr bool numeric = HasCoordinates<Outcome> || std::is_enum_v<Outcome>;
    static_assert(numeric,
                  "infolith: a simulator must return a number, an enumerator or a vector; end an "
                  "Eigen expression with .eval()");
    return numeric;
  } else {
    static_assert(Samples<L, Latent, Action>,
                  "infolith: a simulator is called as const, with (latent, action, Rng&)");
    return false;
  }
}

/// `checked_prior` and `checked_outcomes` together.
template <class P, class L, class Action>
consteval bool checked_measurement() {
  if constexpr (checked_prior<P>()) {
    return checked_outcomes<L, LatentOf<P>, Action>();
  }
  return false;
}

template <class Base>
class Sampled : public Base {
 public:
  explicit Sampled(Base prior) : Base(std::move(prior)) {}

  [[nodiscard]] bool is_sample() const { return true; }
};

/// Whether a prior says that its points are a sample.
template <class P>
[[nodiscard]] bool declares_sample([[maybe_unused]] const P& prior) {
  if constexpr (requires { static_cast<bool>(prior.is_sample()); }) {
    return prior.is_sample();
  } else {
    return false;
  }
}

}  // namespace detail

/// A likelihood with no density: `run(x, action, rng)` returns a number, an enumerator or a vector.
/// It must take all its randomness from `rng`. Calls that are given one fit mixtures to its runs,
/// as `sample_information` does.
template <class Run>
[[nodiscard]] detail::Simulator<Run> simulator(Run run) {
  return {std::move(run)};
}

/// A copy of a finite prior whose points are independent draws from a continuous distribution, such
/// as the runs of a simulator, rather than all that can happen. Information is then about that
/// distribution.
template <FinitePrior P>
[[nodiscard]] detail::Sampled<P> as_sample(P prior) {
  return detail::Sampled<P>(std::move(prior));
}

}  // namespace infolith
