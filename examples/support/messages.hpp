#pragma once

// Errors and notes. Both go to standard error, so that a program's result stays clean.

#include <cstddef>
#include <functional>
#include <numeric>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <fmt/core.h>

namespace programs {

using Index = std::ptrdiff_t;

/// An element of a standard container, by signed index.
template <class Container>
[[nodiscard]] decltype(auto) at(Container& container, Index index) {
  return container[static_cast<std::size_t>(index)];
}

/// 0, ..., `count` - 1.
[[nodiscard]] inline std::vector<Index> indices_below(Index count) {
  std::vector<Index> indices(static_cast<std::size_t>(count));
  std::iota(indices.begin(), indices.end(), Index{0});
  return indices;
}

/// The vector of `function(item)` for all `items`. The function may be a pointer to a member.
template <class Items, class Function>
[[nodiscard]] auto mapped(const Items& items, const Function& function) {
  std::vector<std::decay_t<decltype(std::invoke(function, *items.begin()))>> results;
  results.reserve(static_cast<std::size_t>(items.size()));
  for (const auto& item : items) {
    results.push_back(std::invoke(function, item));
  }
  return results;
}

/// A fault in the user's flags or files. Its message names the cause and, if there is one, the fix.
class InputError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Ends the program with a status and no further message, as after --help.
struct Exit {
  int status = 0;
};

template <class... Values>
[[noreturn]] void fail(fmt::format_string<Values...> format, Values&&... values) {
  throw InputError(fmt::format(format, std::forward<Values>(values)...));
}

void print_message(std::string_view label, std::string_view text);

/// All that `print_message` has printed, for a report to repeat.
[[nodiscard]] std::vector<std::string>& messages_so_far();

/// Says what the program did on the user's behalf.
template <class... Values>
void note(fmt::format_string<Values...> format, Values&&... values) {
  print_message("note", fmt::format(format, std::forward<Values>(values)...));
}

/// Says why the result may mislead.
template <class... Values>
void warn(fmt::format_string<Values...> format, Values&&... values) {
  print_message("warning", fmt::format(format, std::forward<Values>(values)...));
}

/// Runs a program's body and returns the status for `main`: 0, or 1 after printing what it threw.
[[nodiscard]] int run(const std::function<void()>& body);

}  // namespace programs
