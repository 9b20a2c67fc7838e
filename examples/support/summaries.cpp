// The reader's last step: finding rows of totals and means, by their arithmetic and their labels.

#include <cmath>
#include <map>
#include <set>

#include <fmt/ranges.h>

#include "support/labels.hpp"
#include "support/tally.hpp"

namespace programs {
namespace {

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
    for (const std::vector<Index>& rows :
         {rows_like_the_grand(table), rows_labelled_unlike(table)}) {
      for (const Index row : rows) {
        found.emplace(row, false);
      }
    }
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
      const bool is_plain = top >= Wording::mean &&
                            (text.empty() ? rows.size() > 1 && product < 0.05
                                          : (closes && product < 0.5) || (opens && product < 0.05));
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

  /// Labelled rows that adjoin a summary, any row below the first of a closing block, and the row
  /// above that if it may be a mean too.
  void find_neighbours() {
    const bool closes = !found.empty() && is_closing(table_, found.begin()->first);
    if (closes && !found.begin()->second) {
      const Index above = found.begin()->first - 1;
      Block rest;
      for (Index row = 0; row < above; ++row) {
        rest.add(cells_of(row));
      }
      const bool is_left_out = rest.chance_of(cells_of(above + 1), true) < 1;
      if (above > 2 && rest.chance_of(cells_of(above), true) < (is_left_out ? 1 : weak)) {
        found.emplace(above, false);
      }
    }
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
  if (doubtful && options_.is_second) {
    warn("{}: line {} was read as data; remove it if it holds totals, means or a remark", file(),
         fmt::join(dropped, ", "));
    return;
  }
  if (doubtful) {
    Index column = 0;
    while (column + 1 < columns() && text(*doubtful, column).empty()) {
      ++column;
    }
    refuse(*doubtful, column,
           fmt::format(
               "may start a row of totals, means or remarks; pass --skip-lines {} if these lines "
               "hold such rows, and --keep-lines for any that hold data",
               fmt::join(dropped, ",")));
  }
  if (!dropped.empty()) {
    std::erase_if(records_.rows, [&](const Record& row) { return dropped.contains(row.line); });
    note("{}: skipped the totals or means on line {}", file(), fmt::join(dropped, ", "));
  }
  if (const auto row = start_of_footer(*this);
      row && !options_.is_second && !options_.keeps_line(at(records_.rows, *row).line)) {
    warn(
        "{}: the rows from line {} on stand apart, and were read as data; pass them to "
        "--skip-lines if they are not",
        file(), at(records_.rows, *row).line);
  }
}

}  // namespace programs
