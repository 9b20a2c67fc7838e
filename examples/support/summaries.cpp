// The reader's step that finds rows of totals and means, by their arithmetic and their labels.

#include <map>
#include <set>

#include <fmt/ranges.h>

#include "support/figures.hpp"
#include "support/table.hpp"

namespace programs {
namespace {

/// From the least telling to the most. Words such as "Max" and "SD" are often plain data.
enum class Wording { plain, other_statistic, deviation, mean, total };

Wording wording_of(std::string_view word) {
  static const std::map<Wording, std::set<std::string>> words{
      {Wording::total,
       {"total",          "totals",        "subtotal", "grandtotal", "sum",       "totale",
        "totaal",         "totalt",        "summe",    "gesamt",     "insgesamt", "ergebnis",
        "gesamtergebnis", "zwischensumme", "somme",    "suma",       "soma",      "summa",
        "итого",          "всего",         "合计",     "合計",       "总计"}},
      {Wording::mean,
       {"mean", "average", "avg", "median", "geomean", "mittelwert", "durchschnitt", "moyenne",
        "media", "média", "promedio", "medel", "gemiddelde", "среднее", "平均"}},
      {Wording::deviation, {"sd", "std", "stdev", "stddev", "standarddeviation"}},
      {Wording::other_statistic,
       {"min", "max", "minimum", "maximum", "range", "n", "count", "se", "sem", "variance"}}};
  const std::string wanted = folded(word.substr(0, word.find_first_of(":.(")));
  const auto found = std::find_if(words.begin(), words.end(),
                                  [&](const auto& kind) { return kind.second.contains(wanted); });
  return found == words.end() ? Wording::plain : found->first;
}

struct Label {
  Wording wording = Wording::plain;
  bool in_phrase = false;  ///< As in "North Total", but also in "Total protein".
  std::string_view text{};
  double chance = no_match;  ///< Of its row's arithmetic.
};

/// The most telling of a row's first three cells.
Label label_of(const Table& table, Index row) {
  Label label;
  for (const Index column : {0, 1, 2}) {
    const std::string_view cell = table.text(row, column);
    if (cell.empty() || cell.size() > 60 || looks_like_number(cell)) {
      continue;
    }
    Label own{wording_of(cell), false, cell};
    if (own.wording == Wording::plain && cell.find(' ') != cell.npos) {
      const Wording inner = std::max(wording_of(cell.substr(0, cell.find(' '))),
                                     wording_of(cell.substr(cell.rfind(' ') + 1)));
      own = {inner >= Wording::deviation ? inner : Wording::plain, true, cell};
    }
    label = own.wording > label.wording ? own : label;
  }
  return label;
}

/// A row is a sure summary if both its label and its arithmetic say so, and doubtful if one does.
class Summaries {
 public:
  /// `numeric` gives the decimal mark of each column to look at.
  Summaries(const Table& table, std::map<Index, char> numeric)
      : table_(table), last_(table.rows() - 1), numeric_(std::move(numeric)) {
    for (Index row = 0; row <= last_; ++row) {
      if (const Label label = label_of(table, row); label.wording != Wording::plain) {
        labels_[row] = label;
        ++uses_[label.text];
      }
    }
    for (const bool downward : {true, false}) {
      weigh_labelled_rows(downward);
    }
    judge_labelled_rows();
    find_by_label_alone();
    const Block data = find_sums_of_rows_above();
    for (const bool downward : {true, false}) {
      find_chain_of_subtotals(downward);
    }
    find_neighbours();
    find_sums_of_all_others(data);
  }

  /// The rows, and whether each is sure.
  [[nodiscard]] const std::map<Index, bool>& found() const { return found_; }

 private:
  /// A closing block of summaries lies within so many rows.
  static constexpr Index last_rows = 8;

  [[nodiscard]] Cells cells_of(Index row) const {
    Cells cells;
    for (const auto& [column, decimal] : numeric_) {
      cells.push_back(rounded_in(table_.text(row, column), decimal));
    }
    return cells;
  }

  [[nodiscard]] bool is_unique(const Label& label) const { return uses_.at(label.text) == 1; }

  /// Compares each labelled row with the nearest run of other rows, and with all of them so far.
  void weigh_labelled_rows(bool downward) {
    Block all;
    Block run;
    bool has_ended = false;
    for (Index step = 0; step <= last_ && !labels_.empty(); ++step) {
      const Index row = downward ? step : last_ - step;
      const Cells cells = cells_of(row);
      if (const auto own = labels_.find(row); own != labels_.end()) {
        Label& label = own->second;
        const bool sums = label.wording == Wording::total;
        const Sought sought{sums, sums, label.wording == Wording::mean,
                            label.wording == Wording::deviation};
        for (const Block* block : {&run, &all}) {
          if (block->rows > (label.in_phrase ? 0 : 1)) {
            label.chance = std::min(label.chance, block->chance_of(cells, sought));
          }
        }
        has_ended = true;
      } else {
        run = std::exchange(has_ended, false) ? Block{} : std::move(run);
        run.add(cells, row);
        all.add(cells, row);
      }
    }
  }

  /// Rows with like labels stand or fall together, so a category "average" stays data.
  void judge_labelled_rows() {
    std::map<std::pair<Wording, std::string_view>, std::vector<Index>> groups;
    for (const auto& [row, label] : labels_) {
      groups[{label.wording, label.in_phrase ? "" : label.text}].push_back(row);
    }
    for (const auto& [key, rows] : groups) {
      std::size_t matches = 0;
      double chance = 1;
      bool unique = true;
      for (const Index row : rows) {
        const Label& label = labels_.at(row);
        matches += label.chance <= 1 ? 1 : 0;
        chance *= label.chance <= 1 ? label.chance : 100;
        unique = unique && is_unique(label);
      }
      const bool all_match = matches == rows.size();
      const bool is_likely = chance <= (key.first == Wording::total  ? 1
                                        : key.first == Wording::mean ? 0.2
                                                                     : 0.02);
      const bool is_plain =
          unique && key.first != Wording::deviation &&
          (key.second.empty() ? rows.size() > 1 : chance < 0.05 || rows.back() == last_);
      const bool is_sure = all_match && (chance < 1e-3 || is_plain);
      if (is_likely && 2 * matches > rows.size()) {
        for (const Index row : rows) {
          found_[row] = is_sure;
        }
      }
    }
  }

  /// A lone "Total" anywhere; and at either end a lone "Mean", or two words such as "Min" and
  /// "Max".
  void find_by_label_alone() {
    for (const auto& [row, label] : labels_) {
      if (label.wording == Wording::total && !label.in_phrase && is_unique(label)) {
        found_.emplace(row, false);
      }
    }
    for (const bool downward : {true, false}) {
      std::vector<Index> block;
      for (Index row = downward ? 0 : last_; labels_.contains(row) && is_unique(labels_.at(row));
           row += downward ? 1 : -1) {
        block.push_back(row);
      }
      for (const Index row : block) {
        const Label& label = labels_.at(row);
        if (label.in_phrase ? !downward && label.wording == Wording::total
                            : block.size() > 1 || label.wording >= Wording::mean) {
          found_.emplace(row, false);
        }
      }
    }
  }

  /// Whatever their labels. Returns the figures of the other rows.
  Block find_sums_of_rows_above() {
    Block above;
    Block section;  // since the last summary
    for (Index row = 0; row <= last_; ++row) {
      const Cells cells = cells_of(row);
      const bool closes = row > last_ - last_rows;
      const Sought sought{true, row == last_, closes, closes};
      const bool lacks_label =
          row == last_ && table_.text(row, 0).empty() && !table_.text(row - 1, 0).empty();
      if (std::min(section.chance_of(cells, sought), above.chance_of(cells, sought)) <=
          (lacks_label    ? 1
           : row == last_ ? 1e-3
                          : 1e-4)) {
        found_.emplace(row, false);
      }
      if (found_.contains(row)) {
        section = {};
      } else {
        above.add(cells, row);
        section.add(cells, row);
      }
    }
    return above;
  }

  /// The first row may be one, and so may a row anywhere that holds half of a column's sum.
  void find_sums_of_all_others(const Block& data) {
    std::set<Index> suspects{0};
    for (const Figures& column : data.columns) {
      if (column.one_sign && std::abs(2 * column.largest / column.sum - 1) < 0.01) {
        suspects.insert(column.largest_row);
      }
    }
    for (const Index suspect : suspects) {
      Block others;
      for (Index row = 0; row < table_.rows(); ++row) {
        if (row != suspect && !found_.contains(row)) {
          others.add(cells_of(row), row);
        }
      }
      const bool first = suspect == 0;
      if (others.chance_of(cells_of(suspect), {true, first, first, first}) <= 1e-3) {
        found_.emplace(suspect, false);
      }
    }
  }

  /// The sum of two rows proves little, unless such sums follow one another to the table's end.
  /// Going upward finds those that stand above their groups.
  void find_chain_of_subtotals(bool downward) {
    constexpr Index largest_group = 1000;
    const auto tells = [](const Figures& column) { return column.nonzero > 1 && column.one_sign; };
    const auto is_small = [](const Figures& column) { return column.has_small_counts(); };
    std::vector<Index> chain;
    Block all;
    Block group;
    for (Index step = 0; step <= last_ && group.rows <= largest_group; ++step) {
      const Index row = downward ? step : last_ - step;
      const Cells cells = cells_of(row);
      const Block& summed = group.rows == 0 ? all : group;
      if (summed.chance_of(cells, {.sum = true}) <= 1 &&
          std::any_of(summed.columns.begin(), summed.columns.end(), tells)) {
        chain.push_back(row);
        group = {};
      } else {
        all.add(cells, row);
        group.add(cells, row);
      }
    }
    if (chain.size() > 1 && group.rows == 0 &&
        !std::all_of(all.columns.begin(), all.columns.end(), is_small)) {
      for (const Index row : chain) {
        found_.emplace(row, false);
      }
    }
  }

  /// Labelled rows that adjoin a summary, and any below the first one of a closing block.
  void find_neighbours() {
    for (const bool downward : {true, false}) {
      for (Index step = 0; step <= last_ && !found_.empty(); ++step) {
        const Index row = downward ? step : last_ - step;
        if (labels_.contains(row) && (found_.contains(row - 1) || found_.contains(row + 1))) {
          found_.emplace(row, false);
        }
      }
    }
    const Index first = found_.empty() ? 0 : found_.begin()->first;
    for (Index row = first; first > std::max(last_ - last_rows, last_ / 2) && row <= last_; ++row) {
      found_.emplace(row, false);
    }
  }

  const Table& table_;
  Index last_;
  std::map<Index, char> numeric_;
  std::map<Index, Label> labels_;
  std::map<std::string_view, Index> uses_;
  std::map<Index, bool> found_;
};

}  // namespace

void Table::settle_summaries() {
  constexpr std::size_t most_columns = 12;  // so many tell enough
  std::map<Index, char> numeric;
  for (Index column = columns() - 1; column >= 0 && numeric.size() < most_columns; --column) {
    if (profile(column).numeric && !name(column).empty()) {
      numeric[column] = profile(column).decimal == ',' ? ',' : '.';
    }
  }
  if (rows() < 2) {
    return;
  }
  const Summaries summaries(*this, std::move(numeric));
  std::set<Index> dropped;
  std::optional<Index> doubtful;  // the first
  for (const auto& [row, sure] : summaries.found()) {
    if (const Index line = at(records_.rows, row).line; !options_.keeps_line(line)) {
      dropped.insert(line);
      doubtful = doubtful || sure ? doubtful : row;
    }
  }
  if (doubtful) {
    fail(
        "{0}: {1} may start a row of totals or means; pass --skip-lines {2} if these lines hold "
        "such rows, and --keep-lines "
        "for any that hold data",
        place(*doubtful, 0), in_quotes(text(*doubtful, 0)), fmt::join(dropped, ","));
  }
  if (std::erase_if(records_.rows, [&](const Record& row) { return dropped.contains(row.line); }) >
      0) {
    note("{}: skipped the totals or means on line {}", file(), fmt::join(dropped, ", "));
  }
}

}  // namespace programs
