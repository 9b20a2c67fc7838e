#pragma once

// The constant by which a prior's `log_density` is off, by bridge sampling (Meng and Wong 1996)
// between its draws and those of a fitted density g. If p is the normalised density, a pooled draw
// is the prior's with probability p / (p + g), and the constant is the one that makes that come
// true.

#include <cmath>
#include <functional>
#include <optional>
#include <vector>

#include <infolith/detail/laplace/smooth_prior.hpp>
#include <infolith/detail/numeric/contiguous.hpp>

namespace infolith::detail {

/// As many draws of the prior as of the fit.
struct BridgeDraws {
  struct Side {
    Columns points;  ///< In coordinates in which the prior has about mean 0 and spread 1.
    Eigen::ArrayXd log_ratios;  ///< log p - log g
  };

  Side own;
  Side fitted;
};

using BridgeSampler = std::function<BridgeDraws(Index count, Rng& rng)>;

class Bridge {
 public:
  explicit Bridge(BridgeSampler sampler) : sampler_(std::move(sampler)) {}

  [[nodiscard]] Index size() const { return std::ssize(pairs_); }

  /// Draws `count` more of each.
  void draw(Index count, Rng& rng) {
    const Chunks chunks{count, 4096};
    for (Index chunk = 0; chunk < chunks.count(); ++chunk) {
      const auto [own, fitted] = sampler_(chunks[chunk].size, rng);
      axes_ = std::min(own.points.rows(), most_axes);
      for (Index j = 0; j < own.points.cols(); ++j) {
        pairs_.push_back({{own.log_ratios[j], features(&own.points(0, j))},
                          {fitted.log_ratios[j], features(&fitted.points(0, j))}});
      }
    }
  }

  /// The logarithm of the density's integral, by Newton's method.
  [[nodiscard]] Mean log_constant() const {
    constexpr int most_steps = 100;
    constexpr double longest_step = 2;
    Mean constant{middle_value(mapped(pairs_, [](const Pair& pair) { return pair.own.log_ratio; })),
                  infinity};
    for (int done = 0; done < most_steps; ++done) {
      double slope = 0;
      const Mean excess = residual(constant.value, [&](const Draw&, double chance) {
        slope += chance * (1 - chance) / static_cast<double>(size());
        return 1.0;
      });
      const double step = std::clamp(-excess.value / slope, -longest_step, longest_step);
      constant = {constant.value + step, excess.error / slope};
      if (!(std::abs(step) > constant.error / 10)) {
        break;
      }
    }
    return constant;
  }

  /// Whether the draws of the two kinds mix as that constant predicts, all over the support. They
  /// do not if the density is not the sampler's, as when it lacks a Jacobian.
  [[nodiscard]] bool has_shape(double log_constant, double error_factor = 1) const {
    constexpr double most_errors = 5;
    const auto agrees = [&](const auto& feature) {
      const Mean excess = residual(log_constant, feature);
      return std::abs(excess.value) <= most_errors * error_factor * excess.error + 1e-9;
    };
    bool all = agrees([](const Draw&, double chance) { return chance - 0.5; });
    for (Index bit = 0; bit < 2 * axes_; ++bit) {
      all = all && agrees([&](const Draw& draw, double) {
              return static_cast<double>((draw.features >> bit) & 1U) - 0.5;
            });
    }
    return all;
  }

 private:
  static constexpr Index most_axes = 32;

  struct Draw {
    double log_ratio = 0;
    std::uint64_t features = 0;
  };

  struct Pair {
    Draw own;
    Draw fitted;
  };

  /// Two bits for each axis: on which side of the centre a point lies, and whether beyond a
  /// quartile.
  [[nodiscard]] std::uint64_t features(const double* u) const {
    std::uint64_t bits = 0;
    for (Index k = 0; k < axes_; ++k) {
      bits = 4 * bits + (u[k] > 0 ? 2 : 0) + (std::abs(u[k]) > 0.6745 ? 1 : 0);
    }
    return bits;
  }

  /// The mean over pairs of (whether a draw is the prior's - the chance of that) times a feature.
  template <class Feature>
  [[nodiscard]] Mean residual(double log_constant, const Feature& feature) const {
    const auto term = [&](const Draw& draw, double is_own) {
      const double chance = 1 / (1 + std::exp(log_constant - draw.log_ratio));
      return (is_own - chance) * feature(draw, chance);
    };
    return mean_of(filled_vector(size(), [&](Index j) {
      return term(at(pairs_, j).own, 1) + term(at(pairs_, j).fitted, 0);
    }));
  }

  BridgeSampler sampler_;
  Index axes_ = 0;
  std::vector<Pair> pairs_;
};

/// What to take off the prior's log density, with its standard error. It draws until that is within
/// `goal`, or it has `most` draws. A prior is meant to be normalised, so one that may be counts as
/// exactly so; a belief's never is. Nothing if the density is not that of the draws.
[[nodiscard]] inline std::optional<Mean> prior_normaliser(const Source& prior,
                                                          BridgeSampler sampler, double goal,
                                                          Index most, Rng& rng) {
  constexpr Index first_draws = 512;
  constexpr Index belief_draws = 2048;
  constexpr Index most_if_needed = 1 << 20;
  constexpr double errors_to_show = 4;
  Bridge bridge(std::move(sampler));
  bridge.draw(prior.points ? belief_draws : first_draws, rng);
  Mean constant = bridge.log_constant();
  if (prior.points) {  // the particles are a sample themselves, which more draws cannot improve
    const double widening = std::sqrt(1 + belief_draws * prior.weights.squaredNorm());
    constant.error *= widening;
    const bool sound = std::isfinite(constant.value + constant.error) &&
                       bridge.has_shape(constant.value, widening);
    return sound ? std::optional(constant) : std::nullopt;
  }
  const auto is_off = [&] {
    return std::abs(constant.value) > errors_to_show * constant.error + 1e-9;
  };
  while (constant.error > goal &&
         2 * bridge.size() <= (is_off() ? most_if_needed : std::max(most, 4 * first_draws))) {
    bridge.draw(bridge.size(), rng);
    constant = bridge.log_constant();
  }
  if (!std::isfinite(constant.value + constant.error) || !bridge.has_shape(constant.value)) {
    return std::nullopt;
  }
  return is_off() ? constant : Mean{};
}

/// The same against a fitted normal.
[[nodiscard]] inline std::optional<Mean> prior_normaliser(const Checks& check, const Source& prior,
                                                          const PriorFit& fit, double goal,
                                                          Index most, Rng& rng) {
  const auto side = [&](const Columns& points, Eigen::ArrayXd log_prior) {
    const auto standard = [&](Index k, Index j) {
      return (points(k, j) - fit.centre[k]) / fit.scale[k];
    };
    return BridgeDraws::Side{filled_matrix(points.rows(), points.cols(), standard),
                             fit.log_ratios(points, std::move(log_prior))};
  };
  const auto draw = [&](Index count, Rng& random) {
    const Stored latents = prior.draw(count, random);
    const Columns normal = fit.sample(count, random);
    return BridgeDraws{
        side(fit.chart.to_chart(latents->coordinates(check)), log_priors(check, prior, *latents)),
        side(normal,
             within_support(check, prior, *latents, fit.chart.to_latent(normal)).log_priors)};
  };
  return prior_normaliser(prior, draw, goal, most, rng);
}

}  // namespace infolith::detail
