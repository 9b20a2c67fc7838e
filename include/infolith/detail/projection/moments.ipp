#pragma once

#include <infolith/detail/projection/moment_dual.hpp>
#include <infolith/projection/moments.hpp>

namespace infolith::detail {

/// The share of the magnitudes in a sum by which rounding may move it.
inline constexpr double moment_rounding = 64 * epsilon;

/// A statistic that is constant but for rounding must not be scaled up until that matters.
[[nodiscard]] inline double moment_scale(double spread, double magnitude) {
  return std::max(spread, 1e-5 * std::abs(magnitude));
}

/// The sum of |matrix(i, column) x[i]|.
[[nodiscard]] inline double absolute_dot(const Columns& matrix, Index column,
                                         const Eigen::VectorXd& x) {
  return flat(matrix.col(column)).cwiseProduct(x).cwiseAbs().sum();
}

/// Weighted points, tilted by their statistics.
class TiltedPoints final : public TiltedFamily {
 public:
  TiltedPoints(Columns offsets, Eigen::VectorXd log_weights, const Eigen::VectorXd& target,
               double tolerance)
      : offsets_(std::move(offsets)), tolerance_(tolerance) {
    const Eigen::VectorXd units = filled_vector(target.size(), [&](Index k) {
      const Magnitudes sizes = magnitudes_of(offsets_, k);
      spreads_.push_back(spread_of(sizes, target[k]));
      const double unit = std::max(spreads_.back().most, 1e-100 * sizes.greatest);  // no overflow
      return unit > 0 ? unit : 1;
    });
    terms = offsets_;
    divide_by(units);
    start = std::move(log_weights);
  }

  [[nodiscard]] static Eigen::VectorXd weights(const Tilt& tilt) {
    return exp_or_zero(tilt.state.array());
  }

  [[nodiscard]] Eigen::VectorXd recombine(const Tilt& tilt) override {
    return eliminate_above(far, weights(tilt).cwiseSqrt(), tilt.lambda);
  }

  [[nodiscard]] Tilt moved(const Tilt& from, const Eigen::VectorXd& step) const override {
    Tilt tilt{from.lambda + step, from.state + matrix_times(terms, step)};
    tilt.state.array() -= tilt.state.maxCoeff();  // first, or it could swallow the next term
    tilt.state.array() -= log_sum_exp(tilt.state);
    const Eigen::VectorXd tilted = weights(tilt);
    tilt.cost = dot(tilted, tilt.state) - dot(tilted, start);
    tilt.gradient = transposed_times(terms, tilted);
    tilt.misses = transposed_times(offsets_, tilted);
    tilt.allowances = filled_vector(offsets_.cols(), [&](Index k) {
      const double distance = absolute_dot(offsets_, k, tilted);
      return tolerance_ * std::clamp(distance, at(spreads_, k).least, at(spreads_, k).most) +
             moment_rounding * distance;
    });
    return tilt;
  }

  [[nodiscard]] double rise(const Tilt& from, const Eigen::VectorXd& step) const override {
    return log_sum_exp(Eigen::VectorXd(from.state + matrix_times(terms, step)));
  }

  [[nodiscard]] Columns hessian(const Tilt& tilt) const override {
    const Eigen::VectorXd tilted = weights(tilt);
    Columns sum = Columns::Zero(terms.cols(), terms.cols());
    const Chunks chunks{terms.rows(), 512};
    for (Index chunk = 0; chunk < chunks.count(); ++chunk) {
      const auto [begin, size] = chunks[chunk];
      Columns centred(terms.cols(), size);
      for (Index point = 0; point < size; ++point) {
        const double root = std::sqrt(tilted[begin + point]);
        for (Index k = 0; k < terms.cols(); ++k) {
          centred(k, point) = (terms(begin + point, k) - tilt.gradient[k]) * root;
        }
      }
      sum.selfadjointView<Eigen::Lower>().rankUpdate(centred);
    }
    return sum;
  }

  [[nodiscard]] Hyperplane hyperplane(const Tilt& tilt) const override {
    const Eigen::VectorXd normal = matrix_times(basis, tilt.lambda).cwiseAbs();
    return {tilt.lambda,
            matrix_times(terms, tilt.lambda).maxCoeff() + 0.5 * dot(normal, tilt.allowances)};
  }

 private:
  /// Beyond this many units, a point's square would take half the digits of the others' covariance.
  static constexpr double far = 1e4;

  /// The range of the distances from the target of which the tolerance is a share.
  struct Spread {
    double least;
    double most;
  };

  /// Far points must not loosen the tolerance, even if they are most of the points. Nor must one
  /// that all but hits the target tighten it beyond the target's own digits.
  [[nodiscard]] static Spread spread_of(const Magnitudes& sizes, double target) {
    const double ordinary = std::min(sizes.greatest, 10 * sizes.quartile);
    const double least = std::max(sizes.least, std::min(std::abs(target), ordinary));
    return {moment_scale(least, target), moment_scale(std::min(ordinary, 1e3 * least), target)};
  }

  Columns offsets_;
  std::vector<Spread> spreads_;
  double tolerance_;
};

/// A Gaussian, tilted by linear statistics. Which of their combinations cannot vary depends on the
/// rows alone, since the covariance is positive definite; it only decides the order of elimination.
class TiltedGaussian final : public TiltedFamily {
 public:
  /// `statistics` has a column of coefficients for each statistic.
  TiltedGaussian(const GaussianParts& parts, Columns statistics, Eigen::VectorXd target,
                 const MomentOptions& options)
      : statistics_(std::move(statistics)), target_(std::move(target)) {
    start = parts.mean;
    Eigen::VectorXd held = parts.mean;
    Eigen::VectorXd deviations = Eigen::VectorXd::Zero(held.size());
    for (Index place = 0; place < std::ssize(parts.free); ++place) {
      held[at(parts.free, place)] = 0;
      deviations[at(parts.free, place)] = parts.form->typical_deviation(place);
    }
    const Index count = target_.size();
    terms = filled_matrix(held.size(), count,
                          [&](Index j, Index k) { return statistics_(j, k) * deviations[j]; });
    const Eigen::VectorXd units = filled_vector(count, [&](Index k) {
      const double quartile = magnitudes_of(terms, k).quartile;
      return quartile > 0 ? quartile : 1;
    });
    // A wide prior must not excuse a contradiction, so the targets' own sizes limit the tolerance.
    slack_ = filled_vector(count, [&](Index k) {
      const double size = std::abs(target_[k]) + absolute_dot(statistics_, k, held);
      return options.tolerance * moment_scale(std::min(units[k], size + options.radius), size);
    });
    allowances_ = filled_vector(
        count, [&](Index k) { return slack_[k] > 0 ? slack_[k] : options.tolerance * units[k]; });

    divide_by(units);
    eliminate_above(0, Eigen::VectorXd::Ones(held.size()), Eigen::VectorXd::Zero(count));
    const Eigen::VectorXd rest = transposed_times(statistics_, held) - target_;
    constants_ = filled_vector(count, [&](Index k) { return settle(k, rest, options.radius); });
    combined_ = filled_matrix(held.size(), count, [&](Index j, Index k) {
      return deviations[j] > 0 ? terms(j, k) / deviations[j] : 0;
    });
    shifts_ = combined_;
    covariance_.resize(count, count);
    for (Index k = 0; k < count; ++k) {
      const Eigen::VectorXd shift = parts.covariance_times(combined_.col(k));
      shifts_.col(k) = shift;
      covariance_.col(k) = transposed_times(combined_, shift);
    }
  }

  [[nodiscard]] Tilt moved(const Tilt& from, const Eigen::VectorXd& step) const override {
    Tilt tilt{from.lambda + step, from.state + matrix_times(shifts_, step)};
    tilt.cost = 0.5 * dot(tilt.lambda, matrix_times(covariance_, tilt.lambda));
    // Chasing a narrow combination's rounding would keep disturbing the wide ones.
    tilt.gradient = filled_vector(target_.size(), [&](Index k) {
      const double mean = dot(combined_.col(k), tilt.state) + constants_[k];
      return std::abs(mean) > 4 * epsilon * absolute_dot(combined_, k, tilt.state) ? mean : 0;
    });
    tilt.misses = transposed_times(statistics_, tilt.state) - target_;
    tilt.allowances = filled_vector(target_.size(), [&](Index k) {
      return allowances_[k] + moment_rounding * absolute_dot(statistics_, k, tilt.state);
    });
    return tilt;
  }

  [[nodiscard]] double rise(const Tilt& from, const Eigen::VectorXd& step) const override {
    return dot(step, from.gradient) + 0.5 * dot(step, matrix_times(covariance_, step));
  }

  [[nodiscard]] Columns hessian(const Tilt& /*tilt*/) const override { return covariance_; }

  /// The part of lambda along the constant combinations; any other direction is unbounded.
  [[nodiscard]] Hyperplane hyperplane(const Tilt& tilt) const override {
    const Eigen::VectorXd direction = filled_vector(
        target_.size(), [&](Index k) { return covariance_(k, k) == 0 ? tilt.lambda[k] : 0; });
    const Eigen::VectorXd normal = matrix_times(basis, direction).cwiseAbs();
    return {direction, dot(direction, constants_) + 0.5 * dot(normal, slack_)};
  }

 private:
  /// Scales combination `k` to about 1 and returns its constant part, given the statistics' `rest`.
  /// If it cannot vary and is 0 within the tolerance, its own statistic is allowed that miss.
  double settle(Index k, const Eigen::VectorXd& rest, double radius) {
    double constant = dot(basis.col(k), rest);
    const double spread = magnitudes_of(terms, k).greatest;
    if (spread == 0 && std::abs(constant) <= absolute_dot(basis, k, slack_)) {
      allowances_[k] += std::abs(constant / basis(k, k));
      constant = 0;
    }
    const double ball = radius * magnitudes_of(basis, k).greatest;
    const double unit = spread > 0 ? spread : std::max(std::abs(constant), ball);
    if (unit == 0) {
      return 0;
    }
    divide(k, unit);
    return constant / unit;
  }

  Columns statistics_;
  Eigen::VectorXd target_;
  Eigen::VectorXd slack_;       ///< How far each target may be moved to remove a contradiction.
  Eigen::VectorXd allowances_;  ///< Before rounding.
  Columns combined_;            ///< Each combination's coefficients of the free coordinates.
  Eigen::VectorXd constants_;   ///< What the held coordinates and the targets add to each.
  Columns shifts_;              ///< How each multiplier moves the mean.
  Columns covariance_;
};

INFOLITH_ENGINE void check_moment_problem(const Checks& check, const Eigen::VectorXd& target,
                                          const MomentOptions& options) {
  check.at_least("the size of target", target.size(), 1);
  check.at_most("the size of target", target.size(), 10'000);
  check.all_finite("target", target);
  check.non_negative("radius", options.radius);
  check.open_unit("tolerance", options.tolerance);
  check.at_least("max_iterations", options.max_iterations, 1);
}

/// `distribution_of` makes the distribution from the final tilt.
template <class Make>
[[nodiscard]] auto solve_moments(TiltedFamily& family, const Eigen::VectorXd& target,
                                 const MomentOptions& options, const Make& distribution_of) {
  MomentDual dual(family, options);
  const Tilt& tilt = dual.tilt();
  MomentProjection<decltype(distribution_of(tilt))> result{.status = dual.solve()};
  const bool infeasible = result.status == MomentStatus::infeasible;
  result.iterations = dual.iterations();
  result.multipliers =
      matrix_times(family.basis, infeasible ? family.hyperplane(tilt).direction : tilt.lambda);
  if (result.status == MomentStatus::solved) {
    result.distribution = distribution_of(tilt);
    result.cost = std::max(0.0, tilt.cost);
    result.moments = target + tilt.misses;
  }
  return result;
}

INFOLITH_ENGINE MomentProjection<Eigen::VectorXd> tilt_points(Columns offsets,
                                                              Eigen::VectorXd log_weights,
                                                              const Eigen::VectorXd& target,
                                                              const MomentOptions& options) {
  TiltedPoints family(std::move(offsets), std::move(log_weights), target, options.tolerance);
  return solve_moments(family, target, options, TiltedPoints::weights);
}

INFOLITH_ENGINE MomentProjection<Gaussian> tilt_gaussian(const Checks& check, const Gaussian& p,
                                                         const Eigen::MatrixXd& rows,
                                                         const Eigen::VectorXd& target,
                                                         const MomentOptions& options) {
  check_moment_problem(check, target, options);
  check.size("target", target.size(), rows.rows());
  check.size("each row of constraints", rows.cols(), p.dimension());
  check.all_finite("constraints", rows);

  TiltedGaussian family(PartsAccess::of(p), rows.transpose(), target, options);
  return solve_moments(family, target, options, [&](const Tilt& tilt) {
    Gaussian tilted = p;
    PartsAccess::of(tilted).mean = tilt.state;
    return tilted;
  });
}

}  // namespace infolith::detail
