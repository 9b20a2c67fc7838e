#pragma once

// Coordinates in which a prior is nearly normal, and so are its broad posteriors: a logarithm for a
// rate, a probit for a share, asinh for long tails.

#include <algorithm>
#include <cmath>
#include <optional>
#include <vector>

#include <infolith/detail/numeric/chart.hpp>
#include <infolith/detail/problem/calls.hpp>

namespace infolith::detail {

/// The chart of one coordinate. The model never sees a value beyond its limits, where it might
/// overflow.
struct AxisWarp {
  Chart chart{};
  double least = -infinity;
  double greatest = infinity;

  [[nodiscard]] bool is_linear() const { return chart.curve == Chart::Curve::linear; }
  [[nodiscard]] double to_latent(double u) const {
    return std::clamp(chart.off(u), least, greatest);
  }
  /// Not finite where the chart does not reach.
  [[nodiscard]] double to_chart(double x) const { return chart.onto(x); }
};

/// A warp for each coordinate, or none for the latent's own coordinates.
struct LatentChart {
  std::vector<AxisWarp> axes;

  [[nodiscard]] Columns to_latent(Columns points) const {
    return each(std::move(points), &AxisWarp::to_latent);
  }
  [[nodiscard]] Columns to_chart(Columns points) const {
    return each(std::move(points), &AxisWarp::to_chart);
  }
  [[nodiscard]] double slope(Index axis, double u) const {
    return axes.empty() ? 1
                        : at(axes, axis).chart.width * std::exp(at(axes, axis).chart.log_slope(u));
  }

  /// What turns a log density of the latent into one of the chart's coordinates `u`.
  [[nodiscard]] double log_stretch(const double* u) const {
    double sum = 0;
    for (const AxisWarp& axis : axes) {
      sum += axis.is_linear() ? 0 : std::log(std::abs(axis.chart.width)) + axis.chart.log_slope(*u);
      ++u;
    }
    return sum;
  }

 private:
  [[nodiscard]] Columns each(Columns points, double (AxisWarp::*map)(double) const) const {
    for (Index row = 0; row < std::ssize(axes); ++row) {
      for (Index k = 0; k < points.cols(); ++k) {
        points(row, k) = (at(axes, row).*map)(points(row, k));
      }
    }
    return points;
  }
};

/// Chooses the warp of one coordinate from draws of a prior and from where its density ends.
class WarpChoice {
 public:
  /// `drawn` holds the coordinates of `latents`, and `sorted` its row `axis` in order.
  WarpChoice(const Source& prior, const Store& latents, const Columns& drawn, Index axis,
             const std::vector<double>& sorted)
      : prior_(prior), latents_(latents), drawn_(drawn), axis_(axis), sorted_(sorted) {}

  [[nodiscard]] AxisWarp best() const {
    constexpr double normal_enough = 0.003;  // a normal sample's own misfit is about a third of it
    AxisWarp best;
    double least_misfit = misfit(best) / 2;  // a warp has to halve it
    if (2 * least_misfit < normal_enough) {
      return best;
    }
    for (const AxisWarp& warp : candidates()) {
      if (const double own = misfit(warp); own < least_misfit) {
        best = warp;
        least_misfit = own;
      }
    }
    if (!best.is_linear()) {  // the draws' range, and as much again on each side
      const double low = best.to_chart(sorted_[1]);
      const double high = best.to_chart(sorted_[sorted_.size() - 2]);
      const double one = best.to_latent(2 * low - high);
      const double other = best.to_latent(2 * high - low);
      best.least = std::min(one, other);
      best.greatest = std::max(one, other);
    }
    return best;
  }

 private:
  using Curve = Chart::Curve;

  [[nodiscard]] double quantile(double level) const {
    return at(sorted_, static_cast<Index>(level * static_cast<double>(sorted_.size())));
  }

  /// 1 - the squared correlation of the warped quantiles with a normal's.
  [[nodiscard]] double misfit(const AxisWarp& warp) const {
    constexpr int reach = 10;
    constexpr double spacing = 0.25;
    const double middle = warp.to_chart(quantile(0.5));
    double sum = 0;
    double squares = 0;
    double products = 0;
    double scores = 0;
    for (int k = -reach; k <= reach; ++k) {
      const double u = warp.to_chart(quantile(normal_cdf(spacing * k))) - middle;
      sum += u;
      squares += u * u;
      products += u * k;
      scores += k * k;
    }
    return 1 - products * products / (scores * (squares - sum * sum / (2 * reach + 1)));
  }

  [[nodiscard]] std::vector<AxisWarp> candidates() const {
    const std::optional<double> low = edge(sorted_.front(), sorted_.front() - sorted_.back());
    const std::optional<double> high = edge(sorted_.back(), sorted_.back() - sorted_.front());
    if (low && high) {
      return {{{Curve::probit, *low, *high - *low}, *low, *high}};
    }
    if (low || high) {
      return {low ? AxisWarp{{Curve::log, *low, 1}, *low}
                  : AxisWarp{{Curve::log, *high, -1}, -infinity, *high}};
    }
    constexpr int widths = 40;  // from four times the quartiles' distance to a fiftieth of it
    constexpr double ratio = 0.87;
    std::vector<AxisWarp> warps;
    warps.reserve(widths);
    for (int k = 0; k < widths; ++k) {
      warps.push_back({{Curve::asinh, quantile(0.5),
                        4 * (quantile(0.75) - quantile(0.25)) * std::pow(ratio, k)}});
    }
    return warps;
  }

  /// Whether draw `which` stays in the support with `value` in place of its coordinate.
  [[nodiscard]] bool admits(Index which, double value) const {
    Columns point = columns_at(drawn_, {&which, 1});
    point(axis_, 0) = value;
    Indices kept;
    const Stored latent = latents_.with_coordinates(point, kept);
    return !kept.empty() && std::isfinite(prior_.log_densities(*latent)[0]);
  }

  /// The last value of the support within `step` of `inside`, if that is the same for a few draws.
  [[nodiscard]] std::optional<double> edge(double inside, double step) const {
    constexpr int halvings = 64;
    double outside = inside + step;
    if (admits(0, outside)) {
      return std::nullopt;
    }
    // Halving would never arrive at the commonest edge, which is 0.
    const double least = std::copysign(std::numeric_limits<double>::min(), inside);
    if (inside * outside < 0 && admits(0, least) && !admits(0, -least)) {
      inside = least;
      outside = -least;
    }
    for (int done = 0; done < halvings && std::abs(inside - outside) > std::abs(2 * least);
         ++done) {
      const double middle = inside + (outside - inside) / 2;
      (admits(0, middle) ? inside : outside) = middle;
    }
    for (const Index other : {1, 2}) {
      if (!admits(other, inside - 1e-9 * step) || admits(other, outside + 1e-9 * step)) {
        return std::nullopt;
      }
    }
    return inside;
  }

  const Source& prior_;
  const Store& latents_;
  const Columns& drawn_;
  Index axis_;
  const std::vector<double>& sorted_;
};

}  // namespace infolith::detail
