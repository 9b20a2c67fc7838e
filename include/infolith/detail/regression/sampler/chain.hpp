#pragma once

#include <infolith/detail/regression/sampler/walk.hpp>

namespace infolith::detail::regression {

/// Where a chain stands between rounds.
struct ChainState {
  Indices support;  ///< Its free units, ascending.
  double penalty = 0;
  Index background_level = 0;
  Vector row_precisions{};  ///< Under Student's noise, each row's share of the full precision.
  Vector target{};          ///< What a scan takes for the response, by row.

  [[nodiscard]] auto tied() const {
    return std::tie(support, penalty, background_level, row_precisions, target);
  }
};

/// One draw from the posterior, for the standardised columns and response.
struct Draw {
  Indices support;  ///< Its free units.
  Indices columns;  ///< Those of the forced units too.
  Vector coefficients;
  double intercept = 0;
  Vector background{};  ///< The weight of each of its components; empty if it is absent.
  double background_variance = 0;
  double noise_variance = 0;

  [[nodiscard]] auto tied() const {
    return std::tie(support, columns, coefficients, intercept, background, background_variance,
                    noise_variance);
  }
};

/// Sums over rounds of what each of them found on average.
struct Tally {
  Vector probabilities;  ///< By unit.
  Vector coefficients;   ///< By column.
  Vector background;     ///< By component.
  double intercept = 0;
  double best_log_density = -infinity;  ///< Of any state, up to a constant.
  std::vector<Draw> draws{};

  [[nodiscard]] auto tied() const {
    return std::tie(probabilities, coefficients, background, intercept, best_log_density, draws);
  }

  void add(const Window& window, const WindowSums& sums, double duration) {
    for (Index slot = 0; slot < window.size(); ++slot) {
      probabilities(at(window.units, slot)) += sums.probabilities(slot) / duration;
    }
    for (Index slot = 0; slot < sums.coefficients.size(); ++slot) {
      coefficients(at(window.columns, slot)) += sums.coefficients(slot) / duration;
    }
  }
};

/// A round lasts so many units of time, and gives a draw after each.
inline constexpr Index draws_per_round = 4;

/// What the chains need of one kind of outcome.
class Rounds {
 public:
  virtual ~Rounds() = default;

  [[nodiscard]] virtual Index background_components() const { return 0; }

  /// Moves a chain within a window, and redraws its settings. It is called concurrently.
  virtual void run(Window window, ChainState& state, Rng& rng, Tally& tally) const = 0;

  /// Raises each unit's `interest` to its probability of entering from any of `states`.
  virtual void scan(const std::vector<ChainState>& states, Vector& interest) = 0;

  /// Tells the chains' means over a stage of the warm-up.
  virtual void adapt(const Vector& /*coefficients*/, double /*intercept*/) {}
};

/// The prior of log(penalty). The variance of an effect over that of the noise is 1 / penalty. It
/// is log-uniform, from effects that the rows could barely show up to those as large as the noise,
/// and has a Cauchy tail beyond.
struct PenaltyPrior {
  /// The least effect that is expected, in squared standard errors.
  static constexpr double least_effect = 8;

  double unit = 0;  ///< See `penalty_unit`.
  double rows = 0;

  [[nodiscard]] double least() const { return 0.99 * finest_share * unit; }

  [[nodiscard]] double log_density(double penalty) const {
    const double share = penalty / unit;
    return penalty < least() ? -infinity
                             : -least_effect * share - std::log1p(1 / (rows * share)) / 2;
  }
};

/// One step of Metropolis's method on the logarithm of `value`, whose `log_density` is `current`.
inline void step_in_logarithm(double& value, double& current, double width, Rng& rng,
                              const std::function<double(double)>& log_density) {
  const double proposal = value * std::exp(width * rng.normal());
  if (const double density = log_density(proposal); std::log(rng.uniform()) < density - current) {
    value = proposal;
    current = density;
  }
}

/// About twice the posterior standard deviation of log(penalty), given so many coefficients.
[[nodiscard]] inline double penalty_step(Index columns) {
  return 3 / std::sqrt(static_cast<double>(columns + 2));
}

/// A draw from the normal distribution with the covariance `scale`² L Lᵀ.
[[nodiscard]] inline Vector correlated_normal(const Cholesky& root, double scale, Rng& rng) {
  const Vector normal = normal_vector(root.size(), rng);
  return filled_vector(root.size(),
                       [&](Index row) { return scale * dot(root.row(row), normal.head(row + 1)); });
}

}  // namespace infolith::detail::regression
