#pragma once

// Cuts space into cells, in each of which a cloud looks normal: one for each mode, and a chain of
// them along a curved ridge.

#include <algorithm>
#include <cmath>
#include <optional>
#include <vector>

#include <infolith/detail/belief/cloud_cut.hpp>
#include <infolith/detail/belief/move_frame.hpp>
#include <infolith/detail/numeric/contiguous.hpp>
#include <infolith/detail/numeric/filled.hpp>
#include <infolith/model/ensemble.hpp>

namespace infolith::detail {

struct CloudCell {
  Indices members;
  CellMoments moments;
  CellShape shape;
  double log_share = 0;  ///< Of the jumps that aim at it.
};

class CellTree {
 public:
  /// Fits the columns of `points`, with one cell unless `may_cut`. `gaps` are as for a CloudCutter.
  CellTree(const Columns& points, bool may_cut, std::vector<CutDirection>& gaps, Rng rng)
      : size_(static_cast<double>(points.rows())) {
    Indices distinct = indices_of({0, points.cols()});
    CloudCell whole = cell_of(points, distinct);
    std::erase_if(distinct, [&](Index k) { return repeats_previous(points, k); });
    const auto count = static_cast<double>(distinct.size());
    if (count <= 8 * size_) {  // few points in many dimensions would confine a walk to their span
      whole.shape = CellShape(whole.moments.covariance, 1, size_ / (size_ + count));
    } else if (may_cut) {
      CloudCutter cutter(points, gaps, rng);
      std::ignore = grow(points, cell_of(points, std::move(distinct)), cutter, 0);
    }
    if (cells_.size() > 1) {
      common_ = common_shape(whole);
      settle_shapes(points);
    } else {
      nodes_.assign(1, {});
      cells_.assign(1, whole);
    }
    share_out();
  }

  [[nodiscard]] Index size() const { return std::ssize(cells_); }
  [[nodiscard]] const CloudCell& cell(Index index) const { return at(cells_, index); }
  /// The shape of a typical mode.
  [[nodiscard]] const CellShape& common() const { return common_ ? *common_ : cell(0).shape; }
  [[nodiscard]] Index draw_cell(Rng& rng) const { return size() > 1 ? draw_(rng.uniform()) : 0; }

  [[nodiscard]] Index locate(const double* point) const {
    const Node* node = nodes_.data();
    while (node->above > 0) {
      node = node->cut.is_above(point) ? &at(nodes_, node->above) : node + 1;
    }
    return node->cell;
  }

 private:
  static constexpr Index most_depth = 24;
  /// What a cell must gain, in nats, beyond the optimism of its fit: its cut was chosen too.
  static constexpr double cell_price = 4;

  /// The node below a cut follows it.
  struct Node {
    CloudCut cut{};
    Index above = 0;  // 0 for a leaf
    Index cell = 0;
  };

  struct Branch {
    double cost = 0;
    bool has_gap = false;
  };

  [[nodiscard]] static CloudCell cell_of(const Columns& points, Indices members) {
    CellMoments moments(points, members);
    CellShape shape(moments.covariance);
    return {std::move(members), std::move(moments), std::move(shape)};
  }

  /// The degrees of freedom that a cell's own covariance leaves.
  [[nodiscard]] double freedom(const CloudCell& cell) const {
    return cell.shape.is_regular() ? cell.moments.count - size_ - 2 : 0;
  }

  /// The negative log likelihood, up to a constant, that the cell's own shape would give as many
  /// fresh points.
  [[nodiscard]] double shape_cost(const CloudCell& cell) const {
    if (freedom(cell) <= 0) {
      return infinity;
    }
    return cell.moments.count *
           (cell.shape.log_volume() + size_ * (size_ + 3) / (2 * freedom(cell)));
  }

  /// Cuts as far as the points allow, and undoes the cuts that neither found a gap nor paid.
  [[nodiscard]] Branch grow(const Columns& points, CloudCell own, CloudCutter& cutter,
                            Index depth) {
    const std::size_t node = nodes_.size();
    const Index first_cell = size();
    const double count = own.moments.count;
    const Branch uncut{shape_cost(own) - count * std::log(count) + cell_price};
    nodes_.push_back({.cell = first_cell});
    const CloudCut cut = depth < most_depth && count > 3
                             ? cutter.cut(own.members, own.moments, own.shape)
                             : CloudCut{};
    std::array<Indices, 2> sides;
    if (cut.is_gap || (cut.gain > -infinity && count >= 4 * size_ + 12)) {
      for (const Index member : own.members) {
        sides[cut.is_above(&points(0, member)) ? 1 : 0].push_back(member);
      }
    }
    if (!sides[0].empty() && !sides[1].empty()) {
      const Branch below = grow(points, cell_of(points, std::move(sides[0])), cutter, depth + 1);
      nodes_[node] = {cut, std::ssize(nodes_)};
      const Branch above = grow(points, cell_of(points, std::move(sides[1])), cutter, depth + 1);
      const Branch both{below.cost + above.cost, cut.is_gap || below.has_gap || above.has_gap};
      if (both.has_gap || both.cost < uncut.cost) {
        return both;
      }
      nodes_.resize(node);
      nodes_.push_back({.cell = first_cell});
      cells_.erase(cells_.begin() + first_cell, cells_.end());
    }
    cells_.push_back(std::move(own));
    return uncut;
  }

  /// The mean covariance of the tighter half of the cells. The others may hold several modes.
  [[nodiscard]] CellShape common_shape(const CloudCell& whole) const {
    std::vector<double> volumes;
    for (const CloudCell& own : cells_) {
      if (freedom(own) > 0) {
        volumes.push_back(own.shape.log_volume());
      }
    }
    if (volumes.empty()) {
      return whole.shape;
    }
    std::sort(volumes.begin(), volumes.end());
    const double greatest = volumes[volumes.size() / 2] + 0.25 * size_;
    Columns sum = Columns::Zero(whole.shape.size(), whole.shape.size());
    double count = 0;
    for (const CloudCell& own : cells_) {
      if (freedom(own) > 0 && own.shape.log_volume() <= greatest) {
        add_scaled(sum, own.moments.count, own.moments.covariance);
        count += own.moments.count - 1;
      }
    }
    return CellShape(sum, 1 / count);
  }

  /// Gives each cell the common shape or its own, whichever would better predict fresh points.
  void settle_shapes(const Columns& points) {
    const CellShape& common = *common_;
    std::vector<double> white;
    for (CloudCell& own : cells_) {
      const double count = own.moments.count;
      double cost = count * (common.log_volume() - 0.5 * size_) + size_;
      for (const Index member : own.members) {
        cost += 0.5 * common.whiten(&points(0, member), own.moments.mean, white);
      }
      own.shape = cost <= shape_cost(own) ? common
                                          : CellShape(own.moments.covariance,
                                                      std::min((count + 1) / freedom(own), 2.0));
    }
  }

  /// A cell with few members gets more than its share, so that a mode that is dying out recovers.
  void share_out() {
    constexpr double bonus = 3;
    const Eigen::VectorXd shares =
        filled_vector(size(), [&](Index k) { return cell(k).moments.count + bonus; });
    for (Index k = 0; k < size(); ++k) {
      at(cells_, k).log_share = std::log(shares[k]);
    }
    draw_ = WeightedIndex(shares);
  }

  double size_;  // of a point
  std::vector<Node> nodes_;
  std::vector<CloudCell> cells_;
  std::optional<CellShape> common_;  // if there are several cells
  WeightedIndex draw_{Eigen::VectorXd()};
};

}  // namespace infolith::detail
