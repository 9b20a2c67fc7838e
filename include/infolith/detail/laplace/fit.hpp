#pragma once

// Finds a mode of a log posterior, and the normal distribution that fits there.

#include <algorithm>
#include <cmath>
#include <utility>

#include <infolith/detail/laplace/log_posterior.hpp>
#include <infolith/detail/laplace/mixture.hpp>

namespace infolith::detail {

inline constexpr Index newton_iterations = 25;
inline constexpr Index newton_backtracks = 8;
inline constexpr double least_newton_gain = 0.05;  ///< In nats; a fit ends with a smaller one.
/// A step that gains this many times what it promised is on a straight slope, which gives twice.
inline constexpr double straight_gain = 1.7;

/// The most evaluations of the likelihood that `fit_mode` takes, in `size` coordinates.
[[nodiscard]] inline double most_fit_evaluations(const Channel& channel, Index size,
                                                 Index iterations = newton_iterations) {
  return 1 + static_cast<double>(iterations) *
                 (2 + newton_backtracks + LogPosterior::curvature_cost(channel, size));
}

/// The quadratic model of a log posterior at one point. The prior's spread damps it until it has a
/// peak.
class NewtonModel {
 public:
  /// It starts with the prior's own precision.
  explicit NewtonModel(LogPosterior& posterior)
      : posterior_(posterior),
        damping_(posterior.prior().scale.cwiseAbs2().cwiseInverse()),
        curvature_{Eigen::VectorXd(damping_.size()), posterior.prior().precision} {
    std::ignore = cholesky_factor(curvature_.precision, factor);
  }

  /// At the point that was valued last. False, and no change, at the edge of the support.
  [[nodiscard]] bool expand(const Eigen::VectorXd& x, double value) {
    curvature_.gradient.setZero();
    curvature_.precision.setZero();
    if (!posterior_.add_curvature(x, value, curvature_)) {
      return false;
    }
    double share = 0.01;
    do {
      curvature_.precision.diagonal() += share * damping_;
      share *= 4;
    } while (!cholesky_factor(curvature_.precision, factor) && share < infinity);
    step = solved(curvature_.gradient);
    gain = 0.5 * step.dot(curvature_.gradient);
    return true;
  }

  /// The step that the outcome alone asks for. It keeps the coordinates that the outcome does not
  /// feel, which the prior might pull over a threshold of the model.
  [[nodiscard]] Eigen::VectorXd cautious_step(const Eigen::VectorXd& x) const {
    const PriorFit& prior = posterior_.prior();
    Eigen::VectorXd gradient = curvature_.gradient;
    for (Index k = 0; k < x.size(); ++k) {
      gradient += (x[k] - prior.centre[k]) * prior.precision.col(k);
    }
    return solved(gradient);
  }

  [[nodiscard]] double log_root() const {
    double sum = 0;
    for (Index k = 0; k < factor.rows(); ++k) {
      sum += std::log(factor(k, k));
    }
    return sum;
  }

  Columns factor;        ///< Of the precision.
  Eigen::VectorXd step;  ///< To the model's peak.
  double gain = 0;       ///< That the model promises there.

 private:
  [[nodiscard]] Eigen::VectorXd solved(Eigen::VectorXd gradient) const {
    solve_lower(factor, gradient.data());
    solve_transposed(factor, gradient.data());
    return gradient;
  }

  LogPosterior& posterior_;
  Eigen::VectorXd damping_;
  Curvature curvature_;
};

/// Moves `x`, whose log posterior is `value`, to a higher point about where the model points, and
/// at most `radius` times the prior's spread away. That point is the one valued last. Returns its
/// value, or `value` if it found none.
[[nodiscard]] inline double line_search(LogPosterior& posterior, const NewtonModel& model,
                                        double radius, Eigen::VectorXd& x, double value) {
  constexpr double stride = 3;  // by which a step shrinks or grows
  const auto length = [&](const Eigen::VectorXd& step) {
    return step.cwiseQuotient(posterior.prior().scale).cwiseAbs().maxCoeff();
  };
  Eigen::VectorXd step = std::min(1.0, radius / length(model.step)) * model.step;
  double trial = posterior.value(x + step);
  if (model.gain > 1e-6 && trial - value > straight_gain * model.gain) {
    // Far from an outcome, noise that varies gives a long slope and tiny steps.
    for (Index tries = 1; tries < newton_backtracks && stride * length(step) < radius; ++tries) {
      const double farther = posterior.value(x + stride * step);
      if (!(farther > trial)) {
        break;
      }
      step *= stride;
      trial = farther;
    }
    trial = posterior.value(x + step);
  } else if (!(trial > value) && model.gain > least_newton_gain) {
    const Eigen::VectorXd bold = std::exchange(step, model.cautious_step(x));
    trial = length(step) < 2 * radius ? posterior.value(x + step) : value;
    double share = 1;
    for (Index tries = 1; tries < newton_backtracks && !(trial > value); ++tries) {
      step = (share /= stride) * bold;
      trial = posterior.value(x + step);
    }
  }
  if (!(trial > value)) {
    return value;
  }
  x += step;
  return trial;
}

/// Climbs a log posterior by Newton's method. It need not arrive: a poor fit costs samples and
/// never correctness.
[[nodiscard]] inline LaplaceMode fit_mode(LogPosterior& posterior, Eigen::VectorXd x,
                                          Index iterations = newton_iterations) {
  constexpr double radius_growth = 1.5;
  double value = posterior.value(x);
  NewtonModel model(posterior);
  double radius = 2;
  bool trusted = false;  // the last step gained no more than a parabola would
  for (Index done = 0; done < iterations && value > -infinity && model.expand(x, value); ++done) {
    if (trusted && model.gain < least_newton_gain) {
      x += model.step;
      break;
    }
    const double before = std::exchange(value, line_search(posterior, model, radius, x, value));
    if (value - before < least_newton_gain) {
      break;
    }
    trusted = value - before < straight_gain * model.gain;
    radius *= radius_growth;
  }
  const double log_root = model.log_root();
  return {std::move(x), std::move(model.factor), log_root, std::max(value, -1e300) - log_root};
}

}  // namespace infolith::detail
