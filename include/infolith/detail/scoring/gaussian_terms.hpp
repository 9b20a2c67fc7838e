#pragma once

// Simulated terms for Gaussian noise, by the Gauss transform. Each experiment runs twice, with its
// noise and with the negative of it, which cancels most of the error where the information is
// small.
//
// Over a sample, an outcome's term is its own point's log ratio, whose scatter also shows the
// sample's error. An exact pool has no such error, and takes the far steadier
// I(x; y) = E[-log p(x) - H(x | y)] instead, or the same within the class of x.

#include <cmath>
#include <vector>

#include <infolith/core/log_space.hpp>
#include <infolith/detail/density/mixture.hpp>
#include <infolith/detail/scoring/normal_control.hpp>
#include <infolith/detail/scoring/score.hpp>
#include <infolith/detail/scoring/true_points.hpp>

namespace infolith::detail {

/// The predictions of two sets of outputs, as if one measurement gave them all.
[[nodiscard]] inline GaussPoints stacked(const GaussPoints& earlier, GaussPoints later) {
  const auto stack = [](const Columns& top, Columns& bottom) {
    if (top.size() > 0) {
      Columns both(top.rows() + bottom.rows(), top.cols());
      for (Index k = 0; k < both.cols(); ++k) {
        std::copy_n(&bottom(0, k), bottom.rows(), std::copy_n(&top(0, k), top.rows(), &both(0, k)));
      }
      bottom = std::move(both);
    }
  };
  stack(earlier.centres, later.centres);
  stack(earlier.precisions, later.precisions);
  return later;
}

class GaussianTerms {
 public:
  /// It refers to the pool.
  GaussianTerms(const Pool& pool, GaussPoints points)
      : pool_(pool), points_(std::move(points)), control_(pool, points_) {
    std::vector<Indices> members(to_size(pool.class_weights.size()));
    Indices all;
    for (Index k = 0; k < pool.size(); ++k) {
      if (pool.weights[k] > 0) {
        at(members, at(pool.classes, k)).push_back(k);
        all.push_back(k);
      }
    }
    for (const Indices& alike : members) {
      by_class_.push_back(alike.empty() ? GaussSums{} : sums_over(alike));
    }
    if (members.size() > 1 && pool.subject == Subject::target) {
      whole_ = sums_over(all);
    }
  }

  [[nodiscard]] const GaussPoints& points() const { return points_; }

  /// Output r of all experiments takes its noise from stream r of `key`.
  [[nodiscard]] SimulatedTerms operator()(const TruePoints& truth, std::uint64_t key) const {
    const Indices& sources = truth.sources;
    const Index count = std::ssize(sources);
    Eigen::ArrayXd own = Eigen::ArrayXd::Zero(2 * count);
    const Columns outcomes = simulate_pairs(sources, key, own);
    const bool by_entropy = pool_.exact && pool_.subject != Subject::target;
    const Eigen::ArrayXd in_class = class_sums(sources, outcomes, by_entropy);
    if (by_entropy) {
      SimulatedTerms result(truth.weights);
      for (Index k = 0; k < count; ++k) {
        const Index point = at(sources, k);
        result.terms[k] =
            std::log(pool_.class_weights[at(pool_.classes, point)] / pool_.weights[point]) -
            (in_class[2 * k] + in_class[2 * k + 1]) / 2;
      }
      control_.apply(outcomes, result.terms);
      return result;
    }
    const Eigen::ArrayXd in_pool = whole_ ? whole_(outcomes, false).log_totals() : in_class;
    const Eigen::ArrayXd log_class_weights = pool_.class_weights.log();
    const Eigen::ArrayXd odds = exp_or_zero(own - in_class);
    SimulatedTerms result(truth.weights);
    for (Index k = 0; k < count; ++k) {
      const Index point = at(sources, k);
      const Index label = at(pool_.classes, point);
      for (const Index i : {2 * k, 2 * k + 1}) {
        result.terms[k] +=
            0.5 * information_about(pool_.subject,
                                    {own[i], in_class[i] - log_class_weights[label], in_pool[i]});
        result.shares_after[k] += 0.5 * pool_.weights[point] * odds[i];
      }
      result.shares_before[k] = pool_.weights[point] / pool_.class_weights[label];
      if (result.shares_after[k] > telling_share) {
        result.distances[k] = distance(point, pool_.unrelated_to(point));
      }
    }
    result.directions = std::min(pool_.directions, points_.centres.rows());
    return result;
  }

 private:
  /// Half the squared distance between two predictions, in units of the first one's noise.
  [[nodiscard]] double distance(Index point, Index other) const {
    double squares = 0;
    for (Index row = 0; row < points_.centres.rows(); ++row) {
      const double precision = points_.precisions.size() > 0 ? points_.precisions(row, point) : 1;
      squares +=
          std::pow((points_.centres(row, point) - points_.centres(row, other)) * precision, 2);
    }
    return squares / 2;
  }

  [[nodiscard]] GaussSums sums_over(IndexSpan members) const {
    Eigen::ArrayXd log_weights(std::ssize(members));
    std::transform(members.begin(), members.end(), log_weights.data(), [&](Index k) {
      return std::max(pool_.weights[k], std::numeric_limits<double>::min());
    });
    log_weights = log_weights.log();
    if (log_weights.size() == pool_.size()) {
      return gauss_sums(points_, log_weights, 1, pool_.device);
    }
    return gauss_sums(
        {columns_at(points_.centres, members), columns_at(points_.precisions, members)},
        log_weights, 1, pool_.device);
  }

  /// Columns 2k and 2k + 1 belong to experiment k. Their log densities are added to `own`.
  [[nodiscard]] Columns simulate_pairs(IndexSpan sources, std::uint64_t key,
                                       Eigen::ArrayXd& own) const {
    const bool varies = points_.precisions.size() > 0;
    Columns outcomes(points_.centres.rows(), own.size());
    for (Index row = 0; row < outcomes.rows(); ++row) {
      Rng rng = Rng::stream(key, row);
      for (Index k = 0; k < std::ssize(sources); ++k) {
        const double centre = points_.centres(row, at(sources, k));
        const double precision = varies ? points_.precisions(row, at(sources, k)) : 1;
        double noise = varies ? rng.normal() / precision : rng.normal();
        for (const Index i : {2 * k, 2 * k + 1}) {
          outcomes(row, i) = centre + std::exchange(noise, -noise);
          const double residual = (outcomes(row, i) - centre) * precision;  // as it was rounded
          own[i] -= 0.5 * residual * residual;
        }
      }
    }
    for (Index i = 0; varies && i < own.size(); i += 2) {
      const double log_peak =
          log_of_product(&points_.precisions(0, at(sources, i / 2)), outcomes.rows());
      own[i] += log_peak;
      own[i + 1] += log_peak;
    }
    return outcomes;
  }

  /// For each outcome, the logarithm of its weighted densities summed over its own point's class,
  /// or the entropy of their shares.
  [[nodiscard]] Eigen::ArrayXd class_sums(IndexSpan sources, const Columns& outcomes,
                                          bool entropies) const {
    const auto sum = [&](std::size_t label, const Columns& some) {
      const BlockSums sums = by_class_[label](some, entropies);
      return entropies ? sums.entropies : sums.log_totals();
    };
    if (by_class_.size() == 1) {
      return sum(0, outcomes);
    }
    std::vector<Indices> columns(by_class_.size());
    for (Index i = 0; i < outcomes.cols(); ++i) {
      at(columns, at(pool_.classes, at(sources, i / 2))).push_back(i);
    }
    Eigen::ArrayXd logs(outcomes.cols());
    for (std::size_t label = 0; label < columns.size(); ++label) {
      if (!columns[label].empty()) {
        const Eigen::ArrayXd totals = sum(label, columns_at(outcomes, columns[label]));
        for (Index k = 0; k < totals.size(); ++k) {
          logs[at(columns[label], k)] = totals[k];
        }
      }
    }
    return logs;
  }

  const Pool& pool_;
  GaussPoints points_;
  NormalControl control_;
  std::vector<GaussSums> by_class_;
  GaussSums whole_;  // only where the subject needs it beside the classes
};

}  // namespace infolith::detail
