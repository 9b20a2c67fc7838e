#pragma once

// Results for people and for spreadsheets. Text from a file is never interpreted by either.

#include <algorithm>
#include <string>
#include <variant>
#include <vector>

#include <infolith/core/progress.hpp>

#include "support/messages.hpp"

namespace programs {

/// A bar of up to `width` cells, filled to `share` of them. A share outside [0, 1] is clamped.
[[nodiscard]] std::string bar(double share, Index width = 24);

/// The `items` with the highest `score(item)`, in that order, and at most `count`.
[[nodiscard]] std::vector<Index> highest(std::vector<Index> items, const auto& score,
                                         Index count = 10) {
  std::stable_sort(items.begin(), items.end(),
                   [&](Index a, Index b) { return score(a) > score(b); });
  items.resize(std::min(items.size(), static_cast<std::size_t>(count)));
  return items;
}

using TextRows = std::vector<std::vector<std::string>>;

/// Prints aligned columns under a header: numbers to the right, anything else to the left.
void print_table(const std::vector<std::string>& header, const TextRows& rows);

using CsvCell = std::variant<std::string, double>;

/// One line of CSV with its line end. Numbers keep every digit. Text is quoted, has control
/// characters spelled out, and gets an apostrophe in front if a spreadsheet would run it as a
/// formula.
[[nodiscard]] std::string csv_line(const std::vector<CsvCell>& cells);

/// Writes `text` to the file at `path`, whole or not at all, or to standard output for "-".
void write_file(const std::string& path, const std::string& text);

/// A callback that draws a bar on standard error if that is a terminal. The bar is wiped when its
/// stage ends, and when the last copy of the callback is destroyed.
[[nodiscard]] infolith::ProgressCallback progress_bar();

}  // namespace programs
