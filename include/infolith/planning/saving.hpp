#pragma once

#include <concepts>
#include <iosfwd>
#include <type_traits>
#include <utility>
#include <vector>

#include <infolith/detail/belief/belief_archive.hpp>
#include <infolith/planning/reading.hpp>

namespace infolith {

/// The belief's options that a file cannot hold. The others are loaded.
struct LoadBeliefOptions {
  Resampler resampler{};  ///< By default the saved belief's, unless that was your own.
  Executor executor{};
  ProgressCallback progress{};  ///< Of later updates.
};

template <class Latent>
struct LoadedBelief {
  ParticleBelief<Latent> belief;
  Rng rng;
  std::vector<Reading> readings;  ///< One for each update, in order.
};

namespace detail {

template <class Latent, class P>
using LatentOrDrawn = std::conditional_t<std::is_void_v<Latent>, LatentOf<P>, Latent>;

[[nodiscard]] inline BeliefOptions loaded_options(BeliefOptions saved, LoadBeliefOptions given) {
  loading.that(given.resampler || saved.resampler,
               "the saved belief had a resampler of your own; pass it in the options");
  if (given.resampler) {
    saved.resampler = std::move(given.resampler);
  }
  saved.executor = std::move(given.executor);
  saved.progress = std::move(given.progress);
  return saved;
}

}  // namespace detail

/// Writes the belief, its readings and the engine to a binary stream, and flushes it.
/// @throws std::invalid_argument if the belief lacks a reading, or one has a type that cannot be
/// saved. Nothing has then been written.
/// @throws std::runtime_error if the stream fails.
template <class Latent>
void save_belief(std::ostream& stream, const ParticleBelief<Latent>& belief, const Rng& rng) {
  if constexpr (detail::checked_storable<Latent>()) {
    detail::BeliefArchive<Latent>::save(stream, belief, rng);
  }
}

/// Reads what `save_belief` wrote, for readings of any types. `replay(reading, remember)` is called
/// for each `Reading` in order, and must call `remember(likelihood, action, outcome)` with what
/// `update` was given. `Latent` is by default the type that the prior draws.
/// @throws std::invalid_argument if the file is cut short, altered, foreign or too new, or if a
/// type, the prior or a likelihood is not the saved belief's.
/// @throws std::runtime_error if the stream fails.
template <class Latent = void, Prior P, class Replay>
[[nodiscard]] LoadedBelief<detail::LatentOrDrawn<Latent, P>> load_belief(
    std::istream& stream, const P& prior, Replay replay, LoadBeliefOptions options = {}) {
  using Own = detail::LatentOrDrawn<Latent, P>;
  static_assert(detail::checked_storable<Own>());
  static_assert(std::invocable<Replay&, const Reading&, detail::BeliefArchive<Own>&>,
                "infolith: write load_belief<Action, Outcome>(stream, prior, likelihood), or pass "
                "a callable that takes (const Reading& reading, auto& remember)");
  detail::SavedBelief saved = detail::read_belief(stream);
  saved.options = detail::loaded_options(std::move(saved.options), std::move(options));
  std::vector<Reading> readings = detail::readings_in(saved.readings);
  detail::BeliefArchive<Own> archive(prior, saved);
  return {archive.replayed(readings, replay), Rng::from_state(saved.engine), std::move(readings)};
}

/// The same where all actions have one type, and all outcomes. `likelihood` is that of every
/// update, or a callable from a reading's index to its likelihood, which is called in order.
template <class Action, class Outcome, class Latent = void, Prior P, class L>
[[nodiscard]] LoadedBelief<detail::LatentOrDrawn<Latent, P>> load_belief(
    std::istream& stream, const P& prior, L&& likelihood, LoadBeliefOptions options = {}) {
  const auto replay = [&](const Reading& reading, auto& remember) {
    const auto action = reading.action<Action>();
    if constexpr (Likelihood<std::remove_cvref_t<L>, detail::LatentOrDrawn<Latent, P>, Action> ||
                  !std::invocable<L&, Index>) {
      remember(likelihood, action, reading.outcome<Outcome>());
    } else {
      remember(likelihood(reading.index()), action, reading.outcome<Outcome>());
    }
  };
  return infolith::load_belief<Latent>(stream, prior, replay, std::move(options));
}

}  // namespace infolith
