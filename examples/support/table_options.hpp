#pragma once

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
  std::string separator{};  ///< "comma", "semicolon" or "tab"; found from the file if empty.
  std::string decimal{};    ///< "point" or "comma"; found from the file if empty.
  Index header_line = 0;    ///< Counted from 1; found from the file if 0.
  TableLimits limits{};
};

}  // namespace programs
