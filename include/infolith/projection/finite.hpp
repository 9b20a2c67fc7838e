#pragma once

// Tables and weighted samples, which are projected by changing their weights.

#include <concepts>

#include <infolith/model/prior.hpp>
#include <infolith/projection/probability_table.hpp>
#include <infolith/projection/result.hpp>

namespace infolith {

/// A `ProbabilityTable`, or any finite prior: an `Ensemble` or a particle belief, say.
template <class P>
concept FiniteDistribution = std::same_as<P, ProbabilityTable> || FinitePrior<P>;

namespace detail {

/// Calls `visit(position, point)` for each point of positive weight.
template <FiniteDistribution P, class Visit>
void for_each_possible(const P& p, const Visit& visit) {
  const Eigen::VectorXd& weights = p.weights();
  if constexpr (std::same_as<P, ProbabilityTable>) {
    ProbabilityTable::Cell cell = p.cell(0);
    for (Index position = 0; position < weights.size(); ++position) {
      if (weights[position] > 0) {
        visit(position, std::as_const(cell));
      }
      for (std::size_t j = cell.size(); j-- > 0 && ++cell[j] == p.shape()[j];) {
        cell[j] = 0;
      }
    }
  } else {
    const auto& points = p.points();
    for (Index position = 0; position < weights.size(); ++position) {
      if (weights[position] > 0) {
        visit(position, std::begin(points)[position]);
      }
    }
  }
}

/// A table for a table, and otherwise an ensemble on the same points.
template <FiniteDistribution P>
[[nodiscard]] auto reweighted(const P& p, const Eigen::VectorXd& weights) {
  if constexpr (std::same_as<P, ProbabilityTable>) {
    return ProbabilityTable(p.shape(), weights);
  } else {
    const auto& points = p.points();
    return Ensemble<LatentOf<P>>({std::begin(points), std::end(points)}, weights);
  }
}

template <class P>
using Reweighted = decltype(reweighted(std::declval<const P&>(), Eigen::VectorXd{}));

/// Compares in the point's own precision, so that 0.1 matches a float's 0.1.
template <class Point>
[[nodiscard]] bool coordinate_equals(const Point& point, Index coordinate, double value) {
  const auto own = std::begin(point)[coordinate];
  if constexpr (std::is_same_v<decltype(own), const float>) {
    return own == static_cast<float>(value);
  } else {
    return static_cast<double>(own) == value;
  }
}

template <FiniteDistribution P, class Inside>
[[nodiscard]] Projection<Reweighted<P>> restrict_finite(const Checks& check, const P& p,
                                                        const Inside& inside) {
  const Eigen::VectorXd& weights = p.weights();
  Eigen::VectorXd kept = Eigen::VectorXd::Zero(weights.size());
  for_each_possible(p, [&](Index position, const auto& point) {
    kept[position] = inside(point) ? weights[position] : 0;
  });
  check.that(kept.sum() > 0, "the support has probability 0");
  return {reweighted(p, kept), std::log(weights.sum()) - std::log(kept.sum())};
}

template <FiniteDistribution P>
[[nodiscard]] auto fix_coordinates(const Checks& check, const P& p, const FixedCoordinates& fixed) {
  return restrict_finite(check, p, [&](const auto& point) {
    for (Index k = 0; k < fixed.values.size(); ++k) {
      if (!coordinate_equals(point, at(fixed.coordinates, k), fixed.values[k])) {
        return false;
      }
    }
    return true;
  });
}

}  // namespace detail

/// `p` restricted to the points where `inside(point)` is true. The others stay, with weight 0.
/// @throws std::invalid_argument if that set has probability 0.
template <FiniteDistribution P, std::predicate<const LatentOf<P>&> Inside>
[[nodiscard]] Projection<detail::Reweighted<P>> restrict_to(const P& p, const Inside& inside) {
  return detail::restrict_finite(detail::Checks{"restrict_to"}, p, inside);
}

}  // namespace infolith
