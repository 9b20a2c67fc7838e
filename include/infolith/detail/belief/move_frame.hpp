#pragma once

// The coordinates of one move. In them every particle is a vector of real numbers of about unit
// spread, whatever the prior's scales and support.

#include <algorithm>
#include <cmath>
#include <vector>

#include <infolith/core/random.hpp>
#include <infolith/detail/belief/support.hpp>

namespace infolith::detail {

[[nodiscard]] inline std::vector<double> row_values(const Columns& points, Index row) {
  std::vector<double> values(to_size(points.cols()));
  for (Index k = 0; k < points.cols(); ++k) {
    at(values, k) = points(row, k);
  }
  return values;
}

/// Whether a column is the same as the one before it, as resampling leaves its copies.
[[nodiscard]] inline bool repeats_previous(const Columns& points, Index column) {
  const double* own = points.data() + column * points.rows();
  return column > 0 && std::equal(own, own + points.rows(), own - points.rows());
}

class MoveFrame {
 public:
  /// `latents` has a column for each particle. A coordinate in which they all agree takes its scale
  /// from `earlier`, the particles before resampling.
  MoveFrame(const PriorSupport& support, const Columns& latents, const Columns& earlier, Rng& rng)
      : support_(support), start_(drawn_positions(latents, rng)) {
    for (Index k = 0; k < size(); ++k) {
      standardise(k, latents, earlier, rng);
    }
  }

  [[nodiscard]] Index size() const { return std::ssize(support_.free); }
  [[nodiscard]] const PriorSupport& support() const { return support_; }
  /// The particles in this frame.
  [[nodiscard]] const Columns& start() const { return start_; }

  /// Any other latents in this frame. One that it does not reach gets a point that is not finite.
  [[nodiscard]] Columns points_of(const Columns& latents, Rng& rng) const {
    Columns points = drawn_positions(latents, rng);
    for (Index column = 0; column < points.cols(); ++column) {
      for (Index k = 0; k < size(); ++k) {
        double& value = points(k, column);
        value = can_change(&latents(0, column), k) ? in_frame(value, k) : infinity;
      }
    }
    return points;
  }

  /// Writes the continuous coordinates of `latent` into its `point`. False if the frame
  /// does not reach them.
  [[nodiscard]] bool place_reals(const double* latent, double* point) const {
    for (Index k = 0; k < size(); ++k) {
      const FreeCoordinate& coordinate = at(support_.free, k);
      if (coordinate.is_continuous()) {
        point[k] = in_frame(latent[coordinate.row], k);
      }
    }
    return std::all_of(point, point + size(), [](double value) { return std::isfinite(value); });
  }

  [[nodiscard]] bool can_change(const double* latent, Index k) const {
    const FreeCoordinate& coordinate = at(support_.free, k);
    return coordinate.can_leave(latent[coordinate.row]);
  }

  /// The number of coordinates that a particle can change.
  [[nodiscard]] Index changeable(const double* latent) const {
    Index count = size();
    for (Index k = 0; any_kept_ && k < size(); ++k) {
      count -= can_change(latent, k) ? 0 : 1;
    }
    return count;
  }

  /// Carries `latent` from the point `from` of the frame to `to`. False if that leaves the support.
  [[nodiscard]] bool carry(double* latent, const double* from, const double* to) const {
    for (Index k = 0; k < size(); ++k) {
      const FreeCoordinate& coordinate = at(support_.free, k);
      if (to[k] != from[k]) {
        const double place = position(to, k);
        latent[coordinate.row] = coordinate.value_at(place);
        if (!std::isfinite(latent[coordinate.row]) || !can_change(latent, k) ||
            at(scales_, k).chart.is_end(place)) {
          return false;
        }
      }
    }
    for (const SphereCoordinates& sphere : support_.spheres) {
      const double stretch = stretch_of(sphere, to);
      for (const Index k : sphere.members) {
        latent[at(support_.free, k).row] = position(to, k) / stretch;
      }
    }
    return std::all_of(support_.tied.begin(), support_.tied.end(),
                       [&](const TiedCoordinate& tied) { return tied.follow(latent); });
  }

  /// What turns the latent's log density into that of a point of the frame, up to a constant.
  [[nodiscard]] double log_jacobian(const double* point) const {
    double sum = 0;
    for (const Index k : curved_) {
      sum += at(scales_, k).chart.log_slope(on_chart(point, k));
    }
    for (const SphereCoordinates& sphere : support_.spheres) {
      const double log_stretch = std::log(stretch_of(sphere, point));
      const double score = log_stretch / SphereCoordinates::log_stretch_deviation;
      sum -= 0.5 * score * score + static_cast<double>(sphere.members.size()) * log_stretch;
    }
    return sum;
  }

  /// That constant, but for a part that is the same in all frames of one support.
  [[nodiscard]] double log_volume() const {
    double sum = 0;
    for (const Scale& scale : scales_) {
      sum += std::log(std::abs(scale.chart.width)) + std::log(scale.values.spread);
    }
    return sum;
  }

  /// Whether the particles all start at one value of a coordinate that they could leave.
  [[nodiscard]] bool is_collapsed(Index k) const { return at(scales_, k).collapsed; }

 private:
  struct Scale {
    Chart chart{};
    MeanAndSpread values{0, 1};  // on the chart
    bool collapsed = false;
  };

  [[nodiscard]] double on_chart(const double* point, Index k) const {
    return at(scales_, k).values.mean + at(scales_, k).values.spread * point[k];
  }

  [[nodiscard]] double position(const double* point, Index k) const {
    return at(scales_, k).chart.off(on_chart(point, k));
  }

  /// The inverse of `position`.
  [[nodiscard]] double in_frame(double place, Index k) const {
    const Scale& scale = at(scales_, k);
    return (scale.chart.onto(place) - scale.values.mean) / scale.values.spread;
  }

  [[nodiscard]] double stretch_of(const SphereCoordinates& sphere, const double* point) const {
    double squares = 0;
    for (const Index k : sphere.members) {
      const double share = position(point, k) / sphere.radius;
      squares += share * share;
    }
    return std::sqrt(squares);
  }

  /// Copies of one particle get one position, so that a fit can tell that they are copies.
  [[nodiscard]] Columns drawn_positions(const Columns& latents, Rng& rng) const {
    Columns positions(size(), latents.cols());
    const auto is_real = [](const FreeCoordinate& coordinate) {
      return coordinate.kind == FreeCoordinate::Kind::real;
    };
    const bool any_real = std::any_of(support_.free.begin(), support_.free.end(), is_real);
    std::uint64_t seed = 0;
    for (Index particle = 0; particle < latents.cols(); ++particle) {
      seed = any_real && repeats_previous(latents, particle) ? seed : rng();
      Rng own{seed};
      for (Index k = 0; k < size(); ++k) {
        const FreeCoordinate& coordinate = at(support_.free, k);
        positions(k, particle) = coordinate.position_of(latents(coordinate.row, particle)) +
                                 (is_real(coordinate) ? 0 : own.uniform() - 0.5);
      }
      for (const SphereCoordinates& sphere : support_.spheres) {
        const double stretch = std::exp(SphereCoordinates::log_stretch_deviation * own.normal());
        for (const Index k : sphere.members) {
          positions(k, particle) *= stretch;
        }
      }
    }
    return positions;
  }

  /// Turns the positions in row `k` into the frame's coordinate. A particle that must keep its
  /// value borrows another's coordinate, so that it does not distort the fits.
  void standardise(Index k, const Columns& latents, const Columns& earlier, Rng& rng) {
    const FreeCoordinate& coordinate = at(support_.free, k);
    std::vector<double> values;
    values.reserve(to_size(latents.cols()));
    for (Index particle = 0; particle < latents.cols(); ++particle) {
      if (can_change(&latents(0, particle), k)) {
        values.push_back(start_(k, particle));
      }
    }
    any_kept_ = any_kept_ || std::ssize(values) < latents.cols();
    Scale& scale = scales_.emplace_back();
    if (values.empty()) {
      start_.row(k).setZero();
      return;
    }
    std::vector<Chart> charts = coordinate.charts;
    std::erase_if(charts, [range = range_of(values)](const Chart& chart) {
      return !std::isfinite(chart.onto(range.least) + chart.onto(range.greatest));
    });
    scale.chart = best_chart(charts, values);
    if (scale.chart.curve != Chart::Curve::linear) {
      curved_.push_back(k);
      for (double& value : values) {
        value = scale.chart.onto(value);
      }
    }
    scale.values = mean_and_spread(values);
    if (scale.values.spread == 0) {
      const double before = mean_and_spread(row_values(earlier, coordinate.row)).spread;
      scale.collapsed = before > 0;
      scale.values.spread = before > 0 ? 0.1 * before : 1;
    }
    for (Index particle = 0, next = 0; particle < latents.cols(); ++particle) {
      const Index own = !any_kept_ || can_change(&latents(0, particle), k)
                            ? next++
                            : rng.below(std::ssize(values));
      start_(k, particle) = (at(values, own) - scale.values.mean) / scale.values.spread;
    }
  }

  const PriorSupport& support_;
  Columns start_;
  std::vector<Scale> scales_;
  Indices curved_;  // the coordinates whose chart is not linear
  bool any_kept_ = false;
};

}  // namespace infolith::detail
