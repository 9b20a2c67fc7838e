#pragma once

// Metropolis proposals fitted to a cloud of particles, which has a row for each particle.

#include <algorithm>
#include <cmath>
#include <vector>

#include <infolith/core/random.hpp>
#include <infolith/model/covariance.hpp>

namespace infolith::detail {

/// The scale on which one coordinate moves.
enum class Chart { whole, linear, log, logit };

[[nodiscard]] inline double spread_of(const Eigen::ArrayXd& x) {
  const double range = x.maxCoeff() - x.minCoeff();  // in its units no square overflows
  return range > 0 ? range * std::sqrt(((x - x.mean()) / range).square().mean()) : 0;
}

/// The logarithm of dx/dz at x, where z is the coordinate on the chart.
[[nodiscard]] inline Eigen::ArrayXd chart_log_slope(Chart chart, const Eigen::ArrayXd& x) {
  if (chart == Chart::log) {
    return x.log();
  }
  if (chart == Chart::logit) {
    return (x * (1 - x)).log();
  }
  return Eigen::ArrayXd::Zero(x.size());
}

[[nodiscard]] inline Eigen::ArrayXd onto_chart(Chart chart, const Eigen::ArrayXd& x) {
  if (chart == Chart::log) {
    return x.log();
  }
  if (chart == Chart::logit) {
    return (x / (1 - x)).log();
  }
  return x;
}

[[nodiscard]] inline Eigen::ArrayXd off_chart(Chart chart, const Eigen::ArrayXd& z) {
  if (chart == Chart::log) {
    return z.exp();
  }
  if (chart == Chart::logit) {
    return (1 + (-z).exp()).inverse();
  }
  return z;
}

/// The chart on which the values look most normal. A curved one must be better by a margin.
[[nodiscard]] inline Chart best_chart(const Eigen::ArrayXd& x) {
  Chart best = Chart::linear;
  double least_entropy = std::log(spread_of(x)) - 0.02;
  for (const Chart chart : {Chart::log, Chart::logit}) {
    if (x.minCoeff() > 1e-300 && (chart == Chart::log || x.maxCoeff() < 1)) {
      const double entropy =
          std::log(spread_of(onto_chart(chart, x))) + chart_log_slope(chart, x).mean();
      if (entropy < least_entropy) {
        least_entropy = entropy;
        best = chart;
      }
    }
  }
  return best;
}

/// The dot products of all pairs of columns, outside Eigen's threaded product.
[[nodiscard]] inline Columns column_products(const Eigen::ArrayXXd& table) {
  Columns products(table.cols(), table.cols());
  for (Index j = 0; j < table.cols(); ++j) {
    for (Index k = 0; k <= j; ++k) {
      products(j, k) = products(k, j) = (table.col(j) * table.col(k)).sum();
    }
  }
  return products;
}

/// A normal distribution fitted to rows. It factors their correlations, so that the scales of the
/// coordinates may differ by any amount.
class FittedNormal {
 public:
  /// `fallback` is the spread of any coordinate in which the rows all agree.
  FittedNormal(Eigen::ArrayXXd rows, const Eigen::ArrayXd& fallback)
      : mean_(rows.cols()), spread_(rows.cols()) {
    const auto count = static_cast<double>(rows.rows());
    const auto size = static_cast<double>(rows.cols());
    for (Index k = 0; k < rows.cols(); ++k) {
      const double spread = spread_of(rows.col(k));
      mean_[k] = spread > 0 ? rows.col(k).mean() : rows(0, k);
      spread_[k] = spread > 0 ? spread : fallback[k];
      rows.col(k) = (rows.col(k) - mean_[k]) * (spread > 0 ? 1 / spread : 0);
    }
    const Columns products = column_products(rows);
    // Few rows in many dimensions would confine the walk to their span.
    double shrinkage = count > 8 * size ? 1e-14 : size / (size + count);
    for (bool factored = false; !factored; shrinkage *= 100) {
      Columns shrunk = Columns::Zero(rows.cols(), rows.cols());
      if (shrinkage < 1) {
        shrunk = (1 - shrinkage) / count * products;
      }
      shrunk.diagonal().setOnes();
      factored = cholesky_factor(shrunk, factor_);
    }
  }

  [[nodiscard]] double mean(Index k) const { return mean_[k]; }

  /// Turns rows of standard normal draws into draws about 0.
  [[nodiscard]] Eigen::ArrayXXd coloured(Eigen::ArrayXXd rows) const {
    for (Index j = rows.cols() - 1; j >= 0; --j) {
      rows.col(j) *= factor_(j, j);
      for (Index k = 0; k < j; ++k) {
        rows.col(j) += factor_(j, k) * rows.col(k);
      }
      rows.col(j) *= spread_[j];
    }
    return rows;
  }

  /// Up to a constant.
  [[nodiscard]] Eigen::ArrayXd log_density(Eigen::ArrayXXd rows) const {
    Eigen::ArrayXd sum = Eigen::ArrayXd::Zero(rows.rows());
    for (Index j = 0; j < rows.cols(); ++j) {
      rows.col(j) = (rows.col(j) - mean_[j]) * (spread_[j] > 0 ? 1 / spread_[j] : 0);
      for (Index k = 0; k < j; ++k) {
        rows.col(j) -= factor_(j, k) * rows.col(k);
      }
      rows.col(j) /= factor_(j, j);
      sum -= 0.5 * rows.col(j).square();
    }
    return sum;
  }

 private:
  Eigen::ArrayXd mean_;
  Eigen::ArrayXd spread_;
  Columns factor_;
};

struct CloudProposal {
  Eigen::ArrayXXd points;
  Eigen::ArrayXd log_ratio;  ///< Hastings's correction, with the charts' Jacobians.
};

struct ProposalPlan {
  std::vector<Chart> charts;
  Eigen::ArrayXd fallback;   ///< See FittedNormal.
  bool independent = false;  ///< Draw from the fitted normal itself (Chopin 2002), or else walk.
  double scale = 1;          ///< Of a walk's steps.
};

/// Fills in the rows `run` of a proposal, on the charts.
inline void propose_rows(CloudProposal& proposal, Chunk run, const FittedNormal& normal,
                         const ProposalPlan& plan, Rng& rng) {
  auto rows = proposal.points.middleRows(run.begin, run.size);
  Eigen::ArrayXXd steps = normal.coloured(normal_matrix(run.size, rows.cols(), rng).array());
  if (plan.independent) {
    for (Index k = 0; k < steps.cols(); ++k) {
      steps.col(k) += normal.mean(k);
    }
    proposal.log_ratio.segment(run.begin, run.size) +=
        normal.log_density(rows) - normal.log_density(steps);
    rows = steps;
    return;
  }
  for (Index row = 0; row < run.size; ++row) {
    // Some short steps serve narrow modes and the body of a heavy-tailed cloud.
    const double length = plan.scale * (rng.uniform() < 0.15 ? std::exp(-5 * rng.uniform()) : 1);
    for (Index k = 0; k < rows.cols(); ++k) {
      const double step = length * steps(row, k);
      rows(row, k) +=
          at(plan.charts, k) == Chart::whole ? std::round(step + 0.3 * rng.normal()) : step;
    }
  }
}

/// A proposal for every particle. Each half of the cloud uses a fit to the other half: a fit to the
/// particle itself would shrink the cloud.
[[nodiscard]] inline CloudProposal propose_cloud(const Eigen::ArrayXXd& points,
                                                 const ProposalPlan& plan, Rng& rng) {
  CloudProposal proposal{points, Eigen::ArrayXd::Zero(points.rows())};
  Eigen::ArrayXd fallback = plan.fallback;
  for (Index k = 0; k < points.cols(); ++k) {
    const Chart chart = at(plan.charts, k);
    proposal.points.col(k) = onto_chart(chart, points.col(k));
    proposal.log_ratio -= chart_log_slope(chart, points.col(k));
    fallback[k] = chart == Chart::log || chart == Chart::logit ? 1 : fallback[k];
  }
  const Chunk first{0, points.rows() / 2};
  const Chunk second{first.size, points.rows() - first.size};
  const FittedNormal of_first(proposal.points.topRows(first.size), fallback);
  const FittedNormal of_second(proposal.points.bottomRows(second.size), fallback);
  propose_rows(proposal, first, of_second, plan, rng);
  propose_rows(proposal, second, of_first, plan, rng);
  for (Index k = 0; k < points.cols(); ++k) {
    proposal.points.col(k) = off_chart(at(plan.charts, k), proposal.points.col(k));
    proposal.log_ratio += chart_log_slope(at(plan.charts, k), proposal.points.col(k));
  }
  return proposal;
}

}  // namespace infolith::detail
