#pragma once

// The reader's second step: which record holds the names, and which hold data.

#include <string>
#include <vector>

#include "support/records.hpp"

namespace programs {

/// Returns the column names, empty where the file gives none, and leaves only the data in
/// `records.rows`. Titles, comments, a row of units and a row of totals go, each with a note.
/// @throws InputError if there is no header, or a row does not fit it.
[[nodiscard]] std::vector<std::string> take_header(Records& records, const TableOptions& options);

}  // namespace programs
