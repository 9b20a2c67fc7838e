#pragma once

#include <array>
#include <new>
#include <stdexcept>
#include <string>
#include <tuple>
#include <vector>

#include <infolith/core/executor.hpp>

namespace infolith::detail {

/// A type of exception that another rank can throw in its turn.
struct ExceptionKind {
  bool (*holds)(const std::exception&);
  void (*raise)(const std::string& message);
};

template <class Error>
inline constexpr ExceptionKind exception_kind{
    [](const std::exception& error) { return dynamic_cast<const Error*>(&error) != nullptr; },
    []([[maybe_unused]] const std::string& message) {
      if constexpr (std::constructible_from<Error, std::string>) {
        throw Error(message);
      } else {
        throw Error();
      }
    }};

/// Each comes before its base classes. The last also stands for any other.
inline constexpr std::array exception_kinds{exception_kind<Cancelled>,
                                            exception_kind<std::bad_alloc>,
                                            exception_kind<std::invalid_argument>,
                                            exception_kind<std::domain_error>,
                                            exception_kind<std::length_error>,
                                            exception_kind<std::out_of_range>,
                                            exception_kind<std::logic_error>,
                                            exception_kind<std::range_error>,
                                            exception_kind<std::overflow_error>,
                                            exception_kind<std::underflow_error>,
                                            exception_kind<std::runtime_error>};

/// What one rank did in one collective step.
struct RankReport {
  std::vector<Index> indices{};
  std::vector<Bytes> results{};
  Index failure = -1;  ///< In `exception_kinds`, if it failed.
  Index failed_index = 0;
  std::vector<char> message{};

  [[nodiscard]] auto tied() const {
    return std::tie(indices, results, failure, failed_index, message);
  }

  [[nodiscard]] bool succeeded() const { return failure < 0; }

  /// Notes the exception that is being handled.
  void fail_at(Index index) {
    failed_index = index;
    failure = std::ssize(exception_kinds) - 1;
    std::string text = "infolith: another rank threw something that is not a std::exception";
    try {
      throw;
    } catch (const std::exception& error) {
      const auto holds = [&](const ExceptionKind& kind) { return kind.holds(error); };
      failure = std::find_if(exception_kinds.begin(), exception_kinds.end() - 1, holds) -
                exception_kinds.begin();
      text = error.what();
    } catch (...) {  // the text above says so
    }
    message.assign(text.begin(), text.end());
  }

  /// An exception of a user's own type cannot travel, so it arrives as its standard base class.
  void throw_likeness() const {
    at(exception_kinds, failure).raise({message.begin(), message.end()});
  }
};

}  // namespace infolith::detail
