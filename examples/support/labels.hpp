#pragma once

// What the labels of rows say about whether they hold data.

#include <algorithm>
#include <cmath>
#include <optional>
#include <set>
#include <utility>
#include <vector>

#include "support/table.hpp"
#include "support/text.hpp"

namespace programs {

/// From the least telling to the most. Words such as "Max" and "SD" are often plain data.
enum class Wording { plain, statistic, mean, total };

[[nodiscard]] inline Wording wording_of(std::string_view word) {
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
      "maximum", "range", "n",      "all",      "overall",       "x̄",
      "ave",     "mw",    "stabw"};
  std::string key = folded(word.substr(0, word.find_first_of(":(")));
  std::erase_if(key, [](char c) { return c == '.' || c == '%' || c == '*'; });
  return totals.contains(key)   ? Wording::total
         : means.contains(key)  ? Wording::mean
         : others.contains(key) ? Wording::statistic
                                : Wording::plain;
}

/// Its text is empty for a phrase, such as "North Total" but also "Total protein".
using Label = std::pair<Wording, std::string_view>;

/// A column without a name, to the right of one with a name, holds notes on the whole table.
[[nodiscard]] inline bool stands_aside(const Table& table, Index column) {
  return table.name(column).empty() && !table.name(0).empty();
}

/// The most telling of a row's first three cells.
[[nodiscard]] inline Label label_of(const Table& table, Index row) {
  Label label;
  for (Index column = 0; column < std::min<Index>(3, table.columns()); ++column) {
    const std::string_view cell = table.text(row, column);
    if (cell.empty() || cell.size() > 60 || looks_like_number(cell) ||
        stands_aside(table, column)) {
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
[[nodiscard]] inline bool is_closing(const Table& table, Index row) {
  return row > std::max(table.rows() - 9, (table.rows() - 1) / 2);
}

/// The row below the table's first blank one, or a row past its end.
[[nodiscard]] inline Index below_first_gap(const Table& table) {
  Index row = 1;
  while (row < table.rows() && !table.is_set_apart(row)) {
    ++row;
  }
  return row;
}

/// Whether the first cells of `row` and the two rows above it are numbers at even steps.
[[nodiscard]] inline bool ends_even_steps(const Table& table, Index row) {
  const auto number = [&](Index back) {
    const std::string_view cell =
        row < back || row >= table.rows() ? "" : table.text(row - back, 0);
    return parse_number(cell).value_or(parse_number(cell, ',').value_or(std::nan("")));
  };
  return std::abs(number(0) - 2 * number(1) + number(2)) < 1e-3 * std::abs(number(1) - number(2));
}

/// Excel ends subtotals such as "North Max" and "South Max" with "Grand Max".
[[nodiscard]] inline std::vector<Index> rows_like_the_grand(const Table& table) {
  std::vector<Index> rows;
  for (Index column = 0; column < 3 && table.rows() > 0; ++column) {
    const std::string_view grand = table.text(table.rows() - 1, column);
    const bool is_grand =
        grand.starts_with("Grand ") && wording_of(grand.substr(6)) != Wording::plain;
    for (Index row = 0; is_grand && row < table.rows(); ++row) {
      if (table.text(row, column).ends_with(grand.substr(5))) {
        rows.push_back(row);
      }
    }
  }
  return rows;
}

/// Rows at either end whose labels are unlike all others: there is none, or it reads as a remark.
[[nodiscard]] inline std::vector<Index> rows_labelled_unlike(const Table& table) {
  std::vector<Index> rows;
  std::vector<Index> unlabelled;
  std::size_t longest = 0;
  bool has_colon = false;
  const Index gap = below_first_gap(table);
  for (Index row = 0; row < table.rows(); ++row) {
    const std::string_view label = table.text(row, 0);
    const bool is_first_colon = label.find(": ") != label.npos && !std::exchange(has_colon, true);
    if (is_closing(table, row) && !looks_like_number(label) &&
        (is_first_colon || (row == gap && row > 2 && label.size() > 2 * longest))) {
      rows.push_back(row);
    } else if (is_one_of(label, {"", "-"}) &&
               (!table.holds_numbers(0) || (row == 0 && ends_even_steps(table, 3)))) {
      unlabelled.push_back(row);
    }
    longest = std::max(longest, label.size());
  }
  if (unlabelled.empty()) {
    return rows;
  }
  const bool opens =
      unlabelled.back() == 0 && (looks_like_number(table.text(0, table.columns() - 1)) ||
                                 looks_like_number(table.text(0, 1)));
  const bool closes =
      is_closing(table, unlabelled[0]) && unlabelled[0] + std::ssize(unlabelled) == table.rows();
  if (opens || closes) {
    rows.push_back(unlabelled[0]);
  }
  return rows;
}

/// The first of a few closing rows below the table's first gap, unless their labels carry on.
[[nodiscard]] inline std::optional<Index> start_of_footer(const Table& table) {
  const Index row = below_first_gap(table);
  if (row >= table.rows() || !is_closing(table, row) || 3 * row < 2 * table.rows()) {
    return std::nullopt;
  }
  const std::string_view label = table.text(row, 0);
  const std::string_view above = table.text(row - 1, 0);
  const bool are_numbered = looks_like_number(label)
                                ? ends_even_steps(table, row)
                                : label.find_first_of("0123456789") != label.npos &&
                                      above.find_first_of("0123456789") != above.npos;
  return are_numbered || label == above || above == table.text(row - 2, 0) ? std::nullopt
                                                                           : std::optional(row);
}

}  // namespace programs
