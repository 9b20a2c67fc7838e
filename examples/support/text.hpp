#pragma once

// Names and numbers as people type them, and names as a terminal may safely show them.

#include <initializer_list>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "support/messages.hpp"

namespace programs {

using Marks = std::initializer_list<std::string_view>;

[[nodiscard]] bool is_one_of(std::string_view text, Marks marks);

/// `text` without the spaces and no-break spaces around it.
[[nodiscard]] std::string_view trimmed(std::string_view text);

/// `text` in lower case, without spaces and underscores: the form in which names are compared.
[[nodiscard]] std::string folded(std::string_view text);

/// `text` with control characters and bytes that are not UTF-8 spelled as \xNN.
[[nodiscard]] std::string printable(std::string_view text);

/// The number of terminal cells that printable text takes.
[[nodiscard]] Index display_width(std::string_view text);

/// The first `most` characters of `text`, and dots if it has more.
[[nodiscard]] std::string shortened(std::string_view text, Index most);

/// `text` in single quotes and cut to a length that suits a message.
[[nodiscard]] std::string in_quotes(std::string_view text);

/// The first few names in quotes, and how many more there are.
[[nodiscard]] std::string listed(std::span<const std::string> names);

/// The positions of the names that equal `wanted`, or else of those that do so when folded.
[[nodiscard]] std::vector<Index> matching_names(std::string_view wanted,
                                                std::span<const std::string> names);

/// "did you mean ...?" with the near matches of `wanted`, or else a list of the first names.
[[nodiscard]] std::string suggestion(std::string_view wanted, std::span<const std::string> names);

/// The number in `text`, whose decimal mark is `decimal` ('.' or ','). Thousands may be grouped,
/// a currency sign may stand at either end, and a minus may be typographic, trailing or brackets.
[[nodiscard]] std::optional<double> parse_number(std::string_view text, char decimal = '.');

/// A number, and one unit of the last digit that was written.
struct Rounded {
  double value = 0;
  double step = 0;
};

/// As `parse_number`, and a percent sign may follow.
[[nodiscard]] std::optional<Rounded> rounded_number(std::string_view text, char decimal);

/// Whether `text` is a number under either decimal mark, perhaps with a percent sign.
[[nodiscard]] bool looks_like_number(std::string_view text);

/// The unit after a number, as in "53.7 m2", or the currency before it. Empty if there is none.
[[nodiscard]] std::string_view unit_of(std::string_view text);

/// The currency sign in `text`, if it has one that `parse_number` knows.
[[nodiscard]] std::string_view currency_in(std::string_view text);

/// Whether `text` is a reading beyond an instrument's range, such as "<0.5" or "BDL".
[[nodiscard]] bool is_limit(std::string_view text);

/// Whether `text` is a day or a month, such as "2019-04-08", "8.4.19", "2019-04" or "Apr-19".
[[nodiscard]] bool is_date(std::string_view text);

/// Whether `text` is empty or a mark such as NA or #VALUE!, which is missing in any column.
[[nodiscard]] bool is_missing_text(std::string_view text);

/// Whether `text` is missing among numbers, where a dash or a question mark is too.
[[nodiscard]] bool is_missing_number(std::string_view text);

}  // namespace programs
