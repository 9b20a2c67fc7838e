#pragma once

// What importance sampling must know of a prior: that it has a density over the real numbers, where
// it lies, and by what constant its `log_density` is off, which would shift the whole bracket.

#include <algorithm>
#include <cmath>
#include <optional>
#include <vector>

#include <infolith/detail/laplace/chart.hpp>
#include <infolith/detail/numeric/filled.hpp>
#include <infolith/detail/routes/margins.hpp>

namespace infolith::detail {

/// A normal distribution g that is fitted to a prior, in a chart.
struct PriorFit {
  LatentChart chart;
  Eigen::VectorXd centre{};
  Eigen::VectorXd scale{};  ///< Of each coordinate, from its quartiles.
  Columns root{};           ///< Of the covariance.
  Columns precision{};
  double log_peak = 0;
  bool close = false;  ///< So close to the prior that a fit to a posterior may take it instead.

  /// Of the chart's coordinates.
  [[nodiscard]] double log_density(const double* u) const {
    double squares = 0;
    for (Index k = 0; k < centre.size(); ++k) {
      double across = precision(k, k) * (u[k] - centre[k]);
      for (Index j = k + 1; j < centre.size(); ++j) {
        across += 2 * precision(j, k) * (u[j] - centre[j]);
      }
      squares += across * (u[k] - centre[k]);
    }
    return log_peak - 0.5 * squares;
  }

  /// log(prior / g) at points of the chart, given the prior's log density of their latents.
  [[nodiscard]] Eigen::ArrayXd log_ratios(const Columns& points, Eigen::ArrayXd logs) const {
    for (Index j = 0; j < logs.size(); ++j) {
      const double normal = log_density(&points(0, j)) - chart.log_stretch(&points(0, j));
      logs[j] = std::isfinite(normal) ? logs[j] - normal : infinity;
    }
    return logs;
  }

  [[nodiscard]] Columns sample(Index count, Rng& rng) const {
    Columns points(centre.size(), count);
    for (Index j = 0; j < count; ++j) {
      points.col(j) = centre;
      for (Index k = 0; k < centre.size(); ++k) {
        points.col(j) += rng.normal() * root.col(k);
      }
    }
    return points;
  }
};

[[nodiscard]] inline std::vector<double> sorted_row(const Columns& points, Index row) {
  std::vector<double> values;
  for (Index j = 0; j < points.cols(); ++j) {
    if (std::isfinite(points(row, j))) {
      values.push_back(points(row, j));
    }
  }
  std::sort(values.begin(), values.end());
  return values;
}

/// `drawn` are draws of the prior, with their `quartiles` and their log densities. Far ones are
/// pulled in, so that the fit follows the bulk. Nothing if they lie in a subspace, as those from a
/// simplex do.
[[nodiscard]] inline std::optional<PriorFit> fit_prior(LatentChart chart, const Columns& drawn,
                                                       const Columns& quartiles,
                                                       const Eigen::ArrayXd& logs) {
  constexpr double farthest = 4.5;        // in units of the scale
  constexpr double thinnest = 1e-6;       // of the draws in any direction, in the same
  constexpr double close_variance = 0.2;  // of log(prior / g); the weights vary about as much more
  const Index size = drawn.rows();
  const Columns points = chart.to_chart(drawn);
  const Columns levels = chart.to_chart(quartiles);
  PriorFit fit{std::move(chart), Eigen::VectorXd(size), Eigen::VectorXd(size)};
  for (Index k = 0; k < size; ++k) {
    fit.centre[k] = levels(k, 1);
    fit.scale[k] = std::abs(levels(k, 2) - levels(k, 0)) / 1.349;
  }
  const double each = 1 / static_cast<double>(drawn.cols());
  Eigen::VectorXd mean = Eigen::VectorXd::Zero(size);
  Columns covariance = Columns::Zero(size, size);
  Eigen::VectorXd away(size);
  for (Index j = 0; j < drawn.cols(); ++j) {
    away = points.col(j) - fit.centre;
    if (const double reach = away.cwiseQuotient(fit.scale).cwiseAbs().maxCoeff();
        std::isfinite(away.sum())) {
      away *= farthest / std::max(reach, farthest);
      mean += each * away;
      for (Index k = 0; k < size; ++k) {
        covariance.col(k) += each * away[k] * away;
      }
    }
  }
  fit.centre += mean;
  for (Index k = 0; k < size; ++k) {
    covariance.col(k) -= mean[k] * mean;
  }
  if (!cholesky_factor(covariance, fit.root)) {
    return std::nullopt;
  }
  fit.precision = Columns::Identity(size, size);
  for (Index k = 0; k < size; ++k) {
    if (!(fit.root(k, k) > thinnest * fit.scale[k])) {
      return std::nullopt;
    }
    fit.log_peak -= std::log(fit.root(k, k)) + 0.5 * log_two_pi;
    solve_lower(fit.root, &fit.precision(0, k));
    solve_transposed(fit.root, &fit.precision(0, k));
  }
  fit.close = std::pow(mean_of(fit.log_ratios(points, logs)).error, 2) < close_variance * each;
  return fit;
}

/// Fits in a warped chart, if some coordinate gains by one, and then in the latent's own. None if
/// the prior is not smooth: its draws share a coordinate's value, as those of a count do.
[[nodiscard]] inline std::vector<PriorFit> fit_prior(const Checks& check, const Source& prior,
                                                     Rng& rng) {
  constexpr Index least_draws = 2048;
  constexpr Index most_draws = 16384;
  constexpr Index draws_per_particle = 16;  // a belief's draws repeat, but not more often than this
  const Index size = prior.draw(1, rng)->coordinates(check).rows();
  if (size == 0) {
    return {};
  }
  const Stored latents = prior.draw(std::clamp(4 * size * size, least_draws, most_draws), rng);
  const Columns drawn = latents->coordinates(check);
  LatentChart chart;
  Columns quartiles(size, 3);
  bool warped = false;
  for (Index axis = 0; axis < size; ++axis) {
    const std::vector<double> sorted = sorted_row(drawn, axis);
    std::vector<double> distinct = sorted;
    distinct.erase(std::unique(distinct.begin(), distinct.end()), distinct.end());
    if (std::ssize(distinct) * (prior.points ? draws_per_particle : 1) < drawn.cols()) {
      return {};
    }
    for (Index k = 0; k < quartiles.cols(); ++k) {
      quartiles(axis, k) = at(sorted, (k + 1) * std::ssize(sorted) / 4);
    }
    chart.axes.push_back(WarpChoice(prior, *latents, drawn, axis, sorted).best());
    warped = warped || !chart.axes.back().is_linear();
  }
  const Eigen::ArrayXd logs = log_priors(check, prior, *latents);
  std::optional<PriorFit> plain = fit_prior(LatentChart{}, drawn, quartiles, logs);
  std::vector<PriorFit> fits;
  if (std::optional<PriorFit> fit =
          warped && plain ? fit_prior(chart, drawn, quartiles, logs) : std::nullopt) {
    fits.push_back(std::move(*fit));
  }
  if (plain) {
    fits.push_back(std::move(*plain));
  }
  return fits;
}

}  // namespace infolith::detail
