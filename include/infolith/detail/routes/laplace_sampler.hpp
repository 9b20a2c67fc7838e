#pragma once

// Importance sampling from Laplace fits to each outcome's posterior.

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include <infolith/detail/routes/importance_sampler.hpp>
#include <infolith/detail/routes/laplace_fit.hpp>

namespace infolith::detail {

/// The scale of each coordinate of a prior, from its quartiles.
///
/// Importance weights need a normalised density over the real numbers, and any other function would
/// shift the whole bracket. So there is no scale if the draws repeat, as a discrete coordinate's
/// do, or if `log_density` fails the identity E_p[g / (p + g)] = E_g[p / (p + g)] for a normal g.
[[nodiscard]] inline std::optional<Eigen::VectorXd> smooth_prior_scale(const Checks& check,
                                                                       const Source& prior,
                                                                       Rng rng) {
  constexpr Index count = 2048;
  const Stored latents = prior.draw(count, rng);
  const Columns drawn = latents->coordinates(check);
  if (drawn.size() == 0 || !drawn.allFinite()) {
    return std::nullopt;
  }
  Eigen::VectorXd scale(drawn.rows());
  Columns normal(drawn.rows(), count);
  Eigen::ArrayXd normal_at_drawn = Eigen::ArrayXd::Zero(count);  // log g
  Eigen::ArrayXd normal_at_own = normal_at_drawn;
  std::vector<double> sorted(count);
  for (Index k = 0; k < drawn.rows(); ++k) {
    for (Index j = 0; j < count; ++j) {
      at(sorted, j) = drawn(k, j);
    }
    std::sort(sorted.begin(), sorted.end());
    if (std::adjacent_find(sorted.begin(), sorted.end()) != sorted.end()) {
      return std::nullopt;
    }
    const double centre = sorted[count / 2];
    scale[k] = (sorted[3 * count / 4] - sorted[count / 4]) / 1.349;
    const double log_peak = -std::log(scale[k]) - 0.5 * log_two_pi;
    for (Index j = 0; j < count; ++j) {
      normal(k, j) = centre + scale[k] * rng.normal();
      normal_at_drawn[j] += log_peak - 0.5 * std::pow((drawn(k, j) - centre) / scale[k], 2);
      normal_at_own[j] += log_peak - 0.5 * std::pow((normal(k, j) - centre) / scale[k], 2);
    }
  }
  Eigen::ArrayXd excess = log_priors(check, prior, *latents);
  const Eigen::ArrayXd prior_at_normal = within_support(check, prior, *latents, normal).log_priors;
  for (Index j = 0; j < count; ++j) {
    excess[j] = 1 / (1 + std::exp(excess[j] - normal_at_drawn[j])) -
                1 / (1 + std::exp(normal_at_own[j] - prior_at_normal[j]));
  }
  const Mean mismatch = mean_of(excess);
  return std::abs(mismatch.value) <= 5 * mismatch.error + 1e-9 ? std::optional(scale)
                                                               : std::nullopt;
}

/// Draws groups by importance sampling from Laplace fits. The fits start at the prior draws that
/// explain each outcome best. A mode that they miss widens the bracket, which raises the inner
/// size, and the number of starts grows with that.
class LaplaceGroups {
 public:
  LaplaceGroups(const Measurement& measurement, Eigen::VectorXd scale)
      : measurement_(measurement), scale_(std::move(scale)) {}

  [[nodiscard]] Cost most_cost(double outer, double inner) const {
    const Channel& channel = measurement_.channel;
    const auto starts = static_cast<double>(start_count(static_cast<Index>(inner)));
    const double step = newton_backtracks +
                        LogPosterior::curvature_cost(channel, static_cast<double>(scale_.size()));
    const double pool = pool_per_start * starts;
    return Cost{outer * (1 + inner + starts * (1 + newton_iterations * step)), 0} +
           prediction_cost(channel, pool) + density_cost(channel, outer * pool);
  }

  [[nodiscard]] GroupMeans operator()(Index outer, Index inner, Rng& rng) const {
    const Channel& channel = measurement_.channel;
    const Index starts = start_count(inner);
    const Stored pool = measurement_.prior.draw(pool_per_start * starts, rng);
    const Stored predictions = predict_all(channel, pool);
    const Columns places = pool->coordinates(measurement_.check());
    LaplaceMixture mixture;
    Indices kept;
    const auto draw = [&](Index count, Rng& own) {
      return pool->with_coordinates(mixture.sample(count, own), kept);
    };
    const auto densities = [&](const Store& latents) {
      return mixture.log_densities(latents.coordinates(measurement_.check()));
    };
    const auto propose = [&](const Store& outcomes, Index which, Cost& cost) {
      const Eigen::ArrayXd fits = log_densities(channel, outcomes, which, *predictions);
      cost = cost + density_cost(channel, static_cast<double>(fits.size()));
      Indices order = indices_of({0, fits.size()});
      std::partial_sort(order.begin(), order.begin() + starts, order.end(),
                        [&](Index a, Index b) { return fits[a] > fits[b]; });
      LogPosterior posterior(measurement_, *pool, outcomes, which, scale_, cost);
      mixture = {};
      for (Index start = 0; start < starts; ++start) {
        mixture.add(
            fit_mode(posterior, from_column<Eigen::VectorXd>(places, at(order, start)), scale_));
      }
      mixture.finish();
      return Source{.draw = std::cref(draw), .log_densities = std::cref(densities)};
    };
    GroupMeans means = importance_group(measurement_, propose, outer, inner, rng);
    means.evaluations += prediction_cost(channel, static_cast<double>(pool->size())).evaluations;
    return means;
  }

 private:
  static constexpr Index pool_per_start = 8;

  [[nodiscard]] static Index start_count(Index inner) {
    return std::clamp<Index>(inner * inner / 1024, 1, 96);
  }

  const Measurement& measurement_;
  Eigen::VectorXd scale_;
};

/// Nothing if the prior is not smooth after all. The sampler refers to `measurement`.
[[nodiscard]] inline std::optional<BracketSampler> laplace_sampler(const Measurement& measurement,
                                                                   Estimation& estimation) {
  if (!measurement.structure.log_prior_at) {
    return std::nullopt;
  }
  const auto find_scale = [&, key = estimation.next_key()](Index) {
    return smooth_prior_scale(measurement.check(), measurement.prior, Rng{key});
  };
  const std::optional<Eigen::VectorXd> scale =
      estimation.options().executor.map(1, find_scale).front();
  if (!scale) {
    return std::nullopt;
  }
  const LaplaceGroups groups(measurement, *scale);
  return BracketSampler{
      .route = Route::laplace,
      .draw = groups,
      .most_cost = [groups](double outer, double inner) { return groups.most_cost(outer, inner); },
      .first_inner = 16,
      .largest_group = 256};
}

}  // namespace infolith::detail
