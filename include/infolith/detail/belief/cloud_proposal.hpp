#pragma once

// Metropolis proposals for one particle, made from other particles. A fit to the particle itself
// would shrink the cloud.

#include <algorithm>
#include <cmath>
#include <vector>

#include <infolith/detail/belief/cell_tree.hpp>

namespace infolith::detail {

/// Each proposal writes `to`.
class CloudProposer {
 public:
  /// `tree` was fitted to `points`.
  CloudProposer(const CellTree& tree, const Columns& points)
      : tree_(tree), points_(points), work_(to_size(points.rows())) {}

  /// A draw from any cell's normal (Chopin 2002), which balances the modes. Returns Hastings's
  /// correction: -infinity if the draw misses its cell.
  [[nodiscard]] double jump(const double* from, double* to, Rng& rng) {
    const Index aim = tree_.draw_cell(rng);
    const CloudCell& cell = tree_.cell(aim);
    const double squares =
        draw_step(cell.shape, rng.uniform() < wide_share ? wide_scale_ : 1, to, rng);
    for (Index k = 0; k < size(); ++k) {
      to[k] += at(cell.moments.mean, k);
    }
    if (tree_.locate(to) != aim) {
      return -infinity;
    }
    const CloudCell& home = tree_.cell(tree_.locate(from));
    const double own = home.shape.whiten(from, home.moments.mean, work_);
    return home.log_share - home.shape.log_volume() - cell.log_share + cell.shape.log_volume() +
           0.5 * (squares - own) / (wide_scale_ * wide_scale_) +
           std::log(over_wide(own) / over_wide(squares));
  }

  /// A normal step. With `local` it has the shape of the particle's cell, and is symmetric only
  /// within it. Otherwise it has the common shape, which suits a mode too small for its own cell.
  void walk(const double* from, double* to, bool local, double scale, Rng& rng) {
    constexpr double short_share = 0.15;  // for narrow modes and the body of a heavy-tailed cloud
    const double length = scale * (rng.uniform() < short_share ? std::exp(-5 * rng.uniform()) : 1);
    draw_step(local ? tree_.cell(tree_.locate(from)).shape : tree_.common(), length, to, rng);
    for (Index k = 0; k < size(); ++k) {
      to[k] += from[k];
    }
  }

  /// A multiple of the difference of two other particles (ter Braak 2006).
  /// With `local` the partners come from the particle's cell, which follows a ridge and is
  /// symmetric only within the cell. Otherwise a whole difference, in all coordinates or a few, can
  /// lead to a mode that no particle is in.
  void difference(const double* from, double* to, bool local, Rng& rng) const {
    constexpr double whole_share = 0.3;
    constexpr double log_range = 4;  // of the other multiples
    const Indices& near = tree_.cell(tree_.locate(from)).members;
    const auto partner = [&] {
      return &points_(0, local ? at(near, rng.below(std::ssize(near))) : rng.below(points_.cols()));
    };
    const double* a = partner();
    const double* b = partner();
    const double multiple = !local && rng.uniform() < whole_share
                                ? 1
                                : std::exp(-log_range * rng.uniform() * rng.uniform()) *
                                      std::min(1.0, 2 / std::sqrt(static_cast<double>(size())));
    const bool all = local || rng.uniform() < 0.5;
    const Index chosen = rng.below(size());
    for (Index k = 0; k < size(); ++k) {
      const bool changes = all || k == chosen || rng.below(size()) == 0;
      to[k] = from[k] + (changes ? multiple * (a[k] - b[k]) : 0);
    }
  }

  /// By the difference of two neighbouring cells' means. Where modes repeat a pattern, that finds
  /// a lost one again.
  void shift(const double* from, double* to, Rng& rng) const {
    const Index first = rng.below(tree_.size() - 1);
    const std::vector<double>& a = tree_.cell(first).moments.mean;
    const std::vector<double>& b = tree_.cell(first + 1).moments.mean;
    const double sign = rng.uniform() < 0.5 ? -1 : 1;
    for (Index k = 0; k < size(); ++k) {
      to[k] = from[k] + sign * (at(a, k) - at(b, k));
    }
  }

  [[nodiscard]] bool in_one_cell(const double* a, const double* b) const {
    return tree_.locate(a) == tree_.locate(b);
  }

 private:
  /// Some jumps are wider, since a particle in a tail that they never reach could never jump out.
  static constexpr double wide_share = 0.1;

  [[nodiscard]] Index size() const { return points_.rows(); }

  /// Writes a normal step, and returns its squared length in the cell's units.
  double draw_step(const CellShape& shape, double length, double* step, Rng& rng) {
    for (Index k = 0; k < size(); ++k) {
      at(work_, k) = length * rng.normal();
    }
    shape.colour(work_.data(), step);
    return inner(work_.data(), work_.data(), size());
  }

  /// The density of all jumps over that of the wide ones, at this squared length.
  [[nodiscard]] double over_wide(double squares) const {
    return 1 + narrow_odds_ * std::exp(-0.5 * squares * (1 - 1 / (wide_scale_ * wide_scale_)));
  }

  const CellTree& tree_;
  const Columns& points_;
  std::vector<double> work_;
  double wide_scale_ = 1 + 1.5 / std::sqrt(static_cast<double>(size()));  // the two still overlap
  double narrow_odds_ = (1 - wide_share) / wide_share * std::pow(wide_scale_, size());
};

}  // namespace infolith::detail
