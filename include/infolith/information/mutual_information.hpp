#pragma once

#include <algorithm>
#include <cmath>
#include <optional>
#include <vector>

#include <infolith/detail/routes/closed_form.hpp>
#include <infolith/detail/routes/laplace_sampler.hpp>
#include <infolith/detail/routes/multilevel.hpp>
#include <infolith/detail/routes/plug_in_routes.hpp>
#include <infolith/detail/routes/refinement.hpp>
#include <infolith/detail/routes/target_sampler.hpp>

namespace infolith {
namespace detail {

/// Whether multilevel sampling promises to finish a long nested run in under half its time.
[[nodiscard]] inline bool multilevel_pays(const BracketSampler& sampler, const Refinement& nested,
                                          const Estimation& estimation) {
  const Refinement::Plan plan = nested.plan(estimation.tolerance());
  const Cost levels =
      Tally(sampler, Multilevel::coarsest_inner).most_cost(8 * plan.outer) +
      Tally(sampler, plan.inner).most_cost(4 * Multilevel::finest_outer(estimation));
  return !nested.saturated() &&
         nested.effort(plan.cost) > std::max(2e6, 2 * nested.effort(levels)) &&
         estimation.affords(levels);
}

/// Starts with nested sampling, which is cheapest where it works. If that promises to take long, it
/// races Laplace fits against it, each batch going to whichever promises to finish sooner.
template <class MakeLaplace>
void race_samplers(const BracketSampler& sampler, const MakeLaplace& make_laplace,
                   Estimation& estimation) {
  constexpr double long_effort = 5e4;
  Refinement nested(sampler, estimation);
  std::optional<BracketSampler> fitted;
  std::optional<Refinement> laplace;
  bool laplace_tried = false;
  bool multilevel_tried = false;
  for (bool moving = nested.advance(); moving && !estimation.converged();) {
    if (!laplace_tried && nested.effort(nested.plan(estimation.tolerance()).cost) > long_effort) {
      laplace_tried = true;
      if ((fitted = make_laplace())) {
        laplace.emplace(*fitted, estimation).advance();
      }
    } else if (laplace && laplace->priority() < nested.priority()) {
      moving = laplace->advance();
    } else if (!multilevel_tried && multilevel_pays(sampler, nested, estimation)) {
      multilevel_tried = true;
      BracketSampler limited = sampler;  // if the gap closes more slowly than planned, race on
      limited.most_inner = 8 * nested.plan(estimation.tolerance()).inner;
      Multilevel(limited, estimation).run();
    } else {
      moving = nested.advance();
    }
  }
}

template <class Channel, class Prior>
void estimate_by_sampling(const Channel& channel, const Prior& prior, Estimation& estimation) {
  if constexpr (DensityPrior<Prior> && requires(const typename Channel::Outcome& y) {
                  channel.likelihood().proposal(y, channel.action());
                }) {
    if (estimation.wants(Route::proposal)) {
      return refine(proposal_sampler(channel, prior), estimation);
    }
  }
  const BracketSampler nested =
      nested_sampler(channel, prior, estimation.options().sobol && takes_sobol(prior));
  const auto make_laplace = [&] { return laplace_sampler(channel, prior, estimation); };
  if (estimation.wants(Route::automatic)) {
    race_samplers(nested, make_laplace, estimation);
  } else if (estimation.wants(Route::nested)) {
    refine(nested, estimation);
  } else if (estimation.wants(Route::multilevel)) {
    Multilevel(nested, estimation).run();
  } else if (estimation.wants(Route::laplace)) {
    if (const auto laplace = make_laplace()) {
      refine(*laplace, estimation);
    }
  }
}

template <class Prior>
concept ClassOrWholeLatent = !TargetPrior<Prior> || Categorical<TargetOf<Prior>>;

template <class Channel, class Prior>
void estimate_sampled(const Channel& channel, const Prior& prior, Estimation& estimation) {
  if constexpr (LinearGaussianChannel<Channel> && NormalPrior<Prior> && !TargetPrior<Prior>) {
    if (estimation.wants(Route::closed_form)) {
      together(estimation.options().executor, [&] { closed_form(channel, prior, estimation); });
      return;
    }
  }
  if constexpr (CountableChannel<Channel> && ClassOrWholeLatent<Prior>) {
    if (estimation.wants(Route::outcome_sum) &&
        grow_replicates(OutcomeAccumulator(channel, prior), prior, estimation)) {
      return;
    }
  }
  if constexpr (TargetPrior<Prior>) {
    if (estimation.wants(Route::nested)) {
      refine(target_sampler(channel, prior, estimation.options().sobol && takes_sobol(prior)),
             estimation);
    }
  } else {
    if constexpr (GridFamily<typename Channel::Family>) {
      if (estimation.wants(Route::grid) && sampled_grid(channel, prior, estimation)) {
        return;
      }
    }
    estimate_by_sampling(channel, prior, estimation);
  }
}

/// Particles stand for a continuous prior. If most have a target of their own, their information
/// about it is that about the whole latent, and nothing like the prior's.
template <class Prior>
void check_particle_classes(const Checks& check, const Prior& prior,
                            const std::vector<Index>& labels) {
  if constexpr (requires { prior.exact(); }) {
    const Index classes = labels.empty() ? 0 : 1 + *std::max_element(labels.begin(), labels.end());
    check.that(prior.exact() || classes <= std::max<Index>(8, std::ssize(labels) / 4),
               "the target takes ", classes, " values on ", labels.size(),
               " particles; round it to the resolution that matters, ",
               "or use best_action, which does so itself");
  }
}

template <class Channel, class Prior>
void estimate_finite(const Channel& channel, const Prior& prior, Estimation& estimation) {
  const MutualInformationOptions& options = estimation.options();
  const FiniteSupport support(channel, prior, options.executor, options.progress);
  estimation.spend(prediction_cost<Channel>(static_cast<double>(support.weights.size())));
  estimation.cap(entropy(support.weights.array()) + 1e-11);
  const std::vector<Index> labels = target_labels(channel.function(), prior, support.members);
  check_particle_classes(Checks{channel.function()}, prior, labels);
  if constexpr (CountableChannel<Channel>) {
    if (estimation.wants(Route::outcome_sum)) {
      finite_outcome_sum(channel, support, labels, estimation);
    }
  }
  if constexpr (GridFamily<typename Channel::Family> && !TargetPrior<Prior>) {
    if (estimation.wants(Route::grid)) {
      finite_grid(channel, support, estimation);
    }
  }
  if (estimation.wants(Route::finite_sum)) {
    const FiniteSums<Channel> sums(channel, support, labels);
    refine(finite_sampler(sums), estimation);
  }
}

/// A discrete Boost.Math distribution as an ensemble, unless it is too wide for that to pay.
template <class Distribution>
[[nodiscard]] std::optional<Ensemble<double>> as_ensemble(const BoostPrior<Distribution>& prior) {
  constexpr double tail = 1e-15;
  const double first = prior.inverse_cdf(tail);
  const double count = prior.inverse_cdf(1 - tail) - first + 1;
  if (count > 4096) {
    return std::nullopt;
  }
  std::vector<double> points(static_cast<std::size_t>(count));
  std::iota(points.begin(), points.end(), first);
  std::vector<double> weights(points.size());
  std::transform(points.begin(), points.end(), weights.begin(),
                 [&](double x) { return std::exp(prior.log_density(x)); });
  return Ensemble<double>(std::move(points), weights);
}

/// A finite prior is summed over, unless the caller asks for a sampling route or cannot afford to
/// run the model at each of its points.
template <class Channel, class Prior>
void estimate(const Channel& channel, const Prior& prior, Estimation& estimation) {
  const auto finite = [&](const auto& points) {
    const Route route = estimation.options().route;
    if (route == Route::nested || route == Route::multilevel || route == Route::proposal) {
      return false;
    }
    if (!estimation.affords({static_cast<double>(std::ssize(points.points())), 0})) {
      estimation.note_route(route == Route::finite_sum ? route : Route::automatic);
      return false;
    }
    estimate_finite(channel, points, estimation);
    return true;
  };
  if constexpr (FinitePrior<Prior>) {
    if (finite(prior)) {
      return;
    }
  } else if constexpr (is_discrete_boost<Prior>) {
    if (const auto points = as_ensemble(prior); points && finite(*points)) {
      return;
    }
  }
  estimate_sampled(channel, prior, estimation);
}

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
[[nodiscard]] MutualInformation mutual_information(const P& prior, const L& likelihood,
                                                   const Action& action, Rng& rng,
                                                   const MutualInformationOptions& options = {}) {
  if constexpr (detail::checked_problem<P, L, Action>()) {
    using Channel = detail::Channel<L, LatentOf<P>, Action>;
    const detail::Checks check{"mutual_information"};
    detail::check_options(check, options);
    const Index max_pairs = options.max_pairs.value_or(
        detail::GaussianFamily<typename Channel::Family> ? 20'000'000'000 : 1'000'000'000);
    // Stopping when an interval first looks narrow favours lucky ones, so each look is allowed only
    // half of the stated miss rate.
    const double z = -detail::normal_quantile((1 - options.confidence) / 4);
    detail::Estimation estimation(options, max_pairs, z, rng());
    detail::estimate(Channel(check.function(), likelihood, action), as_prior(prior), estimation);

    const MutualInformation result = estimation.result();
    check.that(result.route != Route::automatic, "route ", to_string(options.route),
               " does not suit this prior and likelihood; leave it at Route::automatic");
    return result;
  } else {
    return {};
  }
}

}  // namespace infolith
