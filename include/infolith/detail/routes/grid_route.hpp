#pragma once

// The route for constant Gaussian or additive noise on one or two outputs.

#include <optional>
#include <utility>
#include <vector>

#include <infolith/detail/density/mixture.hpp>
#include <infolith/detail/routes/grid.hpp>
#include <infolith/detail/routes/replicates.hpp>
#include <infolith/detail/scoring/pool.hpp>

namespace infolith::detail {

[[nodiscard]] inline bool suits_grid(const Measurement& measurement) {
  const Channel& channel = measurement.channel;
  return measurement.prior.subject == Subject::latent &&
         (channel.is_gaussian() ? as_gaussian(channel).noise != nullptr
                                : channel.traits.kind == OutcomeKind::additive);
}

/// Predictions as columns in the noise's units, measured from `origin`.
[[nodiscard]] inline Columns grid_points(const Measurement& measurement, const Store& predictions,
                                         const Eigen::VectorXd& origin) {
  if (measurement.channel.is_gaussian()) {
    return standardised(as_gaussian(measurement.channel), numbers_of(predictions), origin);
  }
  Columns points = predictions.coordinates(measurement.check());
  measurement.check().size("every prediction", points.rows(), origin.size());
  for (Index row = 0; row < points.rows(); ++row) {
    points.row(row).array() -= origin[row];
  }
  points /= measurement.structure.additive.scale;
  return points;
}

[[nodiscard]] inline Eigen::VectorXd first_column(const Checks& check, const Store& values) {
  return from_column<Eigen::VectorXd>(values.pick(Indices{0})->coordinates(check), 0);
}

/// A grid for predictions of `length` outputs, if that many and the noise suit one.
[[nodiscard]] inline std::optional<Grid> make_grid(const Measurement& measurement, Index length,
                                                   Index replicates, double tolerance) {
  if (length < 1 || length > 2) {
    return std::nullopt;
  }
  const double each = tolerance / static_cast<double>(length);
  auto noise = measurement.channel.is_gaussian()
                   ? gaussian_grid_noise(each)
                   : additive_grid_noise(measurement.structure.additive, each);
  return noise ? std::optional<Grid>(std::in_place, std::move(*noise), length, replicates)
               : std::nullopt;
}

[[nodiscard]] inline std::optional<ReplicateBracket> grid_information(const Grid& grid,
                                                                      double points,
                                                                      Estimation& estimation) {
  if (!estimation.affords({0, grid.work()})) {
    return std::nullopt;
  }
  estimation.spend({0, grid.work()});
  return grid.information(points, estimation.options().executor);
}

/// Bins the predictions of a sampled prior.
class GridAccumulator {
 public:
  static constexpr Route route = Route::grid;

  GridAccumulator(const Measurement& measurement, Grid grid, Eigen::VectorXd origin)
      : measurement_(measurement), grid_(std::move(grid)), origin_(std::move(origin)) {}

  [[nodiscard]] static Cost point_cost() { return {1, 0}; }

  [[nodiscard]] Columns part(const Stored& latents) const {
    return grid_points(measurement_, *predict_all(measurement_.channel, latents), origin_);
  }

  [[nodiscard]] bool add(const std::vector<Columns>& parts) {
    if (!grid_.cover(parts)) {
      return false;
    }
    for (Index k = 0; k < std::ssize(parts); ++k) {
      grid_.add(k % plug_in_replicates, at(parts, k));
    }
    return true;
  }

  [[nodiscard]] std::optional<ReplicateBracket> information(double points, Estimation& all) const {
    all.note_directions(grid_.dimension());
    return grid_information(grid_, points, all);
  }

 private:
  const Measurement& measurement_;
  Grid grid_;
  Eigen::VectorXd origin_;
};

/// The grid over a sampled prior. False if it does not suit the model.
inline bool sampled_grid(const Measurement& measurement, Estimation& estimation) {
  if (!estimation.affords({1, 0})) {
    estimation.note_route(Route::grid);
    return true;
  }
  estimation.spend({1, 0});
  const auto predict_one = [&, key = estimation.next_key()](Index) {
    Rng rng{key};
    return first_column(measurement.check(),
                        *draw_predictions(measurement.prior, measurement.channel, 1, rng));
  };
  Eigen::VectorXd origin = estimation.options().executor.map(1, predict_one).front();
  std::optional<Grid> grid =
      make_grid(measurement, origin.size(), plug_in_replicates, estimation.tolerance());
  return grid && grow_replicates(GridAccumulator(measurement, std::move(*grid), std::move(origin)),
                                 measurement.prior, estimation);
}

/// The grid over a finite prior, whose only error is that of its cells.
inline void finite_grid(const Measurement& measurement, const Pool& pool, const Store& predictions,
                        Estimation& estimation) {
  const Eigen::VectorXd origin = first_column(measurement.check(), predictions);
  std::optional<Grid> grid = make_grid(measurement, origin.size(), 1, estimation.tolerance());
  if (!grid) {
    return;
  }
  const Columns points = grid_points(measurement, predictions, origin);
  if (!grid->cover({&points, 1})) {
    return;
  }
  estimation.note_route(Route::grid);
  grid->add(0, points, pool.weights);
  if (const auto terms = grid_information(*grid, 1, estimation)) {
    const double lower = terms->lower[0];
    const double upper = terms->upper[0];
    estimation.offer({(lower + upper) / 2, 0, lower, upper}, Route::grid);
  }
}

}  // namespace infolith::detail
