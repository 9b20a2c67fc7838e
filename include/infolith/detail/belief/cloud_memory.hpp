#pragma once

// Measures how well a cloud remembers where each particle started, and whether it has settled.

#include <algorithm>
#include <cmath>
#include <functional>
#include <optional>
#include <vector>

#include <infolith/detail/belief/chart.hpp>

namespace infolith::detail {

/// Of one quantity. Its tails are clipped, so that a few far particles do not decide.
class CloudMemory {
 public:
  explicit CloudMemory(std::vector<double> start) : start_(std::move(start)) {
    constexpr std::size_t judges = 200;  // enough to place the clips
    std::vector<double> some;
    for (std::size_t k = 0; k < start_.size(); k += (start_.size() + judges - 1) / judges) {
      some.push_back(start_[k]);
    }
    std::sort(some.begin(), some.end());
    low_ = some[some.size() / 20];
    high_ = some[some.size() - 1 - some.size() / 20];
  }

  /// The correlation of the particles' values with their start; nothing if nearly all started at
  /// one value.
  [[nodiscard]] std::optional<double> correlation(const std::vector<double>& now) const {
    if (!(high_ > low_ && std::isfinite(high_ - low_))) {
      return std::nullopt;
    }
    const double unit = 1 / (high_ - low_);
    double before = 0;
    double after = 0;
    double before_squared = 0;
    double after_squared = 0;
    double product = 0;
    for (std::size_t k = 0; k < now.size(); ++k) {
      const double a = (std::clamp(start_[k], low_, high_) - low_) * unit;
      const double b = (std::clamp(now[k], low_, high_) - low_) * unit;
      before += a;
      after += b;
      before_squared += a * a;
      after_squared += b * b;
      product += a * b;
    }
    const auto count = static_cast<double>(now.size());
    const double variances =
        (count * before_squared - before * before) * (count * after_squared - after * after);
    return variances > 0 ? (count * product - before * after) / std::sqrt(variances) : 0;
  }

 private:
  std::vector<double> start_;
  double low_ = 0;
  double high_ = 0;
};

/// Metropolis steps leave the mean log density of a true sample as it is. If it changes, the cloud
/// *lags*: much of the posterior lies where resampling found too few particles.
class CloudLag {
 public:
  explicit CloudLag(std::vector<double> heights) : start_(heights), last_(std::move(heights)) {}

  /// Takes the particles' log densities after a round of steps.
  void add(std::vector<double> heights) {
    constexpr double clear = 4;  // standard errors, which resampling's copies make too small
    constexpr double faint = 2;
    const double change = change_between(last_, heights);
    is_lagging_ =
        has_lagged_ ? change > faint : std::max(change, change_between(start_, heights)) > clear;
    has_lagged_ = has_lagged_ || is_lagging_;
    last_ = std::move(heights);
  }

  [[nodiscard]] bool has_lagged() const { return has_lagged_; }
  [[nodiscard]] bool is_lagging() const { return is_lagging_; }

 private:
  /// The size of the mean change, in standard errors.
  [[nodiscard]] static double change_between(const std::vector<double>& before,
                                             std::vector<double> after) {
    std::transform(after.begin(), after.end(), before.begin(), after.begin(), std::minus{});
    const auto [mean, spread] = mean_and_spread(after);
    return spread > 0 ? std::abs(mean) / spread * std::sqrt(static_cast<double>(after.size())) : 0;
  }

  std::vector<double> start_;
  std::vector<double> last_;
  bool has_lagged_ = false;
  bool is_lagging_ = false;
};

}  // namespace infolith::detail
