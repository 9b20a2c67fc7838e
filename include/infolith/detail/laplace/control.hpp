#pragma once

// A control variate for the Laplace route: log(posterior / prior) at a true latent, if the
// posterior were the normal that the curvature near there implies. That is no estimate, as it knows
// of one mode only, but it is cheap and follows the route's terms closely.

#include <infolith/detail/laplace/fit.hpp>

namespace infolith::detail {

/// Away from a mode, only the curvature of Gaussian noise is sure to be positive. Other likelihoods
/// climb this often first.
inline constexpr Index control_climbs = 3;

/// The most evaluations of the likelihood that `normal_gain` takes, in `size` coordinates.
[[nodiscard]] inline double most_control_evaluations(const Channel& channel, Index size) {
  return 1 + (channel.is_gaussian() ? LogPosterior::curvature_cost(channel, size)
                                    : most_fit_evaluations(channel, size, control_climbs));
}

struct NormalGain {
  double drawn = 0;  ///< For the outcome at hand.
  double averaged =
      0;  ///< It has the same mean, and under Gaussian noise depends on the latent alone.
};

/// How far below its peak, in nats, a normal in `size` coordinates never draws.
[[nodiscard]] inline double deepest_draw(Index size) { return 2 * static_cast<double>(size) + 8; }

/// How far below the peak of `model` its point lies, for Gaussian noise with these `scores`. That
/// is half the squared length of the gradient, whitened. The outcome's share of the gradient has
/// mean 0 and the Fisher information as its covariance, which gives the mean over outcomes exactly.
[[nodiscard]] inline NormalGain depth_of(const LogPosterior& posterior, const NewtonModel& model,
                                         const Eigen::VectorXd& scores) {
  const Columns& slopes = posterior.noise_slopes();
  Eigen::VectorXd pull = posterior.prior_gradient();
  solve_lower(model.factor, pull.data());
  pull *= std::min(1.0, std::sqrt(2 * deepest_draw(pull.size())) / pull.norm());
  double averaged = pull.squaredNorm();
  Eigen::VectorXd slope(pull.size());
  for (Index row = 0; row < slopes.rows(); ++row) {
    slope = slopes.row(row);
    solve_lower(model.factor, slope.data());
    averaged += slope.squaredNorm();
    pull += scores[row] * slope;
  }
  return {pull.squaredNorm() / 2, averaged / 2};
}

/// At the chart's point `x`, and 0 where there is no such normal. Under Gaussian noise, `scores`
/// are those of the outcome under the prediction that it was drawn from.
[[nodiscard]] inline NormalGain normal_gain(LogPosterior& posterior, const Eigen::VectorXd& x,
                                            const Eigen::VectorXd& scores) {
  const double value = std::isfinite(x.sum()) ? posterior.value(x) : -infinity;
  if (value == -infinity) {
    return {};
  }
  const double base = -posterior.log_prior(x) - 0.5 * static_cast<double>(x.size()) * log_two_pi;
  NormalGain gain;
  if (scores.size() == 0) {
    const LaplaceMode mode = fit_mode(posterior, x, control_climbs);
    const double depth = std::min(mode.log_mass + mode.log_root - value, deepest_draw(x.size()));
    gain.drawn = gain.averaged = base + mode.log_root - depth;
  } else if (NewtonModel model(posterior); model.expand(x, value)) {
    const NormalGain depth = depth_of(posterior, model, scores);
    const double peak = base + model.log_root();
    gain = {peak - depth.drawn, peak - depth.averaged};
  }
  return std::isfinite(gain.drawn + gain.averaged) ? gain : NormalGain{};
}

}  // namespace infolith::detail
