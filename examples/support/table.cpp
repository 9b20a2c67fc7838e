#include "support/table.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <unordered_set>

#include "support/output.hpp"
#include "support/text.hpp"

namespace programs {
namespace {

std::string_view why_no_number(std::string_view cell) {
  if (is_limit(cell)) {
    return "is not a number but a limit; write the value that should stand for it, or pass the "
           "column to --skip or --text";
  }
  if (is_date(cell)) {
    return "is a date, and not a number; write the days since some start instead";
  }
  if (!looks_like_number(cell)) {
    return "is not a number; write one with no unit or sign beside it, or NA, or pass the line to "
           "--skip-lines if it holds no data, or a predictor to --text if it holds categories";
  }
  return cell.ends_with('%') ? "is not a plain number; remove the percent signs"
                             : "is not a number with the decimal mark of the others; see --decimal";
}

/// Where a run of nines or a logger's code may stand for a missing value: at an extreme, and apart
/// from all others.
std::optional<Index> likely_code(const Eigen::Ref<const Eigen::VectorXd>& values) {
  for (const double sign : {-1.0, 1.0}) {
    const auto outward = sign * values.array();
    Index row = 0;
    const double extreme = outward.maxCoeff(&row);
    const std::string digits = extreme >= 99 ? fmt::format("{}", extreme) : "0";
    if (digits.starts_with("9.9e") || digits.find_first_not_of('9') == digits.find('.') ||
        is_one_of(digits, {"6999", "7999", "8888", "32767", "32768", "65535"})) {
      const double inmost = outward.minCoeff();
      const double next = (outward < extreme).select(outward, inmost).maxCoeff();
      const bool is_usual =
          sign < 0 && (next <= 0 || (extreme >= 999 && extreme == std::floor(extreme)));
      if (is_usual || extreme - next > std::max(next - inmost, extreme / 2)) {
        return row;
      }
    }
  }
  return std::nullopt;
}

}  // namespace

std::vector<Index> Table::lines() const {
  return mapped(records_.rows, [](const Record& row) { return Index{row.line}; });
}

std::string_view Table::text(Index row, Index column) const {
  return records_.cell(at(records_.rows, row), column);
}

std::string Table::place(Index row, Index column) const {
  return fmt::format("{}, line {}, column {}", file(), at(records_.rows, row).line,
                     in_quotes(name(column)));
}

std::vector<std::string> Table::names(const std::vector<Index>& columns) const {
  return mapped(columns, [&](Index column) { return name(column); });
}

std::vector<Index> Table::all_named(std::string_view name) const {
  std::vector<Index> matches = matching_names(name, names_);
  if (matches.empty()) {
    fail("{} has no column {}; {}{}", file(), in_quotes(name), suggestion(name, names_),
         columns() == 1 ? " (only one column was found; see --separator)" : "");
  }
  return matches;
}

std::optional<Index> Table::find(std::string_view name) const {
  const std::vector<Index> matches = matching_names(name, names_);
  if (matches.size() > 1) {
    fail("{}: {} fits both column {} and column {}; rename one", file(), in_quotes(name),
         matches[0] + 1, matches[1] + 1);
  }
  return matches.empty() ? std::nullopt : std::optional(matches[0]);
}

Index Table::column(std::string_view name) const {
  const std::optional<Index> found = find(name);
  return found ? *found : all_named(name).front();
}

std::vector<Index> Table::variables(const std::vector<Index>& except) const {
  const std::unordered_set<Index> excepted(except.begin(), except.end());
  std::unordered_set<std::string_view> used_names;
  std::map<ColumnKind, std::vector<Index>> left_out;
  std::vector<Index> kept;
  for (Index column = 0; column < columns(); ++column) {
    if (profile(column).skipped || excepted.contains(column)) {
      continue;
    }
    if (kind(column) == ColumnKind::id || kind(column) == ColumnKind::empty) {
      check_for_units(column);
      left_out[kind(column)].push_back(column);
    } else if (used_names.insert(name(column)).second) {
      kept.push_back(column);
    } else {
      fail("{} has two columns named {}; rename one", file(), in_quotes(name(column)));
    }
  }
  for (const auto& [reason, group] : left_out) {
    note("{}: left out {} ({})", file(), listed(names(group)),
         reason == ColumnKind::id ? "an id: a different label in nearly every row; --keep uses it"
                                  : "no values");
  }
  std::vector<Index> counters = kept;
  std::erase_if(counters, [&](Index column) { return !runs_one_way(column); });
  if (!counters.empty()) {
    warn("{}: {} only rises or only falls, as a time would; pass --skip if it is no variable",
         file(), listed(names(counters)));
  }
  return kept;
}

std::vector<Index> Table::numeric_variables(const std::vector<Index>& except) const {
  std::vector<Index> kept;
  std::vector<Index> words;
  for (const Index column : variables(except)) {
    (kind(column) == ColumnKind::numbers ? kept : words).push_back(column);
  }
  for (const Index column : words) {
    check_for_units(column);
  }
  if (kept.empty() && words.size() == 1 &&
      is_one_of(folded(text(0, words[0])), {"true", "false"})) {
    return words;
  }
  if (!words.empty()) {
    note("{}: left out {} (text)", file(), listed(names(words)));
  }
  if (kept.empty()) {
    fail("{} has no column of numbers to work with", file());
  }
  return kept;
}

void Table::warn_of_unused(const std::vector<std::optional<Index>>& used,
                           std::string_view known) const {
  std::vector<Index> unused = indices_below(columns());
  std::erase_if(unused, [&](Index column) {
    return kind(column) != ColumnKind::numbers || is_skipped(column) ||
           std::find(used.begin(), used.end(), column) != used.end();
  });
  if (!unused.empty()) {
    warn("{}: the numbers under {} are not used; the names that count are {}", file(),
         listed(names(unused)), known);
  }
}

bool Table::is_missing(Index row, Index column) const {
  const std::string_view cell = text(row, column);
  if (!cell.empty() && cell.back() >= '0' && cell.back() <= '9') {
    return false;
  }
  const bool holds_words = kind(column) != ColumnKind::empty && !profile(column).numeric;
  return holds_words ? is_missing_text(cell) : is_missing_number(cell);
}

void Table::refuse(Index row, Index column, std::string_view complaint) const {
  fail("{}: {} {}", place(row, column), in_quotes(text(row, column)), complaint);
}

void Table::fail_missing(Index row, Index column, bool droppable) const {
  const std::string_view cell = text(row, column);
  fail("{}: the value is missing ({}); pass --drop-missing-rows to leave out such rows{}{}",
       place(row, column), cell.empty() ? "an empty cell" : in_quotes(cell),
       droppable ? ", or --drop-missing-columns to leave out such columns" : "",
       kind(column) == ColumnKind::text && !cell.empty() ? "; rename it if it is a category" : "");
}

std::vector<Index> Table::complete(const std::vector<Index>& needed, std::vector<Index> droppable) {
  const auto keep_rows_complete_in = [&](const std::vector<Index>& columns) {
    std::vector<Record> kept;
    for (Index row = 0; row < rows(); ++row) {
      const auto gap = std::find_if(columns.begin(), columns.end(),
                                    [&](Index column) { return is_missing(row, column); });
      if (gap == columns.end()) {
        kept.push_back(at(records_.rows, row));
      } else if (!options_.drop_missing_rows) {
        fail_missing(row, *gap, std::find(needed.begin(), needed.end(), *gap) == needed.end());
      }
    }
    if (kept.empty() && rows() > 0) {
      fail("{}: every row has a missing value{}", file(),
           droppable.empty() ? "" : "; try --drop-missing-columns");
    }
    if (std::ssize(kept) < rows()) {
      note("{}: dropped {} of {} rows for missing values", file(), rows() - std::ssize(kept),
           rows());
    }
    records_.rows = std::move(kept);
  };

  if (options_.drop_missing_columns && !droppable.empty()) {
    keep_rows_complete_in(needed);
    std::vector<Index> dropped;
    std::erase_if(droppable, [&](Index column) {
      for (Index row = 0; row < rows(); ++row) {
        if (is_missing(row, column)) {
          dropped.push_back(column);
          return true;
        }
      }
      return false;
    });
    if (droppable.empty()) {
      fail("{}: every column has a missing value; try --drop-missing-rows instead", file());
    }
    if (!dropped.empty()) {
      note("{}: dropped for missing values: {}", file(), listed(names(dropped)));
    }
  } else {
    std::vector<Index> all = needed;
    all.insert(all.end(), droppable.begin(), droppable.end());
    std::sort(all.begin(), all.end());
    keep_rows_complete_in(all);
  }
  return droppable;
}

double Table::number(Index row, Index column) const {
  const std::string_view cell = text(row, column);
  const Profile& seen = profile(column);
  const std::optional<double> value = parse_number(cell, seen.decimal == ',' ? ',' : '.');
  if (value && seen.decimal == 0 &&
      cell.find_first_of(seen.doubts_points ? ".," : ",") != cell.npos) {
    refuse(row, column,
           "may have a decimal mark or a thousands mark; pass --decimal point or --decimal comma");
  } else if (value && !seen.currency.empty() &&
             !is_one_of(currency_in(cell), {"", seen.currency})) {
    refuse(row, column, "is in another currency than the " + seen.currency + " above it");
  } else if (value && std::isfinite(*value)) {
    return *value;
  } else if (const std::string word = folded(cell); is_one_of(word, {"true", "false"})) {
    return word == "true" ? 1 : 0;
  } else if (is_missing_number(cell)) {
    fail_missing(row, column, false);
  }
  refuse(row, column, value ? "is not a finite number" : why_no_number(cell));
}

Eigen::VectorXd Table::weights(Index column) const {
  Eigen::VectorXd values = numbers(column);
  if (Index row = 0; values.minCoeff(&row) < 0) {
    fail("{}: a weight must not be negative", place(row, column));
  }
  return values;
}

Eigen::MatrixXd Table::matrix(const std::vector<Index>& columns) const {
  Eigen::MatrixXd values(rows(), std::ssize(columns));
  for (Index row = 0; row < values.rows(); ++row) {
    for (Index column = 0; column < values.cols(); ++column) {
      values(row, column) = number(row, at(columns, column));
    }
  }
  for (Index column = 0; column < values.cols() && rows() > 0; ++column) {
    if (const std::optional<Index> row = likely_code(values.col(column))) {
      warn("{}: {} is used as a number; write NA if it marks a missing value",
           place(*row, at(columns, column)), values(*row, column));
    }
  }
  return values;
}

Table read_table(const TableOptions& options, bool may_be_empty) {
  Table table(read_file(options), options);
  if (table.rows() == 0 && !may_be_empty) {
    fail("{} has column names but no rows", options.file);
  }
  return table;
}

void use_second_table(const TableOptions& options, const std::function<void(Table&)>& use,
                      bool may_be_empty) try {
  Table table = read_table(options, may_be_empty);
  use(table);
} catch (const InputError& error) {
  if (options.is_second && std::string_view(error.what()).find(" --") != std::string_view::npos) {
    fail("{} (flags for this file go last, after --for {})", error.what(), options.file);
  }
  throw;
}

Table simulated_table(const std::vector<std::string>& names, const Eigen::MatrixXd& values,
                      TableOptions options) {
  options.file = "the simulated table";
  options.separator = "comma";
  options.decimal = "point";
  options.header_line = 1;
  options.encoding = "UTF-8";
  std::string text = csv_line({names.begin(), names.end()});
  for (const auto& row : values.rowwise()) {
    text += csv_line({row.begin(), row.end()});
  }
  return {text, std::move(options)};
}

}  // namespace programs
