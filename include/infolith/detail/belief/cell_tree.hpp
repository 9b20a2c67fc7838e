#pragma once

// Cuts space into cells, in each of which a cloud looks normal: one for each mode, and a chain of
// them along a curved ridge.

#include <algorithm>
#include <cmath>
#include <iterator>
#include <optional>
#include <vector>

#include <infolith/core/executor.hpp>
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
  /// Fits the columns of `points`, with one cell unless `may_cut`. `gaps` are as for a CloudCutter,
  /// and gain new directions.
  CellTree(const Columns& points, bool may_cut, std::vector<CutDirection>& gaps, Rng rng,
           const Executor& executor)
      : size_(static_cast<double>(points.rows())) {
    Indices distinct = indices_of({0, points.cols()});
    CloudCell whole = cell_of(points, distinct);
    std::erase_if(distinct, [&](Index k) { return repeats_previous(points, k); });
    const auto count = static_cast<double>(distinct.size());
    if (count <= 8 * size_) {  // few points in many dimensions would confine a walk to their span
      whole.shape = CellShape(whole.moments.covariance, 1, size_ / (size_ + count));
    } else if (may_cut) {
      CloudCutter cutter(points, gaps, rng);
      Branch root = grow(points, cell_of(points, std::move(distinct)), cutter, 0, executor);
      nodes_ = std::move(root.nodes);
      cells_ = std::move(root.cells);
      gaps = cutter.gaps();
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
    Index passed = 0;
    while (node->cells_below > 0) {
      const bool is_above = node->cut.is_above(point);
      passed += is_above ? node->cells_below : 0;
      node += is_above ? 2 * node->cells_below : 1;
    }
    return passed;
  }

 private:
  static constexpr Index most_depth = 24;
  /// What a cell must gain, in nats, beyond the optimism of its fit: its cut was chosen too.
  static constexpr double cell_price = 4;

  /// A cut is followed by the nodes below it, and then by those above. A branch of n cells has
  /// 2 n - 1 nodes.
  struct Node {
    CloudCut cut{};
    Index cells_below = 0;  // 0 for a leaf
  };

  struct Branch {
    double cost = 0;
    bool has_gap = false;
    std::vector<Node> nodes{};
    std::vector<CloudCell> cells{};

    void append(Branch other) {
      cost += other.cost;
      has_gap = has_gap || other.has_gap;
      std::move(other.nodes.begin(), other.nodes.end(), std::back_inserter(nodes));
      std::move(other.cells.begin(), other.cells.end(), std::back_inserter(cells));
    }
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
  [[nodiscard]] Branch grow(const Columns& points, CloudCell own, CloudCutter& cutter, Index depth,
                            const Executor& executor) const {
    const double count = own.moments.count;
    Branch uncut{shape_cost(own) - count * std::log(count) + cell_price};
    CloudCut cut = depth < most_depth && count > 3 ? cutter.cut(own.members, own.moments, own.shape)
                                                   : CloudCut{};
    std::array<Indices, 2> sides;
    if (cut.is_gap || (cut.gain > -infinity && count >= 4 * size_ + 12)) {
      sides[0].reserve(own.members.size());
      sides[1].reserve(own.members.size());
      for (const Index member : own.members) {
        sides[cut.is_above(&points(0, member)) ? 1 : 0].push_back(member);
      }
    }
    if (!sides[0].empty() && !sides[1].empty()) {
      auto [below, above] = grow_sides(points, std::move(sides), cutter, depth + 1, executor);
      Branch both{0, cut.is_gap};
      both.nodes.push_back({std::move(cut), std::ssize(below.cells)});
      both.append(std::move(below));
      both.append(std::move(above));
      if (both.has_gap || both.cost < uncut.cost) {
        return both;
      }
    }
    uncut.nodes.emplace_back();
    uncut.cells.push_back(std::move(own));
    return uncut;
  }

  /// The sides of the first cut grow at the same time, each with a cutter of its own.
  [[nodiscard]] std::array<Branch, 2> grow_sides(const Columns& points,
                                                 std::array<Indices, 2> sides, CloudCutter& cutter,
                                                 Index depth, const Executor& executor) const {
    std::array<Branch, 2> branches;
    const auto grow_side = [&](Index side, CloudCutter& own) {
      at(branches, side) =
          grow(points, cell_of(points, std::move(at(sides, side))), own, depth, executor);
    };
    if (depth == 1) {
      CloudCutter second = cutter.fork();
      for_each_local(executor, 2,
                     [&](Index side) { grow_side(side, side == 0 ? cutter : second); });
      cutter.learn_from(second);
    } else {
      grow_side(0, cutter);
      grow_side(1, cutter);
    }
    return branches;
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
