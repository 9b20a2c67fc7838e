#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "support/messages.hpp"

namespace programs {

/// Larger tables are refused.
struct TableLimits {
  Index bytes = 1'000'000'000;
  Index cells = 100'000'000;
  Index columns = 1'000'000;
};

/// How to read a table. `Flags::table` fills this in.
struct TableOptions {
  std::string file{};               ///< A path, or "-" for standard input.
  std::vector<std::string> skip{};  ///< Columns that are no variables.
  std::vector<std::string> text{};  ///< Columns that hold categories, whatever they look like.
  bool drop_missing_rows = false;
  bool drop_missing_columns = false;
  std::string separator{};  ///< A name such as "comma"; found from the file if empty.
  std::string decimal{};    ///< "point" or "comma"; found from the file if empty.
  Index header_line = 0;    ///< Counted from 1; found from the file if 0.
  TableLimits limits{};
  std::string encoding = "UTF-8";   ///< Any name that iconv knows.
  std::vector<std::string> keep{};  ///< Columns that are variables, though they look like ids.
  std::vector<Index> skip_lines{};
  std::vector<Index> keep_lines{};  ///< They hold data, though they look like units or totals.
  bool is_second = false;  ///< Its flags follow --for, and a doubtful row draws only a warning.

  /// How a second file is read: as this one, without what names its columns, or lines.
  [[nodiscard]] TableOptions beside(const std::string& other) const {
    return {.file = other,
            .drop_missing_rows = drop_missing_rows,
            .separator = separator,
            .decimal = decimal,
            .encoding = encoding,
            .is_second = true};
  }

  [[nodiscard]] bool keeps_line(Index line) const {
    return std::find(keep_lines.begin(), keep_lines.end(), line) != keep_lines.end();
  }
};

}  // namespace programs
