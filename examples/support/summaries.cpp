// The reader's step that finds rows of totals and means, by their arithmetic and their labels.

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include <fmt/ranges.h>

#include "support/table.hpp"
#include "support/text.hpp"

namespace programs {
namespace {

/// Means stand among so many last rows, or in the first.
constexpr Index last_rows = 8;

/// Where a row stands in its table.
enum class Place { inside, near_end, end };

/// A cell's number, and half a unit of its last digit.
struct Rounded {
  double value = 0;
  double rounding = 0;
};

using Cells = std::vector<std::optional<Rounded>>;

std::optional<Rounded> rounded_in(std::string_view text, char decimal) {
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

  /// Roughly the chance that a value like these comes as close to their sum, or near an end to
  /// their mean or standard deviation. Nothing if `cell` is none of those.
  [[nodiscard]] std::optional<double> chance_of(Rounded cell, Place place) const {
    const auto is = [&](double figure, double slack) {
      return std::abs(cell.value - figure) <= slack + 1e-12 * largest * count;
    };
    const double spread = std::sqrt(squares / std::max(count - 1, 1.0));
    const double closeness = std::min(2 * cell.rounding / spread, 1.0);
    const double drift = std::min(rounding, cell.rounding) * (1 + std::sqrt(count));
    if (count > 0 && is(sum, whole && drift > 0.01 * std::abs(sum) ? 0 : drift)) {
      const bool may_double = !is(sum, 0) && 2 * largest >= std::abs(sum);  // as 1, 2, 4, 8 does
      const bool tells = nonzero >= 3 && std::abs(cell.value) > largest && !may_double;
      return !tells ? 1 : one_sign ? 1e-3 * closeness : place == Place::end ? 0.1 * closeness : 1;
    }
    if (place != Place::inside && count > 1 &&
        (is(sum / count, cell.rounding) || is(spread, cell.rounding))) {
      return whole && count > 2 && cell.value != std::floor(cell.value) ? 0 : closeness;
    }
    return std::nullopt;
  }
};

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

  /// The product of the columns' chances, if at least half of the filled ones have one; else 2.
  [[nodiscard]] double chance_of(const Cells& cells, Place place) const {
    constexpr double miss = 100;  // a column that does not match speaks against the others
    double product = 1;
    Index lead = 0;
    bool any = false;
    for (std::size_t k = 0; k < columns.size(); ++k) {
      if (const std::optional<Rounded>& cell = cells[k]) {
        const std::optional<double> chance = columns[k].chance_of(*cell, place);
        product *= chance.value_or(miss);
        lead += chance ? 1 : -1;
        any = any || chance;
      }
    }
    return any && lead >= 0 ? std::min(product, 1.0) : 2;
  }
};

/// From the least telling to the most.
enum class Wording { plain, extreme, statistic, within_phrase, total };

Wording wording_of(std::string_view cell) {
  static const std::set<std::string> totals{
      "total",          "totals",        "subtotal", "grandtotal", "sum",       "totale",
      "totaal",         "totalt",        "summe",    "gesamt",     "insgesamt", "ergebnis",
      "gesamtergebnis", "zwischensumme", "somme",    "suma",       "soma",      "summa",
      "итого",          "всего",         "合计",     "合計",       "总计"};
  static const std::set<std::string> statistics{
      "mean",   "average",           "avg",      "median",     "sd",           "std",     "stdev",
      "stddev", "standarddeviation", "variance", "mittelwert", "durchschnitt", "moyenne", "media",
      "média",  "promedio",          "medel",    "gemiddelde", "среднее",      "平均"};
  static const std::set<std::string> extremes{"min", "max",   "minimum", "maximum", "range",
                                              "n",   "count", "se",      "sem"};
  if (cell.empty() || cell.size() > 60 || looks_like_number(cell)) {
    return Wording::plain;
  }
  const std::string whole = folded(cell.substr(0, cell.find_first_of(":.(")));
  const bool in_phrase =
      cell.find(' ') != cell.npos && (totals.contains(folded(cell.substr(0, cell.find(' ')))) ||
                                      totals.contains(folded(cell.substr(cell.rfind(' ') + 1))));
  return totals.contains(whole)       ? Wording::total
         : in_phrase                  ? Wording::within_phrase
         : statistics.contains(whole) ? Wording::statistic
         : extremes.contains(whole)   ? Wording::extreme
                                      : Wording::plain;
}

/// A row is a sure summary if both its label and its arithmetic say so, and doubtful if one does.
class Summaries {
 public:
  /// `numeric` gives the decimal mark of each column to look at.
  Summaries(const Table& table, std::map<Index, char> numeric)
      : table_(table), numeric_(std::move(numeric)) {
    for (Index row = 0; row < table.rows(); ++row) {
      for (const Index column : {0, 1, 2}) {
        const std::string_view cell = table.text(row, column);
        if (const Wording wording = wording_of(cell); wording > label(row).wording) {
          labels_[row] = {wording, cell};
          ++uses_[cell];
        }
      }
    }
    const Block data = find_sums_of_rows_above();
    find_chain_of_subtotals(true);
    find_chain_of_subtotals(false);
    find_by_label_alone();
    find_sums_of_all_others(data);
  }

  /// The rows, and whether each is sure.
  [[nodiscard]] const std::map<Index, bool>& found() const { return found_; }

 private:
  struct Label {
    Wording wording = Wording::plain;
    std::string_view text;
  };

  [[nodiscard]] Label label(Index row) const {
    return labels_.contains(row) ? labels_.at(row) : Label{};
  }
  [[nodiscard]] bool at_end(Index row) const {
    return row == 0 || row >= table_.rows() - last_rows;
  }

  [[nodiscard]] Place place(Index row) const {
    return row == 0 || row == table_.rows() - 1 ? Place::end
           : at_end(row)                        ? Place::near_end
                                                : Place::inside;
  }

  [[nodiscard]] Cells cells_of(Index row) const {
    Cells cells;
    for (const auto& [column, decimal] : numeric_) {
      cells.push_back(rounded_in(table_.text(row, column), decimal));
    }
    return cells;
  }

  /// Whether its label is no value of a column, as a grade "average" is, and is a total or has
  /// only labelled rows below it.
  [[nodiscard]] bool stands_out(Index row) const {
    const auto [wording, text] = label(row);
    const bool closes = at_end(row) && std::distance(labels_.lower_bound(row), labels_.end()) ==
                                           table_.rows() - row;
    return wording > Wording::extreme && uses_.at(text) == 1 &&
           (wording == Wording::total || closes);
  }

  /// Records a row whose arithmetic has this chance, and says whether it is more than data.
  /// Few rows are tried as an `end`, so less evidence will do there.
  bool judge(Index row, double chance, Place tried_as) {
    const Wording wording = label(row).wording;
    const bool is_last = row == table_.rows() - 1;
    const bool lacks_label =
        is_last && row > 0 && table_.text(row, 0).empty() && !table_.text(row - 1, 0).empty();
    const bool sure = wording > Wording::extreme && chance <= (stands_out(row) ? 1 : 0.01);
    const bool names_total = wording > Wording::statistic && uses_.at(label(row).text) == 1;
    const double limit = lacks_label || names_total ? 1 : tried_as == Place::end ? 1e-3 : 1e-4;
    if (sure || chance <= limit) {
      found_[row] |= sure;
    }
    return found_.contains(row);
  }

  /// Returns the figures of the other rows.
  Block find_sums_of_rows_above() {
    Block above;
    Block section;  // since the last summary
    for (Index row = 0; row < table_.rows(); ++row) {
      const Cells cells = cells_of(row);
      if (judge(row,
                std::min(section.chance_of(cells, place(row)), above.chance_of(cells, place(row))),
                place(row))) {
        section = {};
      } else if (!at_end(row) || label(row).wording == Wording::plain ||
                 uses_.at(label(row).text) > 1) {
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
      judge(suspect, others.chance_of(cells_of(suspect), place(suspect)), Place::end);
    }
  }

  /// The sum of two rows proves little, unless such sums follow one another to the table's end.
  /// Going upward finds those that stand above their groups.
  void find_chain_of_subtotals(bool downward) {
    constexpr Index largest_group = 1000;
    std::vector<Index> chain;
    Block all;
    Block group;
    for (Index step = 0; step < table_.rows() && group.rows <= largest_group; ++step) {
      const Index row = downward ? step : table_.rows() - 1 - step;
      const Cells cells = cells_of(row);
      const Block& summed = group.rows == 0 ? all : group;
      const auto varies = [](const Figures& column) {
        return column.nonzero > 1 && column.one_sign;
      };
      if (summed.chance_of(cells, Place::inside) <= 1 &&
          (label(row).wording > Wording::statistic ||
           std::any_of(summed.columns.begin(), summed.columns.end(), varies))) {
        chain.push_back(row);
        group = {};
      } else {
        all.add(cells, row);
        group.add(cells, row);
      }
    }
    if (chain.size() > 1 && group.rows == 0) {
      for (const Index row : chain) {
        found_[row] |= label(row).wording > Wording::statistic;
      }
    }
  }

  /// Where there is one summary, a label is enough for a doubt, as is a place just below the last.
  void find_by_label_alone() {
    for (const auto& [row, own] : labels_) {
      if (stands_out(row)) {
        found_.emplace(row, false);
      }
    }
    if (found_.empty()) {
      return;
    }
    for (const auto& [row, own] : labels_) {
      if (own.wording > Wording::statistic || (at_end(row) && uses_.at(own.text) == 1)) {
        found_.emplace(row, false);
      }
    }
    const auto closing = found_.lower_bound(std::max(table_.rows() - last_rows, table_.rows() / 2));
    if (closing == found_.begin()) {
      for (Index row = closing->first; row < table_.rows(); ++row) {
        found_.emplace(row, false);
      }
    }
  }

  const Table& table_;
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
