#pragma once

// The classes into which a target divides latents: one for each value, or cells of nearby values.

#include <algorithm>
#include <cmath>
#include <span>
#include <vector>

#include <infolith/detail/problem/calls.hpp>

namespace infolith::detail {

/// @throws std::domain_error if a measured target is not finite.
[[nodiscard]] inline Targets checked_targets(const Checks& check, const Source& source,
                                             const Store& latents) {
  Targets targets = source.targets(latents);
  if (source.target_kind == TargetKind::measured && targets.numbers.size() == 0) {
    throw_model_fault(check.function(), "the target must not be empty");
  }
  for (const double number : std::span(targets.numbers.data(), to_size(targets.numbers.size()))) {
    if (!std::isfinite(number)) {
      throw_model_fault(check.function(), "the target must be finite, but is ", number);
    }
  }
  return targets;
}

/// A class for each distinct target, numbered from 0.
[[nodiscard]] inline Indices distinct_classes(const Targets& targets) {
  if (!targets.labels.empty()) {
    return ranks_of(std::ssize(targets.labels), [&](Index a, Index b) {
      return at(targets.labels, a) < at(targets.labels, b);
    });
  }
  const Index rows = targets.numbers.rows();
  return ranks_of(targets.numbers.cols(), [&](Index a, Index b) {
    const double* first = &targets.numbers(0, a);
    const double* second = &targets.numbers(0, b);
    return std::lexicographical_compare(first, first + rows, second, second + rows);
  });
}

[[nodiscard]] inline Index class_count(const Indices& classes) {
  return *std::max_element(classes.begin(), classes.end()) + 1;
}

/// How many points are alone in their classes.
[[nodiscard]] inline Index lone_points(const Indices& classes) {
  Indices sizes(to_size(class_count(classes)));
  for (const Index label : classes) {
    ++at(sizes, label);
  }
  return std::count(sizes.begin(), sizes.end(), 1);
}

/// Cells lose information. If halving them along every axis at least halves that loss, what is left
/// is at most what the last such halving gained; half as much again allows for a slower fall.
inline constexpr double cell_loss_factor = 1.5;

/// Cuts measured targets into cells of like weight, by halving each cell along the axes in turn.
/// Equal targets are never parted, and points of weight 0 go along without moving a cut.
class TargetCells {
 public:
  /// `depth` is how often the cells will be halved in all.
  TargetCells(const Columns& targets, const Eigen::ArrayXd& weights, Index depth)
      : targets_(targets),
        weights_(weights),
        few_cuts_(depth < targets.rows()),
        members_(indices_of({0, targets.cols()})) {}
  TargetCells(const TargetCells&) = delete;  // the cells view the members

  void halve() {
    std::vector<std::span<Index>> halves;
    for (const std::span<Index> cell : cells) {
      std::size_t low = 0;
      for (Index tried = 0; tried < targets_.rows() && low == 0; ++tried) {
        low = split(cell, (axis_ + tried) % targets_.rows());
      }
      if (low > 0) {
        halves.push_back(cell.first(low));
      }
      halves.push_back(cell.subspan(low));
      axis_ += few_cuts_ ? 1 : 0;  // so that some cell is cut along every axis
    }
    axis_ += few_cuts_ ? 0 : 1;
    cells = std::move(halves);
  }

 private:
  struct Point {
    double value = 0;
    double weight = 0;
    bool operator<(const Point& other) const { return value < other.value; }
  };

  [[nodiscard]] static double weight_of(std::span<const Point> points) {
    double sum = 0;
    for (const Point& point : points) {
      sum += point.weight;
    }
    return sum;
  }

  [[nodiscard]] static double median_of(std::span<Point> points, double half) {
    while (points.size() > 1) {
      const std::size_t middle = points.size() / 2;
      std::nth_element(points.begin(), points.begin() + std::ssize(points) / 2, points.end());
      const double below = weight_of(points.first(middle));
      if (std::abs(below - half) <= points[middle].weight) {
        return points[middle].value;
      }
      points = below > half ? points.first(middle) : points.subspan(middle);
      half -= below > half ? 0 : below;
    }
    return points.front().value;
  }

  /// Moves the lower half to the front and returns its size, or 0 if all lie at one value.
  [[nodiscard]] std::size_t split(std::span<Index> cell, Index axis) const {
    std::vector<Point> points;
    points.reserve(cell.size());
    for (const Index k : cell) {
      if (weights_[k] > 0) {
        points.push_back({targets_(axis, k), weights_[k]});
      }
    }
    const double median = points.empty() ? 0 : median_of(points, weight_of(points) / 2);
    double below = 0;
    double above = 0;
    for (const Point& point : points) {
      below += point.value < median ? point.weight : 0;
      above += point.value > median ? point.weight : 0;
    }
    if (below + above == 0) {
      return 0;
    }
    const auto is_low = [&](Index k) {  // the median's ties join the lighter side
      return below < above ? targets_(axis, k) <= median : targets_(axis, k) < median;
    };
    return to_size(std::stable_partition(cell.begin(), cell.end(), is_low) - cell.begin());
  }

  const Columns& targets_;
  const Eigen::ArrayXd& weights_;
  bool few_cuts_;
  Index axis_ = 0;
  Indices members_;

 public:
  std::vector<std::span<Index>> cells{members_};  ///< Each keeps its members in their first order.
};

/// Whether a sample is spread so thinly over its classes that they mostly tell its points apart.
[[nodiscard]] inline bool too_many_classes(const Indices& classes) {
  constexpr Index always_few = 8;
  constexpr Index least_per_class = 4;
  return class_count(classes) > std::max(always_few, std::ssize(classes) / least_per_class);
}

/// Whether a fair share of a sample's points are alone in their classes. Any outcome that tells
/// such a point from the others seems to reveal its target.
[[nodiscard]] inline bool many_lone_points(const Indices& classes) {
  constexpr Index always_few = 4;
  constexpr Index points_per_lone_one = 20;
  return lone_points(classes) > std::max(always_few, std::ssize(classes) / points_per_lone_one);
}

/// The halvings that cut a sample into about the square root of its effective size.
[[nodiscard]] inline Index cell_depth(const Eigen::ArrayXd& weights) {
  return std::max<Index>(2, static_cast<Index>(0.5 * std::log2(1.001 / weights.square().sum())));
}

/// The cell of each point after `depth` halvings, numbered from 0.
[[nodiscard]] inline Indices cell_classes(const Columns& targets, const Eigen::ArrayXd& weights,
                                          Index depth) {
  TargetCells cut(targets, weights, depth);
  for (Index done = 0; done < depth; ++done) {
    cut.halve();
  }
  Indices classes(to_size(targets.cols()));
  for (Index cell = 0; cell < std::ssize(cut.cells); ++cell) {
    for (const Index member : at(cut.cells, cell)) {
      at(classes, member) = cell;
    }
  }
  return classes;
}

/// The cells for a thin sample of a target. Labels are cut in their order.
[[nodiscard]] inline Indices target_cells(const Targets& targets, const Eigen::ArrayXd& weights) {
  if (targets.labels.empty()) {
    return cell_classes(targets.numbers, weights, cell_depth(weights));
  }
  const Indices ranks = distinct_classes(targets);
  Columns numbers(1, weights.size());
  std::copy(ranks.begin(), ranks.end(), numbers.data());
  return cell_classes(numbers, weights, cell_depth(weights));
}

/// Cells twice as wide as those of `target_cells` along every axis; for labels, just one.
[[nodiscard]] inline Indices wider_cells(const Targets& targets, const Eigen::ArrayXd& weights) {
  const Index depth = cell_depth(weights) - targets.numbers.rows();
  return targets.labels.empty() && depth > 0 ? cell_classes(targets.numbers, weights, depth)
                                             : Indices(to_size(weights.size()));
}

}  // namespace infolith::detail
