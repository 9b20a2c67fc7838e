#pragma once

// The ways of showing a table to a mixture that are worth a fit. Among many columns a mixture
// cannot afford the components for a curved relation, so one view has only the most related
// columns.

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

#include <infolith/detail/samples/ranked_table.hpp>

namespace infolith::detail {

/// Pearson's test of independence on binned ranks, for any two columns.
class PairScreen {
 public:
  PairScreen(const RankedTable& table, const RankedRows& rows)
      : rows_(std::min(rows.size(), most_rows)), weights_(rows.weights.head(rows_)) {
    weights_ *= weights_.sum() / weights_.square().sum();
    const double usual = rows_ < 2000 ? 4 : bins;  // each cell needs some rows
    for (Index j = 0; j < std::ssize(table.columns); ++j) {
      std::vector<std::uint8_t>& own = bins_.emplace_back(to_size(rows_));
      for (Index k = 0; k < rows_; ++k) {
        const double bin =
            at(table.columns, j).is_class ? rows.codes(k, j) : rows.positions(k, j) * usual;
        at(own, k) = static_cast<std::uint8_t>(static_cast<Index>(bin) % bins);
      }
    }
  }

  /// Standard normal if they are independent, by Wilson and Hilferty's cube root.
  [[nodiscard]] double operator()(Index a, Index b) const {
    std::array<std::array<double, bins>, bins> cells{};
    for (Index k = 0; k < rows_; ++k) {
      cells[at(at(bins_, a), k)][at(at(bins_, b), k)] += weights_[k];
    }
    std::array<double, bins> down{};
    std::array<double, bins> across{};
    for (std::size_t cell = 0; cell < bins * bins; ++cell) {
      down[cell / bins] += cells[cell / bins][cell % bins];
      across[cell % bins] += cells[cell / bins][cell % bins];
    }
    const double total = weights_.sum();
    double squares = 0;
    for (std::size_t cell = 0; cell < bins * bins; ++cell) {
      const double expected = down[cell / bins] * across[cell % bins] / total;
      squares +=
          expected > 0 ? std::pow(cells[cell / bins][cell % bins] - expected, 2) / expected : 0;
    }
    const auto free_bins = [](const auto& sums) {
      return std::max(static_cast<double>(bins - 1 - std::count(sums.begin(), sums.end(), 0.0)),
                      1.0);
    };
    const double freedom = free_bins(down) * free_bins(across);
    const double variance = 2 / (9 * freedom);
    return (std::cbrt(squares / freedom) - 1 + variance) / std::sqrt(variance);
  }

 private:
  static constexpr Index bins = 8;
  static constexpr Index most_rows = 8192;

  Index rows_;
  Eigen::ArrayXd weights_;
  std::vector<std::vector<std::uint8_t>> bins_;
};

/// For each column, the screen's greatest result with one of the other side. Infinity if it is
/// given.
[[nodiscard]] inline std::vector<double> column_strengths(const RankedTable& table,
                                                          const RankedRows& rows,
                                                          const Executor& executor) {
  const PairScreen screen(table, rows);
  const Index count = std::ssize(table.columns);
  Columns results = Columns::Constant(count, count, -infinity);
  for_each_local(executor, count, [&](Index a) {
    for (Index b = 0; b < count && at(table.columns, a).side == Side::first; ++b) {
      if (at(table.columns, b).side == Side::second) {
        results(a, b) = results(b, a) = screen(a, b);
      }
    }
  });
  return mapped(indices_of({0, count}), [&](Index k) {
    return at(table.columns, k).side == Side::given
               ? infinity
               : *std::max_element(&results(0, k), &results(0, k) + count);
  });
}

/// The most columns that so many rows can fit at once.
[[nodiscard]] inline Index most_fitted_columns(const RankedRows& rows) {
  constexpr Index most = 256;
  return std::min(static_cast<Index>(rows.weights.sum() / 5), most);
}

/// All of a base's columns, or as many as can be fitted, and then the few that are most related.
[[nodiscard]] inline std::vector<TableView> screened_views(const Checks& check,
                                                           const RankedTable& table, Index base,
                                                           const RankedRows& rows,
                                                           const Executor& executor) {
  constexpr Index few = 10;
  const Indices& all = at(table.bases, base);
  const Index count = std::ssize(all);
  const Index given = std::count_if(
      all.begin(), all.end(), [&](Index k) { return at(table.columns, k).side == Side::given; });
  const Index room = std::max<Index>(most_fitted_columns(rows), 2);
  check.that(given + 2 <= room, "there are too few rows for ", given, " given columns");
  if (count - given <= 3 && count <= room) {
    return {{all, base}};
  }
  const std::vector<double> strengths = column_strengths(table, rows, executor);
  const auto strongest = [&](Index most) {
    Indices order = all;
    std::stable_sort(order.begin(), order.end(),
                     [&](Index a, Index b) { return at(strengths, a) > at(strengths, b); });
    order.resize(to_size(std::min(most, count)));
    std::sort(order.begin(), order.end());
    return TableView{order, base};
  };
  std::vector<TableView> views{strongest(room)};
  // The greatest of so many standard normals seldom reaches this.
  const double chance = std::sqrt(4 * std::log(static_cast<double>(count))) + 1;
  const Index related =
      std::count_if(all.begin(), all.end(), [&](Index k) { return at(strengths, k) > chance; });
  if (const Index kept = std::min(related, given + few);
      kept > given && kept < std::min(count, room)) {
    views.push_back(strongest(kept));
  }
  return views;
}

/// Other ways to show the columns of a view that have ties.
inline void add_tie_views(const RankedTable& table, TableView view, Index rows,
                          std::vector<TableView>& views) {
  constexpr Index rows_for_each = 10;
  std::array<Index, 3> tied{};  // on each side
  bool has_some = false;
  for (const Index k : view.columns) {
    const RankedTable::Column& column = at(table.columns, k);
    const Index values = column.scale.distinct();
    if (!column.is_class && values <= some_values && rows_for_each * values <= rows) {
      ++tied[static_cast<std::size_t>(column.side)];
      has_some = has_some || values > few_values;
    }
  }
  // As classes, several columns need a component for each combination of their values.
  if (has_some && tied[0] + tied[1] + tied[2] <= 4) {
    views.push_back({view.columns, view.base, some_values});
  }
  if (std::max(tied[0], tied[1]) > 1) {
    view.unbroken = tied[0] >= tied[1] ? Side::first : Side::second;
    view.class_values = std::min(tied[0], tied[1]) > 1 ? 0 : few_values;
    views.push_back(std::move(view));
  }
}

[[nodiscard]] inline std::vector<TableView> views_of(const Checks& check, const RankedTable& table,
                                                     const RankedRows& rows,
                                                     const Executor& executor) {
  std::vector<TableView> views;
  for (Index base = 0; base < std::ssize(table.bases); ++base) {
    for (const TableView& view : screened_views(check, table, base, rows, executor)) {
      views.push_back(view);
      add_tie_views(table, view, rows.size(), views);
    }
  }
  return views;
}

}  // namespace infolith::detail
