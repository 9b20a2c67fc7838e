#pragma once

// What information is about, and the classes into which a target divides the latents.

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>
#include <vector>

#include <infolith/detail/numeric/coordinates.hpp>
#include <infolith/model/target.hpp>

namespace infolith::detail {

enum class Subject { latent, target, latent_given_target };

/// Asks for the information about the latent that is left once the target is known. It is no prior,
/// so that a function which does not know of it cannot mistake it for one.
template <class P>
struct GivenTarget {
  P prior;
};

template <class P>
inline constexpr Subject subject_of = TargetPrior<P> ? Subject::target : Subject::latent;

template <class P>
inline constexpr Subject subject_of<GivenTarget<P>> = Subject::latent_given_target;

template <class P>
[[nodiscard]] const P& prior_in(const P& belief) {
  return belief;
}

template <class P>
[[nodiscard]] const P& prior_in(const GivenTarget<P>& belief) {
  return belief.prior;
}

template <class Belief>
using PriorIn = std::remove_cvref_t<decltype(prior_in(std::declval<const Belief&>()))>;

/// Numbers the distinct values of `count` items from 0, given an order on the items.
template <class Less>
[[nodiscard]] std::vector<Index> classes_by_order(Index count, const Less& less) {
  std::vector<Index> order(to_size(count));
  std::iota(order.begin(), order.end(), Index{0});
  if (!std::is_sorted(order.begin(), order.end(), less)) {
    std::sort(order.begin(), order.end(), less);
  }
  std::vector<Index> classes(order.size());
  for (std::size_t k = 1; k < order.size(); ++k) {
    at(classes, order[k]) = at(classes, order[k - 1]) + (less(order[k - 1], order[k]) ? 1 : 0);
  }
  return classes;
}

/// Cuts a cloud of targets into cells of like weight, halving the heaviest cell each time across
/// its widest coordinate. Equal targets stay together.
class WeightedCells {
 public:
  WeightedCells(const Eigen::ArrayXXd& targets, const Eigen::ArrayXd& weights)
      : targets_(targets), weights_(weights) {
    std::vector<Index> all(to_size(targets.rows()));
    std::iota(all.begin(), all.end(), Index{0});
    scales_ = spreads(all).max(std::numeric_limits<double>::min());
    add(std::move(all));
  }

  [[nodiscard]] std::vector<Index> classes(Index most) {
    const auto lighter = [](const Cell& a, const Cell& b) { return a.weight < b.weight; };
    while (std::ssize(cells_) < most) {
      const auto heaviest = std::max_element(cells_.begin(), cells_.end(), lighter);
      if (heaviest->weight == 0) {
        break;
      }
      Cell cell = std::move(*heaviest);
      cells_.erase(heaviest);
      halve(cell);
    }
    std::vector<Index> result(to_size(targets_.rows()));
    for (Index k = 0; k < std::ssize(cells_); ++k) {
      for (const Index row : at(cells_, k).rows) {
        at(result, row) = k;
      }
    }
    return result;
  }

 private:
  struct Cell {
    std::vector<Index> rows;
    double weight = 0;  // 0 if it cannot be cut
    Index widest = 0;
  };

  [[nodiscard]] Eigen::ArrayXd spreads(const std::vector<Index>& rows) const {
    Eigen::ArrayXd result = Eigen::ArrayXd::Zero(targets_.cols());
    for (Index k = 0; k < targets_.cols(); ++k) {
      for (std::size_t j = 1; j < rows.size(); ++j) {
        result[k] += std::abs(targets_(rows[j], k) - targets_(rows[j - 1], k));
      }
    }
    return result;
  }

  void add(std::vector<Index> rows) {
    std::sort(rows.begin(), rows.end());  // spreads() takes neighbours to be unrelated
    Cell cell{std::move(rows)};
    if ((spreads(cell.rows) / scales_).maxCoeff(&cell.widest) > 0) {
      for (const Index row : cell.rows) {
        cell.weight += weights_[row];
      }
    }
    cells_.push_back(std::move(cell));
  }

  void halve(Cell& cell) {
    const auto value = [&](Index row) { return targets_(row, cell.widest); };
    std::vector<Index>& rows = cell.rows;
    std::sort(rows.begin(), rows.end(), [&](Index a, Index b) { return value(a) < value(b); });
    Index cut = 0;
    double least_excess = infinity;
    double below = 0;
    for (Index k = 1; k < std::ssize(rows); ++k) {
      below += weights_[at(rows, k - 1)];
      const double excess = std::abs(2 * below - cell.weight);
      if (value(at(rows, k - 1)) < value(at(rows, k)) && excess < least_excess) {
        least_excess = excess;
        cut = k;
      }
    }
    add({rows.begin(), rows.begin() + cut});
    add({rows.begin() + cut, rows.end()});
  }

  const Eigen::ArrayXXd& targets_;
  const Eigen::ArrayXd& weights_;
  Eigen::ArrayXd scales_;
  std::vector<Cell> cells_;
};

/// Each distinct target of an `exact` distribution is a class. Those of a sample are pooled into
/// about the square root of its effective size.
template <class Target>
[[nodiscard]] std::vector<Index> measured_classes(const Checks& check,
                                                  const std::vector<Target>& targets,
                                                  const Eigen::ArrayXd& weights, bool exact) {
  const Eigen::ArrayXXd table = coordinate_table(check, targets, std::identity{});
  if (!table.allFinite() || table.size() == 0) {
    throw_model_fault(check.function(), "the target must be finite and not empty");
  }
  if (exact) {
    return classes_by_order(table.rows(), [&](Index a, Index b) {
      return std::lexicographical_compare(table.row(a).begin(), table.row(a).end(),
                                          table.row(b).begin(), table.row(b).end());
    });
  }
  const double wanted = std::max(4.0, std::sqrt(1 / weights.square().sum()));
  const auto cells = static_cast<Index>(std::bit_floor(static_cast<std::size_t>(wanted)));
  return WeightedCells(table, weights).classes(cells);
}

/// For each point, the class of its target, numbered from 0.
template <class P, class Latent>
[[nodiscard]] std::vector<Index> target_classes(const Checks& check, const P& prior,
                                                const std::vector<Latent>& points,
                                                [[maybe_unused]] const Eigen::ArrayXd& weights,
                                                [[maybe_unused]] bool exact) {
  using Target = TargetOf<P>;
  std::vector<Target> targets;
  targets.reserve(points.size());
  for (const Latent& x : points) {
    targets.push_back(prior.target(x));
  }
  const std::vector<Target>& all = targets;
  if constexpr (HasCoordinates<Target> && !Categorical<Target> &&
                !std::convertible_to<Target, std::string_view>) {
    return measured_classes(check, all, weights, exact);
  } else {
    static_assert(std::totally_ordered<Target>,
                  "infolith: for planning, a target must be a number, a vector or ordered by <");
    return classes_by_order(std::ssize(all),
                            [&](Index a, Index b) { return at(all, a) < at(all, b); });
  }
}

}  // namespace infolith::detail
