#pragma once

// The default move: Metropolis sweeps over all particles until they have forgotten their start.

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <optional>
#include <vector>

#include <infolith/detail/belief/cloud_proposal.hpp>

namespace infolith::detail {

/// Particles as rows, with two columns of log densities: of the prior and the earlier outcomes, and
/// of the newest outcome.
struct Cloud {
  Eigen::ArrayXXd points;
  Eigen::ArrayXXd densities;
};

/// Measures how well a cloud remembers where each particle started.
class CloudMemory {
 public:
  explicit CloudMemory(Eigen::ArrayXXd start)
      : start_(std::move(start)), low_(start_.cols()), high_(start_.cols()) {
    const Index tail = start_.rows() / 20;
    for (Index k = 0; k < start_.cols(); ++k) {
      Eigen::ArrayXd values = start_.col(k);
      std::nth_element(values.begin(), values.begin() + tail, values.end());
      low_[k] = values[tail];
      std::nth_element(values.begin(), values.end() - 1 - tail, values.end());
      high_[k] = values[values.size() - 1 - tail];
    }
  }

  /// The correlation of a coordinate with its start, with the tails clipped; nothing if the
  /// particles started at one value.
  [[nodiscard]] std::optional<double> correlation(const Eigen::ArrayXXd& now, Index k) const {
    if (low_[k] == high_[k]) {
      return std::nullopt;
    }
    const Eigen::ArrayXd before = start_.col(k).max(low_[k]).min(high_[k]);
    const Eigen::ArrayXd after = now.col(k).max(low_[k]).min(high_[k]);
    const Eigen::ArrayXd standard = (before - before.mean()) / spread_of(before);
    return (standard * (after - after.mean())).mean() / spread_of(after);
  }

 private:
  Eigen::ArrayXXd start_;
  Eigen::ArrayXd low_;
  Eigen::ArrayXd high_;
};

struct MoveTally {
  Index sweeps = 0;
  double acceptance = 0;  ///< Summed over the sweeps.
  bool stuck = false;     ///< Most particles are still the copies that resampling made.
};

/// Lives for one update, so that a resumed belief needs no tuning to be saved.
class AdaptiveMove {
 public:
  /// Gives the two columns of a Cloud's densities for any rows.
  using Evaluate = std::function<Eigen::ArrayXXd(const Eigen::ArrayXXd&)>;

  /// `points` are the particles before any resampling.
  AdaptiveMove(const Eigen::ArrayXXd& points, Evaluate evaluate) : evaluate_(std::move(evaluate)) {
    straight_.fallback.resize(points.cols());
    for (Index k = 0; k < points.cols(); ++k) {
      const bool whole = (points.col(k) == points.col(k).floor()).all();
      straight_.charts.push_back(whole ? Chart::whole : Chart::linear);
      straight_.fallback[k] = whole ? 0 : 0.1 * spread_of(points.col(k));
      any_whole_ = any_whole_ || whole;
    }
    scales_.fill(2.38 / std::sqrt(static_cast<double>(std::max<Index>(points.cols(), 1))));
  }

  /// Makes `steps` sweeps, or by default as many as the particles need.
  void run(Cloud& cloud, double temperature, std::optional<Index> steps, MoveTally& tally,
           Rng& rng) {
    const CloudMemory memory(cloud.points);
    const Index most = steps.value_or(std::min<Index>(20 + 10 * cloud.points.cols(), 600));
    Eigen::ArrayXd unmoved = Eigen::ArrayXd::Ones(cloud.points.rows());
    bool independent_pays = !any_whole_;
    for (Index sweep = 0; sweep < most; ++sweep) {
      // Straight sweeps cross the edge of a chart that the posterior does not respect.
      const bool straight = sweep % 4 == 3;
      ProposalPlan plan = straight ? straight_ : charted(cloud.points);
      plan.independent = sweep % 2 == 0 && (independent_pays || (!any_whole_ && sweep % 16 == 0));
      double& scale = scales_[straight ? 1 : 0];
      plan.scale = scale;
      const double rate =
          accept(cloud, propose_cloud(cloud.points, plan, rng), temperature, unmoved, rng);
      if (plan.independent) {
        independent_pays = rate > 0.05;
      } else {
        scale = std::clamp(scale * std::exp(3 * (rate - 0.35)), 1e-12, 100.0);
      }
      ++tally.sweeps;
      tally.acceptance += rate;
      if (!steps && sweep > 0 && unmoved.mean() < 0.1 && forgot(memory, cloud.points)) {
        break;
      }
    }
    tally.stuck = unmoved.mean() > 0.5 && !steps;
  }

 private:
  [[nodiscard]] ProposalPlan charted(const Eigen::ArrayXXd& points) const {
    ProposalPlan plan = straight_;
    for (Index k = 0; k < points.cols(); ++k) {
      if (at(plan.charts, k) != Chart::whole) {
        at(plan.charts, k) = best_chart(points.col(k));
      }
    }
    return plan;
  }

  /// Returns the share of the proposals that were accepted.
  double accept(Cloud& cloud, const CloudProposal& proposal, double temperature,
                Eigen::ArrayXd& unmoved, Rng& rng) const {
    const Eigen::ArrayXXd fresh = evaluate_(proposal.points);
    const Eigen::ArrayXd log_odds = fresh.col(0) - cloud.densities.col(0) + proposal.log_ratio +
                                    temperature * (fresh.col(1) - cloud.densities.col(1));
    double accepted = 0;
    for (Index row = 0; row < log_odds.size(); ++row) {
      if (log_odds[row] >= 0 || rng.uniform() < std::exp(log_odds[row])) {
        cloud.points.row(row) = proposal.points.row(row);
        cloud.densities.row(row) = fresh.row(row);
        unmoved[row] = 0;
        ++accepted;
      }
    }
    return accepted / static_cast<double>(log_odds.size());
  }

  [[nodiscard]] bool forgot(const CloudMemory& memory, const Eigen::ArrayXXd& points) const {
    const double allowed = 0.2 + 2 / std::sqrt(static_cast<double>(points.rows()));
    for (Index k = 0; k < points.cols(); ++k) {
      const double if_collapsed = straight_.fallback[k] > 0 ? 1 : 0;
      if (!(memory.correlation(points, k).value_or(if_collapsed) < allowed)) {
        return false;
      }
    }
    return true;
  }

  Evaluate evaluate_;
  ProposalPlan straight_;
  bool any_whole_ = false;
  std::array<double, 2> scales_{};  // of charted and of straight walks
};

}  // namespace infolith::detail
