// The reader's second step: which record holds the names, and which hold data.

#include <algorithm>
#include <cmath>
#include <functional>
#include <set>

#include "support/records.hpp"
#include "support/text.hpp"

namespace programs {
namespace {

class Layout {
 public:
  Layout(Records& records, const TableOptions& options)
      : records_(records), rows_(records.rows), options_(options) {
    survey();
  }

  std::vector<std::string> take_header() {
    const auto header = options_.header_line > 0 ? given_header() : find_header();
    if (header != rows_.begin() && options_.header_line == 0) {
      note("{}: the names are on line {}; the lines above were skipped", options_.file,
           header->line);
    }
    std::vector<std::string> names;
    for (Index column = 0; column < header->width; ++column) {
      names.emplace_back(records_.cell(*header, column));
    }
    if (names[0].starts_with("# ")) {  // as NumPy writes a header
      names[0] = std::string(trimmed(std::string_view(names[0]).substr(1)));
    }
    const Index named = filled_width(*header);
    rows_.erase(rows_.begin(), header + 1);
    drop_remarks(named);
    drop_units();
    if (has_unnamed_index(std::ssize(names))) {
      note("{}: the header is one name short, so the first column is an index", options_.file);
      names.emplace(names.begin());
    }
    check_widths(named, std::ssize(names));
    return names;
  }

 private:
  using Position = std::vector<Record>::iterator;

  /// The header lies among this many records.
  static constexpr Index depth = 60;

  [[nodiscard]] Position sample_end() const {
    return rows_.begin() + std::min(depth, std::ssize(rows_));
  }

  [[nodiscard]] Index filled_width(const Record& record) const {
    Index width = record.width;
    while (width > 0 && records_.cell(record, width - 1).empty()) {
      --width;
    }
    return width;
  }

  /// The first column counts as filled, because R and pandas leave it without a name.
  [[nodiscard]] Index filled_cells(const Record& record) const {
    Index count = 1;
    for (Index column = 1; column < width_; ++column) {
      count += records_.cell(record, column).empty() ? 0 : 1;
    }
    return count;
  }

  [[nodiscard]] bool is_comment(const Record& record) const {
    const std::string_view first = records_.cell(record, 0);
    return first.starts_with('#') && !is_missing_number(first);
  }

  /// Finds the width, and the columns that hold numbers, in the later half of the sample.
  void survey() {
    std::vector<Record> sample(rows_.begin(), sample_end());
    std::erase_if(sample, [&](const Record& row) { return is_comment(row); });
    sample.erase(sample.begin(), sample.begin() + std::ssize(sample) / 2);
    for (const Record& row : sample) {
      width_ = std::max(width_, filled_width(row));
    }
    for (Index column = 0; column < width_; ++column) {
      const Index numbers = std::count_if(sample.begin(), sample.end(), [&](const Record& row) {
        return looks_like_number(records_.cell(row, column));
      });
      if (2 * numbers > std::ssize(sample)) {
        numeric_.push_back(column);
      }
    }
  }

  [[nodiscard]] static bool is_bracketed(std::string_view cell) {
    return cell.starts_with('[') || cell.starts_with('(');
  }

  template <class Test>
  [[nodiscard]] Index count_numeric(const Record& record, const Test& test) const {
    return std::count_if(numeric_.begin(), numeric_.end(),
                         [&](Index column) { return test(records_.cell(record, column)); });
  }

  [[nodiscard]] bool is_data(const Record& record) const {
    const auto is_value = [](std::string_view cell) {
      return looks_like_number(cell) || (!cell.empty() && is_missing_text(cell));
    };
    return 2 * count_numeric(record, is_value) > std::ssize(numeric_);
  }

  [[nodiscard]] Position given_header() const {
    const auto header = std::find_if(rows_.begin(), rows_.end(), [&](const Record& record) {
      return record.line == options_.header_line;
    });
    if (header == rows_.end()) {
      fail("{} has no names on line {}", options_.file, options_.header_line);
    }
    return header;
  }

  /// The best record above the data, unless that is a mere title above names that are numbers.
  [[nodiscard]] Position find_header() const {
    auto best = rows_.begin();
    for (auto row = rows_.begin(); row != sample_end(); ++row) {
      const bool data_follows = row + 1 == sample_end() || is_data(row[1]);
      const bool has_names = !is_data(*best) && 2 * filled_cells(*best) >= filled_cells(*row);
      if (is_data(*row) && has_names && (data_follows || filled_cells(*best) >= width_)) {
        return best;
      }
      if (is_data(*row) && data_follows) {
        check_numeric_names(row);
        return row;
      }
      best = is_better_header(*row, *best) ? row : best;
    }
    return best;
  }

  /// The fuller of two records. Of equals it is the earlier, unless that one is set apart.
  [[nodiscard]] bool is_better_header(const Record& later, const Record& earlier) const {
    const Index lead = filled_cells(later) - filled_cells(earlier);
    if (numeric_.empty()) {
      return lead > 0 && (filled_width(earlier) == 1 || earlier.width + 1 != later.width);
    }
    const auto is_no_name = [](std::string_view cell) {
      return looks_like_number(cell) || is_missing_number(cell) || is_bracketed(cell) ||
             is_limit(cell);
    };
    if (count_numeric(later, is_no_name) * 2 > std::ssize(numeric_)) {
      return false;
    }
    const bool set_apart = width_ == 1 || is_comment(earlier) || is_data(earlier) ||
                           later.line > earlier.line + 1 || filled_width(earlier) > width_;
    return lead > 0 || (lead == 0 && set_apart && !is_comment(later));
  }

  /// Wavelengths, years and station numbers beside a date are names. Other numbers may be data.
  void check_numeric_names(Position row) const {
    const Record& record = *row;
    std::vector<double> numbers;
    for (const Index column : numeric_) {
      const std::string_view cell = records_.cell(record, column);
      if (const auto number = parse_number(cell, cell.find(',') == cell.npos ? '.' : ',')) {
        numbers.push_back(*number);
      }
    }
    const auto never = [&](const auto& order) {
      return std::adjacent_find(numbers.begin(), numbers.end(), order) == numbers.end();
    };
    const bool ordered = never(std::greater_equal{}) || never(std::less_equal{});
    const bool counts = !numbers.empty() && never([](double a, double b) { return b != a + 1; });
    const bool whole = std::all_of(numbers.begin(), numbers.end(),
                                   [](double number) { return number == std::floor(number); });
    const auto has_digit = [&](const Record& own) {
      return records_.cell(own, 0).find_first_of("0123456789") != std::string_view::npos;
    };
    const bool years = !numbers.empty() && std::min(numbers.front(), numbers.back()) >= 1800 &&
                       std::max(numbers.front(), numbers.back()) <= 2200;
    const bool labelled = numbers.size() > 1 && std::ssize(numbers) < filled_width(record) &&
                          (years || records_.cell(record, 0).empty() ||
                           (!has_digit(record) && row + 1 != rows_.end() && has_digit(row[1])));
    if (!(ordered && numbers.size() >= 8) && !(labelled && whole && ordered) &&
        !(counts && numbers.size() > 1 && numbers[0] == 0)) {
      fail(
          "{0}, line {1}: expected the column names but found numbers; add a line of names, or "
          "pass --header-line {1} if these are the names",
          options_.file, record.line);
    }
    note("{}: the numbers on line {} were read as the column names", options_.file, record.line);
  }

  /// Comments anywhere, and lines of prose below the table.
  void drop_remarks(Index named) {
    const auto dropped = std::erase_if(rows_, [&](const Record& row) {
      return is_comment(row) && !options_.keeps_line(row.line) &&
             (row.width < named || records_.cell(row, 0).starts_with("# "));
    });
    if (dropped > 0) {
      note("{}: skipped {} lines of comments", options_.file, dropped);
    }
    const auto is_prose = [&](const Record& row) {
      const std::string_view cell = records_.cell(row, 0);
      return filled_width(row) == 1 && !options_.keeps_line(row.line) && !looks_like_number(cell) &&
             cell.find_first_of(" :") != cell.npos && cell.find_first_of("0123456789") != 0;
    };
    for (; named > 1 && !rows_.empty() && is_prose(rows_.back()); rows_.pop_back()) {
      note("{}: skipped the remark on line {}", options_.file, rows_.back().line);
    }
  }

  /// A row that has a label of its own may be data, so its units must be in brackets.
  void drop_units() {
    const auto is_no_unit = [](std::string_view cell) {
      return looks_like_number(cell) || is_limit(cell);
    };
    const auto is_unit = [](std::string_view cell) { return !is_missing_number(cell); };
    if (rows_.size() < 2 || count_numeric(rows_[0], is_no_unit) > 0 ||
        options_.keeps_line(rows_[0].line)) {
      return;
    }
    bool has_label = false;
    for (Index column = 0; column < rows_[0].width; ++column) {
      const std::string_view cell = records_.cell(rows_[0], column);
      has_label |= !std::binary_search(numeric_.begin(), numeric_.end(), column) && !cell.empty() &&
                   cell != "-" && !folded(cell).starts_with("unit");
    }
    if (count_numeric(rows_[0], is_bracketed) > 0 ||
        (!has_label && width_ > 1 && count_numeric(rows_[0], is_unit) > 0)) {
      note(
          "{0}: line {1} holds no numbers and was skipped as units; if it holds the names, pass "
          "--header-line {1}",
          options_.file, rows_[0].line);
      rows_.erase(rows_.begin());
    }
  }

  /// R's write.table starts every row but the header with a row name.
  [[nodiscard]] bool has_unnamed_index(Index names) const {
    std::set<std::string_view> seen;
    double previous = 0;
    bool fills_last = false;
    for (const Record& row : rows_) {
      const std::string_view label = records_.cell(row, 0);
      const auto number = parse_number(label);
      if (row.width != names + 1 || !seen.insert(label).second ||
          (number && *number <= std::exchange(previous, *number))) {
        return false;
      }
      fills_last = fills_last || filled_width(row) > names;
    }
    return fills_last;
  }

  void check_widths(Index least, Index most) const {
    for (const Record& row : rows_) {
      if (row.width < least || filled_width(row) > most) {
        fail("{}, line {}: {} cells under a header of {} names; {}", options_.file, row.line,
             row.width, most,
             row.width < least ? "add a separator for each empty cell"
                               : "put quotes around a value that holds the separator, or pass "
                                 "--header-line if the names are on another line");
      }
    }
    const bool has_gaps = !rows_.empty() && rows_.back().line - rows_[0].line >= rows_.size();
    if (most == 1 && has_gaps) {
      warn("{}: blank lines were skipped; in a single column they may be missing values",
           options_.file);
    }
  }

  const Records& records_;
  std::vector<Record>& rows_;
  const TableOptions& options_;
  Index width_ = 0;
  std::vector<Index> numeric_;
};

}  // namespace

std::vector<std::string> take_header(Records& records, const TableOptions& options) {
  // Excel's "sep=;" has been split at the separator that it names, and the others agree with it.
  if (!records.rows.empty() && records.cell(records.rows[0], 0).starts_with("sep=")) {
    records.rows.erase(records.rows.begin());
  }
  if (records.rows.empty()) {
    fail("{} is empty", options.file);
  }
  return Layout(records, options).take_header();
}

}  // namespace programs
