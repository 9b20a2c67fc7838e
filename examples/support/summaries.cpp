// The reader's step that finds rows of totals and means. Their arithmetic shows them, in any
// language.

#include <algorithm>
#include <cmath>
#include <set>

#include <fmt/ranges.h>

#include "support/table.hpp"
#include "support/text.hpp"

namespace programs {
namespace {

/// A cell's number, and half a unit of its last digit.
struct Rounded {
  double value = 0;
  double rounding = 0;
};

/// Of one column, over some rows.
struct Figures {
  double count = 0;
  double nonzero = 0;
  double sum = 0;
  double squares = 0;  ///< About the mean.
  double largest = 0;
  double rounding = 1;  ///< The finest.
  bool whole = true;
  bool one_sign = true;  ///< Then a single value seldom reaches the sum.

  void add(Rounded cell) {
    const double value = cell.value;
    rounding = std::min(rounding, cell.rounding);
    squares += count > 0 ? std::pow(value - sum / count, 2) * count / (count + 1) : 0;
    one_sign = one_sign && value * sum >= 0;
    ++count;
    nonzero += value != 0 ? 1 : 0;
    sum += value;
    largest = std::max(largest, std::abs(value));
    whole = whole && value == std::floor(value);
  }

  /// Roughly the chance that a value like these comes as close to their sum, or with `means` to
  /// their mean or standard deviation. Nothing if `cell` is none of those.
  [[nodiscard]] std::optional<double> chance_of(Rounded cell, bool means) const {
    const auto is = [&](double figure, double slack) {
      return std::abs(cell.value - figure) <= slack + 1e-12 * largest * count;
    };
    const double spread = std::sqrt(squares / std::max(count - 1, 1.0));
    const double closeness = std::min(2 * cell.rounding / spread, 1.0);
    if (count > 0 &&
        is(sum, std::min(rounding, cell.rounding) * (whole ? 1 : 1 + std::sqrt(count)))) {
      return nonzero >= 3 && std::abs(cell.value) > largest ? (one_sign ? 1e-3 : 0.1) * closeness
                                                            : 1;
    }
    if (means && count > 1 && (is(sum / count, cell.rounding) || is(spread, cell.rounding))) {
      return whole && count > 2 && cell.value != std::floor(cell.value) ? 0 : closeness;
    }
    return std::nullopt;
  }
};

using Cells = std::vector<std::optional<Rounded>>;

/// The product of the columns' chances, if at least half of the filled ones have one.
std::optional<double> chance_of(const Cells& cells, const std::vector<Figures>& others,
                                bool means) {
  constexpr double miss = 100;  // a column that does not match speaks against the others
  double product = 1;
  Index lead = 0;
  bool any = false;
  for (std::size_t k = 0; k < cells.size(); ++k) {
    if (const std::optional<Rounded>& cell = cells[k]) {
      const std::optional<double> chance = others[k].chance_of(*cell, means);
      product *= chance.value_or(miss);
      lead += chance ? 1 : -1;
      any = any || chance;
    }
  }
  return any && lead >= 0 ? std::optional(std::min(product, 1.0)) : std::nullopt;
}

void add(const Cells& cells, std::vector<Figures>& figures) {
  for (std::size_t k = 0; k < cells.size(); ++k) {
    if (const std::optional<Rounded>& cell = cells[k]) {
      figures[k].add(*cell);
    }
  }
}

std::optional<Rounded> rounded_in(std::string_view text, char decimal) {
  const std::optional<double> value = parse_number(text.substr(0, text.find('%')), decimal);
  const std::string_view rest = text.substr(std::min(text.find(decimal), text.size()));
  const auto digits =
      std::count_if(rest.begin(), rest.end(), [](char c) { return c >= '0' && c <= '9'; });
  return value ? std::optional(Rounded{*value, 0.5 * std::pow(0.1, digits)}) : std::nullopt;
}

/// The row's first or second cell, if it is a word such as "Total".
std::optional<Index> summary_label(const Table& table, Index row) {
  static const std::set<std::string> words{
      "total", "totals", "subtotal", "grandtotal", "sum",   "mean",   "average",
      "avg",   "median", "sd",       "std",        "stdev", "stddev", "standarddeviation"};
  for (const Index column : {0, 1}) {
    const std::string_view cell = table.text(row, column);
    if (cell.size() < 24 && cell.find_first_of("0123456789") == cell.npos &&
        words.contains(folded(cell.substr(0, cell.find(':'))))) {
      return column;
    }
  }
  return std::nullopt;
}

/// Whether only such rows follow, and its label is not a value of its column, as a grade "average"
/// is.
bool closes_table(const Table& table, Index row, Index label) {
  for (Index other = 0; other < table.rows(); ++other) {
    if (other > row ? !summary_label(table, other)
                    : other < row && table.text(other, label) == table.text(row, label)) {
      return false;
    }
  }
  return true;
}

enum class Verdict { data, doubtful, summary };

/// Whether a row sums up `some` rows or the `others`.
Verdict verdict_on(const Table& table, Index row, const Cells& cells,
                   const std::vector<Figures>& some, const std::vector<Figures>& others) {
  constexpr Index last_rows = 8;
  constexpr double no_match = 2;
  const bool at_end = row == 0 || row >= table.rows() - last_rows;
  const double chance = std::min(chance_of(cells, some, at_end).value_or(no_match),
                                 chance_of(cells, others, at_end).value_or(no_match));
  if (const std::optional<Index> label = summary_label(table, row)) {
    const bool closes = at_end && closes_table(table, row, *label);
    return chance < (closes ? no_match : 0.01) ? Verdict::summary
           : closes                            ? Verdict::doubtful
                                               : Verdict::data;
  }
  const bool is_last = row == table.rows() - 1;
  const bool lacks_label = is_last && table.text(row, 0).empty() && !table.text(row - 1, 0).empty();
  return chance <= (lacks_label           ? 1
                    : is_last || row == 0 ? 1e-3
                                          : 1e-4)
             ? Verdict::doubtful
             : Verdict::data;
}

}  // namespace

/// A row goes if both its label and its arithmetic say so. If only one does, the user must say.
void Table::settle_summaries() {
  constexpr Index most_columns = 12;  // so many tell enough
  std::vector<Index> numeric = indices_below(columns());
  std::erase_if(numeric,
                [&](Index column) { return !profile(column).numeric || name(column).empty(); });
  numeric.erase(numeric.begin(), numeric.end() - std::min(std::ssize(numeric), most_columns));
  std::vector<Figures> above(numeric.size());
  std::vector<Figures> section = above;  // since the last summary
  std::vector<Figures> rest = above;     // without the first row
  std::set<Index> dropped;
  std::vector<Index> doubtful;
  std::string first_doubt;
  const auto judge = [&](Index row, const Cells& cells, const std::vector<Figures>& some,
                         const std::vector<Figures>& others) {
    const Index line = at(records_.rows, row).line;
    const Verdict verdict =
        options_.keeps_line(line) ? Verdict::data : verdict_on(*this, row, cells, some, others);
    if (verdict == Verdict::summary) {
      dropped.insert(line);
    } else if (verdict == Verdict::doubtful) {
      first_doubt = doubtful.empty() ? fmt::format("{}: {}", place(row, 0), in_quotes(text(row, 0)))
                                     : first_doubt;
      doubtful.push_back(line);
    }
    return verdict;
  };
  const auto cells_of = [&](Index row) {
    return mapped(numeric, [&](Index column) {
      return rounded_in(text(row, column), profile(column).decimal == ',' ? ',' : '.');
    });
  };
  for (Index row = 0; row < rows(); ++row) {
    const Cells cells = cells_of(row);
    if (row > 0 && judge(row, cells, section, above) != Verdict::data) {
      section.assign(numeric.size(), {});
    } else {
      add(cells, above);
      add(cells, section);
      add(row > 0 ? cells : Cells{}, rest);
    }
  }
  if (rows() > 1) {  // the first row may sum up those below it
    judge(0, cells_of(0), rest, rest);
  }
  if (!doubtful.empty()) {
    fail(
        "{0} may start a row of totals or means; pass --skip-lines {1} if so, or else --keep-lines "
        "{1}",
        first_doubt, fmt::join(doubtful, ","));
  }
  if (std::erase_if(records_.rows, [&](const Record& row) { return dropped.contains(row.line); }) >
      0) {
    note("{}: skipped the totals or means on line {}", file(), fmt::join(dropped, ", "));
  }
}

}  // namespace programs
