#pragma once

// The scale on which one coordinate moves, chosen so that its values look normal.

#include <algorithm>
#include <cmath>
#include <vector>

#include <infolith/detail/numeric/chart.hpp>

namespace infolith::detail {

struct LeastAndGreatest {
  double least = infinity;
  double greatest = -infinity;
};

/// Unlike std::minmax_element, it has no branch to mispredict.
[[nodiscard]] inline LeastAndGreatest range_of(const std::vector<double>& values) {
  LeastAndGreatest range;
  for (const double value : values) {
    range = {std::min(range.least, value), std::max(range.greatest, value)};
  }
  return range;
}

struct MeanAndSpread {
  double mean = 0;
  double spread = 0;  ///< The standard deviation.
};

/// It works in units of the values' range, in which no square overflows.
[[nodiscard]] inline MeanAndSpread mean_and_spread(const std::vector<double>& values) {
  const auto [least, greatest] = range_of(values);
  const double range = greatest - least;
  if (range == 0) {
    return {least, 0};
  }
  double sum = 0;
  double squares = 0;
  for (const double value : values) {
    const double share = (value - values.front()) / range;
    sum += share;
    squares += share * share;
  }
  const auto count = static_cast<double>(values.size());
  return {values.front() + range * (sum / count),
          range * std::sqrt(std::max(squares - sum * sum / count, 0.0) / count)};
}

/// The entropy, up to a constant, of a normal distribution fitted to the values on the chart.
[[nodiscard]] inline double fitted_entropy(const Chart& chart, std::vector<double> values) {
  double slopes = 0;
  for (double& value : values) {
    value = chart.onto(value);
    slopes += chart.log_slope(value);
  }
  return std::log(mean_and_spread(values).spread) + std::log(std::abs(chart.width)) +
         slopes / static_cast<double>(values.size());
}

/// The one of `curved` on which the values look most normal, or else the linear chart.
[[nodiscard]] inline Chart best_chart(const std::vector<Chart>& curved,
                                      const std::vector<double>& values) {
  if (curved.empty()) {
    return {};
  }
  constexpr double margin = 0.02;      // in nats; a curved chart takes longer
  constexpr std::size_t judges = 256;  // enough values to see such a margin
  std::vector<double> some;
  for (std::size_t k = 0; k < values.size(); k += (values.size() + judges - 1) / judges) {
    some.push_back(values[k]);
  }
  Chart best;
  double least_entropy = fitted_entropy(best, some) - margin;
  for (const Chart& chart : curved) {
    const double entropy = fitted_entropy(chart, some);
    if (std::isfinite(entropy) && entropy < least_entropy) {
      least_entropy = entropy;
      best = chart;
    }
  }
  return best;
}

/// A chart that is logarithmic in whichever tails of the ascending `values` are heavy, and that
/// covers the whole line. It is linear if none is.
[[nodiscard]] inline Chart tail_chart(const std::vector<double>& values) {
  const auto quantile = [&](double level) {
    return at(values, static_cast<Index>(level * static_cast<double>(values.size())));
  };
  const auto about = [&](double level, double other) {
    return Chart{Chart::Curve::asinh, quantile(level), std::abs(quantile(other) - quantile(level))};
  };
  return best_chart({about(0.02, 0.1), about(0.98, 0.9), about(0.5, 0.55), about(0.5, 0.75)},
                    values);
}

}  // namespace infolith::detail
