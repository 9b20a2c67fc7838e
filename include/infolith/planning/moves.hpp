#pragma once

#include <cmath>
#include <functional>
#include <utility>

#include <infolith/planning/observation.hpp>

namespace infolith {

/// A latent with sufficient statistics whose `log_evidence()` is the log density, given the rest of
/// the latent, of all the outcomes that it has absorbed.
template <class Latent>
concept EvidenceLatent = requires(const Latent& x) {
  { x.log_evidence() } -> std::convertible_to<double>;
};

namespace detail {

template <class Latent>
struct PosteriorParts {
  const std::function<double(const Latent&)>& log_prior;
  const Observations& history;
  const ObservationOf<Latent>& newest;
  Index absorbed = 0;
};

}  // namespace detail

/// The distribution that a move must leave unchanged: the prior, times the likelihood of all
/// earlier outcomes, times that of the newest to the power `temperature()`. It is valid during the
/// move's call only.
template <class Latent>
class Posterior {
 public:
  Posterior(detail::PosteriorParts<Latent> parts, double temperature)
      : parts_(parts), temperature_(temperature) {}

  /// In (0, 1]; below 1 while a sharp outcome is being brought in.
  [[nodiscard]] double temperature() const { return temperature_; }

  /// @throws std::invalid_argument if the prior has no `log_density`.
  [[nodiscard]] double log_prior(const Latent& x) const {
    check.that(static_cast<bool>(parts_.log_prior), "the prior has no log_density(x)");
    const double value = parts_.log_prior(x);
    if (!(value < detail::infinity)) [[unlikely]] {
      detail::throw_model_fault(check.function(), "the prior's log_density is ", value,
                                detail::spelled(" at latent ", x));
    }
    return value;
  }

  /// Of all outcomes, with the newest tempered.
  /// @throws std::invalid_argument if outcomes were absorbed by a latent without `log_evidence()`.
  [[nodiscard]] double log_likelihood(const Latent& x) const {
    double sum = absorbed_log_likelihood(x);
    for (auto next = parts_.history.begin(); next != parts_.history.end() && possible(sum);
         ++next) {
      sum += static_cast<const detail::ObservationOf<Latent>&>(**next).log_likelihood(x);
    }
    return possible(sum) ? sum + temperature_ * parts_.newest.log_likelihood(x) : sum;
  }

  /// Up to a constant. No likelihood is called outside the prior's support.
  [[nodiscard]] double log_density(const Latent& x) const {
    const double prior = log_prior(x);
    return possible(prior) ? prior + log_likelihood(x) : prior;
  }

 private:
  static constexpr detail::Checks check{"ParticleBelief::update"};

  [[nodiscard]] static bool possible(double log_value) { return log_value > -detail::infinity; }

  [[nodiscard]] double absorbed_log_likelihood([[maybe_unused]] const Latent& x) const {
    if constexpr (EvidenceLatent<Latent>) {
      const double value = x.log_evidence();
      if (!(value < detail::infinity)) [[unlikely]] {
        detail::throw_model_fault(check.function(), "the latent's log_evidence is ", value);
      }
      return value;
    } else {
      check.that(parts_.absorbed == 0, "a latent that absorbs outcomes needs log_evidence()");
      return 0;
    }
  }

  detail::PosteriorParts<Latent> parts_;
  double temperature_;
};

/// A prior with `move(x, posterior, rng)`, an MCMC step that returns the next latent.
template <class P>
concept MovePrior = Prior<P> && requires(detail::Declared<P> prior, const LatentOf<P>& x,
                                         const Posterior<LatentOf<P>>& posterior, Rng& rng) {
  { prior.move(x, posterior, rng) } -> std::convertible_to<LatentOf<P>>;
};

/// A proposal that is not symmetric.
template <class Latent>
struct Proposed {
  Latent latent;
  double log_ratio = 0;  ///< log q(current | proposed) - log q(proposed | current).
};

namespace detail {

template <class Base, class Move>
class Moving : public Base {
  using Latent = LatentOf<Base>;

 public:
  Moving(Base prior, Move step) : Base(std::move(prior)), step_(std::move(step)) {}

  [[nodiscard]] Latent move(const Latent& x, const Posterior<Latent>& posterior, Rng& rng) const {
    return step_(x, posterior, rng);
  }

 private:
  Move step_;
};

template <class Propose>
struct MetropolisMove {
  Propose propose;
  Index steps = 1;

  template <class Latent>
  [[nodiscard]] Latent operator()(Latent x, const Posterior<Latent>& posterior, Rng& rng) const {
    double current = posterior.log_density(x);
    for (Index step = 0; step < steps; ++step) {
      Proposed<Latent> next = proposed(x, rng);
      if (std::isnan(next.log_ratio)) [[unlikely]] {
        throw_model_fault("metropolis_move", "the proposal's log_ratio is NaN");
      }
      const double density = density_at_proposal(posterior, next.latent);
      if (std::log(rng.uniform()) < density - current + next.log_ratio) {
        x = std::move(next.latent);
        current = density;
      }
    }
    return x;
  }

  template <class Latent>
  [[nodiscard]] static double density_at_proposal(const Posterior<Latent>& posterior,
                                                  const Latent& x) {
    try {
      return posterior.log_density(x);
    } catch (const std::exception& fault) {
      if (!is_range_fault(fault)) {
        throw;
      }
      return -infinity;
    }
  }

  template <class Latent>
  [[nodiscard]] Proposed<Latent> proposed(const Latent& x, Rng& rng) const {
    static_assert(Owning<decltype(propose(x, rng))>,
                  "infolith: the proposal returns an Eigen expression; add .eval()");
    if constexpr (std::same_as<decltype(propose(x, rng)), Proposed<Latent>>) {
      return propose(x, rng);
    } else {
      return {propose(x, rng), 0};
    }
  }
};

}  // namespace detail

/// A copy of `prior` whose particles move by `move(x, posterior, rng)` after each resampling.
template <Prior P, class Move>
[[nodiscard]] auto with_move(const P& prior, Move move) {
  using Latent = LatentOf<P>;
  static_assert(std::invocable<const Move&, const Latent&, const Posterior<Latent>&, Rng&>,
                "infolith: the move must be a const callable (latent, const Posterior<Latent>&, "
                "Rng&) that returns the next latent");
  static_assert(!FinitePrior<P>, "infolith: a finite prior keeps its points, so it takes no move");
  return detail::Moving<detail::PriorObject<P>, Move>(as_prior(prior), std::move(move));
}

/// A move of `steps` Metropolis-Hastings steps. `propose(x, rng)` returns a latent if it is
/// symmetric, and otherwise a `Proposed`. The prior needs `log_density`. A proposal at which the
/// model gives NaN, or throws an error of domain, range or argument, is rejected.
/// @throws std::invalid_argument unless steps >= 1.
template <class Propose>
[[nodiscard]] auto metropolis_move(Propose propose, Index steps = 20) {
  detail::Checks{"metropolis_move"}.at_least("steps", steps, 1);
  return detail::MetropolisMove<Propose>{std::move(propose), steps};
}

}  // namespace infolith
