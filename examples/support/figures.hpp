#pragma once

// How surprising it is that a row equals the sum, the mean or the spread of some others.

#include <algorithm>
#include <cmath>
#include <optional>
#include <vector>

#include "support/text.hpp"

namespace programs {

/// A cell's number, and half a unit of its last digit.
struct Rounded {
  double value = 0;
  double rounding = 0;
};

using Cells = std::vector<std::optional<Rounded>>;

inline std::optional<Rounded> rounded_in(std::string_view text, char decimal) {
  const std::optional<double> value = parse_number(text.substr(0, text.find('%')), decimal);
  const std::size_t end = std::min(text.find_first_of("eED"), text.size());
  const auto decimals =
      std::count_if(text.begin() + std::min(text.find(decimal), end), text.begin() + end,
                    [](char c) { return c >= '0' && c <= '9'; });
  const double exponent = end < text.size() ? parse_number(text.substr(end + 1)).value_or(0) : 0;
  return value ? std::optional(
                     Rounded{*value, 0.5 * std::pow(10, exponent - static_cast<double>(decimals))})
               : std::nullopt;
}

/// What a row is compared with.
struct Sought {
  bool sum = false;
  bool signed_sum = false;  ///< Partial sums of both signs meet many values by chance.
  bool mean = false;
  bool deviation = false;
};

/// Of one column, over some rows.
struct Figures {
  double count = 0;
  double nonzero = 0;
  double sum = 0;
  double squares = 0;  ///< About the mean.
  double largest = 0;
  Index largest_row = 0;
  double rounding = HUGE_VAL;  ///< The finest.
  bool whole = true;
  bool one_sign = true;  ///< Then a single value seldom reaches the sum.

  void add(Rounded cell, Index row) {
    const double value = cell.value;
    rounding = std::min(rounding, cell.rounding);
    squares += count > 0 ? std::pow(value - sum / count, 2) * count / (count + 1) : 0;
    one_sign = one_sign && value * sum >= 0;
    ++count;
    nonzero += value != 0 ? 1 : 0;
    sum += value;
    largest_row = std::abs(value) > largest ? row : largest_row;
    largest = std::max(largest, std::abs(value));
    whole = whole && value == std::floor(value);
  }

  /// Roughly the chance that a value like these comes as close to a figure that is sought. Nothing
  /// if `cell` is none of them.
  [[nodiscard]] std::optional<double> chance_of(Rounded cell, Sought sought) const {
    const auto is = [&](double figure, double slack) {
      return std::abs(cell.value - figure) <= slack + 1e-12 * largest * count;
    };
    const double spread = std::sqrt(squares / std::max(count - 1, 1.0));
    const double closeness = std::min(2 * cell.rounding / spread, 1.0);
    const double drift = std::min(rounding, cell.rounding) * (1 + std::sqrt(count));
    if (sought.sum && count > 0 && is(sum, whole && drift > 0.01 * std::abs(sum) ? 0 : drift)) {
      const bool may_double = !is(sum, 0) && 2 * largest >= std::abs(sum);  // as 1, 2, 4, 8 does
      const bool tells = nonzero >= 3 && std::abs(cell.value) > largest && !may_double &&
                         (one_sign || sought.signed_sum);
      return tells ? (one_sign && !has_small_counts() ? 1e-3 : 0.1) * closeness : 1;
    }
    if (count > 1 && ((sought.mean && is(sum / count, cell.rounding)) ||
                      (sought.deviation && is(spread, cell.rounding)))) {
      return whole && count > 2 && cell.value != std::floor(cell.value) ? 0 : closeness;
    }
    return std::nullopt;
  }

  [[nodiscard]] bool has_small_counts() const { return whole && std::abs(sum) < 20; }
};

/// The chance of a row that is no such figure.
inline constexpr double no_match = 2;

/// The figures of every column, over some rows.
struct Block {
  std::vector<Figures> columns;
  Index rows = 0;

  void add(const Cells& cells, Index row) {
    columns.resize(cells.size());
    ++rows;
    for (std::size_t k = 0; k < cells.size(); ++k) {
      if (const std::optional<Rounded>& cell = cells[k]) {
        columns[k].add(*cell, row);
      }
    }
  }

  /// The product of the columns' chances, if at least half of the filled ones have one.
  [[nodiscard]] double chance_of(const Cells& cells, Sought sought) const {
    constexpr double miss = 100;  // a column that does not match speaks against the others
    double product = 1;
    Index lead = 0;
    bool any = false;
    for (std::size_t k = 0; k < columns.size(); ++k) {
      if (const std::optional<Rounded>& cell = cells[k]) {
        const std::optional<double> chance = columns[k].chance_of(*cell, sought);
        product *= chance.value_or(miss);
        lead += chance ? 1 : -1;
        any = any || chance;
      }
    }
    return any && lead >= 0 ? std::min(product, 1.0) : no_match;
  }
};

}  // namespace programs
