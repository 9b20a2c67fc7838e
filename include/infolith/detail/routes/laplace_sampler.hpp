#pragma once

// The routes that sample by importance: from Laplace fits, or from the user's proposal.

#include <memory>
#include <optional>
#include <vector>

#include <infolith/detail/laplace/control.hpp>
#include <infolith/detail/laplace/importance.hpp>
#include <infolith/detail/laplace/normaliser.hpp>
#include <infolith/detail/routes/bracket_sampler.hpp>
#include <infolith/detail/routes/prior_draws.hpp>

namespace infolith::detail {

/// A prior's fits and its normaliser. It has neither unless it is smooth, and no normaliser if its
/// density is not that of its draws.
struct SmoothPrior {
  std::vector<PriorFit> fits;
  std::optional<Mean> normaliser;
};

/// `effort` is what the estimate promises to take, of which the normaliser may have a small part.
[[nodiscard]] inline SmoothPrior smooth_prior(const Measurement& measurement, double effort,
                                              Estimation& estimation) {
  constexpr double error_share = 0.1;  // of the tolerance
  constexpr double effort_per_draw = 100;
  constexpr double most_draws = 1 << 17;
  SmoothPrior smooth;
  together(estimation.options().executor, [&] {
    Rng rng{estimation.next_key()};
    if (smooth.fits = fit_prior(measurement.check(), measurement.prior, rng);
        !smooth.fits.empty()) {
      smooth.normaliser =
          prior_normaliser(measurement.check(), measurement.prior, smooth.fits.front(),
                           error_share * estimation.tolerance(),
                           static_cast<Index>(std::min(effort / effort_per_draw, most_draws)), rng);
    }
  });
  return smooth;
}

/// Fresh outer samples.
struct OuterSamples {
  OuterSamples(const Measurement& measurement, Index count, bool sobol, Rng& rng)
      : latents(group_latents(measurement.prior, count, sobol, rng)),
        predictions(predict_all(measurement.channel, latents)),
        outcomes(simulate_each(measurement.channel, *predictions, rng)),
        cost{static_cast<double>(count), 0} {}

  /// The means of their terms, `doubt` farther apart on each side.
  [[nodiscard]] GroupMeans means(const Checks& check, const ImportanceTerms& terms,
                                 double doubt) const {
    return group_means(terms.lower.mean() - doubt, terms.upper.mean() + doubt, cost,
                       directions_between(check, *latents, *outcomes.values));
  }

  Stored latents;
  Stored predictions;
  Outcomes outcomes;
  Cost cost;
};

/// The mean of `normal_gain` over outer samples.
[[nodiscard]] inline NormalGain laplace_control(const Measurement& measurement,
                                                const PriorFit& prior, OuterSamples& outer) {
  const Channel& channel = measurement.channel;
  const Store& outcomes = *outer.outcomes.values;
  const Columns places = prior.chart.to_chart(outer.latents->coordinates(measurement.check()));
  NormalGain mean;
  for (Index i = 0; i < places.cols(); ++i) {
    LogPosterior posterior(measurement, prior, *outer.latents, outcomes, i, outer.cost);
    const NormalGain gain =
        normal_gain(posterior, from_column<Eigen::VectorXd>(places, i),
                    channel.is_gaussian()
                        ? gaussian_scores(as_gaussian(channel), numbers_of(*outer.predictions), i,
                                          &numbers_of(outcomes)(0, i))
                        : Eigen::VectorXd{});
    mean.drawn += gain.drawn / static_cast<double>(places.cols());
    mean.averaged += gain.averaged / static_cast<double>(places.cols());
  }
  return mean;
}

/// The sampler refers to `measurement` and `prior`.
[[nodiscard]] inline BracketSampler laplace_sampler(const Measurement& measurement,
                                                    const PriorFit& prior, Mean normaliser,
                                                    const Estimation& estimation) {
  const Index size = prior.centre.size();
  const double doubt = estimation.z() * normaliser.error;
  const bool sobol = estimation.options().sobol && takes_sobol(measurement.prior);
  // Under Gaussian noise the control is cheap. Otherwise a short run of quick fits needs few more
  // samples than the control would leave it.
  constexpr Index first_inner = 16;
  constexpr double long_tolerance = 0.05;  // for each coordinate
  const bool is_long = estimation.tolerance() < long_tolerance * static_cast<double>(size);
  // The worst case of the fits is far above their usual cost, and must leave room for a few pilots.
  const double allowance =
      static_cast<double>(estimation.options().max_evaluations) / (8 * pilot_outer);
  const auto control_cost = [&measurement, size](double outer, double /*inner*/) {
    return Cost{outer * (1 + most_control_evaluations(measurement.channel, size)), 0};
  };
  const auto control = [&measurement, &prior, sobol](Index count, Index /*inner*/, Rng& rng) {
    OuterSamples outer(measurement, count, sobol, rng);
    const double mean = laplace_control(measurement, prior, outer).averaged;
    return group_means(mean, mean, outer.cost);
  };
  const auto draw = [=, &measurement, &prior](Index count, Index inner, Rng& rng) {
    OuterSamples outer(measurement, count, sobol, rng);
    const ImportanceTerms terms =
        LaplaceImportance(measurement, prior, inner, rng, outer.cost, allowance)
            .terms(*outer.latents, outer.outcomes, normaliser.value, rng);
    const bool controlled = measurement.channel.is_gaussian() || is_long || inner > first_inner;
    const NormalGain gain = controlled ? laplace_control(measurement, prior, outer) : NormalGain{};
    GroupMeans means = outer.means(measurement.check(), terms, doubt);
    means.coarse = gain.drawn;
    means.averaged = gain.averaged;
    return means;
  };
  const auto most_cost = [=, &measurement](double outer, double inner) {
    return control_cost(outer, inner) + Cost{outer * inner, 0} +
           LaplaceImportance::most_cost(measurement.channel, size, outer, static_cast<Index>(inner),
                                        allowance);
  };
  BracketSampler sampler{.route = Route::laplace,
                         .draw = control,
                         .most_cost = control_cost,
                         .first_inner = first_inner,
                         .largest_group = 4096,
                         .effort = {3, channel_effort(measurement.channel).pairs},
                         .sobol = sobol};
  sampler.control = std::make_shared<const BracketSampler>(sampler);
  sampler.draw = draw;
  sampler.largest_group = 256;
  sampler.most_cost = most_cost;
  sampler.lasting_gap = 2 * doubt;
  return sampler;
}

/// Importance sampling from the likelihood's `proposal`. The sampler refers to `measurement`.
[[nodiscard]] inline BracketSampler proposal_sampler(const Measurement& measurement,
                                                     Mean normaliser,
                                                     const Estimation& estimation) {
  const double doubt = estimation.z() * normaliser.error;
  const auto draw = [=, &measurement](Index count, Index inner, Rng& rng) {
    OuterSamples outer(measurement, count, false, rng);
    const ImportanceTerms terms =
        importance_terms(measurement, {measurement.structure.proposal, inner, normaliser.value},
                         *outer.latents, outer.outcomes, rng, outer.cost);
    return outer.means(measurement.check(), terms, doubt);
  };
  return {.route = Route::proposal,
          .draw = draw,
          .most_cost =
              [](double outer, double inner) {
                return Cost{outer * (inner + 1), 0};
              },
          .first_inner = 8,
          .largest_group = 256,
          .lasting_gap = 2 * doubt};
}

}  // namespace infolith::detail
