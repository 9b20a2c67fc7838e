#include <algorithm>
#include <cmath>

#include <fast_float/fast_float.h>

#include "support/text.hpp"

namespace programs {
namespace {

const Marks currencies{"$", "€", "£", "¥"};

bool take_prefix(std::string_view& text, Marks marks) {
  for (const std::string_view mark : marks) {
    if (text.starts_with(mark)) {
      text.remove_prefix(mark.size());
      return true;
    }
  }
  return false;
}

bool take_suffix(std::string_view& text, Marks marks) {
  for (const std::string_view mark : marks) {
    if (text.ends_with(mark)) {
      text = trimmed(text.substr(0, text.size() - mark.size()));
      return true;
    }
  }
  return false;
}

std::string_view take_digits(std::string_view& text) {
  const std::string_view digits = text.substr(0, text.find_first_not_of("0123456789"));
  text.remove_prefix(digits.size());
  return digits;
}

std::optional<double> plain_number(std::string_view text) {
  double value = 0;
  const char* end = fast_float::from_chars(text.data(), text.data() + text.size(), value).ptr;
  if (text.empty() || end != text.data() + text.size() || std::isnan(value)) {
    return std::nullopt;
  }
  return value;
}

/// Takes the sign and any currency off `text`, and says whether the number is negative.
bool take_sign(std::string_view& text) {
  const Marks minuses{"-", "−", "–"};
  if (take_prefix(text, currencies) || take_suffix(text, currencies)) {
    text = trimmed(text);
  }
  take_suffix(text, {",-", ",–", ",--", ".-", ".–"});  // a round price
  bool negative = text.starts_with('(') && text.ends_with(')');
  if (negative) {
    text = text.substr(1, text.size() - 2);
  } else if (!take_prefix(text, {"+"})) {
    negative = take_prefix(text, minuses) || take_suffix(text, minuses);
  }
  take_prefix(text, currencies);
  return negative;
}

/// As in "Jan-24" and "1 March 2024", but not in the gene "SEPT2".
bool names_a_month(std::string_view text) {
  const Marks months{"january", "february", "march",     "april",   "may",      "june",
                     "july",    "august",   "september", "october", "november", "december"};
  std::string word = folded(text);
  std::erase_if(word, [](char letter) { return letter < 'a' || letter > 'z'; });
  return word.size() >= 3 && text.find_first_of("0123456789") != text.npos &&
         text.find_first_of("-/. ") != text.npos &&
         std::any_of(months.begin(), months.end(),
                     [&](auto month) { return month.starts_with(word); });
}

}  // namespace

std::optional<double> parse_number(std::string_view text, char decimal) {
  if (decimal == '.') {
    if (const auto value = plain_number(text)) {
      return value;
    }
  }
  const std::string_view written = text;
  const double sign = take_sign(text) ? -1 : 1;
  if (sign < 0 && text.empty() && !currency_in(written).empty()) {
    return 0;  // "$ -" in a spreadsheet's accounting format
  }
  std::string plain(take_digits(text));
  const bool may_group = !plain.empty() && plain.size() <= 3 && plain[0] != '0';
  while (may_group &&
         take_prefix(text, {decimal == '.' ? "," : ".", " ", "\u00a0", "\u202f", "'", "’"})) {
    const std::string_view group = take_digits(text);
    const bool is_lakhs = group.size() == 2 && decimal == '.' && text.starts_with(',');  // 1,23,456
    if (group.size() != 3 && !is_lakhs) {
      return std::nullopt;
    }
    plain += group;
  }
  if (take_prefix(text, {std::string_view(&decimal, 1)})) {
    plain += '.';
    plain += take_digits(text);
  }
  if (text.starts_with("D+") || text.starts_with("D-")) {  // Fortran's exponent
    plain += 'e';
    text.remove_prefix(1);
  } else if (!text.empty() && text[0] != 'e' && text[0] != 'E') {
    return std::nullopt;
  }
  const auto value = plain_number(plain.append(text));
  return value ? std::optional(sign * *value) : std::nullopt;
}

std::optional<Rounded> rounded_number(std::string_view text, char decimal) {
  take_suffix(text, {"%"});
  const std::optional<double> value = parse_number(text, decimal);
  const std::size_t end = std::min(text.find_first_of("eED"), text.size());
  const double exponent = end < text.size() ? parse_number(text.substr(end + 1)).value_or(0) : 0;
  text.remove_prefix(std::min(text.find(decimal), text.size() - 1) + 1);
  const double step = std::pow(10, exponent - static_cast<double>(take_digits(text).size()));
  return value && std::isfinite(*value) ? std::optional(Rounded{*value, step}) : std::nullopt;
}

bool looks_like_number(std::string_view text) {
  take_suffix(text, {"%"});
  return parse_number(text, '.') || parse_number(text, ',');
}

std::string_view unit_of(std::string_view text) {
  constexpr const char* digits = "0123456789";
  const std::size_t begin = std::min(text.find_first_of(digits), text.size());
  const std::string_view before = text.substr(0, begin);
  const std::string_view after =
      text.substr(std::min(text.find_first_not_of("0123456789., ", begin), text.size()));
  if (before.empty() || before == "-") {
    return after.size() <= 8 && after.find_first_of("-/:_") != 0 ? after : "";
  }
  // A currency stands apart or is a symbol, unlike the letters of a label such as "P12".
  const bool stands_out = before.ends_with(' ') || before.ends_with('$') || (before[0] & 0x80) != 0;
  return begin < text.size() && after.empty() && before.size() <= 4 && stands_out ? trimmed(before)
                                                                                  : "";
}

std::string_view currency_in(std::string_view text) {
  const auto* found =
      std::find_if(currencies.begin(), currencies.end(),
                   [&](std::string_view sign) { return text.find(sign) != text.npos; });
  return found == currencies.end() ? "" : *found;
}

bool is_one_of(std::string_view text, Marks marks) {
  return std::find(marks.begin(), marks.end(), text) != marks.end();
}

bool is_limit(std::string_view text) {
  return is_one_of(text, {"ND", "nd", "n.d.", "N.D.", "BDL", "bdl", "BLQ", "BQL", "LOD", "LOQ"}) ||
         take_prefix(text, {"<", ">", "≤", "≥"});
}

bool is_date(std::string_view text) {
  if (names_a_month(text)) {
    return true;
  }
  const std::size_t first = take_digits(text).size();
  const std::string_view mark = text.substr(0, 1);
  const auto next = [&] { return take_prefix(text, {mark}) ? take_digits(text).size() : 0; };
  const std::size_t second = next();
  const bool is_month = first == 4 && second == 2 && mark != "." && text.empty();  // 2019-04
  return first > 0 && is_one_of(mark, {"-", "/", "."}) && second > 0 && (is_month || next() > 0);
}

bool is_missing_text(std::string_view text) {
  return is_one_of(text, {"", "NA", "N/A", "n/a", "<NA>", "NaN", "nan", "NULL", "null"}) ||
         is_one_of(text, {"#N/A", "#DIV/0!", "#VALUE!", "#NUM!", "#REF!", "#NAME?"});
}

bool is_missing_number(std::string_view text) {
  return is_one_of(text, {"-", "--", "–", "—", ".", "?", "na", "n.a.", "NAN", "\\N", "-nan", "None",
                          "missing"}) ||
         is_missing_text(text);
}

}  // namespace programs
