#pragma once

// The dual of a moment constraint (Altun and Smola 2006): minimise G(lambda) + radius |lambda|*,
// where G is the cumulant function of the statistics minus their targets.

#include <Eigen/Cholesky>

#include <infolith/projection/moment_dual.hpp>

namespace infolith::detail {

/// A function's value and first two derivatives at one point.
struct Expansion {
  double value = 0;
  Eigen::VectorXd gradient;
  Eigen::MatrixXd hessian;
};

/// `reach` is the greatest value of `direction` . (statistics - target) that is possible at all.
struct Hyperplane {
  Eigen::VectorXd direction;
  double reach = 0;
};

/// The distributions p exp(lambda . statistics), with the statistics divided by `scales`.
struct TiltedFamily {
  virtual ~TiltedFamily() = default;
  [[nodiscard]] virtual Expansion cumulant(const Eigen::VectorXd& lambda,
                                           bool with_derivatives) const = 0;
  [[nodiscard]] virtual Hyperplane hyperplane(const Eigen::VectorXd& lambda) const = 0;

  Eigen::VectorXd scales;
};

[[nodiscard]] inline double norm_of(const Eigen::VectorXd& x, Norm norm) {
  double total = 0;
  for (const double entry : x) {
    const double size = std::abs(entry);
    total = norm == Norm::max ? std::max(total, size)
                              : total + (norm == Norm::sum ? size : size * size);
  }
  return norm == Norm::euclidean ? std::sqrt(total) : total;
}

[[nodiscard]] inline Norm dual_of(Norm norm) {
  return norm == Norm::euclidean ? norm : norm == Norm::sum ? Norm::max : Norm::sum;
}

/// A norm with its kinks rounded off over the width `blur`. Its gradient stays in the dual ball.
[[nodiscard]] inline Expansion blurred_norm(const Eigen::VectorXd& x, Norm norm, double blur) {
  Expansion result{0, x, Eigen::MatrixXd::Zero(x.size(), x.size())};
  if (norm == Norm::sum) {
    for (Index k = 0; k < x.size(); ++k) {
      const double root = std::sqrt(x[k] * x[k] + blur * blur);
      result.value += root;
      result.gradient[k] /= root;
      result.hessian(k, k) = blur * blur / (root * root * root);
    }
    return result;
  }
  double width = blur;
  if (norm == Norm::euclidean) {
    result.value = width = std::hypot(norm_of(x, norm), blur);
    result.gradient /= width;
    result.hessian.setIdentity();
  } else {
    const double largest = norm_of(x, norm);
    double total = 0;
    for (Index k = 0; k < x.size(); ++k) {
      const double up = std::exp(std::max((x[k] - largest) / blur, -200.0));
      const double down = std::exp(std::max((-x[k] - largest) / blur, -200.0));
      result.gradient[k] = up - down;
      total += result.hessian(k, k) = up + down;
    }
    result.value = largest + blur * std::log(total);
    result.gradient /= total;
    result.hessian /= total;
  }
  for (Index k = 0; k < x.size(); ++k) {
    result.hessian.col(k) -= result.gradient[k] * result.gradient;
  }
  result.hessian /= width;
  return result;
}

/// Damped Newton steps on the dual, while the norm's blur shrinks. It stops on the duality gap or
/// on a separating hyperplane, so neither verdict depends on how it got there. A target on the
/// boundary needs no special case: the multipliers grow until the moments are within the tolerance.
class MomentDual {
 public:
  MomentDual(const TiltedFamily& family, const MomentOptions& options)
      : family_(family),
        options_(options),
        ball_(options.radius * family.scales.cwiseInverse()),
        lambda_(Eigen::VectorXd::Zero(ball_.size())) {}

  MomentStatus solve() {
    for (iterations_ = 0; iterations_ < options_.max_iterations; ++iterations_) {
      notify(options_.progress, {"matching moments", iterations_, options_.max_iterations});
      const Expansion cumulant = family_.cumulant(lambda_, true);
      if (is_solution(cumulant)) {
        polish(cumulant);
        return MomentStatus::solved;
      }
      if (is_separated()) {
        return MomentStatus::infeasible;
      }
      step(cumulant);
    }
    return MomentStatus::not_converged;
  }

  [[nodiscard]] const Eigen::VectorXd& lambda() const { return lambda_; }
  [[nodiscard]] Index iterations() const { return iterations_; }

 private:
  [[nodiscard]] double penalty(const Eigen::VectorXd& lambda) const {
    return norm_of(ball_.cwiseProduct(lambda), dual_of(options_.norm));
  }

  /// The duality gap: by how much the cost may differ from the least possible.
  [[nodiscard]] double gap(const Expansion& cumulant) const {
    return std::abs(lambda_.dot(cumulant.gradient) + penalty(lambda_));
  }

  [[nodiscard]] bool is_solution(const Expansion& cumulant) const {
    Eigen::VectorXd excess = family_.scales;
    for (Index k = 0; k < excess.size(); ++k) {
      excess[k] *= std::max(std::abs(cumulant.gradient[k]) - options_.tolerance, 0.0);
    }
    return norm_of(excess, options_.norm) <= options_.radius &&
           gap(cumulant) <= options_.tolerance * (1 + norm_of(lambda_, Norm::sum));
  }

  /// A few more steps while they close the gap, which large multipliers leave wider than the
  /// moments.
  void polish(Expansion cumulant) {
    for (int extra = 0; extra < 6 && gap(cumulant) > 1e-3 * options_.tolerance; ++extra) {
      const Eigen::VectorXd earlier = lambda_;
      const double earlier_gap = gap(cumulant);
      step(cumulant);
      cumulant = family_.cumulant(lambda_, true);
      if (!is_solution(cumulant) || gap(cumulant) >= earlier_gap) {
        lambda_ = earlier;
        return;
      }
      ++iterations_;
    }
  }

  [[nodiscard]] bool is_separated() const {
    const Hyperplane plane = family_.hyperplane(lambda_);
    return plane.reach + penalty(plane.direction) <
           -0.5 * options_.tolerance * norm_of(plane.direction, Norm::sum);
  }

  [[nodiscard]] Expansion blurred_penalty(const Eigen::VectorXd& lambda) const {
    Expansion result = blurred_norm(ball_.cwiseProduct(lambda), dual_of(options_.norm), blur_);
    for (Index k = 0; k < result.hessian.size(); ++k) {
      result.hessian(k) *= ball_[k / ball_.size()] * ball_[k % ball_.size()];
    }
    result.gradient = ball_.cwiseProduct(result.gradient);
    return result;
  }

  void step(const Expansion& cumulant) {
    const Expansion blurred = blurred_penalty(lambda_);
    const double value = cumulant.value + blurred.value;
    const Eigen::VectorXd gradient = cumulant.gradient + blurred.gradient;
    const Eigen::VectorXd direction =
        newton_direction(cumulant.hessian + blurred.hessian, gradient);
    const double decrement = -gradient.dot(direction);
    const double rounding = 8 * epsilon * (1 + std::abs(value) + norm_of(lambda_, Norm::sum));
    const auto falls = [&](double length) {
      const Eigen::VectorXd trial = lambda_ + length * direction;
      return family_.cumulant(trial, false).value + blurred_penalty(trial).value <=
             value - 0.1 * length * decrement + rounding;
    };
    double length = 1;
    while (length > 1e-30 && !falls(length)) {
      length /= 2;
    }
    lambda_ += length * direction;
    damping_ = std::clamp(damping_ * (length == 1 ? 0.1 : length < 0.01 ? 10 : 1), 1e-24, 1.0);
    if (decrement < 0.1 * blur_) {
      const double finest = 0.1 * options_.tolerance / static_cast<double>(lambda_.size());
      blur_ = std::max(0.2 * blur_, finest);
    }
  }

  /// Redundant statistics make the Hessian singular, so its diagonal is raised until it factorises.
  [[nodiscard]] Eigen::VectorXd newton_direction(Eigen::MatrixXd hessian,
                                                 const Eigen::VectorXd& gradient) const {
    Eigen::VectorXd downhill = -gradient;
    for (Index k = 0; k < gradient.size(); ++k) {
      hessian(k, k) += damping_;
    }
    for (double raise = 4 * epsilon; raise < 1; raise *= 10) {
      hessian.diagonal() *= 1 + raise;
      if (const Eigen::LLT<Eigen::MatrixXd> factor(hessian); factor.info() == Eigen::Success) {
        return factor.solve(downhill);
      }
    }
    return downhill;
  }

  const TiltedFamily& family_;
  const MomentOptions& options_;
  Eigen::VectorXd ball_;  ///< The radius, in each scaled statistic's units.
  Eigen::VectorXd lambda_;
  double blur_ = 1;
  double damping_ = 1e-3;
  Index iterations_ = 0;
};

}  // namespace infolith::detail
