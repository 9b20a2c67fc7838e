#pragma once

// Cuts measured targets into cells of like weight, by halving each cell along the axes in turn.

#include <algorithm>
#include <cmath>
#include <span>
#include <vector>

#include <infolith/core/types.hpp>

namespace infolith::detail {

/// Equal targets are never parted.
class TargetCells {
 public:
  /// A cell stays whole once it is this deep, this small or this light.
  struct Limits {
    Index depth = std::numeric_limits<Index>::max();
    Index size = 1;
    double weight = 0;
  };

  TargetCells(const Columns& targets, const Eigen::ArrayXd& weights, Limits limits)
      : axes_(targets.rows()), nodes_{{{0, targets.cols()}}} {
    std::vector<Point> points(to_size(targets.cols()));
    for (Index k = 0; k < targets.cols(); ++k) {
      at(points, k) = {0, weights[k], k};
    }
    for (Index k = 0; k < std::ssize(nodes_); ++k) {
      const Node node = at(nodes_, k);
      // With fewer halvings than axes, neighbours take different ones, so that each gets its turn.
      const Index turn = limits.depth < axes_ ? k : node.depth;
      const std::span own(&at(points, node.points.begin), to_size(node.points.size));
      const bool is_whole = node.depth >= limits.depth || node.points.size <= limits.size ||
                            (limits.weight > 0 && weight_of(own) <= limits.weight);
      for (Index tried = 0; tried < axes_ && at(nodes_, k).low == 0 && !is_whole; ++tried) {
        halve(k, targets, (turn + tried) % axes_, own);
      }
    }
    for (const Point& point : points) {
      order_.push_back(point.index);
    }
  }

  /// The points, so ordered that every cell is a chunk of them.
  [[nodiscard]] const Indices& order() const { return order_; }

  [[nodiscard]] std::vector<Chunk> leaves() const {
    std::vector<Chunk> cells;
    for (const Node& node : nodes_) {
      if (node.low == 0) {
        cells.push_back(node.points);
      }
    }
    return cells;
  }

  /// The smallest cell around any target that has at least `least` points, or else all points.
  [[nodiscard]] Chunk around(const double* target, Index least) const {
    const Node* node = &nodes_.front();
    while (node->low > 0) {
      const Node& half = at(nodes_, node->low + (target[node->axis] < node->cut ? 0 : 1));
      if (half.points.size < least) {
        break;
      }
      node = &half;
    }
    return node->points;
  }

 private:
  struct Point {
    double value = 0;
    double weight = 0;
    Index index = 0;
  };

  struct Node {
    Chunk points;
    Index depth = 0;
    Index low = 0;  // the half below the cut, with the other next to it; 0 for a leaf
    Index axis = 0;
    double cut = 0;
  };

  [[nodiscard]] static double weight_of(std::span<const Point> points) {
    double sum = 0;
    for (const Point& point : points) {
      sum += point.weight;
    }
    return sum;
  }

  [[nodiscard]] static double median_of(std::span<Point> points) {
    double half = weight_of(points) / 2;
    while (points.size() > 1) {
      const std::size_t middle = points.size() / 2;
      std::nth_element(points.begin(), points.begin() + std::ssize(points) / 2, points.end(),
                       [](const Point& a, const Point& b) { return a.value < b.value; });
      const double below = weight_of(points.first(middle));
      if (std::abs(below - half) <= points[middle].weight) {
        return points[middle].value;
      }
      points = below > half ? points.first(middle) : points.subspan(middle);
      half -= below > half ? 0 : below;
    }
    return points.front().value;
  }

  /// Does nothing if all the points lie at one value along the axis.
  void halve(Index which, const Columns& targets, Index axis, std::span<Point> points) {
    for (Point& point : points) {
      point.value = targets(axis, point.index);
    }
    const double median = median_of(points);
    double below = 0;
    double above = 0;
    for (const Point& point : points) {
      below += point.value < median ? point.weight : 0;
      above += point.value > median ? point.weight : 0;
    }
    if (below + above == 0) {
      return;
    }
    // The median's ties join the lighter side.
    const double cut = below < above ? std::nextafter(median, infinity) : median;
    const Index low = std::partition(points.begin(), points.end(),
                                     [&](const Point& point) { return point.value < cut; }) -
                      points.begin();
    const Node whole = at(nodes_, which);
    at(nodes_, which) = {whole.points, whole.depth, std::ssize(nodes_), axis, cut};
    nodes_.push_back({{whole.points.begin, low}, whole.depth + 1});
    nodes_.push_back({{whole.points.begin + low, whole.points.size - low}, whole.depth + 1});
  }

  Index axes_;
  std::vector<Node> nodes_;
  Indices order_;
};

}  // namespace infolith::detail
