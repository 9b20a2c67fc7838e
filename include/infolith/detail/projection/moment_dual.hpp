#pragma once

// The dual of a moment constraint (Altun and Smola 2006): minimise G(lambda) + radius |lambda|*,
// where G is the cumulant function of the statistics minus their targets.

#include <infolith/detail/projection/elimination.hpp>
#include <infolith/model/covariance.hpp>
#include <infolith/projection/moment_dual.hpp>

namespace infolith::detail {

// Every product goes through these two, since each form of one is slow to compile.
[[nodiscard]] inline Eigen::VectorXd matrix_times(const Columns& a, const Eigen::VectorXd& x) {
  return a * x;
}
[[nodiscard]] inline Eigen::VectorXd transposed_times(const Columns& a, const Eigen::VectorXd& x) {
  return filled_vector(a.cols(), [&](Index k) { return dot(a.col(k), x); });
}

/// A function's value and first two derivatives at one point.
struct Expansion {
  double value = 0;
  Eigen::VectorXd gradient;
  Columns hessian;
};

/// One of the distributions p exp(lambda . combinations). Steps change `state` itself, because
/// working it out afresh from lambda can cancel more digits than the moments can spare.
struct Tilt {
  Eigen::VectorXd lambda;
  Eigen::VectorXd state;  ///< The points' log weights, or a Gaussian's mean.
  double cost = 0;
  Eigen::VectorXd gradient{};    ///< Of G: the combinations' means.
  Eigen::VectorXd misses{};      ///< The moments minus their targets, in the user's units.
  Eigen::VectorXd allowances{};  ///< How far each may miss.
};

/// `reach` is the greatest value of `direction` . combinations that is possible at all, with room
/// for the tolerance.
struct Hyperplane {
  Eigen::VectorXd direction;
  double reach = 0;
};

/// The tilts of one distribution by combinations of the statistics minus their targets.
struct TiltedFamily : Combinations {
  virtual ~TiltedFamily() = default;
  [[nodiscard]] virtual Tilt moved(const Tilt& from, const Eigen::VectorXd& step) const = 0;
  /// What a step adds to G.
  [[nodiscard]] virtual double rise(const Tilt& from, const Eigen::VectorXd& step) const = 0;
  /// Of G: the lower triangle of the combinations' covariance.
  [[nodiscard]] virtual Columns hessian(const Tilt& tilt) const = 0;
  [[nodiscard]] virtual Hyperplane hyperplane(const Tilt& tilt) const = 0;
  /// Chooses combinations that suit `tilt`, and returns its lambda in them.
  [[nodiscard]] virtual Eigen::VectorXd recombine(const Tilt& tilt) { return tilt.lambda; }

  Eigen::VectorXd start;  ///< The state of p.
};

[[nodiscard]] inline double norm_of(const Eigen::VectorXd& x, Norm norm) {
  double total = 0;
  for (const double entry : x) {
    const double size = std::abs(entry);
    total = norm == Norm::max   ? std::max(total, size)
            : norm == Norm::sum ? total + size
                                : std::hypot(total, size);
  }
  return total;
}

[[nodiscard]] inline Norm dual_of(Norm norm) {
  return norm == Norm::euclidean ? norm : norm == Norm::sum ? Norm::max : Norm::sum;
}

/// A norm with its kinks rounded off over the width `blur`. Its gradient stays in the dual ball.
[[nodiscard]] inline Expansion blurred_norm(const Eigen::VectorXd& x, Norm norm, double blur) {
  Expansion result{0, x, Columns::Zero(x.size(), x.size())};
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
    add_scaled(result.hessian.col(k), -result.gradient[k], result.gradient);
  }
  result.hessian /= width;
  return result;
}

/// Damped Newton steps on the dual, while the norm's blur shrinks. It stops on the duality gap or
/// on a separating hyperplane, so neither verdict depends on how it got there. A target on the
/// boundary needs no special case: the multipliers grow until the moments are within the tolerance.
class MomentDual {
 public:
  MomentDual(TiltedFamily& family, const MomentOptions& options)
      : family_(family),
        options_(options),
        tilt_{Eigen::VectorXd::Zero(family.basis.cols()), family.start} {}

  MomentStatus solve() {
    for (iterations_ = 0; iterations_ < options_.max_iterations; ++iterations_) {
      notify(options_.progress, {"matching moments", iterations_, options_.max_iterations});
      if (iterations_ % 16 == 0) {  // the weight may have moved to other far points
        tilt_.lambda = family_.recombine(tilt_);
        tilt_ = family_.moved(tilt_, Eigen::VectorXd::Zero(tilt_.lambda.size()));
      }
      if (is_separated()) {
        return MomentStatus::infeasible;
      }
      if (shortfall() <= 1) {
        return polish();
      }
      step();
    }
    return MomentStatus::not_converged;
  }

  [[nodiscard]] const Tilt& tilt() const { return tilt_; }
  [[nodiscard]] Index iterations() const { return iterations_; }

 private:
  [[nodiscard]] Eigen::VectorXd in_ball(const Eigen::VectorXd& lambda) const {
    return options_.radius * matrix_times(family_.basis, lambda);
  }
  [[nodiscard]] double penalty(const Eigen::VectorXd& lambda) const {
    return norm_of(in_ball(lambda), dual_of(options_.norm));
  }

  /// The share of their allowances that the moments, or the duality gap, use up. That gap is by how
  /// much the cost may differ from the least possible.
  [[nodiscard]] double shortfall() const {
    const Eigen::VectorXd multipliers = matrix_times(family_.basis, tilt_.lambda);
    double allowed_gap = options_.tolerance;
    double worst = 0;
    Eigen::VectorXd excess = tilt_.misses;
    for (Index k = 0; k < excess.size(); ++k) {
      const double miss = std::abs(tilt_.misses[k]);
      allowed_gap += std::abs(multipliers[k]) * tilt_.allowances[k];
      worst = miss <= worst * tilt_.allowances[k] ? worst : miss / tilt_.allowances[k];
      excess[k] = std::max(miss - tilt_.allowances[k], 0.0);
    }
    if (!(norm_of(excess, options_.norm) <= options_.radius)) {
      return infinity;
    }
    const double gap = std::abs(dot(tilt_.lambda, tilt_.gradient) + penalty(tilt_.lambda));
    if (options_.radius > 0) {
      const double outside = norm_of(tilt_.misses, options_.norm) - options_.radius;
      worst = std::min(1.0, outside / norm_of(tilt_.allowances, options_.norm));
    }
    return std::max(gap / allowed_gap, worst);
  }

  /// A few more steps while they help, so that the moments are met to rounding where they can be.
  MomentStatus polish() {
    for (int extra = 0; extra < 8 && (iterations_ == 0 || shortfall() > 1e-6); ++extra) {
      const Tilt earlier = tilt_;
      const double earlier_shortfall = shortfall();
      step();
      if (is_separated()) {
        return MomentStatus::infeasible;
      }
      if (!(shortfall() < earlier_shortfall)) {
        tilt_ = earlier;
        break;
      }
      ++iterations_;
    }
    return MomentStatus::solved;
  }

  [[nodiscard]] bool is_separated() const {
    const Hyperplane plane = family_.hyperplane(tilt_);
    return plane.reach + penalty(plane.direction) < 0;
  }

  [[nodiscard]] Expansion blurred_penalty(const Eigen::VectorXd& lambda) const {
    return options_.radius > 0 ? blurred_norm(in_ball(lambda), dual_of(options_.norm), blur_)
                               : Expansion{};
  }

  /// `matrix` times the map of `in_ball`, which is mostly zeros.
  [[nodiscard]] Columns times_ball(const Columns& matrix) const {
    Columns result = Columns::Zero(matrix.rows(), matrix.cols());
    for (Index k = 0; k < matrix.cols(); ++k) {
      for (Index j = 0; j < matrix.cols(); ++j) {
        if (family_.basis(j, k) != 0) {
          add_scaled(result.col(k), options_.radius * family_.basis(j, k), matrix.col(j));
        }
      }
    }
    return result;
  }

  /// The blurred dual at the present tilt, without G's value.
  [[nodiscard]] Expansion dual() const {
    const Expansion blurred = blurred_penalty(tilt_.lambda);
    Expansion result{blurred.value, tilt_.gradient, family_.hessian(tilt_)};
    if (options_.radius > 0) {
      add_scaled(result.gradient, options_.radius,
                 transposed_times(family_.basis, blurred.gradient));
      result.hessian += times_ball(times_ball(blurred.hessian).transpose());
    }
    return result;
  }

  void step() {
    const Expansion here = dual();
    const Eigen::VectorXd direction = newton_direction(here.hessian, here.gradient);
    const double decrement = -dot(here.gradient, direction);
    const double rounding = 8 * epsilon * (1 + here.value + tilt_.cost);
    const auto falls = [&](double length) {
      const Eigen::VectorXd trial = length * direction;
      return family_.rise(tilt_, trial) + blurred_penalty(tilt_.lambda + trial).value <=
             here.value - 0.1 * length * decrement + rounding;
    };
    double length = 1;
    while (length > 1e-150 && !falls(length)) {
      length /= 2;
    }
    tilt_ = family_.moved(tilt_, length * direction);
    damping_ = std::clamp(damping_ * (length == 1 ? 0.1 : length < 0.01 ? 10 : 1), 1e-24, 1.0);
    if (decrement < 0.1 * blur_) {
      const double finest = 0.1 * options_.tolerance / static_cast<double>(direction.size());
      blur_ = std::max(0.2 * blur_, finest);
    }
  }

  /// Redundant statistics make the Hessian singular, so its diagonal is raised until it factorises.
  [[nodiscard]] Eigen::VectorXd newton_direction(Columns hessian,
                                                 const Eigen::VectorXd& gradient) const {
    Eigen::VectorXd downhill = -gradient;
    Columns factor;
    for (double raise = 4 * epsilon, damping = damping_; raise < 1; raise *= 10, damping = 0) {
      for (Index k = 0; k < gradient.size(); ++k) {
        hessian(k, k) = (hessian(k, k) + damping) * (1 + raise);
      }
      if (cholesky_factor(hessian, factor)) {
        solve_lower(factor, downhill.data());
        solve_transposed(factor, downhill.data());
        break;
      }
    }
    return downhill;
  }

  TiltedFamily& family_;
  const MomentOptions& options_;
  Tilt tilt_;
  double blur_ = 1;
  double damping_ = 1e-3;
  Index iterations_ = 0;
};

}  // namespace infolith::detail
