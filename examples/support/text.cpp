#include "support/text.hpp"

#include <algorithm>
#include <clocale>
#include <cwchar>
#include <cwctype>
#include <numeric>
#include <utility>

namespace programs {
namespace {

#ifdef __APPLE__
constexpr const char* utf8_locale = "UTF-8";
#else
constexpr const char* utf8_locale = "C.UTF-8";
#endif

/// One UTF-8 character, or one stray byte with the code 0.
struct Character {
  wchar_t code = 0;
  std::string_view bytes;
};

Character take_character(std::string_view& text) {
  [[maybe_unused]] static const char* const locale = std::setlocale(LC_CTYPE, utf8_locale);
  std::mbstate_t state{};
  wchar_t code = 0;
  const std::size_t size = std::mbrtowc(&code, text.data(), text.size(), &state);
  const bool valid = size <= text.size();
  const Character character{valid ? code : wchar_t{0},
                            text.substr(0, valid && size > 0 ? size : 1)};
  text.remove_prefix(character.bytes.size());
  return character;
}

bool is_control(wchar_t code) {
  const bool reorders = (code >= 0x202a && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
  return code < 0x20 || (code >= 0x7f && code < 0xa0) || reorders;
}

std::size_t edit_distance(std::string_view first, std::string_view second) {
  std::vector<std::size_t> row(second.size() + 1);
  std::iota(row.begin(), row.end(), std::size_t{0});
  for (const char letter : first) {
    std::size_t diagonal = row[0]++;
    for (std::size_t j = 0; j < second.size(); ++j) {
      const std::size_t replaced = diagonal + (letter == second[j] ? 0 : 1);
      diagonal = std::exchange(row[j + 1], std::min({replaced, row[j] + 1, row[j + 1] + 1}));
    }
  }
  return row.back();
}

}  // namespace

std::string_view trimmed(std::string_view text) {
  constexpr std::string_view no_break_space = "\u00a0";
  const auto is_blank = [](char c) { return c == ' ' || (c >= '\t' && c <= '\r'); };
  while (!text.empty() && (is_blank(text.front()) || text.starts_with(no_break_space))) {
    text.remove_prefix(is_blank(text.front()) ? 1 : no_break_space.size());
  }
  while (!text.empty() && (is_blank(text.back()) || text.ends_with(no_break_space))) {
    text.remove_suffix(is_blank(text.back()) ? 1 : no_break_space.size());
  }
  return text;
}

std::string folded(std::string_view text) {
  std::string result;
  while (!text.empty()) {
    const auto [code, bytes] = take_character(text);
    const auto wide = std::char_traits<wchar_t>::to_int_type(code);
    if (code == 0) {
      result += bytes;
    } else if (code != '_' && code != 0xa0 && std::iswspace(wide) == 0) {
      std::string lower(MB_CUR_MAX, '\0');
      std::mbstate_t state{};
      const auto letter = static_cast<wchar_t>(std::towlower(wide));
      result += lower.substr(0, std::wcrtomb(lower.data(), letter, &state));
    }
  }
  return result;
}

std::string printable(std::string_view text) {
  std::string result;
  while (!text.empty()) {
    const auto [code, bytes] = take_character(text);
    for (const char byte : bytes) {
      result += is_control(code) ? fmt::format("\\x{:02x}", static_cast<unsigned char>(byte))
                                 : std::string(1, byte);
    }
  }
  return result;
}

Index display_width(std::string_view text) {
  Index width = 0;
  while (!text.empty()) {
    width += std::abs(wcwidth(take_character(text).code));  // -1 if unassigned
  }
  return width;
}

std::string shortened(std::string_view text, Index most) {
  std::string kept;
  for (Index count = 0; !text.empty() && count < most; ++count) {
    kept += take_character(text).bytes;
  }
  return kept + (text.empty() ? "" : "...");
}

std::string in_quotes(std::string_view text) { return "'" + printable(shortened(text, 60)) + "'"; }

std::string listed(std::span<const std::string> names) {
  constexpr std::size_t most = 8;
  std::string result;
  for (const std::string& name : names.first(std::min(most, names.size()))) {
    result += (result.empty() ? "" : ", ") + in_quotes(name);
  }
  return names.size() > most ? fmt::format("{} and {} more", result, names.size() - most) : result;
}

std::vector<Index> matching_names(std::string_view wanted, std::span<const std::string> names) {
  std::vector<Index> matches;
  const auto collect = [&](const auto& fits) {
    for (const std::string& name : names) {
      if (fits(name)) {
        matches.push_back(&name - names.data());
      }
    }
  };
  collect([&](const std::string& name) { return name == trimmed(wanted); });
  if (matches.empty()) {
    collect([key = folded(wanted)](const std::string& name) { return folded(name) == key; });
  }
  return matches;
}

std::string suggestion(std::string_view wanted, std::span<const std::string> names) {
  constexpr std::size_t longest = 100;
  const std::string key = folded(wanted.substr(0, longest));
  const std::size_t allowed = std::clamp<std::size_t>(key.size() / 2, 1, 3);
  std::vector<std::pair<std::size_t, std::size_t>> ranked;
  for (std::size_t i = 0; i < names.size(); ++i) {
    const std::string other = folded(names[i].substr(0, longest));
    const std::size_t distance = edit_distance(key, other);
    if (distance <= allowed || (key.size() > 1 && other.find(key) != std::string::npos)) {
      ranked.emplace_back(distance, i);
    }
  }
  std::sort(ranked.begin(), ranked.end());
  std::vector<std::string> near;
  for (std::size_t i = 0; i < std::min<std::size_t>(ranked.size(), 5); ++i) {
    near.push_back(names[ranked[i].second]);
  }
  return near.empty() ? "the names are " + listed(names) : "did you mean " + listed(near) + "?";
}

}  // namespace programs
