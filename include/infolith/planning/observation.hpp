#pragma once

#include <cmath>
#include <functional>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include <infolith/detail/belief/reading_log.hpp>
#include <infolith/detail/belief/update.hpp>
#include <infolith/detail/problem/typed_channel.hpp>

namespace infolith {

/// A likelihood for latents that carry sufficient statistics. `log_density` is then given the
/// statistics so far, and `absorb(y, x, action)` returns the latent with one more outcome in them.
template <class L, class Latent, class Action>
concept AbsorbingLikelihood = Likelihood<L, Latent, Action> &&
    requires(const L& likelihood, const OutcomeOf<L, Latent, Action>& y, const Latent& x,
             const Action& action) {
  { likelihood.absorb(y, x, action) } -> std::convertible_to<Latent>;
};

namespace detail {

template <class T>
inline constexpr bool is_span = false;

template <class T, std::size_t extent>
inline constexpr bool is_span<std::span<T, extent>> = true;

/// A copy that outlives an Eigen expression, a span or a reference into a `std::vector<bool>`.
template <class T>
[[nodiscard]] auto owned_copy(const T& value) {
  if constexpr (EigenDense<T>) {
    return typename T::PlainObject(value);
  } else if constexpr (is_span<T>) {
    return std::vector<typename T::value_type>(value.begin(), value.end());
  } else if constexpr (std::is_same_v<T, std::vector<bool>::reference>) {
    return static_cast<bool>(value);
  } else {
    return value;
  }
}

template <class T>
using OwnedCopy = decltype(owned_copy(std::declval<const T&>()));

template <class Outcome>
void check_outcome(const Checks& check, const Outcome& y) {
  if constexpr (std::is_floating_point_v<Outcome>) {
    check.that(!std::isnan(y), "the outcome is NaN");
  } else if constexpr (Values<Outcome>) {
    for (Index k = 0; k < static_cast<Index>(y.size()); ++k) {
      check.that(!std::isnan(static_cast<double>(y.data()[k])), "the outcome is NaN in row ", k);
    }
  }
}

/// Replaces an outcome by its logarithms, and returns the log slope of that map: -infinity if the
/// outcome is not positive.
[[nodiscard]] inline double onto_logarithms(Columns& outcome) {
  double log_slope = 0;
  for (double& y : std::span(outcome.data(), to_size(outcome.size()))) {
    log_slope += y > 0 ? -std::log(y) : -infinity;
    y = y > 0 ? std::log(y) : 0;
  }
  return log_slope;
}

/// An observation that a user's move can also evaluate, one latent at a time.
template <class Latent>
struct ObservationOf : Observation {
  std::function<double(const Latent&)> log_likelihood;
  std::function<Latent(const Latent&)> absorb;  ///< Empty unless the likelihood absorbs outcomes.
  std::function<Bytes()> encode;                ///< See `encode_reading`.
};

/// It owns copies of the likelihood, the action and the outcome.
template <class Latent, class L, class Action, class Outcome>
[[nodiscard]] std::shared_ptr<const ObservationOf<Latent>> make_observation(
    const Checks& check, const L& likelihood, const Action& action, const Outcome& outcome) {
  static_assert(std::copy_constructible<L>, "infolith: update keeps a copy of the likelihood");
  struct Copies {
    Copies(const Checks& function, const L& model, const Action& taken, const Outcome& seen)
        : likelihood(model),
          action(owned_copy(taken)),
          y(owned_copy(seen)),
          channel(function, likelihood, action) {}

    L likelihood;
    OwnedCopy<Action> action;
    OwnedCopy<Outcome> y;
    ChannelOf<L, Latent, OwnedCopy<Action>, OwnedCopy<Outcome>> channel;
  };
  const auto copies = std::make_shared<Copies>(check, likelihood, action, outcome);
  check_outcome(check, copies->y);
  ObservationOf<Latent> seen;
  seen.channel = {copies, &copies->channel};
  if constexpr (GaussianLikelihood<L, Latent, OwnedCopy<Action>>) {
    Columns numbers = coordinate_columns(check, "the outcome", std::span(&copies->y, 1));
    if constexpr (has_lognormal_noise<L, Latent, OwnedCopy<Action>>) {
      copies->channel.log_slope = onto_logarithms(numbers);
    }
    seen.outcome = store_numbers(std::move(numbers));
  } else {
    seen.outcome = detail::store(std::vector<OwnedCopy<Outcome>>(1, copies->y));
  }
  if constexpr (HasCoordinates<OwnedCopy<Action>>) {
    seen.action = coordinate_columns(check, "the action", std::span(&copies->action, 1));
  }
  if constexpr (!is_simulator<L>) {
    seen.log_likelihood = [&own = std::as_const(*copies)](const Latent& x) {
      const double value = own.likelihood.log_density(own.y, x, own.action);
      if (!(value < infinity)) [[unlikely]] {
        throw_model_fault(own.channel.traits.check.function(), "the likelihood's log_density is ",
                          value, spelled(" for outcome ", own.y), spelled(" at latent ", x));
      }
      return value;
    };
  }
  seen.encode = [&own = *copies] { return detail::encode_reading(own.action, own.y); };
  if constexpr (AbsorbingLikelihood<L, Latent, OwnedCopy<Action>>) {
    seen.absorb = [&own = std::as_const(*copies)](const Latent& x) -> Latent {
      return own.likelihood.absorb(own.y, x, own.action);
    };
  }
  return std::make_shared<const ObservationOf<Latent>>(std::move(seen));
}

/// A simulator's observation with a fitted `channel`.
template <class Latent>
[[nodiscard]] std::shared_ptr<const ObservationOf<Latent>> with_fitted_channel(
    const std::shared_ptr<const ObservationOf<Latent>>& simulated, const SharedChannel& channel) {
  ObservationOf<Latent> seen = *simulated;
  seen.channel = channel;
  seen.encode = [simulated] { return simulated->encode(); };
  seen.log_likelihood = [channel](const Latent& x) {
    const TypedStore<Latent> one({x});
    double log_density = 0;
    channel->log_densities(one, 0, one, {0, 1}, &log_density);
    return log_density;
  };
  return std::make_shared<const ObservationOf<Latent>>(std::move(seen));
}

}  // namespace detail
}  // namespace infolith
