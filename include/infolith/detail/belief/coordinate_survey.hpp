#pragma once

// What a prior's draws and a few probes of its density show of one coordinate.

#include <algorithm>
#include <cmath>
#include <numeric>
#include <optional>
#include <vector>

#include <infolith/detail/belief/densities.hpp>
#include <infolith/detail/belief/move_frame.hpp>

namespace infolith::detail {

/// The greatest doubles are all whole, which says nothing.
[[nodiscard]] inline bool is_whole_number(double value) {
  return value == std::floor(value) && std::abs(value) < 0x1p52;
}

class CoordinateSurvey {
 public:
  CoordinateSurvey(const Columns& draws, Index row, ProbedDensity density)
      : draws_(draws), row_(row), density_(density), values_(row_values(draws, row)) {
    std::erase_if(values_, [](double x) { return std::isnan(x); });
    std::sort(values_.begin(), values_.end());
  }

  /// Nothing if the coordinate must not change.
  [[nodiscard]] std::optional<FreeCoordinate> coordinate() const {
    if (values_.empty()) {
      return std::nullopt;
    }
    const bool whole = std::all_of(values_.begin(), values_.end(), is_whole_number);
    FreeCoordinate coordinate =
        whole ? lattice() : FreeCoordinate{.row = row_, .values = repeated(least_repeats)};
    const bool guarded = whole && coordinate.least == -infinity && coordinate.greatest == infinity;
    if (low() == high()) {
      // A switch that is rarely on looks fixed. Only a density that knows the difference may say.
      const bool is_switch =
          guarded && excludes(low(), low() - 0.5) && excludes(low(), low() + 0.5);
      return is_switch ? std::optional(coordinate) : std::nullopt;
    }
    if (std::vector<double> levels = repeated(1); !guarded && levels == repeated(2)) {
      return FreeCoordinate{.row = row_, .kind = Kind::listed, .values = std::move(levels)};
    }
    if (!whole) {
      add_logarithms(coordinate);
    }
    add_tail_chart(coordinate);
    return coordinate;
  }

  /// Whether the density is the same far to either side of the draws.
  [[nodiscard]] bool is_ignored() const {
    const double reach = high() - low();
    return fall(low(), low() - reach) == 0 && fall(high(), high() + reach) == 0;
  }

  /// By Kolmogorov's distance, at a limit that chance does not reach.
  [[nodiscard]] bool looks_uniform() const {
    constexpr double most_distance = 0.15;
    for (Index k = 0; k < std::ssize(values_); ++k) {
      const double rank = static_cast<double>(k) / static_cast<double>(values_.size());
      if (std::abs((at(values_, k) - low()) / (high() - low()) - rank) > most_distance) {
        return false;
      }
    }
    return true;
  }

 private:
  using Kind = FreeCoordinate::Kind;
  /// Rounding can make two draws of a real number equal, but hardly three.
  static constexpr Index least_repeats = 3;

  [[nodiscard]] double low() const { return values_.front(); }
  [[nodiscard]] double high() const { return values_.back(); }

  /// The distinct values that were drawn at least so many times.
  [[nodiscard]] std::vector<double> repeated(Index times) const {
    std::vector<double> found;
    for (Index k = 0; k + times <= std::ssize(values_); ++k) {
      const double value = at(values_, k);
      if (value == at(values_, k + times - 1) && (found.empty() || found.back() != value)) {
        found.push_back(value);
      }
    }
    return found;
  }

  /// How far the log density falls when a draw whose coordinate is `from` has it set to `to`.
  [[nodiscard]] double fall(double from, double to) const {
    Index draw = 0;
    while (draws_(row_, draw) != from) {
      ++draw;
    }
    Columns pair = columns_at(draws_, Indices{draw, draw});
    pair(row_, 1) = to;
    Indices kept;
    const Stored latents = density_.shape.with_coordinates(pair, kept);
    if (kept.size() == 2 && is_whole_number(latents->coordinates(belief_update)(row_, 1)) &&
        !is_whole_number(to)) {
      return infinity;  // the latent's type holds only whole numbers
    }
    const std::vector<double> logs = density_.at_columns(pair);
    return logs[0] - logs[1];
  }

  [[nodiscard]] bool excludes(double from, double to) const { return !(fall(from, to) < infinity); }

  /// It ends with the draws on a side where the density does not fall off.
  [[nodiscard]] FreeCoordinate lattice() const {
    constexpr double least_fall = 1;  // in nats, at twice the draws' range beyond them
    std::int64_t step = 0;
    for (const double value : values_) {
      step = std::gcd(step, static_cast<std::int64_t>(value - low()));
    }
    FreeCoordinate coordinate{.row = row_, .kind = Kind::lattice, .origin = low()};
    coordinate.step = static_cast<double>(std::max<std::int64_t>(step, 1));
    const double reach = 2 * (high() - low() + coordinate.step);
    coordinate.least = fall(low(), low() - reach) > least_fall ? -infinity : low();
    coordinate.greatest = fall(high(), high() + reach) > least_fall ? infinity : high();
    return coordinate;
  }

  /// A logarithm cannot cross 0, so it is offered only where the density cannot either.
  void add_logarithms(FreeCoordinate& coordinate) const {
    const double nudge = 1e-3 * (high() - low());
    if (low() >= 0 && excludes(low(), -nudge)) {
      coordinate.charts.push_back({Chart::Curve::log});
      if (high() <= 1 && excludes(high(), 1 + nudge)) {
        coordinate.charts.push_back({Chart::Curve::logit});
      }
    } else if (high() <= 0 && excludes(high(), nudge)) {
      coordinate.charts.push_back({Chart::Curve::log, 0, -1});
    }
  }

  void add_tail_chart(FreeCoordinate& coordinate) const {
    std::vector<double> positions;
    for (const double value : values_) {
      if (std::isfinite(value) && coordinate.can_leave(value)) {
        positions.push_back(coordinate.position_of(value));
      }
    }
    const Chart chart = positions.empty() ? Chart{} : tail_chart(positions);
    if (chart.curve != Chart::Curve::linear) {
      coordinate.charts.push_back(chart);
    }
  }

  const Columns& draws_;
  Index row_;
  ProbedDensity density_;
  std::vector<double> values_;  // ascending
};

}  // namespace infolith::detail
