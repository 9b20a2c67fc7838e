#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include <infolith/detail/projection/moment_dual.hpp>
#include <infolith/projection/moments.hpp>

namespace infolith::detail {

// Every product goes through these two, since each form of one is slow to compile.
[[nodiscard]] inline Eigen::VectorXd matrix_times(const Eigen::MatrixXd& a,
                                                  const Eigen::VectorXd& x) {
  return a * x;
}
[[nodiscard]] inline Eigen::VectorXd transposed_times(const Eigen::MatrixXd& a,
                                                      const Eigen::VectorXd& x) {
  return a.transpose() * x;
}

/// A statistic that is constant but for rounding must not be scaled up until that matters.
[[nodiscard]] inline double moment_scale(double spread, double magnitude) {
  const double scale = std::max(spread, 1e-5 * std::abs(magnitude));
  return scale > 0 ? scale : 1;
}

/// How far a statistic lies from its target at ordinary points, so that a far one cannot loosen the
/// tolerance. Far points on both sides may share the weight, and their rounding then sets a floor.
[[nodiscard]] inline double ordinary_spread(std::span<const double> offsets) {
  constexpr double most_medians = 10;
  constexpr double floor_for_rounding = 1e-5;
  constexpr double floor_for_overflow = 1e-30;
  std::vector<double> sizes;
  double above = 0;
  double below = 0;
  for (const double offset : offsets) {
    above = std::max(above, offset);
    below = std::max(below, -offset);
    if (offset != 0) {
      sizes.push_back(std::abs(offset));
    }
  }
  if (sizes.empty()) {
    return 0;
  }
  const auto median = sizes.begin() + (std::ssize(sizes) - 1) / 2;
  std::nth_element(sizes.begin(), median, sizes.end());
  const auto [nearer, farthest] = std::minmax(above, below);
  return std::max({std::min(farthest, most_medians * *median), floor_for_rounding * nearer,
                   floor_for_overflow * farthest});
}

/// Weighted points, tilted by their statistics.
class TiltedPoints final : public TiltedFamily {
 public:
  TiltedPoints(Eigen::MatrixXd offsets, Eigen::VectorXd log_weights, const Eigen::VectorXd& target)
      : offsets_(std::move(offsets)), log_weights_(std::move(log_weights)) {
    scales.resize(target.size());
    for (Index k = 0; k < scales.size(); ++k) {
      const Eigen::VectorXd column = offsets_.col(k);
      scales[k] = moment_scale(ordinary_spread({column.data(), to_size(column.size())}), target[k]);
      offsets_.col(k) /= scales[k];
    }
  }

  [[nodiscard]] Eigen::VectorXd weights(const Eigen::VectorXd& lambda) const {
    const Eigen::VectorXd logs = log_weights_ + matrix_times(offsets_, lambda);
    const Eigen::VectorXd relative = exp_or_zero(logs.array() - logs.maxCoeff());
    return relative / relative.sum();
  }

  [[nodiscard]] Expansion cumulant(const Eigen::VectorXd& lambda,
                                   bool with_derivatives) const override {
    Expansion result{
        log_sum_exp(Eigen::VectorXd(log_weights_ + matrix_times(offsets_, lambda))), {}, {}};
    if (with_derivatives) {
      const Eigen::VectorXd tilted = weights(lambda);
      result.gradient = transposed_times(offsets_, tilted);
      result.hessian = covariance(tilted, result.gradient);
    }
    return result;
  }

  [[nodiscard]] Hyperplane hyperplane(const Eigen::VectorXd& lambda) const override {
    return {lambda, matrix_times(offsets_, lambda).maxCoeff()};
  }

 private:
  [[nodiscard]] Eigen::MatrixXd covariance(const Eigen::VectorXd& tilted,
                                           const Eigen::VectorXd& mean) const {
    Eigen::MatrixXd sum = Eigen::MatrixXd::Zero(mean.size(), mean.size());
    const Chunks chunks{offsets_.rows(), 512};
    for (Index chunk = 0; chunk < chunks.count(); ++chunk) {
      const auto [begin, size] = chunks[chunk];
      Eigen::MatrixXd centred(mean.size(), size);
      for (Index point = 0; point < size; ++point) {
        const double root = std::sqrt(tilted[begin + point]);
        for (Index k = 0; k < mean.size(); ++k) {
          centred(k, point) = (offsets_(begin + point, k) - mean[k]) * root;
        }
      }
      sum.selfadjointView<Eigen::Lower>().rankUpdate(centred);
    }
    return sum.selfadjointView<Eigen::Lower>();
  }

  Eigen::MatrixXd offsets_;
  Eigen::VectorXd log_weights_;
};

/// A Gaussian, tilted by linear statistics of the given covariance and mean offset.
class TiltedGaussian final : public TiltedFamily {
 public:
  TiltedGaussian(const Eigen::MatrixXd& covariance, const Eigen::VectorXd& offset,
                 const Eigen::VectorXd& magnitudes) {
    scales = filled_vector(offset.size(), [&](Index k) {
      return moment_scale(std::sqrt(std::abs(covariance(k, k))), magnitudes[k]);
    });
    covariance_ = filled_matrix(scales.size(), scales.size(), [&](Index i, Index j) {
      return covariance(i, j) / (scales[i] * scales[j]);
    });
    offset_ = offset.cwiseQuotient(scales);
    // Gram-Schmidt on the covariance leaves the combinations of statistics that cannot vary.
    std::vector<Eigen::VectorXd> varying;
    for (Index j = 0; j < offset_.size(); ++j) {
      Eigen::VectorXd combination = Eigen::VectorXd::Unit(offset_.size(), j);
      for (int pass = 0; pass < 2; ++pass) {
        const Eigen::VectorXd pulled = matrix_times(covariance_, combination);
        for (const Eigen::VectorXd& earlier : varying) {
          combination -= earlier.dot(pulled) * earlier;
        }
      }
      const double variance = combination.dot(matrix_times(covariance_, combination));
      if (variance > 1e-14 * combination.cwiseAbs2().dot(covariance_.diagonal())) {
        varying.emplace_back(combination / std::sqrt(variance));
      } else {
        constant_.push_back({j, std::move(combination)});
      }
    }
  }

  [[nodiscard]] Expansion cumulant(const Eigen::VectorXd& lambda,
                                   bool /*with_derivatives*/) const override {
    const Eigen::VectorXd shift = matrix_times(covariance_, lambda);
    return {lambda.dot(Eigen::VectorXd(offset_ + 0.5 * shift)), offset_ + shift, covariance_};
  }

  /// The part of `lambda` along the constant combinations; any other direction is unbounded.
  [[nodiscard]] Hyperplane hyperplane(const Eigen::VectorXd& lambda) const override {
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

  Eigen::MatrixXd covariance_;
  Eigen::VectorXd offset_;
  std::vector<Constant> constant_;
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

/// `tilt` makes the distribution from the scaled multipliers.
template <class Tilt>
[[nodiscard]] auto solve_moments(const TiltedFamily& family, const Eigen::VectorXd& target,
                                 const MomentOptions& options, const Tilt& tilt) {
  MomentDual dual(family, options);
  MomentProjection<decltype(tilt(target))> result{.status = dual.solve()};
  const bool infeasible = result.status == MomentStatus::infeasible;
  const Eigen::VectorXd lambda =
      infeasible ? family.hyperplane(dual.lambda()).direction : dual.lambda();
  result.iterations = dual.iterations();
  result.multipliers = lambda.cwiseQuotient(family.scales);
  if (result.status == MomentStatus::solved) {
    const Expansion cumulant = family.cumulant(lambda, true);
    result.distribution = tilt(lambda);
    result.cost = std::max(0.0, lambda.dot(cumulant.gradient) - cumulant.value);
    result.moments = target + cumulant.gradient.cwiseProduct(family.scales);
  }
  return result;
}

INFOLITH_ENGINE MomentProjection<Eigen::VectorXd> tilt_points(Eigen::MatrixXd offsets,
                                                              Eigen::VectorXd log_weights,
                                                              const Eigen::VectorXd& target,
                                                              const MomentOptions& options) {
  const TiltedPoints family(std::move(offsets), std::move(log_weights), target);
  return solve_moments(family, target, options,
                       [&](const Eigen::VectorXd& lambda) { return family.weights(lambda); });
}

INFOLITH_ENGINE MomentProjection<Gaussian> tilt_gaussian(const Checks& check, const Gaussian& p,
                                                         const Eigen::MatrixXd& rows,
                                                         const Eigen::VectorXd& target,
                                                         const MomentOptions& options) {
  check_moment_problem(check, target, options);
  check.size("target", target.size(), rows.rows());
  check.size("each row of constraints", rows.cols(), p.dimension());
  check.all_finite("constraints", rows);

  Gaussian tilted = p;
  GaussianParts& parts = PartsAccess::of(tilted);
  Eigen::MatrixXd covariance(rows.rows(), rows.rows());
  for (Index k = 0; k < rows.rows(); ++k) {
    covariance.col(k) = matrix_times(rows, parts.covariance_times(rows.row(k)));
  }
  const Eigen::VectorXd magnitudes = matrix_times(rows.cwiseAbs(), p.mean().cwiseAbs());
  const TiltedGaussian family(covariance, matrix_times(rows, p.mean()) - target,
                              magnitudes.cwiseMax(target.cwiseAbs()));
  return solve_moments(family, target, options, [&](const Eigen::VectorXd& lambda) {
    const Eigen::VectorXd multipliers = lambda.cwiseQuotient(family.scales);
    parts.mean += parts.covariance_times(transposed_times(rows, multipliers));
    return std::move(tilted);
  });
}

}  // namespace infolith::detail
