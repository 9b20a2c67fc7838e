#pragma once

#include <utility>
#include <vector>

#include <infolith/model/ensemble.hpp>

namespace infolith {

/// A joint distribution of discrete coordinates. Coordinate j takes the levels 0 to `shape[j]` - 1.
/// It is a prior over cells.
class ProbabilityTable {
 public:
  using Cell = std::vector<Index>;

  /// `weights` has one entry for each cell, the last coordinate running fastest, and is normalised.
  /// @throws std::invalid_argument unless the weights fit the shape, are >= 0 and are not all 0.
  template <detail::Values Weights = std::vector<double>>
  ProbabilityTable(std::vector<Index> shape, const Weights& weights)
      : shape_(std::move(shape)),
        weights_(detail::normalised_weights(check, weights, cell_count())),
        draw_(weights_) {}

  [[nodiscard]] Index dimension() const { return std::ssize(shape_); }
  [[nodiscard]] const std::vector<Index>& shape() const { return shape_; }
  /// The probabilities of all cells, in the constructor's order.
  [[nodiscard]] const Eigen::VectorXd& weights() const { return weights_; }

  /// The cell whose probability is `weights()[position]`.
  [[nodiscard]] Cell cell(Index position) const {
    check.index("position", position, weights_.size());
    Cell levels(shape_.size());
    for (std::size_t j = shape_.size(); j-- > 0; position /= shape_[j]) {
      levels[j] = position % shape_[j];
    }
    return levels;
  }

  /// 0 for a cell outside the table.
  [[nodiscard]] double probability(const Cell& levels) const {
    check.size("a cell", std::ssize(levels), dimension());
    Index position = 0;
    for (std::size_t j = 0; j < shape_.size(); ++j) {
      if (levels[j] < 0 || levels[j] >= shape_[j]) {
        return 0;
      }
      position = position * shape_[j] + levels[j];
    }
    return weights_[position];
  }

  [[nodiscard]] double log_density(const Cell& levels) const {
    return std::log(probability(levels));
  }
  [[nodiscard]] Cell sample(Rng& rng) const { return cell(draw_(rng.uniform())); }

  /// The probabilities of one coordinate's levels.
  [[nodiscard]] Eigen::VectorXd marginal(Index coordinate) const {
    check.index("coordinate", coordinate, dimension());
    Index run = 1;
    for (Index later = coordinate + 1; later < dimension(); ++later) {
      run *= detail::at(shape_, later);
    }
    Eigen::VectorXd sums = Eigen::VectorXd::Zero(detail::at(shape_, coordinate));
    for (Index block = 0; block < weights_.size() / run; ++block) {
      sums[block % sums.size()] += weights_.segment(block * run, run).sum();
    }
    return sums;
  }

 private:
  static constexpr detail::Checks check{"ProbabilityTable"};

  [[nodiscard]] Index cell_count() const {
    Index count = 1;
    for (const Index levels : shape_) {
      check.at_least("the number of levels", levels, 1);
      check.that(levels <= std::numeric_limits<Index>::max() / count, "shape has too many cells");
      count *= levels;
    }
    return count;
  }

  std::vector<Index> shape_;
  Eigen::VectorXd weights_;
  detail::WeightedIndex draw_;
};

}  // namespace infolith
