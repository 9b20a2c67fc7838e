#pragma once

// I = H(Y) - H(noise) for additive noise in one or two dimensions: bin the predictions, convolve
// with the noise, and sum.

#include <array>
#include <cmath>
#include <utility>
#include <vector>

#include <infolith/core/executor.hpp>
#include <infolith/detail/routes/entropies.hpp>
#include <infolith/detail/routes/grid_noise.hpp>

namespace infolith::detail {

/// Histograms of whitened predictions, one for each replicate, on a grid that grows to hold them.
class Grid {
 public:
  Grid(GridNoise noise, Index dimension, Index replicates)
      : noise_(std::move(noise)), dimension_(dimension), counts_(to_size(replicates)) {}

  /// Extends the grid over the columns of `parts`; false, and no change, if it would be too large.
  [[nodiscard]] bool cover(std::span<const Columns> parts) {
    const bool empty = counts_.front().size() == 0;
    std::array<double, 2> first = first_;
    std::array<double, 2> size{1, 1};
    double blurred_cells = 1;
    for (Index axis = 0; axis < dimension_; ++axis) {
      double low = infinity;
      double high = -infinity;
      for (const Columns& points : parts) {
        low = std::min(low, std::floor(points.row(axis).minCoeff() / noise_.step) - 1);
        high = std::max(high, std::ceil(points.row(axis).maxCoeff() / noise_.step) + 2);
      }
      if (!empty) {
        low = std::min(low, at(first_, axis));
        high = std::max(high, at(first_, axis) + static_cast<double>(extent(axis)));
      }
      at(first, axis) = low;
      at(size, axis) = high - low + 1;
      blurred_cells *= std::abs(low) < 1e14 ? at(size, axis) + taps() : infinity;
    }
    if (!(blurred_cells * static_cast<double>(counts_.size()) <= most_cells)) {
      return false;
    }
    for (Cells& counts : counts_) {
      Cells larger = Cells::Zero(static_cast<Index>(size[0]), static_cast<Index>(size[1]));
      if (!empty) {
        larger.block(static_cast<Index>(first_[0] - first[0]),
                     static_cast<Index>(first_[1] - first[1]), counts.rows(), counts.cols()) =
            counts;
      }
      counts = std::move(larger);
    }
    first_ = first;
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
    const ReplicateBracket outcome = bracket_entropy(masses, points);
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

  [[nodiscard]] Spot locate(double coordinate, Index axis) const {
    const double position = coordinate / noise_.step - at(first_, axis);
    const auto cell = static_cast<Index>(position - 0.5);
    return {cell, spline_shares(position - static_cast<double>(cell + 1))};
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
  std::array<double, 2> first_{};  // the whole-numbered position of cell (0, 0), in steps
  std::vector<Cells> counts_;
};

}  // namespace infolith::detail
