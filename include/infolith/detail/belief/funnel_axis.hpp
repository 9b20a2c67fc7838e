#pragma once

// Finds the coordinate on which a cloud's width may depend.

#include <cmath>
#include <optional>
#include <vector>

#include <infolith/detail/belief/move_frame.hpp>
#include <infolith/detail/numeric/filled.hpp>

namespace infolith::detail {

/// The least-squares line of `y` on `x`. It is flat if either is constant.
struct Trend {
  Trend(const std::vector<double>& x, const std::vector<double>& y) {
    const MeanAndSpread across = mean_and_spread(x);
    const MeanAndSpread up = mean_and_spread(y);
    if (across.spread > 0 && up.spread > 0) {
      for (std::size_t k = 0; k < x.size(); ++k) {
        correlation += (x[k] - across.mean) / across.spread * (y[k] - up.mean);
      }
      correlation /= up.spread * static_cast<double>(x.size());
      slope = correlation * up.spread / across.spread;
    }
  }

  double correlation = 0;
  double slope = 0;
};

/// A coordinate of the latent as a *level*, which rises toward the wide end.
struct FunnelAxis {
  Index row = 0;
  Chart chart{};
  double sign = 1;

  [[nodiscard]] double level(double value) const { return sign * chart.onto(value); }
  [[nodiscard]] double value(double level) const { return chart.off(sign * level); }
  [[nodiscard]] double log_slope(double level) const { return chart.log_slope(sign * level); }

  [[nodiscard]] std::vector<double> levels(const Columns& latents) const {
    return mapped(row_values(latents, row), [&](double own) { return level(own); });
  }
};

/// Logarithmic if the coordinate has one sign, and otherwise in units of its spread.
[[nodiscard]] inline FunnelAxis axis_along(const FreeCoordinate& coordinate,
                                           const Columns& latents) {
  const std::vector<double> values = row_values(latents, coordinate.row);
  const auto [least, greatest] = range_of(values);
  for (const Chart& chart : coordinate.charts) {
    if (chart.curve == Chart::Curve::log &&
        std::isfinite(chart.onto(least) + chart.onto(greatest))) {
      return {coordinate.row, chart};
    }
  }
  const auto [mean, spread] = mean_and_spread(values);
  return {coordinate.row, {Chart::Curve::linear, mean, spread > 0 ? spread : 1}};
}

/// Any coordinate that goes with the latents' log densities, which are greater where a cloud is
/// narrower. Failing that, any of one sign: where only a ratio is known, the density is level.
[[nodiscard]] inline std::optional<FunnelAxis> likely_axis(const PriorSupport& support,
                                                           const Columns& latents,
                                                           const std::vector<double>& heights,
                                                           Rng& rng) {
  constexpr double least_correlation = 0.4;
  std::vector<FunnelAxis> related;
  std::vector<FunnelAxis> one_signed;
  for (const FreeCoordinate& coordinate : support.free) {
    if (!coordinate.is_continuous()) {
      continue;
    }
    FunnelAxis axis = axis_along(coordinate, latents);
    const double correlation = Trend(axis.levels(latents), heights).correlation;
    if (std::abs(correlation) > least_correlation) {
      axis.sign = correlation < 0 ? 1 : -1;
      related.push_back(axis);
    } else if (axis.chart.curve == Chart::Curve::log) {
      one_signed.push_back(axis);
    }
  }
  const std::vector<FunnelAxis>& axes = related.empty() ? one_signed : related;
  return axes.empty() ? std::nullopt : std::optional(at(axes, rng.below(std::ssize(axes))));
}

}  // namespace infolith::detail
