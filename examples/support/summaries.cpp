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
  static const Words others{"sd",      "std",     "stdev",    "stddev", "standarddeviation",
                            "se",      "sem",     "variance", "min",    "max",
                            "minimum", "maximum", "range",    "n"};
  const std::string key = folded(word.substr(0, word.find_first_of(":.(")));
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
    label = std::max({label, Label{wording_of(cell), cell},
                      Label{is_phrase ? Wording::mean : Wording::plain, ""}});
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
      everything_.add(cells_of(row));
      if (const Label label = label_of(table, row); label.first != Wording::plain) {
        labels_[row] = label;
        ++uses_[label.second];
      }
    }
    judge_labelled_rows();
    find_chain(true, telling);
    find_chain(true, weak);
    find_chain(false, weak);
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
      const bool lacks_label = row == last_ && row > 0 && table_.text(row, 0).empty() &&
                               !table_.text(row - 1, 0).empty();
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
      const bool label_tells = ((opens || closes) && (top >= Wording::mean || rows.size() > 1)) ||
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

  /// Labelled rows that adjoin a summary, and any row below the first of a closing block.
  void find_neighbours() {
    const Index first = found.empty() ? 0 : found.begin()->first;
    const bool closes = first > std::max(last_ - 8, last_ / 2);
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
  const Summaries summaries(*this, std::move(numeric));
  std::set<Index> dropped;
  std::optional<Index> doubtful;  // the first
  for (const auto& [row, sure] : summaries.found) {
    if (const Index line = at(records_.rows, row).line; rows() > 1 && !options_.keeps_line(line)) {
      dropped.insert(line);
      doubtful = doubtful || sure ? doubtful : row;
    }
  }
  if (doubtful) {
    refuse(*doubtful, 0,
           fmt::format("may start a row of totals or means; pass --skip-lines {} if these lines "
                       "hold such rows, and --keep-lines for any that hold data",
                       fmt::join(dropped, ",")));
  }
  if (!dropped.empty()) {
    std::erase_if(records_.rows, [&](const Record& row) { return dropped.contains(row.line); });
    note("{}: skipped the totals or means on line {}", file(), fmt::join(dropped, ", "));
  }
}

}  // namespace programs
