#pragma once

// What an outcome says of a real target within its cells. In the long tail of a skewed target, one
// cell may span hundreds of times the noise, and no halving shows how much is left there.

#include <algorithm>
#include <cmath>
#include <numbers>
#include <vector>

#include <infolith/detail/scoring/classes.hpp>

namespace infolith::detail {

class CellTrends {
 public:
  CellTrends() = default;

  /// It looks at the first few points of each cell whose weight counts.
  CellTrends(const Columns& targets, const Indices& classes, const Eigen::ArrayXd& weights) {
    constexpr Index most_points = 64;
    constexpr Index least_points = 8;
    const double least_weight = 0.1 * weights.square().sum();
    std::vector<Indices> members(to_size(class_count(classes)));
    std::vector<double> shares(members.size());
    for (Index k = 0; k < weights.size(); ++k) {
      at(shares, at(classes, k)) += weights[k];
      if (Indices& own = at(members, at(classes, k));
          weights[k] >= least_weight && std::ssize(own) < most_points) {
        own.push_back(k);
      }
    }
    for (std::size_t cell = 0; cell < members.size(); ++cell) {
      if (const Indices& own = members[cell]; std::ssize(own) >= least_points) {
        const Chunk place{std::ssize(points_), std::ssize(own)};
        cells_.push_back(
            {place, shares[cell], unit_ranks(columns_at(targets, own), {0, place.size})});
        points_.insert(points_.end(), own.begin(), own.end());
      }
    }
  }

  /// A lower estimate of the information within the cells, from one outcome of each point. A rank
  /// is uniform, so a correlation r with it shows at least -log(1 - r^2) / 2 - log(2 pi e / 12) / 2
  /// nats.
  [[nodiscard]] double information(const Channel& channel, const Store& predictions,
                                   std::uint64_t key) const {
    if (cells_.empty() || !channel.traits.numeric) {
      return 0;
    }
    const double uniform_gap = 0.5 * std::log(2 * std::numbers::pi * std::numbers::e / 12);
    const Columns outcomes =
        simulate(channel, predictions, points_, key).values->coordinates(channel.traits.check);
    double sum = 0;
    for (const Cell& cell : cells_) {
      const Columns ranks = unit_ranks(outcomes, cell.points);
      double square = 0;
      for (Index output = 0; output < ranks.cols(); ++output) {
        for (Index axis = 0; axis < cell.ranks.cols(); ++axis) {
          square = std::max(square, std::pow(ranks.col(output).dot(cell.ranks.col(axis)), 2));
        }
      }
      const auto count = static_cast<double>(cell.points.size);
      const double by_chance =
          10 + 2 * std::log(static_cast<double>(ranks.cols() * cell.ranks.cols()));
      if (const double shown = -0.5 * std::log(1 - std::min(square, 1.0) + 1 / (count * count));
          2 * (count - 2) * shown > by_chance) {
        sum += cell.share * std::max(shown - uniform_gap, 0.0);
      }
    }
    return sum;
  }

 private:
  struct Cell {
    Chunk points;  ///< Among `points_`.
    double share = 0;
    Columns ranks;  ///< Of its targets.
  };

  /// For each row of `values` a column: the ranks within `run`, centred and of length 1. Ties share
  /// their mean rank.
  [[nodiscard]] static Columns unit_ranks(const Columns& values, Chunk run) {
    Columns ranks(run.size, values.rows());
    std::vector<double> own(to_size(run.size));
    for (Index row = 0; row < values.rows(); ++row) {
      for (Index k = 0; k < run.size; ++k) {
        at(own, k) = values(row, run.begin + k);
      }
      for (Index k = 0; k < run.size; ++k) {
        Index lead = 0;
        for (const double other : own) {
          lead += (other < at(own, k) ? 1 : 0) - (other > at(own, k) ? 1 : 0);
        }
        ranks(k, row) = static_cast<double>(lead);
      }
      ranks.col(row) /= std::max(ranks.col(row).norm(), 1.0);
    }
    return ranks;
  }

  Indices points_;
  std::vector<Cell> cells_;
};

}  // namespace infolith::detail
