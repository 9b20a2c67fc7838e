#pragma once

#include <optional>

#include <infolith/core/log_space.hpp>
#include <infolith/projection/finite.hpp>
#include <infolith/projection/gaussian.hpp>
#include <infolith/projection/moment_dual.hpp>

namespace infolith {

/// The distribution q that minimises KL(q || p) under a constraint on its moments.
template <class Distribution>
struct MomentProjection {
  MomentStatus status = MomentStatus::not_converged;
  std::optional<Distribution> distribution{};  ///< Present if solved.
  double cost = detail::infinity;              ///< KL(q || p) in nats, if solved.
  Eigen::VectorXd moments{};                   ///< Those of q, if solved.
  /// q is proportional to p exp(multipliers . statistics). They are large for a target on the
  /// boundary of what is possible. If infeasible, they are the direction in which it is out of
  /// reach.
  Eigen::VectorXd multipliers{};
  Index iterations = 0;
};

namespace detail {

/// A statistic that is constant but for rounding must not be scaled up until that matters.
[[nodiscard]] inline Eigen::VectorXd moment_scales(const Eigen::VectorXd& spreads,
                                                   const Eigen::VectorXd& magnitudes) {
  const Eigen::VectorXd scales = spreads.cwiseMax(1e-5 * magnitudes.cwiseAbs());
  return (scales.array() > 0).select(scales, 1.0);
}

/// Weighted points, tilted by their statistics.
template <class Real>
class TiltedPoints {
 public:
  using Scalar = Real;
  using Columns = Eigen::Matrix<Real, Eigen::Dynamic, Eigen::Dynamic, Eigen::ColMajor>;

  /// `offsets` has a row of statistics minus their targets for each point.
  TiltedPoints(Columns offsets, Eigen::VectorXd log_weights, const Eigen::VectorXd& target)
      : offsets_(std::move(offsets)),
        log_weights_(std::move(log_weights)),
        scales_(moment_scales(offsets_.cwiseAbs().colwise().maxCoeff().transpose(), target)) {
    offsets_.array().rowwise() /= scales_.transpose().array();
  }

  [[nodiscard]] const Eigen::VectorXd& scales() const { return scales_; }

  [[nodiscard]] Eigen::VectorXd weights(const Eigen::VectorXd& lambda) const {
    const Eigen::VectorXd logs = log_weights_ + offsets_ * lambda;
    const Eigen::VectorXd relative = exp_or_zero(logs.array() - logs.maxCoeff());
    return relative / relative.sum();
  }

  [[nodiscard]] Expansion cumulant(const Eigen::VectorXd& lambda, bool with_derivatives) const {
    Expansion result{log_sum_exp(log_weights_ + offsets_ * lambda), {}, {}};
    if (with_derivatives) {
      const Eigen::VectorXd tilted = weights(lambda);
      result.gradient = offsets_.transpose() * tilted;
      result.hessian = covariance(tilted, result.gradient);
    }
    return result;
  }

  [[nodiscard]] Hyperplane hyperplane(const Eigen::VectorXd& lambda) const {
    return {lambda, (offsets_ * lambda).maxCoeff()};
  }

 private:
  [[nodiscard]] Eigen::MatrixXd covariance(const Eigen::VectorXd& tilted,
                                           const Eigen::VectorXd& mean) const {
    Columns sum = Columns::Zero(mean.size(), mean.size());
    const Chunks chunks{offsets_.rows(), 512};
    for (Index chunk = 0; chunk < chunks.count(); ++chunk) {
      const auto [begin, size] = chunks[chunk];
      Columns centred = offsets_.middleRows(begin, size).rowwise() - mean.transpose();
      centred.array().colwise() *= tilted.segment(begin, size).array().sqrt().eval();
      sum.template selfadjointView<Eigen::Lower>().rankUpdate(centred.transpose());
    }
    return sum.template selfadjointView<Eigen::Lower>();
  }

  Columns offsets_;
  Eigen::VectorXd log_weights_;
  Eigen::VectorXd scales_;
};

/// A Gaussian, tilted by linear statistics of the given covariance and mean offset.
template <class Real>
class TiltedGaussian {
 public:
  using Scalar = Real;

  TiltedGaussian(const Eigen::MatrixXd& covariance, const Eigen::VectorXd& offset,
                 const Eigen::VectorXd& magnitudes)
      : scales_(moment_scales(covariance.diagonal().cwiseAbs().cwiseSqrt(), magnitudes)),
        covariance_(covariance.cwiseQuotient(scales_.lazyProduct(scales_.transpose()))),
        offset_(offset.cwiseQuotient(scales_)) {
    // Gram-Schmidt on the covariance leaves the combinations of statistics that cannot vary.
    std::vector<Eigen::VectorXd> varying;
    for (Index j = 0; j < offset_.size(); ++j) {
      Eigen::VectorXd combination = Eigen::VectorXd::Unit(offset_.size(), j);
      for (int pass = 0; pass < 2; ++pass) {
        const Eigen::VectorXd pulled = covariance_ * combination;
        for (const Eigen::VectorXd& earlier : varying) {
          combination -= earlier.dot(pulled) * earlier;
        }
      }
      const double variance = combination.dot(covariance_ * combination);
      if (variance > 1e-14 * combination.cwiseAbs2().dot(covariance_.diagonal())) {
        varying.emplace_back(combination / std::sqrt(variance));
      } else {
        constant_.push_back({j, std::move(combination)});
      }
    }
  }

  [[nodiscard]] const Eigen::VectorXd& scales() const { return scales_; }

  [[nodiscard]] Expansion cumulant(const Eigen::VectorXd& lambda, bool /*with_derivatives*/) const {
    const Eigen::VectorXd shift = covariance_ * lambda;
    return {lambda.dot(offset_ + 0.5 * shift), offset_ + shift, covariance_};
  }

  /// The part of `lambda` along the constant combinations; any other direction is unbounded.
  [[nodiscard]] Hyperplane hyperplane(const Eigen::VectorXd& lambda) const {
    Eigen::VectorXd direction = Eigen::VectorXd::Zero(lambda.size());
    for (const Constant& constant : constant_) {
      direction += lambda[constant.last] * constant.combination;
    }
    return {direction, direction.dot(offset_)};
  }

 private:
  struct Constant {
    Index last;  ///< The statistic that only this combination holds, with coefficient 1.
    Eigen::VectorXd combination;
  };

  Eigen::VectorXd scales_;
  Eigen::MatrixX<Real> covariance_;
  Eigen::VectorXd offset_;
  std::vector<Constant> constant_;
};

template <class Target>
[[nodiscard]] Eigen::VectorXd as_moments(const Checks& check, std::string_view name,
                                         const Target& target) {
  if constexpr (Arithmetic<Target>) {
    return Eigen::VectorXd::Constant(1, static_cast<double>(target));
  } else {
    return as_vector(check, name, target);
  }
}

inline void check_moment_problem(const Checks& check, const Eigen::VectorXd& target,
                                 const MomentOptions& options) {
  check.at_least("the size of target", target.size(), 1);
  check.at_most("the size of target", target.size(), 10'000);
  check.all_finite("target", target);
  check.non_negative("radius", options.radius);
  check.open_unit("tolerance", options.tolerance);
  check.at_least("max_iterations", options.max_iterations, 1);
}

/// `tilt` makes the distribution from the scaled multipliers.
template <class Family, class Tilt>
[[nodiscard]] auto solve_moments(const Family& family, const Eigen::VectorXd& target,
                                 const MomentOptions& options, const Tilt& tilt) {
  MomentDual<Family> dual(family, options);
  MomentProjection<decltype(tilt(target))> result{.status = dual.solve()};
  const bool infeasible = result.status == MomentStatus::infeasible;
  const Eigen::VectorXd lambda =
      infeasible ? family.hyperplane(dual.lambda()).direction : dual.lambda();
  result.iterations = dual.iterations();
  result.multipliers = lambda.cwiseQuotient(family.scales());
  if (result.status == MomentStatus::solved) {
    const Expansion cumulant = family.cumulant(lambda, true);
    result.distribution = tilt(lambda);
    result.cost = std::max(0.0, lambda.dot(cumulant.gradient) - cumulant.value);
    result.moments = target + cumulant.gradient.cwiseProduct(family.scales());
  }
  return result;
}

}  // namespace detail

/// The reweighting of `p` nearest to it under which `statistics(point)` has the mean `target`, or
/// one within `options.radius` of it. Both are a number, or vectors of one size.
/// An unreachable target is a status, not an exception.
/// @throws std::domain_error if a statistic is not finite at a point of positive weight.
template <FiniteDistribution P, std::invocable<const LatentOf<P>&> Statistics,
          class Target = std::vector<double>>
[[nodiscard]] MomentProjection<detail::Reweighted<P>> match_moments(
    const P& p, const Statistics& statistics, const Target& target,
    const MomentOptions& options = {}) {
  using Value = std::invoke_result_t<const Statistics&, const LatentOf<P>&>;
  static_assert(detail::Owning<Value>,
                "infolith: statistics returns an Eigen expression; add .eval()");
  using Family = detail::TiltedPoints<typename std::remove_cvref_t<decltype(p.weights())>::Scalar>;
  const detail::Checks check{"match_moments"};
  const Eigen::VectorXd goal = detail::as_moments(check, "target", target);
  detail::check_moment_problem(check, goal, options);

  const Eigen::VectorXd& weights = p.weights();
  std::vector<Index> positions;
  typename Family::Columns offsets((weights.array() > 0).count(), goal.size());
  Eigen::VectorXd log_weights(offsets.rows());
  detail::for_each_possible(p, [&](Index position, const auto& point) {
    const Eigen::VectorXd values = detail::as_moments(check, "statistics", statistics(point));
    check.size("the result of statistics", values.size(), goal.size());
    if (!values.allFinite()) {
      detail::throw_model_fault(check.function(), "a statistic is not finite at point ", position);
    }
    offsets.row(std::ssize(positions)) = values - goal;
    log_weights[std::ssize(positions)] = std::log(weights[position]);
    positions.push_back(position);
  });

  const Family family(std::move(offsets), std::move(log_weights), goal);
  return detail::solve_moments(family, goal, options, [&](const Eigen::VectorXd& lambda) {
    Eigen::VectorXd tilted = Eigen::VectorXd::Zero(weights.size());
    tilted(positions) = family.weights(lambda);
    return detail::reweighted(p, tilted);
  });
}

/// The Gaussian nearest to `p` whose mean m has `constraints` m = `target`, or lies within
/// `options.radius` of that. It keeps the covariance. Contradictory rows are a status.
/// @throws std::invalid_argument unless `constraints` has a row for each entry of `target` and a
/// column for each coordinate.
template <class Derived, class Target = std::vector<double>>
[[nodiscard]] MomentProjection<Gaussian> match_mean(const Gaussian& p,
                                                    const Eigen::MatrixBase<Derived>& constraints,
                                                    const Target& target,
                                                    const MomentOptions& options = {}) {
  using Matrix = detail::DoubleMatrixFor<Derived>;
  const detail::Checks check{"match_mean"};
  const Eigen::VectorXd goal = detail::as_moments(check, "target", target);
  detail::check_moment_problem(check, goal, options);
  check.size("target", goal.size(), constraints.rows());
  check.size("each row of constraints", constraints.cols(), p.dimension());
  const Matrix& rows = constraints.template cast<double>();
  check.all_finite("constraints", rows);

  detail::GaussianParts parts = detail::GaussianParts::of(p);
  Matrix covariance(rows.rows(), rows.rows());
  for (Index k = 0; k < rows.rows(); ++k) {
    covariance.col(k) = rows * parts.covariance_times(rows.row(k).transpose());
  }
  const Eigen::VectorXd magnitudes = rows.cwiseAbs().lazyProduct(p.mean().cwiseAbs());
  const detail::TiltedGaussian<typename Matrix::Scalar> family(
      covariance, rows * p.mean() - goal, magnitudes.cwiseMax(goal.cwiseAbs()));
  return detail::solve_moments(family, goal, options, [&](const Eigen::VectorXd& lambda) {
    const Eigen::VectorXd multipliers = lambda.cwiseQuotient(family.scales());
    parts.mean += parts.covariance_times(rows.transpose() * multipliers);
    return std::move(parts).assembled();
  });
}

}  // namespace infolith
