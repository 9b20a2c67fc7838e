#pragma once

// Which cells of one axis a grid stores. Predictions with a long tail, or in clusters far apart,
// leave wide empty gaps. Noise cannot cross those, so closing them up changes no entropy.

#include <algorithm>
#include <cmath>
#include <optional>
#include <span>
#include <vector>

#include <infolith/core/types.hpp>

namespace infolith::detail {

/// Positions are in steps of the grid, and a prediction at position p spreads over the three cells
/// from `first_cell(p)`.
class GridAxis {
 public:
  /// Consecutive cells. They are stored from `place` on.
  struct Run {
    Index first = 0;
    Index size = 1;
    Index place = 0;
  };

  /// `reach` is the width of the noise, in cells.
  explicit GridAxis(Index reach) : reach_(reach) {}

  [[nodiscard]] static Index first_cell(double position) {
    return static_cast<Index>(std::floor(position - 0.5));
  }

  [[nodiscard]] const std::vector<Run>& runs() const { return runs_; }
  [[nodiscard]] Index stored() const {
    return runs_.empty() ? 0 : runs_.back().place + runs_.back().size;
  }
  /// From the first cell to the last, gaps included.
  [[nodiscard]] Index extent() const {
    return runs_.empty() ? 0 : runs_.back().first + runs_.back().size - runs_.front().first;
  }

  /// Where a cell of some run is stored.
  [[nodiscard]] Index place_of(Index cell) const {
    const Run& run = run_at(cell);
    return run.place + cell - run.first;
  }

  /// Grows to hold one row of all `parts`, times `per_unit`. False if a point is too far to number.
  [[nodiscard]] bool cover(std::span<const Columns> parts, Index row, double per_unit) {
    constexpr double farthest = 1e14;
    constexpr Index always_whole = 2048;  // so few cells cost less than the search for gaps
    double low = infinity;
    double high = -infinity;
    for (const Columns& points : parts) {
      low = std::min(low, points.row(row).minCoeff() * per_unit);
      high = std::max(high, points.row(row).maxCoeff() * per_unit);
    }
    if (!(-farthest < low && high < farthest)) {
      return false;
    }
    std::vector<Run> wanted = runs_;
    if (const Index span = first_cell(high) - first_cell(low) + spread; span <= always_whole) {
      wanted.push_back({first_cell(low), span});
    } else {
      for (const Columns& points : parts) {
        for (Index k = 0; k < points.cols(); ++k) {
          if (const Index cell = first_cell(points(row, k) * per_unit); !holds(cell)) {
            wanted.push_back({cell, spread});
          }
        }
      }
    }
    lay_out(wanted);
    return true;
  }

  /// For each cell that noise can reach from the stored ones, its probability under a distribution
  /// that is about even in the logarithm of the distance from 0.
  [[nodiscard]] Eigen::ArrayXd long_tailed_masses() const {
    const auto core = static_cast<double>(reach_);
    const Index farthest = reach_ + std::max(-runs_.front().first, extent() + runs_.front().first);
    const double total = 2 * std::log1p(static_cast<double>(farthest) / core) + 1 / core;
    Eigen::ArrayXd masses(stored() + reach_ - 1);
    for (const Run& run : runs_) {
      for (Index k = 0; k < run.size + reach_ - 1; ++k) {
        const Index distance = std::abs(run.first + k - reach_ / 2);
        masses[run.place + k] = 1 / (total * (core + static_cast<double>(distance)));
      }
    }
    return masses;
  }

 private:
  static constexpr Index spread = 3;

  /// The last run that starts at or before the cell, or else the first.
  [[nodiscard]] const Run& run_at(Index cell) const {
    return *(std::partition_point(runs_.begin() + 1, runs_.end(),
                                  [&](const Run& run) { return run.first <= cell; }) -
             1);
  }

  [[nodiscard]] bool holds(Index cell) const {
    if (runs_.empty()) {
      return false;
    }
    const Run& run = run_at(cell);
    return run.first <= cell && cell + spread <= run.first + run.size;
  }

  /// Joins runs that lie close, and leaves just enough room between the others for the noise.
  void lay_out(std::vector<Run>& wanted) {
    std::sort(wanted.begin(), wanted.end(),
              [](const Run& a, const Run& b) { return a.first < b.first; });
    runs_.assign(1, {wanted.front().first, wanted.front().size, 0});
    for (const Run& next : wanted) {
      if (Run& last = runs_.back(); next.first <= last.first + last.size + 2 * reach_) {
        last.size = std::max(last.size, next.first + next.size - last.first);
      } else {
        runs_.push_back({next.first, next.size, stored() + reach_ - 1});
      }
    }
  }

  Index reach_;
  std::vector<Run> runs_;
};

}  // namespace infolith::detail
