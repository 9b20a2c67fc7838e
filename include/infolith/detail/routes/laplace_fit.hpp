#pragma once

#include <algorithm>
#include <cmath>
#include <functional>
#include <optional>
#include <utility>
#include <vector>

#include <Eigen/Cholesky>

#include <infolith/core/log_space.hpp>
#include <infolith/core/random.hpp>

namespace infolith::detail {

/// The gradient of a log density and minus its Hessian, of which the lower triangle counts.
struct Curvature {
  Eigen::VectorXd gradient;
  Eigen::MatrixXd precision;
};

/// Adds the curvature of `f` at `x`, where it is `centre`, by differences. False if a step leaves
/// the support.
template <class Function>
[[nodiscard]] bool add_differences(const Function& f, Eigen::VectorXd x, double centre,
                                   const Eigen::VectorXd& steps, Curvature& curvature) {
  Eigen::VectorXd above(x.size());
  for (Index k = 0; k < x.size(); ++k) {
    const double own = x[k];
    x[k] = own - steps[k];
    const double below = f(x);
    x[k] = own + steps[k];
    above[k] = f(x);
    curvature.gradient[k] += (above[k] - below) / (2 * steps[k]);
    curvature.precision(k, k) += (2 * centre - above[k] - below) / (steps[k] * steps[k]);
    for (Index j = 0; j < k; ++j) {
      const double other = std::exchange(x[j], x[j] + steps[j]);
      curvature.precision(k, j) += (above[k] + above[j] - centre - f(x)) / (steps[k] * steps[j]);
      x[j] = other;
    }
    x[k] = own;
  }
  return curvature.gradient.allFinite() && curvature.precision.allFinite();
}

/// A normal approximation at one mode.
struct LaplaceMode {
  Eigen::VectorXd centre;
  Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>
      root;             ///< Upper triangular; root^T root is the precision.
  double log_root = 0;  ///< log det root
  double log_mass = 0;

  [[nodiscard]] double squared_distance(const Eigen::VectorXd& x) const {
    double sum = 0;
    for (Index k = 0; k < x.size(); ++k) {
      const Index rest = x.size() - k;
      sum += std::pow(root.row(k).tail(rest).dot(x.tail(rest) - centre.tail(rest)), 2);
    }
    return sum;
  }
};

inline constexpr Index newton_iterations = 25;
inline constexpr Index newton_backtracks = 8;

/// Climbs a log posterior by Newton's method, damped in units of the prior's `scale`. It need not
/// arrive: a poor fit costs samples and never correctness.
///
/// The posterior has `value(x)`, and `add_curvature(x, value, curvature)` that returns false at the
/// edge of the support. It is only asked for the curvature at the last point that it valued.
template <class Posterior>
[[nodiscard]] LaplaceMode fit_mode(Posterior& posterior, Eigen::VectorXd x,
                                   const Eigen::VectorXd& scale) {
  using Matrix = Eigen::MatrixX<typename Posterior::Scalar>;
  const Index size = x.size();
  double value = posterior.value(x);
  Eigen::LLT<Matrix> factor(Matrix(scale.array().square().inverse().matrix().asDiagonal()));
  Curvature curvature{Eigen::VectorXd(size), Matrix(size, size)};
  double radius = 2;
  for (Index iteration = 0; iteration < newton_iterations && value > -infinity; ++iteration) {
    curvature.gradient.setZero();
    curvature.precision.setZero();
    if (!posterior.add_curvature(x, value, curvature)) {
      break;
    }
    double damping = 0.01;
    do {
      curvature.precision.diagonal().array() += damping / scale.array().square();
      damping *= 4;
    } while (factor.compute(curvature.precision).info() != Eigen::Success && damping < infinity);
    Eigen::VectorXd step = factor.solve(curvature.gradient);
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
  const double log_root = factor.matrixLLT().diagonal().array().log().sum();
  return {std::move(x), factor.matrixU(), log_root, std::max(value, -1e300) - log_root};
}

/// A mixture of normals at the modes that were found. Each has a wider twin for the tails.
class LaplaceMixture {
 public:
  /// Keeps `mode` unless it is one that is already known.
  void add(LaplaceMode mode) {
    const auto same = [&](const LaplaceMode& known) {
      return known.squared_distance(mode.centre) < 1;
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
    masses = exp_or_zero(masses - masses.maxCoeff());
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

  [[nodiscard]] Eigen::VectorXd sample(Rng& rng) const {
    Index chosen = 0;
    for (double u = rng.uniform(); chosen + 1 < weights_.size() && u > weights_[chosen]; ++chosen) {
      u -= weights_[chosen];
    }
    const LaplaceMode& mode = at(modes_, chosen);
    const Index size = mode.centre.size();
    const double width = rng.uniform() < wide_share ? width_ : 1;
    Eigen::VectorXd x(size);
    for (Index k = size - 1; k >= 0; --k) {
      const Index rest = size - 1 - k;
      x[k] =
          (width * rng.normal() - mode.root.row(k).tail(rest).dot(x.tail(rest))) / mode.root(k, k);
    }
    x += mode.centre;
    return x;
  }

  [[nodiscard]] double log_density(const Eigen::VectorXd& x) const {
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

 private:
  static constexpr double wide_share = 0.15;

  std::vector<LaplaceMode> modes_;
  Eigen::ArrayXd weights_;
  double width_ = 1;              // of the wide twins
  Eigen::ArrayXd log_heights_;    // of each wide twin at its centre
  double log_narrow_height_ = 0;  // relative to that
};

}  // namespace infolith::detail
