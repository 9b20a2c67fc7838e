#pragma once

#include <algorithm>
#include <functional>
#include <numeric>
#include <span>
#include <vector>

#include <infolith/detail/density/gauss_transform.hpp>

namespace infolith::detail {

/// Some latents of a pool and some outer samples whose targets lie close together. Both keep their
/// original order, so the first few of the pool are a random few.
struct TargetCell {
  std::span<Index> pool;
  std::span<Index> outer;
};

/// Halves cells at the median of the pool's targets, taking the axes in turn. Equal targets are
/// never parted, so a target that takes few values ends in cells of one value each.
class TargetCells {
 public:
  TargetCells(PointColumns<double> pool, PointColumns<double> outer)
      : pool_targets_(std::move(pool)),
        outer_targets_(std::move(outer)),
        pool_(to_size(pool_targets_.cols())),
        outer_(to_size(outer_targets_.cols())) {
    std::iota(pool_.begin(), pool_.end(), Index{0});
    std::iota(outer_.begin(), outer_.end(), Index{0});
    cells_.push_back({pool_, outer_});
  }

  TargetCells(const TargetCells&) = delete;  // the cells view the members
  TargetCells& operator=(const TargetCells&) = delete;
  ~TargetCells() = default;

  /// The cells that hold an outer sample, after `times` more halvings.
  const std::vector<TargetCell>& halve(Index times) {
    for (; times > 0; --times) {
      const Index axis = depth_++ % pool_targets_.rows();
      std::vector<TargetCell> halves;
      for (const TargetCell& cell : cells_) {
        split(cell, axis, halves);
      }
      cells_ = std::move(halves);
    }
    return cells_;
  }

 private:
  void split(const TargetCell& cell, Index axis, std::vector<TargetCell>& halves) const {
    std::vector<double> values(cell.pool.size());
    std::transform(cell.pool.begin(), cell.pool.end(), values.begin(),
                   [&](Index j) { return pool_targets_(axis, j); });
    const auto middle = values.begin() + std::ssize(values) / 2;
    std::nth_element(values.begin(), middle, values.end());
    const double median = values.empty() ? 0 : *middle;
    const bool ties_go_low =
        values.empty() || *std::min_element(values.begin(), middle + 1) == median;
    const auto count_low = [&](std::span<Index> members, const PointColumns<double>& targets) {
      const auto is_low = [&](Index j) {
        return ties_go_low ? targets(axis, j) <= median : targets(axis, j) < median;
      };
      return to_size(std::stable_partition(members.begin(), members.end(), is_low) -
                     members.begin());
    };
    const std::size_t pool_low = count_low(cell.pool, pool_targets_);
    const std::size_t outer_low = count_low(cell.outer, outer_targets_);
    if (outer_low > 0) {
      halves.push_back({cell.pool.first(pool_low), cell.outer.first(outer_low)});
    }
    if (outer_low < cell.outer.size()) {
      halves.push_back({cell.pool.subspan(pool_low), cell.outer.subspan(outer_low)});
    }
  }

  PointColumns<double> pool_targets_;
  PointColumns<double> outer_targets_;
  std::vector<Index> pool_;
  std::vector<Index> outer_;
  std::vector<TargetCell> cells_;
  Index depth_ = 0;
};

}  // namespace infolith::detail
