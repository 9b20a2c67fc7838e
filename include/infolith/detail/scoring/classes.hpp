#pragma once

// The classes into which a target divides latents: one for each value, or cells of nearby values.

#include <algorithm>
#include <cmath>
#include <span>
#include <vector>

#include <infolith/detail/numeric/filled.hpp>
#include <infolith/detail/problem/calls.hpp>
#include <infolith/detail/scoring/target_cells.hpp>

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

/// Whether a sample is spread so thinly over its classes that they tell many of its points apart.
/// Any outcome that singles out such a point seems to reveal its target.
[[nodiscard]] inline bool too_thin(const Indices& classes) {
  constexpr Index few_classes = 8;
  constexpr Index least_per_class = 4;
  constexpr Index few_lone_points = 4;
  constexpr Index points_per_lone_one = 200;
  const Index points = std::ssize(classes);
  return class_count(classes) > std::max(few_classes, points / least_per_class) ||
         lone_points(classes) > std::max(few_lone_points, points / points_per_lone_one);
}

/// The halvings that cut a sample into about the square root of its effective size.
[[nodiscard]] inline Index cell_depth(const Eigen::ArrayXd& weights) {
  return std::max<Index>(2, static_cast<Index>(0.5 * std::log2(1.001 / weights.square().sum())));
}

/// The cell of each point, numbered from 0, after so many halvings `fewer` than usual.
[[nodiscard]] inline Indices cell_classes(const Columns& targets, const Eigen::ArrayXd& weights,
                                          Index fewer = 0) {
  // Beside a value that holds most of the weight, the rest must not be cut into single points.
  constexpr double points_to_halve = 14;
  const Index depth = cell_depth(weights);
  const double least_weight =
      std::min(std::ldexp(1.5, -static_cast<int>(depth)), points_to_halve * weights.square().sum());
  const TargetCells cut(
      targets, weights,
      {.depth = depth - fewer, .weight = std::ldexp(least_weight, static_cast<int>(fewer))});
  Indices classes(to_size(targets.cols()));
  Index label = 0;
  for (const Chunk cell : cut.leaves()) {
    for (Index k = cell.begin; k < cell.begin + cell.size; ++k) {
      at(classes, at(cut.order(), k)) = label;
    }
    ++label;
  }
  return classes;
}

/// The cells for a thin sample of a target. Labels are cut in their order.
[[nodiscard]] inline Indices target_cells(const Targets& targets, const Eigen::ArrayXd& weights) {
  if (targets.labels.empty()) {
    return cell_classes(targets.numbers, weights);
  }
  const Indices ranks = distinct_classes(targets);
  Columns numbers(1, weights.size());
  std::copy(ranks.begin(), ranks.end(), numbers.data());
  return cell_classes(numbers, weights);
}

/// Cells twice as wide as those of `target_cells` along every axis; for labels, just one.
[[nodiscard]] inline Indices wider_cells(const Targets& targets, const Eigen::ArrayXd& weights) {
  const Index axes = targets.numbers.rows();
  return targets.labels.empty() && axes < cell_depth(weights)
             ? cell_classes(targets.numbers, weights, axes)
             : Indices(to_size(weights.size()));
}

/// A point, one whose target is far closer to its own than its cell is wide, and any third point of
/// that cell.
struct Twins {
  Index point = 0;
  Index twin = 0;
  Index mate = 0;
};

/// The closest two of every few neighbours. Copies of one target do not count.
[[nodiscard]] inline std::vector<Twins> twins_among(const Columns& targets, const Indices& cells) {
  constexpr Index neighbours = 10;
  const TargetCells cut(targets, Eigen::ArrayXd::Ones(targets.cols()), {.size = neighbours});
  const Eigen::VectorXd ranges = filled_vector(targets.rows(), [&](Index axis) {
    return targets.row(axis).maxCoeff() - targets.row(axis).minCoeff() +
           std::numeric_limits<double>::min();
  });
  std::vector<Twins> all;
  for (const Chunk leaf : cut.leaves()) {
    const IndexSpan near(&at(cut.order(), leaf.begin), to_size(std::min(leaf.size, neighbours)));
    Twins closest;
    double least = infinity;
    for (const Index a : near) {
      for (const Index b : near) {
        double distance = 0;
        for (Index axis = 0; axis < targets.rows(); ++axis) {
          distance += std::abs(targets(axis, a) - targets(axis, b)) / ranges[axis];
        }
        if (distance > 0 && distance < least) {
          closest = {a, b, a};
          least = distance;
        }
      }
    }
    // The points come in random order, so the next of the same cell is any of them.
    for (Index step = 1; least < infinity && step < targets.cols(); ++step) {
      closest.mate = (closest.point + step) % targets.cols();
      if (closest.mate != closest.twin && at(cells, closest.mate) == at(cells, closest.point)) {
        all.push_back(closest);
        break;
      }
    }
  }
  return all;
}

}  // namespace infolith::detail
