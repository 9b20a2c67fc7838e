// The reader's last step: finding rows of totals and means, by their arithmetic and their labels.

#include <cmath>
#include <map>
#include <set>

#include <fmt/ranges.h>

#include "support/table.hpp"
#include "support/tally.hpp"

namespace programs {
namespace {

/// From the least telling to the most. Words such as "Max" and "SD" are often plain data.
enum class Wording { plain, statistic, mean, total };

Wording wording_of(std::string_view word) {
  using Words = std::set<std::string>;
  static const Words totals{
      "total",          "totals",        "subtotal", "grandtotal", "sum",       "totale",
      "totaal",         "totalt",        "summe",    "gesamt",     "insgesamt", "ergebnis",
      "gesamtergebnis", "zwischensumme", "somme",    "suma",       "soma",      "summa",
      "итого",          "всего",         "合计",     "合計",       "总计"};
  static const Words means{"mean",       "average",      "avg",     "median", "geomean", "count",
                           "mittelwert", "durchschnitt", "moyenne", "media",  "média",   "promedio",
                           "medel",      "gemiddelde",   "среднее", "平均"};
  static const Words others{
      "sd",      "std",   "stdev",  "stddev",   "stddeviation",  "standarddeviation",
      "se",      "sem",   "stderr", "stderror", "standarderror", "variance",
      "cv",      "rsd",   "95ci",   "min",      "max",           "minimum",
      "maximum", "range", "n",      "all",      "overall",       "x̄"};
  std::string key = folded(word.substr(0, word.find_first_of(":(")));
  std::erase_if(key, [](char c) { return c == '.' || c == '%'; });
  return totals.contains(key)   ? Wording::total
         : means.contains(key)  ? Wording::mean
         : others.contains(key) ? Wording::statistic
                                : Wording::plain;
}

/// Its text is empty for a phrase, such as "North Total" but also "Total protein".
using Label = std::pair<Wording, std::string_view>;

/// The most telling of a row's first three cells.
Label label_of(const Table& table, Index row) {
  Label label;
  for (const Index column : {0, 1, 2}) {
    const std::string_view cell = table.text(row, column);
    if (cell.empty() || cell.size() > 60 || looks_like_number(cell)) {
      continue;
    }
    const bool is_phrase = cell.find(' ') != cell.npos &&
                           std::max(wording_of(cell.substr(0, cell.find(' '))),
                                    wording_of(cell.substr(cell.rfind(' ') + 1))) >= Wording::mean;
    const auto is_same_in = [&](Index other) {
      return other >= 0 && other < table.rows() && table.text(other, column) == cell;
    };
    const Wording wording = wording_of(cell);
    if (wording == Wording::statistic && (is_same_in(row - 1) || is_same_in(row + 1))) {
      continue;  // a group named "N"
    }
    label = std::max(
        {label, Label{wording, cell}, Label{is_phrase ? Wording::mean : Wording::plain, ""}});
  }
  return label;
}

/// Among the last few rows, where summaries and remarks are usual.
bool is_closing(const Table& table, Index row) {
  return row > std::max(table.rows() - 9, (table.rows() - 1) / 2);
}

/// A row is a sure summary if both its label and its arithmetic say so, and doubtful if one does.
class Summaries {
 public:
  /// `numeric` gives the decimal mark of each column to look at.
  /// The rows in `kept` are known to hold data.
  Summaries(const Table& table, std::map<Index, char> numeric, const std::set<Index>& kept)
      : table_(table), last_(table.rows() - 1), numeric_(std::move(numeric)) {
    for (Index row = 0; row <= last_; ++row) {
      everything_.add(cells_of(row));
      if (const Label label = label_of(table, row);
          label.first != Wording::plain && !kept.contains(row)) {
        labels_[row] = label;
        ++uses_[label.second];
      }
      labelled_ = table.text(row, 0).empty() ? labelled_ : row + 1;
    }
    judge_labelled_rows();
    find_chain(true, telling);
    find_chain(true, weak);
    find_chain(false, weak);
    find_groups_of_grand();
    find_footer();
    std::erase_if(found, [&](const auto& summary) { return kept.contains(summary.first); });
    find_neighbours();
  }

  std::map<Index, bool> found;  ///< The rows, and whether each is sure.

 private:
  /// Arithmetic tells by itself if ordinary rows would show it no more often than this.
  static constexpr double telling = 1e-3;
  /// The sum of two rows proves little, but a chain of such sums does.
  static constexpr double weak = 0.1;

  [[nodiscard]] Block::Cells cells_of(Index row) const {
    return mapped(numeric_, [&](const auto& column) {
      return rounded_number(table_.text(row, column.first), column.second);
    });
  }

  /// Compares each row with the run of rows before it, and with all the others. Returns the chances
  /// of those that count in neither: the `suspects`, and any whose chance is below `bar`.
  template <class Rows>
  [[nodiscard]] std::map<Index, double> walk(bool down, const Rows& suspects, double bar) const {
    Block others = everything_;
    for (const auto& suspect : suspects) {
      others.add(cells_of(suspect.first), -1);
    }
    const Index longest = bar == weak ? 1000 : last_;  // so a long table takes few whole passes
    std::map<Index, double> chances;
    Block run;
    for (Index step = 0, length = 0; step <= last_ && length <= longest; ++step) {
      const Index row = down ? step : last_ - step;
      const Block::Cells cells = cells_of(row);
      const bool is_suspect = suspects.contains(row);
      others.add(cells, is_suspect ? 0 : -1);
      double chance = run.chance_of(cells, true);
      if (bar != weak ||
          step == last_) {  // the middle of a steady series is the mean of the others
        chance = std::min(chance, others.chance_of(cells, is_suspect || row == 0));
      }
      // Between the ends, many rows have had the chance to look like a summary.
      const Index rivals = bar == weak ? length - 1 : last_;
      const double tries =
          step == 0 || step == last_ ? 1 : static_cast<double>(std::max<Index>(rivals, 1));
      const bool lacks_label = row == labelled_ && is_closing(table_, row);
      if (const double odds = chance * (lacks_label ? telling : tries); is_suspect || odds <= bar) {
        chances[row] = is_suspect ? chance : odds;
        length = 0;
      } else {
        run = length++ == 0 ? Block{} : std::move(run);
        run.add(cells);
        others.add(cells);
      }
    }
    return chances;
  }

  /// Rows with one label stand or fall together, so a category "average" stays data. So do
  /// adjoining rows whose labels appear once, such as "Min" and "Max".
  void judge_labelled_rows() {
    const auto is_single = [&](Index row) {
      return labels_.contains(row) && uses_.at(labels_.at(row).second) == 1;
    };
    std::map<std::string_view, std::vector<Index>> groups;
    std::string_view key;
    for (const auto& [row, label] : labels_) {
      key = is_single(row) && is_single(row - 1) ? key : label.second;
      groups[key].push_back(row);
    }
    const auto from_above = labels_.empty() ? std::map<Index, double>{} : walk(true, labels_, 0);
    const auto from_below = labels_.empty() ? std::map<Index, double>{} : walk(false, labels_, 0);
    for (const auto& [text, rows] : groups) {
      double product = 1;
      bool all_match = true;
      Wording top = Wording::plain;
      for (const Index row : rows) {
        const double chance = std::min(from_above.at(row), from_below.at(row));
        product *= chance;
        all_match = all_match && chance <= 1;
        top = std::max(top, labels_.at(row).first);
      }
      const bool closes = is_single(rows[0]) && rows.back() == last_;
      const bool opens = is_single(rows[0]) && rows[0] == 0 && !text.empty();
      // SD may follow TX, and N may follow M.
      const std::string_view above = table_.text(std::max<Index>(last_ - 1, 0), 0);
      const bool is_code = text.size() == 2 ? above.size() == 2 : folded(above) == "m";
      const bool label_tells = ((opens || closes) && (top >= Wording::mean || rows.size() > 1)) ||
                               (closes && (!is_code || all_match)) ||
                               (top == Wording::total && is_single(rows[0]));
      const bool is_plain =
          top >= Wording::mean &&
          (text.empty() ? rows.size() > 1 && product < 0.05 : closes || (opens && product < 0.05));
      for (const Index row : rows) {
        if (label_tells || product <= (top >= Wording::mean ? 1 : 0.02)) {
          found[row] = all_match && (product <= telling || is_plain);
        }
      }
    }
  }

  /// Whatever their labels. Going upward finds the subtotals that stand above their groups.
  void find_chain(bool down, double bar) {
    const std::map<Index, double> links = walk(down, found, bar);
    double product = 1;
    for (const auto& [row, chance] : links) {
      product *= found.contains(row) ? 1 : chance;
    }
    for (const auto& link : links) {
      if (product <= telling) {
        found.emplace(link.first, false);
      }
    }
  }

  /// Excel ends subtotals such as "North Max" and "South Max" with "Grand Max".
  void find_groups_of_grand() {
    for (const Index column : {0, 1, 2}) {
      const std::string_view grand = last_ < 0 ? "" : table_.text(last_, column);
      if (grand.starts_with("Grand ") && wording_of(grand.substr(6)) != Wording::plain) {
        for (Index row = 0; row <= last_; ++row) {
          if (table_.text(row, column).ends_with(grand.substr(5))) {
            found.emplace(row, false);
          }
        }
      }
    }
  }

  /// A closing row whose label is unlike all above it: there is none, or it reads as a remark.
  void find_footer() {
    std::size_t longest = 0;
    bool has_empty = table_.holds_numbers(0);
    bool has_colon = false;
    for (Index row = 0; row <= last_; ++row) {
      const std::string_view label = table_.text(row, 0);
      const bool is_first_empty = label.empty() && !std::exchange(has_empty, true);
      const bool is_first_colon = label.find(": ") != label.npos && !std::exchange(has_colon, true);
      const bool is_remark =
          is_first_colon || (table_.is_set_apart(row) && label.size() > 2 * longest && row > 2);
      if (is_closing(table_, row) &&
          ((is_first_empty && row == labelled_) || (is_remark && !looks_like_number(label)))) {
        found.emplace(row, false);
      }
      longest = std::max(longest, label.size());
    }
  }

  /// Labelled rows that adjoin a summary, and any row below the first of a closing block.
  void find_neighbours() {
    const bool closes = !found.empty() && is_closing(table_, found.begin()->first);
    for (const auto& summary : std::map(found)) {
      for (const Index way : {-1, 1}) {
        for (Index row = summary.first + way;
             (labels_.contains(row) || (closes && way > 0 && row <= last_)) && !found.contains(row);
             row += way) {
          found.emplace(row, false);
        }
      }
    }
  }

  const Table& table_;
  Index last_;
  Index labelled_ = 0;  ///< From this row on, the first cell is empty.
  std::map<Index, char> numeric_;
  Block everything_;
  std::map<Index, Label> labels_;
  std::map<std::string_view, Index> uses_;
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
  std::set<Index> kept;
  for (Index row = 0; row < rows(); ++row) {
    if (options_.keeps_line(at(records_.rows, row).line)) {
      kept.insert(row);
    }
  }
  const Summaries summaries(*this, std::move(numeric), kept);
  std::set<Index> dropped;
  std::optional<Index> doubtful;  // the first
  for (const auto& [row, sure] : summaries.found) {
    if (rows() > 1 && !kept.contains(row)) {
      dropped.insert(at(records_.rows, row).line);
      doubtful = doubtful || sure ? doubtful : row;
    }
  }
  if (doubtful) {
    refuse(*doubtful, 0,
           fmt::format(
               "may start a row of totals, means or remarks; pass --skip-lines {} if these lines "
               "hold such rows, and --keep-lines for any that hold data",
               fmt::join(dropped, ",")));
  }
  if (!dropped.empty()) {
    std::erase_if(records_.rows, [&](const Record& row) { return dropped.contains(row.line); });
    note("{}: skipped the totals or means on line {}", file(), fmt::join(dropped, ", "));
  }
  Index gap = 1;
  while (gap < rows() && !is_set_apart(gap)) {
    ++gap;
  }
  if (gap < rows() && is_closing(*this, gap) && columns() > 1 &&
      !options_.keeps_line(at(records_.rows, gap).line)) {
    warn(
        "{}: the rows from line {} on stand apart, and were read as data; pass them to "
        "--skip-lines if they are not",
        file(), at(records_.rows, gap).line);
  }
}

}  // namespace programs
