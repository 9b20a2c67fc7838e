#pragma once

#include <algorithm>
#include <string_view>
#include <utility>

#include <infolith/core/executor.hpp>

namespace infolith::detail {

/// Turns the many loops of one call into one stage, which runs once from 0 to its total.
class SteadyProgress {
 public:
  /// It refers to the executor and the callback.
  SteadyProgress(const Executor& executor, const ProgressCallback& callback, std::string_view stage)
      : executor_(executor), callback_(callback), stage_(stage) {
    report_now();
  }

  /// Ends the present phase, and starts one that ends at this share of the whole. It expects about
  /// so many loops, and slows down if there are more.
  void next_phase(double end, Index loops = 1) {
    share_ = std::exchange(end_, end);
    loops_ = loops;
  }

  /// The callback for one loop of the present phase, which must not outlive this.
  [[nodiscard]] ProgressCallback loop() {
    const double from = share_;
    share_ += (end_ - share_) / static_cast<double>(std::max<Index>(loops_--, 1) + 1);
    if (!callback_) {
      return {};
    }
    return [this, from, to = share_](const Progress& inner) {
      const double part = static_cast<double>(std::min(inner.done, inner.total)) /
                          static_cast<double>(std::max<Index>(inner.total, 1));
      done_ = std::clamp(static_cast<Index>((from + part * (to - from)) * total), done_, total - 1);
      return callback_({stage_, done_, total});
    };
  }

  void finish() {
    done_ = total;
    report_now();
  }

 private:
  static constexpr Index total = 1000;

  void report_now() const { report(executor_, callback_, {stage_, done_, total}); }

  const Executor& executor_;
  const ProgressCallback& callback_;
  std::string_view stage_;
  double share_ = 0;
  double end_ = 0;
  Index loops_ = 1;
  Index done_ = 0;
};

}  // namespace infolith::detail
