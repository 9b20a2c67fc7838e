#pragma once

#include <infolith/core/log_space.hpp>
#include <infolith/detail/problem/source.hpp>
#include <infolith/detail/problem/typed_channel.hpp>
#include <infolith/information/intervals.hpp>
#include <infolith/model/ensemble.hpp>
#include <infolith/robust/catoni_root.hpp>
#include <infolith/robust/half_widths.hpp>

namespace infolith {

enum class Average {
  catoni,  ///< With the paper's alpha and the sample variance.
  sample_mean,
};

enum class InnerSamples {
  shared,  ///< One set for all outer samples: the model runs outer + inner times.
  fresh,   ///< A set for each, as in the paper: the model runs outer * (inner + 1) times.
};

struct NestedInformationOptions {
  Index outer = 4000;  ///< N, from 2 to 1e8.
  Index inner = 4000;  ///< M, from 1 to 1e8. A finite prior is summed exactly instead.
  double confidence = 0.95;
  Average average = Average::catoni;  ///< Of the outer terms. It affects `nested` alone.
  InnerSamples inner_samples = InnerSamples::shared;
  Average inner_average = Average::sample_mean;  ///< Catoni's raises the bias, and is slow.
  Executor executor{};
  ProgressCallback progress{};
};

/// In expectation, contrastive <= the information <= nested.
struct NestedInformation : Information {
  double nested = 0;             ///< The paper's estimate; +infinity if an inner mean was 0.
  double contrastive = 0;        ///< With each sample's own term in its inner mean.
  bool inner_too_small = false;  ///< `value` is then `contrastive`, and otherwise `nested`.
};

namespace detail {

[[nodiscard]] INFOLITH_ENGINE NestedInformation
estimate_nested(const Source& prior, const Channel& channel, std::uint64_t key,
                const NestedInformationOptions& options);

inline void check_options(const Checks& check, const NestedInformationOptions& options) {
  constexpr Index most = 100'000'000;
  check.at_least("outer", options.outer, 2);
  check.at_most("outer", options.outer, most);
  check.at_least("inner", options.inner, 1);
  check.at_most("inner", options.inner, most);
  check.open_unit("confidence", options.confidence);
}

}  // namespace detail

/// The nested Monte Carlo estimate of the information, in nats, that the outcome of `action` holds
/// about the latent, at fixed sample sizes. `mutual_information` chooses the sizes for you.
/// @throws std::invalid_argument for a bad option, std::domain_error for a model's NaN.
template <class P, class L, class Action>
[[nodiscard]] INFOLITH_FRONT NestedInformation
nested_information(const P& prior, const L& likelihood, const Action& action, Rng& rng,
                   const NestedInformationOptions& options = {}) {
  if constexpr (detail::checked_problem<P, L, Action>()) {
    static_assert(!TargetPrior<P>, "infolith: use mutual_information for a prior with a target");
    const detail::Checks check{"nested_information"};
    detail::check_options(check, options);
    const auto& object = as_prior(prior);
    const detail::ChannelOf<L, LatentOf<P>, Action> channel(check, likelihood, action);
    return detail::estimate_nested(detail::source_of<LatentOf<P>>(check, object), channel, rng(),
                                   detail::for_this_file(options));
  } else {
    return {};
  }
}

}  // namespace infolith

#ifndef INFOLITH_SEPARATE_COMPILATION
#include <infolith/detail/routes/nested_estimate.ipp>
#endif
