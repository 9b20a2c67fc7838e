#pragma once

#include <functional>
#include <string_view>

#include <infolith/core/errors.hpp>

namespace infolith {

/// How far a long call has come within its current stage.
struct Progress {
  std::string_view stage{};  ///< A few words; valid during the callback only.
  Index done = 0;
  Index total = 0;  ///< An adaptive call may finish before it reaches this.
};

/// Runs on the calling thread. Return false to cancel: the call then throws `Cancelled`.
using ProgressCallback = std::function<bool(const Progress&)>;

namespace detail {

inline void notify(const ProgressCallback& callback, const Progress& progress) {
  if (callback && !callback(progress)) {
    throw Cancelled{};
  }
}

}  // namespace detail
}  // namespace infolith
