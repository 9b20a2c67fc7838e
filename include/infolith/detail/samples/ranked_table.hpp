#pragma once

// Turns a table's values into ranks, and those into the scores and classes of a view.

#include <algorithm>
#include <array>
#include <bit>
#include <optional>
#include <set>
#include <utility>
#include <vector>

#include <infolith/core/random.hpp>
#include <infolith/detail/samples/column_scale.hpp>
#include <infolith/detail/samples/scored_rows.hpp>

namespace infolith::detail {

/// A row for each row, and a column for each of a RankedTable's.
struct RankedRows {
  Columns positions;
  Columns middles;  ///< The same, with each tie at its middle rank.
  Columns codes;
  Eigen::ArrayXd weights;  ///< They sum to the effective number of rows.

  [[nodiscard]] Index size() const { return weights.size(); }
};

/// A column with so few values is taken for one of classes, and one with some more may be.
inline constexpr Index few_values = 12;
inline constexpr Index some_values = 64;

/// One way to show a table to a mixture.
struct TableView {
  Indices columns{};                ///< Of the RankedTable, ascending.
  Index base = 0;                   ///< They are some of this one's.
  Index class_values = few_values;  ///< The most of a column that it takes for classes.
  /// This side is shown as numbers with whole ties, which hides nothing of a linear relation. The
  /// terms need a density of the other side only.
  std::optional<Side> unbroken{};
  double freedom = infinity;  ///< Of the scores, and of the mixture's components.
};

/// The columns that matter: none is constant, or a monotone copy of another on its side or of a
/// given one.
class RankedTable {
 public:
  struct Column {
    Combination value;
    Side side = Side::first;
    bool is_class = false;
    ColumnScale scale{};
  };

  /// The ranks are those among the reference `rows`.
  RankedTable(const SampleTable& table, IndexSpan rows, const Executor& executor) {
    std::vector<Column> all(table.columns.size());
    std::vector<std::uint64_t> prints(all.size());
    for_each_local(executor, std::ssize(all), [&](Index k) {
      const SampleColumn& own = at(table.columns, k);
      at(all, k) = {{k}, own.side, own.is_class, ColumnScale(table, {k}, rows)};
      at(prints, k) = fingerprint(at(all, k).scale, own, rows);
    });
    std::set<std::pair<Side, std::uint64_t>> seen;
    for (const Side side : {Side::given, Side::first, Side::second}) {
      for (Column& column : all) {
        const std::uint64_t print = at(prints, column.value.source);
        if (column.side == side && column.scale.distinct() > 1 &&
            !seen.contains({Side::given, print}) && seen.emplace(side, print).second) {
          table.check.that(!column.is_class || column.scale.distinct() <= most_sample_classes,
                           "a column of classes may have ", most_sample_classes,
                           " of them, but one has ", column.scale.distinct());
          columns.push_back(std::move(column));
        }
      }
    }
    bases.push_back(indices_of({0, std::ssize(columns)}));
    add_sheared_base(table, rows);
  }

  [[nodiscard]] bool has(Side side) const {
    return std::any_of(columns.begin(), columns.end(),
                       [&](const Column& one) { return one.side == side; });
  }

  /// Any rows of a table with the same columns. Without a key, a tie gets its middle rank.
  [[nodiscard]] RankedRows ranked(const SampleTable& table, IndexSpan rows,
                                  std::optional<std::uint64_t> key,
                                  const Executor& executor) const {
    const Index count = std::ssize(rows);
    RankedRows found{Columns(count, std::ssize(columns)), Columns(count, std::ssize(columns)),
                     Columns(count, std::ssize(columns)),
                     filled_vector(count, [&](Index k) { return table.weight(at(rows, k)); })};
    found.weights *= found.weights.sum() / found.weights.square().sum();
    for_each_local(executor, std::ssize(columns), [&](Index j) {
      const Column& column = at(columns, j);
      Rng rng = Rng::stream(key.value_or(0), j);
      for (Index k = 0; k < count; ++k) {
        const double value = column.value(table, at(rows, k));
        const Index rank = column.scale.rank(value);
        found.positions(k, j) = column.scale.position(value, rank, key ? rng.uniform() : 0.5);
        found.middles(k, j) = column.scale.position(value, rank, 0.5);
        found.codes(k, j) = static_cast<double>(column.scale.code(value, rank));
      }
    });
    return found;
  }

  [[nodiscard]] bool shows_classes(const TableView& view, Index column) const {
    const Column& own = at(columns, column);
    return own.is_class || (own.scale.distinct() <= view.class_values && own.side != view.unbroken);
  }

  [[nodiscard]] RowLayout layout(const TableView& view) const {
    RowLayout found;
    for (const Index k : view.columns) {
      const Column& column = at(columns, k);
      (shows_classes(view, k) ? found.classes : found.reals).push_back(column.side);
      if (shows_classes(view, k)) {
        found.levels.push_back(column.scale.distinct() + 1);  // the last is for any new value
      }
    }
    return found;
  }

  [[nodiscard]] ScoredRows scored(const RankedRows& rows, const TableView& view) const {
    ScoredRows found(layout(view), rows.size());
    found.weights.head(rows.size()) = rows.weights;
    Index reals = 0;
    Index classes = 0;
    for (const Index j : view.columns) {
      if (shows_classes(view, j)) {
        std::copy_n(&rows.codes(0, j), rows.size(), &found.classes(0, classes++));
      } else {
        const Side side = at(columns, j).side;
        const double* first =
            &(side == view.unbroken || side == Side::given ? rows.middles : rows.positions)(0, j);
        std::transform(first, first + rows.size(), &found.reals(0, reals++),
                       [&](double position) { return score_at(position, view.freedom); });
      }
    }
    return found;
  }

  std::vector<Column> columns;
  /// Lists of columns that each hold all the information: the table's own, and perhaps sheared
  /// ones.
  std::vector<Indices> bases;

 private:
  /// Replaces each column that its side's earlier ones and the given ones nearly determine by what
  /// they leave of it, if anything.
  void add_sheared_base(const SampleTable& table, IndexSpan rows) {
    constexpr double thin_share = 0.02;
    constexpr std::size_t most_rows = 2048;
    const IndexSpan some = rows.first(std::min(rows.size(), most_rows));
    if (5 * columns.size() > some.size()) {
      return;
    }
    Indices sheared;
    const auto add_side = [&](Side side, Shear& shear) {
      for (const Index k : bases.front()) {
        const Column& own = at(columns, k);
        if (own.side != side) {
          continue;
        }
        const bool is_number = !own.is_class && own.scale.distinct() > few_values;
        const Shear::Remainder left = is_number ? shear.add(own.value.source) : Shear::Remainder{};
        if (left.share > thin_share) {
          sheared.push_back(k);
        } else if (left.share > 0) {
          sheared.push_back(std::ssize(columns));
          columns.push_back(
              {left.combination, side, false, ColumnScale(table, left.combination, rows)});
        }
      }
    };
    Shear given(table, some);
    add_side(Side::given, given);
    for (const Side side : {Side::first, Side::second}) {
      Shear own = given;
      add_side(side, own);
    }
    if (sheared != bases.front()) {
      bases.push_back(std::move(sheared));
    }
  }

  /// The same for columns whose ranks agree, or are the reverse of each other's.
  [[nodiscard]] static std::uint64_t fingerprint(const ColumnScale& scale,
                                                 const SampleColumn& column, IndexSpan rows) {
    constexpr std::uint64_t multiplier = 0x9e3779b97f4a7c15;
    std::array<std::uint64_t, 2> prints{};
    for (const Index row : rows) {
      const Index rank = scale.rank(at(column.values, row));
      for (std::size_t way = 0; way < 2; ++way) {
        const auto own = static_cast<std::uint64_t>(way == 0 ? rank : scale.distinct() - 1 - rank);
        prints[way] = (std::rotl(prints[way], 23) ^ (own + 1)) * multiplier;
      }
    }
    return std::min(prints[0], prints[1]);
  }
};

}  // namespace infolith::detail
