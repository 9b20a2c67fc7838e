#pragma once

// Places the values of one column by their ranks among some reference rows.

#include <algorithm>
#include <cmath>
#include <numbers>
#include <utility>
#include <vector>

#include <infolith/detail/numeric/normal.hpp>
#include <infolith/detail/samples/shear.hpp>

namespace infolith::detail {

/// The quantile of the standard normal, or of Student's t with 1, 2 or 4 degrees of freedom.
[[nodiscard]] inline double score_at(double position, double freedom) {
  if (freedom == infinity) {
    return normal_quantile(position);
  }
  if (freedom == 1) {
    return std::tan(std::numbers::pi * (position - 0.5));
  }
  const double root = 2 * std::sqrt(position * (1 - position));
  if (freedom == 2) {
    return std::numbers::sqrt2 * (2 * position - 1) / root;
  }
  const double squares = root < 1 ? std::cos(std::acos(root) / 3) / root - 1 : 0;
  return std::copysign(2 * std::sqrt(std::max(squares, 0.0)), position - 0.5);
}

class ColumnScale {
 public:
  ColumnScale() = default;

  ColumnScale(const SampleTable& table, const Combination& column, IndexSpan rows) {
    std::vector<std::pair<double, double>> sorted;
    sorted.reserve(rows.size());
    for (const Index row : rows) {
      sorted.emplace_back(column(table, row), table.weight(row));
    }
    std::sort(sorted.begin(), sorted.end());
    for (const auto& [value, weight] : sorted) {
      if (values_.empty() || value != values_.back()) {
        values_.push_back(value);
        below_.push_back(below_.back());
      }
      below_.back() += weight;
    }
    unit_ = below_.back() / static_cast<double>(rows.size());
  }

  [[nodiscard]] Index distinct() const { return std::ssize(values_); }

  /// The number of distinct values below this one.
  [[nodiscard]] Index rank(double value) const {
    const double* first = values_.data();
    for (std::size_t left = values_.size(); left > 1; left -= left / 2) {
      first += first[left / 2 - 1] < value ? left / 2 : 0;  // it has no branch to mispredict
    }
    return first - values_.data() + (*first < value ? 1 : 0);
  }

  /// The rank of a value that the reference rows have, and otherwise `distinct()`.
  [[nodiscard]] Index code(double value, Index rank) const {
    return rank < distinct() && at(values_, rank) == value ? rank : distinct();
  }

  /// In (0, 1). Ties are spread over their ranks by a uniform `chance`, which adds noise that is
  /// independent of all else and so keeps the information.
  [[nodiscard]] double position(double value, Index rank, double chance) const {
    const double own = weight_of(value, rank);
    return (at(below_, rank) + (is_tie(own) ? chance : 0.5) * (own + unit_)) /
           (below_.back() + unit_);
  }

  /// Roughly: the share of a common value, and otherwise a density from the neighbours' spacing.
  [[nodiscard]] double log_density(double value) const {
    const Index middle = rank(value);
    const auto reach = static_cast<Index>(std::sqrt(static_cast<double>(distinct())));
    const double own = weight_of(value, middle);
    if (own > unit_ * static_cast<double>(2 * reach) || distinct() < 2) {
      return std::log((own + unit_) / (below_.back() + unit_));
    }
    const Index first = std::max<Index>(std::min(middle, distinct() - 1) - reach, 0);
    const Index last = std::min(middle + reach, distinct() - 1);
    const double between =
        (at(below_, last) + at(below_, last + 1) - at(below_, first) - at(below_, first + 1)) / 2;
    return std::log(between / below_.back() /
                    (std::max(at(values_, last), value) - std::min(at(values_, first), value)));
  }

  /// Whether a value lies further from the rows on each side of it than their nearest tenth is
  /// wide.
  [[nodiscard]] bool is_outside(double value) const {
    const Index tenth = distinct() / 10;
    const Index above = rank(value);
    const auto clamped = [&](Index k) {
      return at(values_, std::clamp<Index>(k, 0, distinct() - 1));
    };
    return (above == 0 ||
            value - clamped(above - 1) > clamped(above - 1) - clamped(above - 1 - tenth)) &&
           (above == distinct() ||
            clamped(above) - value > clamped(above + tenth) - clamped(above));
  }

  /// The number of rows with this value, in effect.
  [[nodiscard]] double count(double value) const { return weight_of(value, rank(value)) / unit_; }

 private:
  [[nodiscard]] double weight_of(double value, Index rank) const {
    return code(value, rank) == rank && rank < distinct() ? at(below_, rank + 1) - at(below_, rank)
                                                          : 0;
  }

  [[nodiscard]] bool is_tie(double weight) const { return weight > 1.5 * unit_; }

  std::vector<double> values_;    // distinct and ascending
  std::vector<double> below_{0};  // the weight below each, and then the total
  double unit_ = 1;               // the mean weight of a row
};

}  // namespace infolith::detail
