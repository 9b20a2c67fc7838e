// A column's values as categories.

#include <map>

#include "support/table.hpp"
#include "support/text.hpp"

namespace programs {
namespace {

/// What the spellings of one class share. Codes stay as they are: "1_11" is not "11_1", and the
/// genotype "Aa" is not "aa".
std::string word_in(const std::string& written) {
  std::string word = folded(written);
  const bool is_code =
      word.find_first_of("0123456789") != word.npos ||
      (word.size() > 1 && word[0] == word[1] && word.back() == word[word.size() - 2]);
  return is_code ? written : word;
}

}  // namespace

Categories Table::categories(Index column) const {
  std::map<std::string_view, Index> codes;
  for (Index row = 0; row < rows(); ++row) {
    if (is_missing(row, column)) {
      fail_missing(row, column, false);
    }
    codes.emplace(text(row, column), 0);
  }
  Categories result;
  for (auto& [level, code] : codes) {
    code = std::ssize(result.levels);
    result.levels.emplace_back(level);
    if (is_missing_number(level) && !is_one_of(level, {"None", "-", "–"})) {
      warn("{}: {} counts as a class of {}; write NA if it marks a missing value", file(),
           in_quotes(level), in_quotes(name(column)));
    }
  }
  for (Index row = 0; row < rows(); ++row) {
    result.codes.push_back(codes[text(row, column)]);
  }
  return result;
}

Categories Table::classes(Index column) const {
  Categories result = categories(column);
  std::map<std::pair<double, std::string>, std::vector<Index>> spellings;
  for (Index level = 0; level < std::ssize(result.levels); ++level) {
    const std::string& written = at(result.levels, level);
    const auto value = parse_number(written, profile(column).decimal == ',' ? ',' : '.');
    const bool is_number =
        value && holds_numbers(column) && written.size() < 16;  // digits of a double
    spellings[{is_number ? *value : 0, is_number ? "" : word_in(written)}].push_back(level);
  }
  std::vector<std::string> levels;
  std::vector<Index> merged(result.levels.size());
  for (const auto& [key, alike] : spellings) {
    for (const Index level : alike) {
      at(merged, level) = std::ssize(levels);
    }
    levels.push_back(at(result.levels, alike.front()));
    if (alike.size() > 1 && !key.second.empty()) {
      note("{}: in {}, {} are one class", file(), in_quotes(name(column)),
           listed(mapped(alike, [&](Index level) { return at(result.levels, level); })));
    }
  }
  return {levels, mapped(result.codes, [&](Index code) { return at(merged, code); })};
}

}  // namespace programs
