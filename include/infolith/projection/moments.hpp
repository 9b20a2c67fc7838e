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

template <class Target>
[[nodiscard]] Eigen::VectorXd as_moments(const Checks& check, std::string_view name,
                                         const Target& target) {
  if constexpr (Arithmetic<Target>) {
    return Eigen::VectorXd::Constant(1, static_cast<double>(target));
  } else {
    return as_vector(check, name, target);
  }
}

INFOLITH_ENGINE void check_moment_problem(const Checks& check, const Eigen::VectorXd& target,
                                          const MomentOptions& options);

/// `offsets` has a row of statistics minus their targets for each point. The distribution in the
/// result is the points' new weights.
[[nodiscard]] INFOLITH_ENGINE MomentProjection<Eigen::VectorXd> tilt_points(
    Columns offsets, Eigen::VectorXd log_weights, const Eigen::VectorXd& target,
    const MomentOptions& options);

[[nodiscard]] INFOLITH_ENGINE MomentProjection<Gaussian> tilt_gaussian(
    const Checks& check, const Gaussian& p, const Eigen::MatrixXd& rows,
    const Eigen::VectorXd& target, const MomentOptions& options);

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
  const detail::Checks check{"match_moments"};
  const Eigen::VectorXd goal = detail::as_moments(check, "target", target);
  detail::check_moment_problem(check, goal, options);

  const Eigen::VectorXd& weights = p.weights();
  std::vector<Index> positions;
  detail::Columns offsets(std::count_if(weights.data(), weights.data() + weights.size(),
                                        [](double weight) { return weight > 0; }),
                          goal.size());
  Eigen::VectorXd log_weights(offsets.rows());
  detail::for_each_possible(p, [&](Index position, const auto& point) {
    const Eigen::VectorXd values = detail::as_moments(check, "statistics", statistics(point));
    check.size("the result of statistics", values.size(), goal.size());
    for (Index k = 0; k < goal.size(); ++k) {
      if (!std::isfinite(values[k])) {
        detail::throw_model_fault(check.function(), "a statistic is not finite at point ",
                                  position);
      }
      offsets(std::ssize(positions), k) = values[k] - goal[k];
    }
    log_weights[std::ssize(positions)] = std::log(weights[position]);
    positions.push_back(position);
  });

  auto found = detail::tilt_points(std::move(offsets), std::move(log_weights), goal, options);
  std::optional<detail::Reweighted<P>> distribution;
  if (found.distribution) {
    Eigen::VectorXd tilted = Eigen::VectorXd::Zero(weights.size());
    detail::set_entries(tilted, positions, *found.distribution);
    distribution = detail::reweighted(p, tilted);
  }
  return {found.status,
          std::move(distribution),
          found.cost,
          std::move(found.moments),
          std::move(found.multipliers),
          found.iterations};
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
  const detail::Checks check{"match_mean"};
  return detail::tilt_gaussian(check, p, constraints.template cast<double>(),
                               detail::as_moments(check, "target", target), options);
}

}  // namespace infolith

#ifndef INFOLITH_SEPARATE_COMPILATION
#include <infolith/detail/projection/moments.ipp>
#endif
