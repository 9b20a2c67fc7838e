#pragma once

// How surprising it is that a row equals the sum, the mean or the spread of some others.

#include <algorithm>
#include <cmath>
#include <numeric>
#include <optional>
#include <vector>

#include "support/text.hpp"

namespace programs {

/// The chance of a row that is no such figure, and what a column that is none counts against it.
inline constexpr double no_match = 100;

/// Of one column, over some rows.
struct Tally {
  double count = 0;
  double nonzero = 0;
  double negatives = 0;
  double fractions = 0;  ///< How many values are not whole.
  double sum = 0;
  double squares = 0;  ///< About the mean.
  long long grid =
      0;  ///< In millionths, what divides the first values. Round ones meet more easily.

  [[nodiscard]] long long grid_with(double value) const {
    return std::abs(value) < 1e12 ? std::gcd(grid, std::llround(value * 1e6)) : grid;
  }

  /// A weight of -1 takes the value out again.
  void add(double value, double weight) {
    const double before = value - sum / std::max(count, 1.0);
    grid = count < 20 ? grid_with(value) : grid;
    count += weight;
    nonzero += value == 0 ? 0 : weight;
    negatives += value < 0 ? weight : 0;
    fractions += value == std::floor(value) ? 0 : weight;
    sum += weight * value;
    squares += weight * before * (value - sum / std::max(count, 1.0));
  }

  /// Roughly the chance that a value like these comes as close to their sum, or with `averages`
  /// to their mean or standard deviation.
  [[nodiscard]] double chance_of(Rounded cell, bool averages) const {
    const double size = squares + sum * sum / count;  // the sum of their squares
    const auto is = [&](double figure, double slack) {
      return std::abs(cell.value - figure) <= slack + 1e-12 * std::sqrt(size * count);
    };
    const double spread = std::sqrt(std::max(squares, 0.0) / std::max(count - 1, 1.0));
    const auto closeness = [&] {
      return std::min(
          std::max(cell.step, 1e-6 * static_cast<double>(grid_with(cell.value))) / spread, 1.0);
    };
    // A value seldom reaches the sum of many of one sign, unless those are small counts. In effect
    // 1, 2, 4, 8, ... are three terms, whose sum nearly equals the next.
    const double terms = nonzero > 1 ? sum * sum / size : 0;
    const double drift = cell.step / 2 * (1 + std::sqrt(count));  // of terms that were rounded
    if (count > 0 && is(sum, terms > 3.1 && drift < 0.01 * std::abs(sum) ? drift : 0)) {
      const double each = fractions == 0 && std::abs(sum) < 20 ? 0.15 : 0.03;
      return closeness() * (negatives > 0 && negatives < nonzero ? 0.3 : std::pow(each, terms));
    }
    // A row of means among them adds nothing to the squares, but one to the count.
    const double beside_mean = spread * std::sqrt((count - 1) / std::max(count - 2, 1.0));
    const double half = cell.step / 2;
    if (averages && count > 1 &&
        (is(sum / count, half) || is(spread, half) || is(beside_mean, half))) {
      return closeness() * (fractions == 0 && cell.value != std::floor(cell.value) ? 1e-3 : 1);
    }
    return no_match;
  }
};

/// The tallies of every column, over some rows.
struct Block {
  using Cells = std::vector<std::optional<Rounded>>;
  std::vector<Tally> columns;

  void add(const Cells& cells, double weight = 1) {
    columns.resize(cells.size());
    for (std::size_t k = 0; k < cells.size(); ++k) {
      columns[k].add(cells[k].value_or(Rounded{}).value, cells[k] ? weight : 0);
    }
  }

  /// The product of the columns' chances, if at least half of the filled ones have one.
  [[nodiscard]] double chance_of(const Cells& cells, bool averages) const {
    constexpr double of_pairs = 0.03;  // two values tell little: 1, 2, 3 adds up in any unit
    double product = 1;
    double least = 1;
    int lead = 0;
    for (std::size_t k = 0; k < columns.size(); ++k) {
      if (const std::optional<Rounded>& cell = cells[k]) {
        const double chance = columns[k].chance_of(*cell, averages);
        const double floor = columns[k].nonzero > 2 ? 0 : of_pairs;
        product *= std::max(chance, floor);
        lead += chance < no_match ? 1 : -1;
        least = chance < no_match ? std::min(least, floor) : least;
      }
    }
    return least < 1 && lead >= 0 ? std::clamp(product, least, no_match) : no_match;
  }
};

}  // namespace programs
