#pragma once

// Importance sampling from Laplace fits to each outcome's posterior.

#include <algorithm>
#include <vector>

#include <infolith/detail/density/wide_density.hpp>
#include <infolith/detail/laplace/fit.hpp>
#include <infolith/detail/routes/importance_sampler.hpp>

namespace infolith::detail {

/// Fits start at the prior draws that explain an outcome best. A mode that they miss widens the
/// bracket, which raises the inner size, and the effort grows with that. Modes mostly come from a
/// symmetry of the model, so that those of one outcome lead to those of any other: at a large inner
/// size, one thorough search gives starts for all.
class LaplaceImportance {
 public:
  /// It refers to the measurement and the fit, and adds what it spends to `cost`. The fits for one
  /// outcome end before they could pass `allowance` evaluations, though there is always a first.
  LaplaceImportance(const Measurement& measurement, const PriorFit& prior, Index inner, Rng& rng,
                    Cost& cost, double allowance = infinity)
      : measurement_(measurement),
        prior_(prior),
        cost_(cost),
        inner_(inner),
        allowance_(allowance),
        pool_(measurement.prior.draw(pool_size(measurement.channel, inner), rng)),
        predictions_(predict_all(measurement.channel, pool_)),
        places_(prior.chart.to_chart(pool_->coordinates(measurement.check()))) {
    cost = cost + prediction_cost(measurement.channel, static_cast<double>(pool_->size()));
    if (inner >= inner_for_search) {
      search_modes(rng);
    }
  }

  /// The most that one of these and the fits for `outer` outcomes can cost.
  [[nodiscard]] static Cost most_cost(const Channel& channel, Index size, double outer, Index inner,
                                      double allowance) {
    const bool searches = inner >= inner_for_search;
    const auto pool = static_cast<double>(pool_size(channel, inner));
    const auto starts = static_cast<double>(start_count(inner) + (searches ? most_homes : 0));
    const double fit = most_fit_evaluations(channel, size);
    const double each = std::clamp(allowance, fit, starts * fit);
    const double search = searches ? std::clamp(search_share * allowance, fit, pool * fit) : 0;
    return Cost{outer * each + search, 0} + prediction_cost(channel, pool) +
           density_cost(channel, outer * pool + 1);
  }

  /// `outcomes` are those of `latents`, and `log_constant` is as in `Importance`.
  [[nodiscard]] ImportanceTerms terms(const Store& latents, const Outcomes& outcomes,
                                      double log_constant, Rng& rng) {
    constexpr double wide_weight = 0.01;  // of one inner sample
    const auto propose = [this](const Store& values, Index which) {
      return proposal(values, which);
    };
    ImportanceTerms terms = importance_terms(measurement_, {propose, inner_, log_constant}, latents,
                                             outcomes, rng, cost_);
    terms.upper =
        outcomes.own - with_heavy_tails(outcomes.own - terms.upper,
                                        wide_weight / static_cast<double>(inner_),
                                        measurement_.channel, *predictions_, *outcomes.values, rng);
    return terms;
  }

 private:
  static constexpr Index inner_for_search = 64;
  static constexpr Index most_homes = 128;
  static constexpr double search_share = 16;  // outcomes, whose allowance the thorough search has

  /// Whether one more fit is sure to keep the evaluations within `limit`.
  [[nodiscard]] bool affords_fit(double limit) const {
    return cost_.evaluations + most_fit_evaluations(measurement_.channel, prior_.centre.size()) <=
           limit;
  }

  /// It lasts until the next call.
  [[nodiscard]] Source proposal(const Store& outcomes, Index which) {
    Eigen::ArrayXd fits = log_densities(measurement_.channel, outcomes, which, *predictions_);
    cost_ = cost_ + density_cost(measurement_.channel, static_cast<double>(fits.size()));
    LogPosterior posterior(measurement_, prior_, *pool_, outcomes, which, cost_);
    mixture_ = {};
    const double limit = cost_.evaluations + allowance_;
    for (Index start = 0; start == 0 || (start < start_count(inner_) && affords_fit(limit));
         ++start) {
      const Index best = std::max_element(fits.data(), fits.data() + fits.size()) - fits.data();
      mixture_.add(fit_mode(posterior, place(best)));
      // Draws that fit equally lie on a plateau, where one start is enough.
      std::replace(fits.data(), fits.data() + fits.size(), double{fits[best]}, -infinity);
    }
    for (const Eigen::VectorXd& home : homes_) {
      if (affords_fit(limit)) {
        mixture_.add(fit_mode(posterior, home));
      }
    }
    mixture_.finish();
    return {.draw = [this](Index count, Rng& rng) { return draw(count, rng); },
            .log_densities = [this](const Store& latents) { return densities(latents); }};
  }

  [[nodiscard]] static Index start_count(Index inner) {
    return std::clamp<Index>(inner * inner / 4096, 1, 96);
  }

  /// A thorough fit needs draws from rare regions too. Stored predictions make them cheap.
  [[nodiscard]] static Index pool_size(const Channel& channel, Index inner) {
    const Index each = inner < inner_for_search ? 2 : channel.traits.predictive ? 8 : 4;
    return std::clamp<Index>(each * inner, 8, 8192);
  }

  /// The chart's centre stands in for a draw that it does not reach.
  [[nodiscard]] Eigen::VectorXd place(Index k) const {
    const auto point = from_column<Eigen::VectorXd>(places_, k);
    return std::isfinite(point.sum()) ? point : prior_.centre;
  }

  /// Fits a simulated outcome from draw after draw, until many in a row have found no new mode.
  void search_modes(Rng& rng) {
    constexpr Index patience = 9;  // starts for each mode found, and for one more
    const Outcomes outcome = simulate(measurement_.channel, *predictions_, Indices{0}, rng());
    cost_ = cost_ + density_cost(measurement_.channel, 1);
    LogPosterior posterior(measurement_, prior_, *pool_, *outcome.values, 0, cost_);
    LaplaceMixture found;
    const double limit = cost_.evaluations + search_share * allowance_;
    for (Index start = 0, fruitless = 0;
         fruitless < patience * (found.size() + 1) && found.size() < most_homes &&
         start < pool_->size() && affords_fit(limit);
         ++start) {
      fruitless = found.add(fit_mode(posterior, place(start))) ? 0 : fruitless + 1;
    }
    if (homes_ = found.heavy_centres(); homes_.size() == 1) {
      homes_.clear();
    }
  }

  [[nodiscard]] Stored draw(Index count, Rng& rng) const {
    Indices kept;
    return pool_->with_coordinates(prior_.chart.to_latent(mixture_.sample(count, rng)), kept);
  }

  [[nodiscard]] Eigen::ArrayXd densities(const Store& latents) const {
    const Columns points = prior_.chart.to_chart(latents.coordinates(measurement_.check()));
    return filled_vector(points.cols(), [&](Index j) {
      const double own =
          mixture_.log_density(&points(0, j)) - prior_.chart.log_stretch(&points(0, j));
      return std::isfinite(own) ? own : -infinity;
    });
  }

  const Measurement& measurement_;
  const PriorFit& prior_;
  Cost& cost_;
  Index inner_;
  double allowance_;
  Stored pool_;
  Stored predictions_;
  Columns places_;
  std::vector<Eigen::VectorXd> homes_;
  LaplaceMixture mixture_;
};

}  // namespace infolith::detail
