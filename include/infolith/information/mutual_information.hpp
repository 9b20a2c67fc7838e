#pragma once

#include <infolith/core/log_space.hpp>
#include <infolith/detail/problem/structure.hpp>
#include <infolith/information/options.hpp>
#include <infolith/model/ensemble.hpp>

namespace infolith {
namespace detail {

[[nodiscard]] INFOLITH_ENGINE MutualInformation estimate_information(
    const Measurement& measurement, std::uint64_t key, const MutualInformationOptions& options);

inline void check_options(const Checks& check, const MutualInformationOptions& options) {
  check.positive("tolerance", options.tolerance);
  check.open_unit("confidence", options.confidence);
  check.at_least("max_evaluations", options.max_evaluations, 1);
  check.at_least("max_pairs", options.max_pairs.value_or(1), 1);
}

}  // namespace detail

/// The information, in nats, that the outcome of `action` holds about the latent, or about the
/// prior's target if it has one. It takes the fastest route that the model allows, and spends until
/// it meets the tolerance or the budget ends; `converged` says which.
/// @throws std::invalid_argument for a bad option or a route that does not suit the model.
/// @throws std::domain_error for a model's NaN.
template <class P, class L, class Action>
[[nodiscard]] INFOLITH_FRONT MutualInformation
mutual_information(const P& prior, const L& likelihood, const Action& action, Rng& rng,
                   const MutualInformationOptions& options = {}) {
  if constexpr (detail::checked_measurement<detail::PriorIn<P>, L, Action>()) {
    const detail::Checks check{"mutual_information"};
    detail::check_options(check, options);
    const auto& object = as_prior(detail::prior_in(prior));
    const detail::ChannelOf<L, LatentOf<detail::PriorIn<P>>, Action> channel(check, likelihood,
                                                                             action);
    return detail::estimate_information(
        {detail::full_source<P, detail::is_simulator<L>>(check, object), channel,
         detail::structure_of(check, object, likelihood, action)},
        rng(), detail::for_this_file(options));
  } else {
    return {};
  }
}

}  // namespace infolith

#ifndef INFOLITH_SEPARATE_COMPILATION
#include <infolith/detail/routes/estimate.ipp>
#endif
