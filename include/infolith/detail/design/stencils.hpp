#pragma once

// Draws of a prior, each with a neighbour along every axis of the prior's covariance. Differences
// within one such stencil are derivatives in coordinates in which that covariance is the identity.

#include <algorithm>
#include <cmath>
#include <optional>
#include <vector>

#include <infolith/detail/belief/cell_shape.hpp>
#include <infolith/detail/belief/move_frame.hpp>
#include <infolith/detail/problem/calls.hpp>

namespace infolith::detail {

struct Stencils {
  Stored latents;  ///< Each draw is followed by its neighbours.
  Index axes = 0;
  double step = 0;  ///< To a neighbour, in standard deviations.

  [[nodiscard]] Index count() const { return latents->size() / (axes + 1); }
  [[nodiscard]] Chunk operator[](Index k) const { return {k * (axes + 1), axes + 1}; }
};

class StencilMaker {
 public:
  /// Nothing unless information is about a whole latent of real numbers.
  [[nodiscard]] static std::optional<StencilMaker> of(const Checks& check, const Source& source,
                                                      Rng& rng) {
    constexpr Index draws = 1024;
    constexpr Index most_rows = 100;
    if (source.exact || source.subject != Subject::latent) {
      return std::nullopt;
    }
    StencilMaker maker(source.draw(draws, rng));
    const Index rows = maker.drawn_->pick(Indices{0})->coordinates(check).size();
    for (Index k = 0; k < draws; ++k) {
      if (rows == 0 || rows > most_rows ||
          maker.drawn_->pick({&k, 1})->coordinates(check).size() != rows) {
        return std::nullopt;
      }
    }
    maker.points_ = maker.drawn_->coordinates(check);
    return maker.fit() ? std::optional(std::move(maker)) : std::nullopt;
  }

  /// Of `count` random draws. Those with a neighbour beyond the range of all draws are passed over,
  /// since the model may fail there.
  [[nodiscard]] Stencils draw(Index count, Rng& rng) const {
    const Index axes = root_.cols();
    Columns all(points_.rows(), count * (axes + 1));
    Index tries = 0;
    for (Index done = 0; done < count; ++tries) {
      const Index point = rng.below(points_.cols());
      bool inside = true;
      for (Index row = 0; row < all.rows(); ++row) {
        const Chart& chart = at(charts_, row);
        const double own = all(row, done * (axes + 1)) = points_(row, point);
        for (Index axis = 0; axis < axes; ++axis) {
          const double shift = step_ * root_(row, axis);
          const double moved = shift == 0 ? own : chart.off(chart.onto(own) + shift);
          inside = inside && moved >= at(ranges_, row).least && moved <= at(ranges_, row).greatest;
          all(row, done * (axes + 1) + 1 + axis) = tries < patience * count ? moved : own;
        }
      }
      done += inside || tries >= patience * count ? 1 : 0;
    }
    Indices kept;
    return {drawn_->with_coordinates(all, kept), axes, step_};
  }

 private:
  static constexpr Index patience = 20;  // tries for each stencil; later ones show no slope

  explicit StencilMaker(Stored drawn) : drawn_(std::move(drawn)) {}

  [[nodiscard]] bool fit() {
    constexpr std::size_t least_distinct = 100;
    constexpr double usual_step = 1e-4;
    double blur = 0;  // the type's rounding, as a share of the spread
    for (Index row = 0; row < points_.rows(); ++row) {
      std::vector<double> values = row_values(points_, row);
      const MeanAndSpread moments = mean_and_spread(values);
      std::sort(values.begin(), values.end());
      values.erase(std::unique(values.begin(), values.end()), values.end());
      const auto is_whole = [](double value) { return value == std::round(value); };
      if (values.size() > 1 && (values.size() < least_distinct || !std::isfinite(moments.spread) ||
                                std::all_of(values.begin(), values.end(), is_whole))) {
        return false;
      }
      const auto is_single = [](double value) { return value == static_cast<float>(value); };
      const double rounding = std::all_of(values.begin(), values.end(), is_single) ? 1e-7 : epsilon;
      blur = std::max(blur,
                      values.size() > 1 ? rounding * std::abs(moments.mean) / moments.spread : 0);
      ranges_.push_back(range_of(values));
    }
    step_ = std::clamp(1e3 * blur, usual_step, 0.1);
    charts_.resize(ranges_.size());
    factor_covariance();
    // A logarithm suits a skewed coordinate, but would lead off a simplex.
    if (root_.cols() == points_.rows()) {
      for (Index row = 0; row < points_.rows(); ++row) {
        at(charts_, row) =
            best_chart({{Chart::Curve::log}, {Chart::Curve::logit}}, row_values(points_, row));
        if (const LeastAndGreatest& range = at(ranges_, row); !std::isfinite(
                at(charts_, row).onto(range.least) + at(charts_, row).onto(range.greatest))) {
          at(charts_, row) = {};
        }
      }
      factor_covariance();
    }
    return root_.cols() > 0;
  }

  /// By Gram and Schmidt's method on the rows of the centred draws, which skips a dependent row.
  void factor_covariance() {
    constexpr double dependent = 1e-9;
    const Index rows = points_.rows();
    Columns centred(points_.cols(), rows);
    Eigen::VectorXd spreads(rows);
    for (Index row = 0; row < rows; ++row) {
      const std::vector<double> values =
          mapped(row_values(points_, row), [&](double x) { return at(charts_, row).onto(x); });
      const MeanAndSpread moments = mean_and_spread(values);
      const double length = moments.spread * std::sqrt(static_cast<double>(values.size()));
      for (Index k = 0; k < centred.rows(); ++k) {
        centred(k, row) = length > 0 ? (at(values, k) - moments.mean) / length : 0;
      }
      spreads[row] = moments.spread;
    }
    root_ = Columns::Zero(rows, rows);
    Index axes = 0;
    for (Index row = 0; row < rows; ++row) {
      if (const double left = std::sqrt(sum_of_squares(centred.col(row))); left > dependent) {
        root_(row, axes) = left * spreads[row];
        for (Index later = row + 1; later < rows; ++later) {
          const double along = dot(centred.col(later), centred.col(row)) / left;
          add_scaled(centred.col(later), -along / left, centred.col(row));
          root_(later, axes) = along * spreads[later];
        }
        ++axes;
      }
    }
    root_.conservativeResize(Eigen::NoChange, axes);
  }

  Stored drawn_;
  Columns points_;
  std::vector<LeastAndGreatest> ranges_;
  std::vector<Chart> charts_;
  Columns root_;  // of the covariance on the charts, with a column for each axis
  double step_ = 0;
};

}  // namespace infolith::detail
