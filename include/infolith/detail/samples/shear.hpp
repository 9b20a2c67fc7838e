#pragma once

// Ranks blur the small difference between columns that nearly repeat each other, such as a baseline
// and a gross reading. Taking other columns' multiples from one keeps the information, and shows
// it.

#include <cmath>
#include <vector>

#include <infolith/detail/numeric/contiguous.hpp>
#include <infolith/detail/numeric/filled.hpp>
#include <infolith/detail/samples/samples.hpp>

namespace infolith::detail {

/// One of a table's columns, less multiples of some others.
struct Combination {
  Index source = 0;
  Indices others{};
  std::vector<double> factors{};

  [[nodiscard]] double operator()(const SampleTable& table, Index row) const {
    double value = at(at(table.columns, source).values, row);
    for (std::size_t k = 0; k < others.size(); ++k) {
      value -= factors[k] * at(at(table.columns, others[k]).values, row);
    }
    return value;
  }
};

/// Regresses each column that it is shown on the earlier ones, by Gram and Schmidt's method.
class Shear {
 public:
  struct Remainder {
    Combination combination;
    double share = 1;  ///< Of the column's variance.
  };

  /// It refers to both.
  Shear(const SampleTable& table, IndexSpan rows) : table_(table), rows_(rows) {}

  [[nodiscard]] Remainder add(Index source) {
    constexpr double rounding = 1e-24;
    const std::span<const double> values = at(table_.columns, source).values;
    Eigen::VectorXd left =
        filled_vector(std::ssize(rows_), [&](Index k) { return at(values, at(rows_, k)); });
    left.array() -= left.mean();
    const double whole = sum_of_squares(left);
    Combination found{source, sources_, std::vector<double>(sources_.size())};
    for (std::size_t j = 0; j < bases_.size(); ++j) {
      const double factor = dot(left, bases_[j]) / sum_of_squares(bases_[j]);
      add_scaled(left, -factor, bases_[j]);
      found.factors[j] += factor;
      for (std::size_t k = 0; k < j; ++k) {
        found.factors[k] -= factor * combinations_[j].factors[k];
      }
    }
    const double share = sum_of_squares(left) / whole;
    if (!std::isfinite(share)) {
      return {{source}};
    }
    if (share > rounding) {
      sources_.push_back(source);
      bases_.push_back(std::move(left));
      combinations_.push_back(found);
    }
    return {std::move(found), share > rounding ? share : 0};
  }

 private:
  const SampleTable& table_;
  IndexSpan rows_;
  Indices sources_;
  std::vector<Eigen::VectorXd> bases_;  // what was left of each
  std::vector<Combination> combinations_;
};

}  // namespace infolith::detail
