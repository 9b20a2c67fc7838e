#pragma once

// I = H(Y) - H(noise) for additive noise in one or two dimensions: bin the predictions, convolve
// with the noise, and sum.

#include <array>
#include <cmath>
#include <utility>
#include <vector>

#include <infolith/core/executor.hpp>
#include <infolith/detail/routes/entropies.hpp>
#include <infolith/detail/routes/grid_axis.hpp>
#include <infolith/detail/routes/grid_noise.hpp>

namespace infolith::detail {

/// Histograms of whitened predictions, one for each replicate, on a grid that grows to hold them.
class Grid {
 public:
  Grid(GridNoise noise, Index dimension, Index replicates)
      : noise_(std::move(noise)),
        dimension_(dimension),
        axes_(to_size(dimension), GridAxis(noise_.taps.size())),
        counts_(to_size(replicates)) {}

  [[nodiscard]] Index dimension() const { return dimension_; }

  /// Extends the grid over the columns of `parts`; false, and no change, if it would be too large.
  [[nodiscard]] bool cover(std::span<const Columns> parts) {
    std::vector<GridAxis> axes = axes_;
    for (Index axis = 0; axis < dimension_; ++axis) {
      if (!at(axes, axis).cover(parts, axis, 1 / noise_.step)) {
        return false;
      }
    }
    for (const Columns& points : parts) {
      points_ += points.cols();
    }
    if (!stays_small(axes)) {
      return false;
    }
    for (Cells& counts : counts_) {
      counts = rearranged(counts, axes);
    }
    axes_ = std::move(axes);
    return true;
  }

  /// Bins points that the grid covers. No weights means weights of 1.
  void add(Index replicate, const Columns& points, const Eigen::ArrayXd& weights = {}) {
    Cells& counts = at(counts_, replicate);
    for (Index j = 0; j < points.cols(); ++j) {
      const double weight = weights.size() > 0 ? weights[j] : 1;
      const Spot down = locate(points(0, j), 0);
      const Spot across = dimension_ == 2 ? locate(points(1, j), 1) : Spot{0, {1, 0, 0}};
      for (Index b = 0; b < (dimension_ == 2 ? 3 : 1); ++b) {
        for (Index a = 0; a < 3; ++a) {
          counts(down.cell + a, across.cell + b) +=
              weight * at(down.shares, a) * at(across.shares, b);
        }
      }
    }
  }

  /// The multiplications that `information` would take.
  [[nodiscard]] double work() const {
    const auto rows = static_cast<double>(extent(0));
    const auto columns = static_cast<double>(extent(1));
    const double passes = dimension_ == 1 ? rows : 2 * rows + taps();
    return passes * columns * taps() * static_cast<double>(counts_.size());
  }

  /// Brackets the information, given how many points were binned in all.
  [[nodiscard]] ReplicateBracket information(double points, const Executor& executor) const {
    const Index wider = noise_.taps.size() - 1;
    const Index rows = extent(0) + wider;
    const Index columns = dimension_ == 2 ? extent(1) + wider : 1;
    ReplicateMasses masses(rows * columns, std::ssize(counts_));
    for_each_local(work() > 1e6 ? executor : Executor::serial(), masses.cols(), [&](Index r) {
      Cells::Map(&masses(0, r), rows, columns) = blurred(at(counts_, r));
      masses.col(r) /= at(counts_, r).sum();
    });
    const ReplicateBracket outcome = bracket_entropy(masses, floor_for(points));
    const auto outputs = static_cast<double>(dimension_);
    return {outcome.lower - outputs * noise_.greatest_entropy,
            outcome.upper - outputs * noise_.least_entropy};
  }

 private:
  using Cells = ReplicateMasses;
  static constexpr double most_cells = 1 << 23;  // over all replicates: 64 MB

  struct Spot {
    Index cell = 0;  // the first of three
    std::array<double, 3> shares{};
  };

  [[nodiscard]] double taps() const { return static_cast<double>(noise_.taps.size()); }

  [[nodiscard]] Index extent(Index axis) const {
    return axis == 0 ? counts_.front().rows() : counts_.front().cols();
  }

  /// If many points lie alone, more of them would fill the gaps, so those count as stored.
  [[nodiscard]] bool stays_small(const std::vector<GridAxis>& axes) const {
    constexpr Index points_per_lone_one = 8;
    auto cells = static_cast<double>(counts_.size());
    for (const GridAxis& axis : axes) {
      const bool filling =
          counts_.size() > 1 && std::ssize(axis.runs()) * points_per_lone_one > points_;
      cells *= static_cast<double>(filling ? axis.extent() : axis.stored()) + taps();
    }
    return cells <= most_cells;
  }

  /// The counts in their places on larger axes.
  [[nodiscard]] Cells rearranged(const Cells& counts, const std::vector<GridAxis>& axes) const {
    const bool flat = dimension_ == 1;
    Cells larger = Cells::Zero(axes.front().stored(), flat ? 1 : axes.back().stored());
    for (const GridAxis::Run& across : flat ? std::vector<GridAxis::Run>(1) : axes_.back().runs()) {
      for (const GridAxis::Run& down : axes_.front().runs()) {
        larger.block(axes.front().place_of(down.first),
                     flat ? 0 : axes.back().place_of(across.first), down.size, across.size) =
            counts.block(down.place, across.place, down.size, across.size);
      }
    }
    return larger;
  }

  /// About one point in each run lies where no other replicate has any.
  [[nodiscard]] MassFloor floor_for(double points) const {
    const Eigen::ArrayXd down = axes_.front().long_tailed_masses();
    const Eigen::ArrayXd across =
        dimension_ == 2 ? axes_.back().long_tailed_masses() : Eigen::ArrayXd::Ones(1);
    const auto runs = std::max(axes_.front().runs().size(), axes_.back().runs().size());
    MassFloor floor{static_cast<double>(runs) / points,
                    Eigen::ArrayXd(down.size() * across.size())};
    for (Index k = 0; k < across.size(); ++k) {
      floor.masses.segment(k * down.size(), down.size()) = floor.weight * across[k] * down;
    }
    return floor;
  }

  [[nodiscard]] Spot locate(double coordinate, Index axis) const {
    const double position = coordinate * (1 / noise_.step);
    const Index cell = GridAxis::first_cell(position);
    return {at(axes_, axis).place_of(cell),
            spline_shares(position - static_cast<double>(cell + 1))};
  }

  [[nodiscard]] Cells blurred(const Cells& counts) const {
    const Eigen::ArrayXd& kernel = noise_.taps;
    Cells down = Cells::Zero(counts.rows() + kernel.size() - 1, counts.cols());
    for (Index k = 0; k < kernel.size(); ++k) {
      down.middleRows(k, counts.rows()) += kernel[k] * counts;
    }
    if (dimension_ == 1) {
      return down;
    }
    Cells across = Cells::Zero(down.rows(), down.cols() + kernel.size() - 1);
    for (Index k = 0; k < kernel.size(); ++k) {
      across.middleCols(k, down.cols()) += kernel[k] * down;
    }
    return across;
  }

  GridNoise noise_;
  Index dimension_;
  std::vector<GridAxis> axes_;
  Index points_ = 0;
  std::vector<Cells> counts_;
};

}  // namespace infolith::detail
