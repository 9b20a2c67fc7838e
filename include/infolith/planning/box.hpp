#pragma once

#include <array>
#include <functional>
#include <memory>
#include <optional>

#include <infolith/planning/best_action.hpp>

namespace infolith {

struct BoxOptions {
  /// Points spread over the box before the local searches; by default 32 for each dimension.
  std::optional<Index> candidates{};
  Index starts = 4;          ///< Local searches, from the best candidates that lie apart.
  double resolution = 1e-3;  ///< A search ends at steps of this share of each side.
  Index samples = 2048;      ///< Latents and simulated outcomes, shared by all points.
  Executor executor{};
  ProgressCallback progress{};
};

template <class Action>
struct BoxChoice {
  Action action{};
  double information = 0;  ///< In nats, from random numbers that the search did not see.
  double standard_error = 0;
  Index evaluations = 0;
  bool saturated = false;  ///< As in `Choice`.
};

namespace detail {

/// The type of an action between corners of type Corner.
template <class Corner>
using BoxAction =
    decltype(shaped_like(std::declval<const OwnedCopy<Corner>&>(), Eigen::VectorXd()));

template <class Corner>
[[nodiscard]] Columns corner_coordinates(const Checks& check, const Corner& corner) {
  static_assert(HasCoordinates<OwnedCopy<Corner>>,
                "infolith: the corners of a box must be numbers or vectors");
  return coordinate_columns(check, "a corner", std::array{owned_copy(corner)});
}

/// A likelihood at the action with given coordinates.
using ChannelAt = std::function<SharedChannel(const Eigen::VectorXd&)>;

[[nodiscard]] INFOLITH_ENGINE BoxChoice<Eigen::VectorXd> search_box(
    const Checks& check, const Source& source, const ChannelAt& channel_at, const Columns& lower,
    const Columns& upper, Rng rng, const BoxOptions& options);

}  // namespace detail

/// The most informative action between the corners `lower` and `upper`, two numbers or two Eigen
/// vectors. It scores points spread over the box, climbs from the best few on the same random
/// numbers, and races the peaks on fresh ones. A peak narrower than the spread can be missed.
/// @throws std::invalid_argument unless lower <= upper, both finite, and the options are in range.
template <class Belief, class L, class Lower, class Upper>
[[nodiscard]] INFOLITH_FRONT auto best_action_in_box(const Belief& belief, const L& likelihood,
                                                     const Lower& lower, const Upper& upper,
                                                     Rng& rng, const BoxOptions& options = {}) {
  using Action = detail::BoxAction<Lower>;
  BoxChoice<Action> result;
  if constexpr (detail::checked_planning<Belief, L, Action>()) {
    const detail::Checks check{"best_action_in_box"};
    const auto shape = detail::owned_copy(lower);
    const auto channel_at = [&](const Eigen::VectorXd& coordinates) -> detail::SharedChannel {
      struct Owner {
        Owner(const detail::Checks& function, const L& model, Action taken)
            : action(std::move(taken)), channel(function, model, action) {}
        Action action;
        detail::ChannelOf<L, LatentOf<detail::PriorIn<Belief>>, Action> channel;
      };
      const auto owner =
          std::make_shared<const Owner>(check, likelihood, detail::shaped_like(shape, coordinates));
      return {owner, &owner->channel};
    };
    const auto& prior = as_prior(detail::prior_in(belief));
    const BoxChoice<Eigen::VectorXd> found = detail::search_box(
        check, detail::source_about<Belief>(check, prior), channel_at,
        detail::corner_coordinates(check, lower), detail::corner_coordinates(check, upper),
        Rng{rng()}, detail::for_this_file(options));
    result = {detail::shaped_like(shape, found.action), found.information, found.standard_error,
              found.evaluations, found.saturated};
  }
  return result;
}

}  // namespace infolith

#ifndef INFOLITH_SEPARATE_COMPILATION
#include <infolith/detail/search/box.ipp>
#endif
