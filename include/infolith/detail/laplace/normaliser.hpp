#pragma once

// The constant by which a prior's `log_density` is off, by bridge sampling (Meng and Wong 1996)
// between its draws and those of a fitted normal g. If p is the normalised density, a pooled draw
// is the prior's with probability p / (p + g), and the constant is the one that makes that come
// true.

#include <cmath>
#include <optional>
#include <vector>

#include <infolith/detail/laplace/smooth_prior.hpp>

namespace infolith::detail {

class Bridge {
 public:
  /// It refers to the prior and the fit.
  Bridge(const Checks& check, const Source& prior, const PriorFit& fit)
      : check_(check), prior_(prior), fit_(fit) {}

  [[nodiscard]] Index size() const { return std::ssize(pairs_); }

  /// Draws `count` more of each.
  void draw(Index count, Rng& rng) {
    const Chunks chunks{count, 4096};
    for (Index chunk = 0; chunk < chunks.count(); ++chunk) {
      const Stored latents = prior_.draw(chunks[chunk].size, rng);
      const Columns own = fit_.chart.to_chart(latents->coordinates(check_));
      const Columns normal = fit_.sample(own.cols(), rng);
      const Eigen::ArrayXd at_own = fit_.log_ratios(own, log_priors(check_, prior_, *latents));
      const Eigen::ArrayXd at_normal = fit_.log_ratios(
          normal,
          within_support(check_, prior_, *latents, fit_.chart.to_latent(normal)).log_priors);
      for (Index j = 0; j < own.cols(); ++j) {
        pairs_.push_back(
            {{at_own[j], features(&own(0, j))}, {at_normal[j], features(&normal(0, j))}});
      }
    }
  }

  /// The logarithm of the density's integral, by Newton's method.
  [[nodiscard]] Mean log_constant() const {
    constexpr int most_steps = 100;
    constexpr double longest_step = 2;
    std::vector<double> ratios =
        mapped(pairs_, [](const Pair& pair) { return pair.own.log_ratio; });
    const auto middle = ratios.begin() + size() / 2;
    std::nth_element(ratios.begin(), middle, ratios.end());
    Mean constant{*middle, infinity};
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
    for (Index bit = 0; bit < 2 * std::min(fit_.centre.size(), most_axes); ++bit) {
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
    Draw normal;
  };

  /// Two bits for each axis: on which side of the centre a point lies, and whether beyond a
  /// quartile.
  [[nodiscard]] std::uint64_t features(const double* u) const {
    std::uint64_t bits = 0;
    for (Index k = 0; k < std::min(fit_.centre.size(), most_axes); ++k) {
      const double away = (u[k] - fit_.centre[k]) / fit_.scale[k];
      bits = 4 * bits + (away > 0 ? 2 : 0) + (std::abs(away) > 0.6745 ? 1 : 0);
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
      return term(at(pairs_, j).own, 1) + term(at(pairs_, j).normal, 0);
    }));
  }

  Checks check_;
  const Source& prior_;
  const PriorFit& fit_;
  std::vector<Pair> pairs_;
};

/// What to take off the prior's log density, with its standard error. It draws until that is within
/// `goal`, or it has `most` draws. A prior is meant to be normalised, so one that may be counts as
/// exactly so; a belief's never is. Nothing if the density is not that of the draws.
[[nodiscard]] inline std::optional<Mean> prior_normaliser(const Checks& check, const Source& prior,
                                                          const PriorFit& fit, double goal,
                                                          Index most, Rng& rng) {
  constexpr Index first_draws = 512;
  constexpr Index belief_draws = 2048;
  constexpr Index most_if_needed = 1 << 20;
  constexpr double errors_to_show = 4;
  Bridge bridge(check, prior, fit);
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

}  // namespace infolith::detail
