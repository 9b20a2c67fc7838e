#pragma once

// The reader's first two steps: from a file's text to records of cells, and from those to names
// and rows of data.

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "support/table_options.hpp"

namespace programs {

/// The separator and the header show within so many records.
inline constexpr Index sampled_records = 60;

/// One row of a file that is not blank.
struct Record {
  std::uint32_t first_cell = 0;
  std::uint32_t line = 0;  ///< Where it starts, counted from 1.
  std::uint32_t width = 0;
  std::uint32_t filled = 0;  ///< Its width without the empty cells at its end.
  bool set_apart = false;    ///< A blank row or a ruled line stands above it.
};

/// A file's trimmed cells, stored end to end.
struct Records {
  std::vector<Record> rows{};
  std::string characters{};
  std::vector<std::uint32_t> offsets{0};
  char separator = ',';

  /// Empty beyond the end of the record.
  [[nodiscard]] std::string_view cell(const Record& record, Index column) const {
    if (column >= record.width) {
      return {};
    }
    const std::size_t index = record.first_cell + static_cast<std::size_t>(column);
    return {characters.data() + offsets[index], offsets[index + 1] - offsets[index]};
  }
};

/// The bytes of `options.file`.
/// @throws InputError if it cannot be read or is too large.
[[nodiscard]] std::string read_file(const TableOptions& options);

/// Decodes `bytes`, finds the separator and splits the text at it.
/// @throws InputError for another encoding, an unclosed quote, or too many cells or columns.
[[nodiscard]] Records split_records(std::string_view bytes, const TableOptions& options);

/// Returns the column names, empty where the file gives none, and leaves only the data in
/// `records.rows`. Titles, comments and a row of units go, each with a note.
/// @throws InputError if there is no header, or a row does not fit it.
[[nodiscard]] std::vector<std::string> take_header(Records& records, const TableOptions& options);

}  // namespace programs
