#pragma once

// A seeded generator of problems whose information is known without the library. Each is linear and
// Gaussian, depends on one number, or has an unknown noise, and is then disguised.

#include <algorithm>
#include <cmath>
#include <string>
#include <vector>

#include "support/disguises.hpp"
#include "support/quadrature.hpp"

namespace infolith::test {

/// The latent is a `DisguisedPrior`'s, and an action is an index. The likelihoods refer to the
/// problem, so it must outlive them.
class GeneratedProblem {
 public:
  static constexpr Index action_count = 5;

  /// All but the first read z[0] times a gain: through a curve under unit noise, through exp under
  /// 10% noise, as the log odds of a coin, as the logarithm of a count's rate, or a few times over
  /// under a noise whose logarithm is a multiple of z[1].
  enum Core { linear, square, sine, step, proportional, binary, counts, unknown_noise };

  explicit GeneratedProblem(Index seed) {
    Rng rng = Rng::stream(12, seed);
    const auto chance = [&](double probability) { return rng.uniform() < probability; };
    core = chance(0.6) ? linear : static_cast<Core>(1 + rng.below(6));
    core = seed % 8 == 7 ? unknown_noise : core;
    const bool unit_noise = core <= step;
    const Index parameters = (core == unknown_noise ? 2 : 1) + rng.below(core == linear ? 6 : 3);
    signals_ = core == linear ? 1 + rng.below(parameters + 1) : 1;
    if (core == unknown_noise) {
      signals_ = 1 + rng.below(6);
      noise_spread_ = log_uniform(0.2, 2, rng);
    }
    switch_chance = unit_noise && chance(0.12) ? log_uniform(0.002, 0.3, rng) : 0;
    padding = unit_noise && chance(0.25) ? 1 + rng.below(4) : 0;
    warped_outcome = unit_noise && chance(0.2);
    warped_latent = chance(0.5);
    mirrors = chance(0.2) ? 1 + rng.below(parameters) : 0;
    rotated = chance(0.3);
    const bool rescaled = chance(0.6);

    for (Index k = 0; k < parameters; ++k) {
      const auto kind = static_cast<Warp::Kind>(warped_latent ? rng.below(4) : 0);
      prior.warps.push_back(k < mirrors ? Warp{Warp::mirrored, log_uniform(0.1, 0.6, rng)}
                                        : Warp{kind, log_uniform(0.2, 2, rng)});
    }
    if (switch_chance > 0) {  // one more coordinate, which is on in its lowest part
      prior.warps.emplace_back();
      switch_level_ = bell_quantile(switch_chance);
    }
    prior.map = Affine(prior.size(), rescaled, rotated, rng);
    outcome_map_ = Affine(outputs(), rescaled, chance(0.3), rng);
    const double gain = log_uniform(0.2, core == linear ? 100 : 20, rng);
    outcome_warp_ = {chance(0.5) ? Warp::exponential : Warp::heavy,
                     1 / std::max(switch_chance > 0 ? switch_signal : 4, 8 * gain)};
    draw_actions(parameters, gain, rng);
  }

  Core core = linear;
  double switch_chance = 0;  ///< If not 0, most actions work only this often, and say when they do.
  Index padding = 0;         ///< Outputs of pure noise.
  Index mirrors = 0;         ///< Every posterior has 2 to this power equal modes, or more.
  bool warped_outcome = false;
  bool warped_latent = false;
  bool rotated = false;
  DisguisedPrior prior;

  [[nodiscard]] Index outputs() const { return signals_ + (switch_chance > 0 ? 1 : 0) + padding; }

  [[nodiscard]] std::string description() const {
    const std::vector<std::string> names{"linear",       "square", "sine",   "step",
                                         "proportional", "binary", "counts", "unknown noise"};
    const auto note = [](bool holds, const std::string& text) { return holds ? ", " + text : ""; };
    return names[core] + " " + std::to_string(prior.size()) + " to " + std::to_string(signals_) +
           note(warped_latent, "warped latent") + note(rotated, "rotated") +
           note(mirrors > 0, std::to_string(1 << mirrors) + " modes") +
           note(switch_chance > 0, "switch " + std::to_string(switch_chance)) +
           note(padding > 0, "padded") + note(warped_outcome, "warped outcome");
  }

  /// The information of one action, or for a linear core of several together.
  [[nodiscard]] double truth(std::vector<Index> actions) const {
    const double when_on = core_information(actions, 0);
    if (std::erase_if(actions, [&](Index action) { return is_gated(action); }) == 0) {
      return when_on;
    }
    const double p = switch_chance;
    return p * (when_on - std::log(p)) + (1 - p) * (core_information(actions, 0) - std::log1p(-p));
  }

  /// The information about z[0], for a problem with no switch.
  [[nodiscard]] double target_truth(Index action) const {
    if (core == unknown_noise) {  // with z[0] known, it is as if the gain were 0
      return truth({action}) - unknown_noise_information(signals_, 0, noise_spread_);
    }
    return truth({action}) - (core == linear ? core_information({action}, 1) : 0);
  }

  /// The matrix by which a linear core reads z under unit noise.
  [[nodiscard]] const Eigen::MatrixXd& reading(Index action) const {
    return detail::at(readings_, action);
  }
  [[nodiscard]] const Affine& outcome_map() const { return outcome_map_; }

  /// For a core with unit noise and an outcome that is not warped.
  [[nodiscard]] auto gaussian() const {
    const auto model = [this](const Eigen::VectorXd& x, Index action) -> Eigen::VectorXd {
      return outcome_map_(signal(x, action));
    };
    const Eigen::MatrixXd& root = outcome_map_.matrix;
    return gaussian_likelihood(model, Covariance{root.lazyProduct(root.transpose())});
  }

  /// Returns `use(likelihood)`.
  template <class Use>
  auto with_likelihood(const Use& use) const {
    const auto model = [this](const Eigen::VectorXd& x, Index action) {
      return signal(x, action)[0];
    };
    switch (core) {
      case proportional:
        return use(gaussian_likelihood(model, [](double mean) { return noise_share * mean; }));
      case binary:
        return use(bernoulli_likelihood(model));
      case counts:
        return use(poisson_likelihood(model));
      case unknown_noise:
        return use(gaussian_likelihood(
            [this](const Eigen::VectorXd& x, Index action) -> Eigen::VectorXd {
              return Eigen::VectorXd::Constant(signals_,
                                               reading(action)(0, 0) * prior.standard(x)[0]);
            },
            [this](const Eigen::VectorXd& x, Index) {
              return std::exp(noise_spread_ * prior.standard(x)[1]);
            }));
      default:
        return warped_outcome ? use(WarpedLikelihood{*this}) : use(gaussian());
    }
  }

 private:
  static constexpr double switch_signal = 40;  // in units of the noise
  static constexpr double noise_share = 0.1;

  struct WarpedLikelihood {
    const GeneratedProblem& problem;

    [[nodiscard]] Eigen::VectorXd sample(const Eigen::VectorXd& x, Index action, Rng& rng) const {
      Short y = problem.signal(x, action);
      for (double& entry : y) {
        entry = problem.outcome_warp_(entry + rng.normal());
      }
      return y;
    }

    [[nodiscard]] double log_density(const Eigen::VectorXd& y, const Eigen::VectorXd& x,
                                     Index action) const {
      const Short mean = problem.signal(x, action);
      double sum = 0;
      for (Index k = 0; k < y.size(); ++k) {
        const double plain = problem.outcome_warp_.inverse(y[k]);
        sum += log_bell(plain - mean[k]) - problem.outcome_warp_.log_stretch(plain);
      }
      return sum;
    }
  };

  /// The gains of the actions lie close in some problems, and far apart in others.
  void draw_actions(Index parameters, double gain, Rng& rng) {
    const double spread = log_uniform(1.05, 4, rng);
    const double most = core == counts ? 1 : core == proportional ? 6 : gain;
    for (Index action = 0; action < action_count; ++action) {
      const double own = std::min(gain, most) / log_uniform(1, spread, rng);
      Eigen::MatrixXd matrix = Eigen::MatrixXd::Zero(signals_, prior.size());
      matrix(0, 0) = own;
      for (Index k = 0; core == linear && k < signals_ * parameters; ++k) {
        matrix(k % signals_, k / signals_) = own * rng.normal() / std::sqrt(parameters);
      }
      readings_.push_back(matrix);
    }
    shift_ = 4 * rng.uniform() - 1;
  }

  /// Under a switch, action 0 always works.
  [[nodiscard]] bool is_gated(Index action) const { return switch_chance > 0 && action > 0; }

  [[nodiscard]] double curve(double z, double gain) const {
    switch (core) {
      case square:
        return gain * z * z / 2;
      case sine:
        return gain * std::sin((2 + shift_) * z);
      case step:
        return gain * std::tanh(4 * z - shift_);
      case binary:
        return 1 / (1 + std::exp(shift_ - gain * z));
      default:
        return std::exp(shift_ + gain * z);
    }
  }

  [[nodiscard]] Short signal(const Eigen::VectorXd& x, Index action) const {
    const Short z = prior.standard(x);
    Short mean = Short::Constant(outputs(), 0 * z.sum());  // NaN outside the support
    if (is_gated(action) && z[z.size() - 1] > switch_level_) {
      return mean;
    }
    if (core == linear) {
      mean.head(signals_) += times(reading(action), z);
    } else {
      mean[0] += curve(z[0], reading(action)(0, 0));
    }
    if (is_gated(action)) {
      mean[signals_] = switch_signal;
    }
    return mean;
  }

  /// With every switch on, and the coordinates of z before `first` known.
  [[nodiscard]] double core_information(const std::vector<Index>& actions, Index first) const {
    if (core == linear || actions.empty()) {
      std::vector<Eigen::MatrixXd> maps;
      maps.reserve(actions.size());
      for (const Index action : actions) {
        maps.emplace_back(reading(action).rightCols(prior.size() - first));
      }
      return linear_information(maps);
    }
    const auto mean = [&](double z) { return curve(z, reading(actions.front())(0, 0)); };
    switch (core) {
      case proportional:
        return proportional_information(mean, noise_share);
      case binary:
        return binary_information(mean);
      case counts:
        return count_information(mean);
      case unknown_noise:
        return unknown_noise_information(signals_, reading(actions.front())(0, 0), noise_spread_);
      default:
        return curve_information(mean);
    }
  }

  Index signals_ = 1;
  double switch_level_ = 0;
  double shift_ = 0;
  double noise_spread_ = 0;
  std::vector<Eigen::MatrixXd> readings_;
  Affine outcome_map_;
  Warp outcome_warp_;
};

}  // namespace infolith::test
