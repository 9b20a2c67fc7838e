#pragma once

// Cells are cut along a target's axes. They would never cut across a sheet of targets that is thin
// and lies aslant, such as a position now and a moment later, though all that an outcome says may
// be about that direction.

#include <algorithm>
#include <cmath>
#include <vector>

#include <infolith/detail/numeric/coordinates.hpp>
#include <infolith/detail/numeric/filled.hpp>
#include <infolith/detail/scoring/target_cells.hpp>

namespace infolith::detail {

/// Takes off each axis of a target what the earlier axes predict of it, which loses no information.
class Unshear {
 public:
  /// A sample is aslant if so little of some axis's spread is its own.
  static constexpr double aslant = 0.35;

  /// By the method of Gram and Schmidt, which keeps digits that a covariance would lose.
  explicit Unshear(Columns sample)
      : slopes_(Columns::Zero(sample.rows(), sample.rows())),
        kept_(Eigen::VectorXd::Ones(sample.rows())) {
    constexpr double rounding = 1e-13;
    for (Index axis = 0; axis < sample.rows(); ++axis) {
      auto own = sample.row(axis);
      const double magnitude = own.norm();
      own.array() -= own.mean();
      const double spread = own.norm();
      for (Index earlier = 0; earlier < axis; ++earlier) {
        if (kept_[earlier] > 0) {
          slopes_(axis, earlier) = own.dot(sample.row(earlier)) / sample.row(earlier).squaredNorm();
          own -= slopes_(axis, earlier) * sample.row(earlier);
        }
      }
      kept_[axis] = own.norm() > rounding * magnitude ? 1 : 0;
      least_share_ = kept_[axis] > 0 ? std::min(least_share_, own.norm() / spread) : least_share_;
    }
  }

  [[nodiscard]] double least_share() const { return least_share_; }

  /// It leaves targets that are not aslant as they are, and so keeps ties along single axes.
  [[nodiscard]] Columns operator()(Columns targets) const {
    for (Index axis = 0; axis < targets.rows() && least_share_ < aslant; ++axis) {
      for (Index earlier = 0; earlier < axis; ++earlier) {
        targets.row(axis) -= slopes_(axis, earlier) * targets.row(earlier);
      }
      targets.row(axis) *= kept_[axis];
    }
    return targets;
  }

 private:
  Columns slopes_;
  Eigen::VectorXd kept_;  // 0 for an axis that the earlier ones determine
  double least_share_ = 1;
};

/// Whether, at some size of cell, the targets in a fair share of the cells are aslant, as they are
/// on a thin ring. Halving the cells then shows nothing of what they lose.
[[nodiscard]] inline bool lie_on_thin_sheet(const Columns& targets) {
  constexpr Index points_per_axis = 16;
  constexpr Index size_ratio = 16;
  constexpr Index least_cells = 4;
  constexpr Index cells_per_thin_one = 4;
  const auto thin_at = [&](Index size) {
    const TargetCells cut(targets, Eigen::ArrayXd::Ones(targets.cols()), {.size = size});
    const std::vector<Chunk> cells = cut.leaves();
    const auto thin = std::count_if(cells.begin(), cells.end(), [&](Chunk cell) {
      const IndexSpan members(&at(cut.order(), cell.begin), to_size(cell.size));
      return Unshear(columns_at(targets, members)).least_share() < Unshear::aslant;
    });
    return thin * cells_per_thin_one > std::ssize(cells);
  };
  for (Index size = points_per_axis * targets.rows();
       targets.rows() > 1 && least_cells * size <= targets.cols(); size *= size_ratio) {
    if (thin_at(size)) {
      return true;
    }
  }
  return false;
}

}  // namespace infolith::detail
