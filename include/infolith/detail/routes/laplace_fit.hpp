#pragma once

#include <algorithm>
#include <cmath>
#include <functional>
#include <utility>
#include <vector>

#include <infolith/core/log_space.hpp>
#include <infolith/detail/routes/log_posterior.hpp>

namespace infolith::detail {

/// A normal approximation at one mode.
struct LaplaceMode {
  Eigen::VectorXd centre;
  Columns root;         ///< Lower triangular; root root^T is the precision.
  double log_root = 0;  ///< log det root
  double log_mass = 0;

  [[nodiscard]] double squared_distance(const double* x) const {
    double sum = 0;
    for (Index k = 0; k < centre.size(); ++k) {
      double along = 0;
      for (Index j = k; j < centre.size(); ++j) {
        along += root(j, k) * (x[j] - centre[j]);
      }
      sum += along * along;
    }
    return sum;
  }
};

inline constexpr Index newton_iterations = 25;
inline constexpr Index newton_backtracks = 8;

/// Climbs a log posterior by Newton's method, damped in units of the prior's `scale`. It need not
/// arrive: a poor fit costs samples and never correctness.
[[nodiscard]] inline LaplaceMode fit_mode(LogPosterior& posterior, Eigen::VectorXd x,
                                          const Eigen::VectorXd& scale) {
  const Index size = x.size();
  double value = posterior.value(x);
  const Eigen::VectorXd prior_precision = scale.cwiseAbs2().cwiseInverse();
  Curvature curvature{Eigen::VectorXd(size), Columns::Zero(size, size)};
  curvature.precision.diagonal() += prior_precision;
  Columns factor;
  std::ignore = cholesky_factor(curvature.precision, factor);
  double radius = 2;
  for (Index iteration = 0; iteration < newton_iterations && value > -infinity; ++iteration) {
    curvature.gradient.setZero();
    curvature.precision.setZero();
    if (!posterior.add_curvature(x, value, curvature)) {
      break;
    }
    double damping = 0.01;
    do {
      curvature.precision.diagonal() += damping * prior_precision;
      damping *= 4;
    } while (!cholesky_factor(curvature.precision, factor) && damping < infinity);
    Eigen::VectorXd step = curvature.gradient;
    solve_lower(factor, step.data());
    solve_transposed(factor, step.data());
    if (step.dot(curvature.gradient) < 0.1) {
      x += step;
      break;
    }
    step *= std::min(1.0, radius / step.cwiseQuotient(scale).cwiseAbs().maxCoeff());
    radius *= 1.5;
    double trial = posterior.value(x + step);
    for (Index retreat = 1; retreat < newton_backtracks && !(trial > value); ++retreat) {
      step /= 3;
      trial = posterior.value(x + step);
    }
    if (!(trial > value)) {
      break;
    }
    x += step;
    if (trial - std::exchange(value, trial) < 0.01) {
      break;
    }
  }
  double log_root = 0;
  for (Index k = 0; k < size; ++k) {
    log_root += std::log(factor(k, k));
  }
  return {std::move(x), std::move(factor), log_root, std::max(value, -1e300) - log_root};
}

/// A mixture of normals at the modes that were found. Each has a wider twin for the tails.
class LaplaceMixture {
 public:
  /// Keeps `mode` unless it is one that is already known.
  void add(LaplaceMode mode) {
    const auto same = [&](const LaplaceMode& known) {
      return known.squared_distance(mode.centre.data()) < 1;
    };
    if (std::none_of(modes_.begin(), modes_.end(), same)) {
      modes_.push_back(std::move(mode));
    }
  }

  /// Weighs the modes by their mass, with a little for each in case that is wrong.
  void finish() {
    Eigen::ArrayXd masses(std::ssize(modes_));
    std::transform(modes_.begin(), modes_.end(), masses.data(),
                   [](const LaplaceMode& m) { return m.log_mass; });
    masses -= masses.maxCoeff();
    masses = exp_or_zero(masses);
    weights_ = 0.97 * masses / masses.sum() + 0.03 / static_cast<double>(masses.size());

    // In many dimensions a much wider normal would not overlap the posterior at all.
    const auto size = static_cast<double>(modes_.front().centre.size());
    width_ = 1 + 2 / std::sqrt(size);
    const double log_wide = std::log(wide_share) - size * std::log(width_);
    log_narrow_height_ = std::log(1 - wide_share) - log_wide;
    log_heights_ = weights_.log() + log_wide - 0.5 * size * log_two_pi;
    for (Index k = 0; k < weights_.size(); ++k) {
      log_heights_[k] += at(modes_, k).log_root;
    }
  }

  [[nodiscard]] Columns sample(Index count, Rng& rng) const {
    Columns points(modes_.front().centre.size(), count);
    for (Index j = 0; j < count; ++j) {
      Index chosen = 0;
      for (double u = rng.uniform(); chosen + 1 < weights_.size() && u > weights_[chosen];
           ++chosen) {
        u -= weights_[chosen];
      }
      const LaplaceMode& mode = at(modes_, chosen);
      const double width = rng.uniform() < wide_share ? width_ : 1;
      double* x = &points(0, j);
      std::generate_n(x, points.rows(), [&] { return width * rng.normal(); });
      solve_transposed(mode.root, x);
      std::transform(x, x + points.rows(), mode.centre.data(), x, std::plus{});
    }
    return points;
  }

  [[nodiscard]] Eigen::ArrayXd log_densities(const Columns& points) const {
    Eigen::ArrayXd logs(points.cols());
    for (Index j = 0; j < logs.size(); ++j) {
      logs[j] = log_density(&points(0, j));
    }
    return logs;
  }

 private:
  [[nodiscard]] double log_density(const double* x) const {
    // The wide twin falls more slowly, so it sets each mode's scale and the narrow one is a factor.
    const double shrink = 1 / (width_ * width_);
    double sum = -infinity;
    for (Index k = 0; k < weights_.size(); ++k) {
      const double exponent = -0.5 * at(modes_, k).squared_distance(x);
      const double log_wide = log_heights_[k] + shrink * exponent;
      if (log_wide > sum - 40 - log_narrow_height_) {
        const double term = log_wide + log_add_exp(0, log_narrow_height_ + (1 - shrink) * exponent);
        sum = k == 0 ? term : log_add_exp(sum, term);
      }
    }
    return sum;
  }

  static constexpr double wide_share = 0.15;

  std::vector<LaplaceMode> modes_;
  Eigen::ArrayXd weights_;
  double width_ = 1;              // of the wide twins
  Eigen::ArrayXd log_heights_;    // of each wide twin at its centre
  double log_narrow_height_ = 0;  // relative to that
};

}  // namespace infolith::detail
