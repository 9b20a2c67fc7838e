// The reader's second step: which record holds the names, and which hold data.

#include <algorithm>
#include <cmath>
#include <functional>
#include <set>

#include <fmt/ranges.h>

#include "support/records.hpp"
#include "support/text.hpp"

namespace programs {
namespace {

/// Wavelengths, years and station numbers beside a date are names. Other numbers may be data.
bool are_names(const Records& records, const Record& row, const Record& next) {
  std::vector<double> numbers;
  for (Index column = 0; column < row.filled; ++column) {
    const std::string_view cell = records.cell(row, column);
    if (const auto number = parse_number(cell, cell.find(',') == cell.npos ? '.' : ',')) {
      numbers.push_back(*number);
    }
  }
  const auto never = [&](const auto& test) {
    return std::adjacent_find(numbers.begin(), numbers.end(), test) == numbers.end();
  };
  if (numbers.size() < 2 || !(never(std::greater_equal{}) || never(std::less_equal{}))) {
    return false;
  }
  const auto is_word = [&](const Record& own) {
    return records.cell(own, 0).find_first_of("0123456789") == std::string_view::npos;
  };
  const auto is_year = [](double number) { return number >= 1800 && number <= 2200; };
  const bool whole =
      never([](double a, double b) { return a != std::floor(a) || b != std::floor(b); });
  const bool labelled = (is_year(numbers[0]) && is_year(numbers.back())) ||
                        records.cell(row, 0).empty() || (is_word(row) && !is_word(next));
  const bool counts = numbers[0] == 0 && never([](double a, double b) { return b != a + 1; });
  return numbers.size() >= 8 || (whole && labelled && numbers.size() < row.filled) ||
         (counts && (numbers.size() == row.filled || is_word(row)));
}

bool is_bracketed(std::string_view cell) { return cell.starts_with('[') || cell.starts_with('('); }

bool is_reading(std::string_view cell) { return looks_like_number(cell) || is_limit(cell); }

class Layout {
 public:
  using Position = std::vector<Record>::iterator;

  /// Finds the width, and the columns that hold numbers, in the later half of the first records.
  Layout(Records& records, const TableOptions& options)
      : records_(records), rows_(records.rows), options_(options) {
    std::vector<Record> sample(rows_.begin(), sample_end());
    std::erase_if(sample, [&](const Record& row) { return is_comment(row); });
    sample.erase(sample.begin(), sample.begin() + std::ssize(sample) / 2);
    for (const Record& row : sample) {
      width_ = std::max<Index>(width_, row.filled);
    }
    numeric_ = indices_below(width_);
    std::erase_if(numeric_, [&](Index column) {
      return 2 * std::count_if(sample.begin(), sample.end(),
                               [&](const Record& row) {
                                 return looks_like_number(records_.cell(row, column));
                               }) <=
             std::ssize(sample);
    });
  }

  /// The best record above the data, unless that is a mere title above names that are numbers.
  [[nodiscard]] Position find_header() const {
    auto best = rows_.begin();
    for (auto row = best; row != sample_end(); ++row) {
      const Record& next = row + 1 == rows_.end() ? *row : row[1];
      if (is_data(*row) && (is_data(next) || (!is_data(*best) && filled_cells(*best) >= width_))) {
        const bool may_name = are_names(records_, *row, next);
        const bool is_title = may_name && best->filled < row->filled &&
                              (row->line > best->line + 1 || share(*best, is_reading) > 0);
        if (!is_data(*best) && 2 * filled_cells(*best) >= filled_cells(*row) && !is_title) {
          return best;
        }
        if (!may_name) {
          fail(
              "{0}, line {1}: expected the column names but found numbers; add a line of names, or "
              "pass --header-line {1} if these are the names",
              options_.file, row->line);
        }
        note("{}: the numbers on line {} were read as the column names", options_.file, row->line);
        return row;
      }
      best = is_better_header(*row, *best) ? row : best;
    }
    return best;
  }

  void drop_comments(Index named) {
    const auto dropped = std::erase_if(rows_, [&](const Record& row) {
      return is_comment(row) && !options_.keeps_line(row.line) &&
             (row.width < named || records_.cell(row, 0).starts_with("# ") ||
              (records_.separator == ' ' && records_.cell(row, 0) == "#"));
    });
    if (dropped > 0) {
      note("{}: skipped {} lines of comments", options_.file, dropped);
    }
    std::vector<Index> marked;  // labels such as "#1" are on most rows, or on none
    for (const Record& row : rows_) {
      if (is_comment(row) && !options_.keeps_line(row.line)) {
        marked.push_back(row.line);
      }
    }
    if (!marked.empty() && 2 * marked.size() < rows_.size()) {
      fail(
          "{0}: a # may make a row a comment; pass --skip-lines {1} if so, or else --keep-lines "
          "{1}",
          options_.file, fmt::join(marked, ","));
    }
  }

  /// Lines of prose below the table, and a first row of units.
  void drop_remarks(Index named) {
    for (; named > 1 && !rows_.empty() && is_prose(rows_.back()); rows_.pop_back()) {
      note("{}: skipped the remark on line {}, {}", options_.file, rows_.back().line,
           in_quotes(records_.cell(rows_.back(), 0)));
    }
    if (rows_.size() > 1 && holds_units(rows_[0])) {
      note(
          "{0}: line {1} holds no numbers and was skipped as units; if it holds the names, pass "
          "--header-line {1}",
          options_.file, rows_[0].line);
      rows_.erase(rows_.begin());
    }
  }

  /// Settings such as "Temperature,21.5" look like a table, until the true names follow a gap.
  void check_for_later_header() const {
    for (auto row = rows_.begin(); row != sample_end() && row + 1 != rows_.end(); ++row) {
      if (row->set_apart && filled_cells(*row) >= width_ && is_data(row[1]) &&
          !options_.keeps_line(row->line) &&
          share(*row, [](auto cell) { return is_reading(cell) || is_missing_number(cell); }) == 0) {
        fail(
            "{0}, line {1} has no numbers; pass --header-line {1} if the table starts there, or "
            "else --skip-lines {1}",
            options_.file, row->line);
      }
    }
  }

  /// Merged cells leave gaps among the names, and years or doses in the row below complete them.
  void check_for_second_header(const std::vector<std::string>& names) const {
    const auto first_name =
        std::find_if_not(names.begin(), names.end(), std::mem_fn(&std::string::empty));
    const auto is_unnamed = [&](Index column) {
      return column > first_name - names.begin() && column < std::ssize(names) &&
             at(names, column).empty();
    };
    const auto is_whole = [](std::string_view cell) {
      return !cell.empty() && cell.find_first_not_of("0123456789") == cell.npos;
    };
    if (options_.header_line == 0 && !rows_.empty() && !options_.keeps_line(rows_[0].line) &&
        std::any_of(numeric_.begin(), numeric_.end(), is_unnamed) &&
        share(rows_[0], is_whole) == 1) {
      fail(
          "{0}: some columns have no name, so line {1} may go on with the names; pass "
          "--header-line {1} if so, or else --keep-lines {1}",
          options_.file, rows_[0].line);
    }
  }

 private:
  [[nodiscard]] Position sample_end() const {
    return rows_.begin() + std::min(sampled_records, std::ssize(rows_));
  }

  /// The first column counts as filled, because R and pandas leave it without a name.
  [[nodiscard]] Index filled_cells(const Record& row) const {
    Index count = 1;
    for (Index column = 1; column < width_; ++column) {
      count += records_.cell(row, column).empty() ? 0 : 1;
    }
    return count;
  }

  /// The share of the columns of numbers in which the cell of `row` passes.
  [[nodiscard]] double share(const Record& row, bool (*test)(std::string_view)) const {
    const auto passes = [&](Index column) { return test(records_.cell(row, column)); };
    return static_cast<double>(std::count_if(numeric_.begin(), numeric_.end(), passes)) /
           std::max(static_cast<double>(numeric_.size()), 1.0);
  }

  [[nodiscard]] bool is_comment(const Record& row) const {
    return records_.cell(row, 0).starts_with('#') && !is_missing_number(records_.cell(row, 0));
  }

  [[nodiscard]] bool is_data(const Record& row) const {
    return share(row, [](auto cell) {
             return is_reading(cell) || (!cell.empty() && is_missing_text(cell));
           }) > 0.5;
  }

  [[nodiscard]] bool is_prose(const Record& row) const {
    const std::string_view cell = records_.cell(row, 0);
    // In a list of readings, costs or pairs, "t8: 3.5" or "a b" is a row that lacks its separator.
    const auto spaces = std::count(cell.begin(), cell.end(), ' ');
    const bool is_slip =
        options_.is_second && width_ <= 3 &&
        ((numeric_.empty() && spaces == 1) ||
         (spaces <= 3 && looks_like_number(cell.substr(cell.find_last_of(" :") + 1))));
    return row.filled == 1 && !options_.keeps_line(row.line) && !looks_like_number(cell) &&
           !is_slip && cell.find_first_of(" :") != cell.npos &&
           cell.find_first_of("0123456789") != 0;
  }

  /// A row that has a label of its own may be data, so its units must be in brackets.
  [[nodiscard]] bool holds_units(const Record& row) const {
    bool has_label = width_ == 1;
    for (Index column = 0; column < row.filled; ++column) {
      has_label |= !std::binary_search(numeric_.begin(), numeric_.end(), column) &&
                   !is_one_of(folded(records_.cell(row, column)), {"", "-", "unit", "units"});
    }
    return !options_.keeps_line(row.line) && share(row, is_reading) == 0 &&
           (share(row, is_bracketed) > 0 ||
            (!has_label && !numeric_.empty() && share(row, is_missing_number) < 1));
  }

  /// The fuller of two records. Of equals it is the earlier, unless that one is set apart.
  [[nodiscard]] bool is_better_header(const Record& later, const Record& earlier) const {
    const Index lead = filled_cells(later) - filled_cells(earlier);
    if (numeric_.empty()) {
      return lead > 0 && (earlier.filled == 1 || earlier.width + 1 != later.width);
    }
    const bool set_apart = width_ == 1 || is_comment(earlier) ||
                           share(earlier, is_reading) >= 0.5 || later.line > earlier.line + 1 ||
                           earlier.filled > width_;
    return (lead > 0 || (lead == 0 && set_apart && !is_comment(later))) &&
           share(later, [](auto cell) {
             return is_reading(cell) || is_missing_number(cell) || is_bracketed(cell);
           }) <= 0.5;
  }

  const Records& records_;
  std::vector<Record>& rows_;
  const TableOptions& options_;
  Index width_ = 0;
  std::vector<Index> numeric_;
};

/// Whether two columns may be the halves of numbers such as 52,000 or 12,5.
bool splits_numbers(const Records& records, Index column, const TableOptions& options) {
  return records.separator == ',' &&
         std::all_of(records.rows.begin(), records.rows.end(), [&](const Record& row) {
           const auto whole =
               fmt::format("{},{}", records.cell(row, column), records.cell(row, column + 1));
           return parse_number(whole, '.') ||
                  (options.decimal != "point" && parse_number(whole, ','));
         });
}

/// R's write.table starts every row but the header with a row name.
bool has_unnamed_index(const Records& records, Index names, const TableOptions& options) {
  std::set<std::string_view> seen;
  double previous = 0;
  bool fills_last = false;
  for (const Record& row : records.rows) {
    const auto number = parse_number(records.cell(row, 0));
    if (row.width != names + 1 || !seen.insert(records.cell(row, 0)).second ||
        (number &&
         (*number != std::floor(*number) || *number <= std::exchange(previous, *number)))) {
      return false;
    }
    fills_last = fills_last || row.filled > names;
  }
  for (Index column = 0; column < names && fills_last; ++column) {
    if (splits_numbers(records, column, options)) {
      fail(
          "{}: its rows have a cell more than its header, so a comma may split each number; put "
          "quotes around the numbers, or else name the first column or pass --decimal point",
          options.file);
    }
  }
  return fills_last;
}

}  // namespace

std::vector<std::string> take_header(Records& records, const TableOptions& options) {
  std::vector<Record>& rows = records.rows;
  // Excel's "sep=;" has been split at the separator that it names, and the others agree with it.
  if (!rows.empty() && records.cell(rows[0], 0).starts_with("sep=")) {
    rows.erase(rows.begin());
  }
  if (rows.empty()) {
    fail("{} is empty", options.file);
  }
  Layout layout(records, options);
  const auto is_given = [&](const Record& row) { return row.line == options.header_line; };
  const auto header = options.header_line > 0 ? std::find_if(rows.begin(), rows.end(), is_given)
                                              : layout.find_header();
  if (header == rows.end()) {
    fail("{} has no names on line {}", options.file, options.header_line);
  } else if (header != rows.begin() && !is_given(*header)) {
    note("{}: the names are on line {}; the lines above were skipped", options.file, header->line);
  }
  auto names = mapped(indices_below(header->width),
                      [&](Index column) { return std::string(records.cell(*header, column)); });
  Index named = header->filled;
  if (names[0].starts_with("# ")) {  // as NumPy writes a header
    names[0] = std::string(trimmed(names[0].substr(1)));
  } else if (names[0] == "#" && records.separator == ' ' && header + 1 != rows.end() &&
             header[1].width < named) {
    names.erase(names.begin());
    --named;
  }
  rows.erase(rows.begin(), header + 1);
  layout.drop_comments(named);
  layout.drop_remarks(named);
  layout.check_for_later_header();
  layout.check_for_second_header(names);
  const bool may_be_spaced =
      named == 1 && records.separator == ',' && names[0].find(' ') < names[0].size();
  if (!may_be_spaced && has_unnamed_index(records, std::ssize(names), options)) {
    note("{}: the header is one name short, so the first column is an index", options.file);
    names.emplace(names.begin());
  }
  for (const Record& row : rows) {
    if (row.width < named || row.filled > names.size()) {
      fail("{}, line {}: {} cells under a header of {} names; {}", options.file, row.line,
           row.width, names.size(),
           row.width < named
               ? "add a separator for each empty cell, or see --skip-lines and --header-line"
               : "put quotes around a value that holds the separator, or see --separator and "
                 "--header-line");
    }
  }
  if (names.size() == 1 && !rows.empty() &&
      std::any_of(rows.begin() + 1, rows.end(), std::mem_fn(&Record::set_apart))) {
    warn("{}: blank lines were skipped; in a single column they may be missing values",
         options.file);
  }
  return names;
}

}  // namespace programs
