#pragma once

// Proposals for a cloud whose width in some directions depends on one coordinate, as it does on an
// unknown noise or on the spread between groups. Under a wide prior the neck of such a funnel holds
// hardly a particle, until a few outcomes put all of the posterior there.

#include <algorithm>
#include <cmath>
#include <numeric>
#include <optional>
#include <utility>
#include <vector>

#include <Eigen/Jacobi>

#include <infolith/detail/belief/cell_shape.hpp>
#include <infolith/detail/belief/funnel_axis.hpp>

namespace infolith::detail {

/// The eigenvectors of a symmetric matrix as columns, by a few sweeps of Jacobi's rotations.
[[nodiscard]] inline Columns principal_axes(Columns matrix) {
  constexpr int sweeps = 5;
  Columns axes = Columns::Identity(matrix.rows(), matrix.rows());
  for (int sweep = 0; sweep < sweeps; ++sweep) {
    for (Index j = 1; j < matrix.rows(); ++j) {
      for (Index k = 0; k < j; ++k) {
        Eigen::JacobiRotation<double> rotation;
        rotation.makeJacobi(matrix, k, j);
        matrix.applyOnTheLeft(k, j, rotation.adjoint());
        matrix.applyOnTheRight(k, j, rotation);
        axes.applyOnTheRight(k, j, rotation);
      }
    }
  }
  return axes;
}

/// About the middle of its neck it has axes, and its width along each is exp(exponent × level).
class Funnel {
 public:
  /// From `latents` as columns, with their log densities. Nothing unless they form a funnel.
  [[nodiscard]] static std::optional<Funnel> fitted(const PriorSupport& support,
                                                    const Columns& latents,
                                                    const std::vector<double>& heights, Rng rng) {
    Indices rows;
    for (const FreeCoordinate& coordinate : support.free) {
      if (coordinate.is_continuous()) {
        rows.push_back(coordinate.row);
      }
    }
    // The neck is the narrowest tenth, or as many latents as its covariance needs.
    const Index in_neck =
        std::clamp(12 * std::ssize(rows), latents.cols() / 10, latents.cols() / 3);
    if (rows.size() < 2 || in_neck < 5 * std::ssize(rows) || !support.spheres.empty()) {
      return std::nullopt;
    }
    const std::optional<FunnelAxis> axis = likely_axis(support, latents, heights, rng);
    if (!axis) {
      return std::nullopt;
    }
    std::iter_swap(rows.begin(), std::find(rows.begin(), rows.end(), axis->row));
    const std::vector<double> levels = axis->levels(latents);
    Indices order = indices_of({0, latents.cols()});
    std::sort(order.begin(), order.end(), [&](Index a, Index b) {
      return std::pair(at(levels, a), a) < std::pair(at(levels, b), b);
    });
    Funnel funnel(std::move(rows), *axis,
                  columns_at(latents, IndexSpan(order).first(to_size(in_neck))));
    funnel.fit_growth(columns_at(latents, IndexSpan(order).subspan(to_size(in_neck))));
    funnel.reach_ = std::max(mean_and_spread(levels).spread, least_reach);
    funnel.mouth_ = at(levels, order.back());
    return funnel.is_marked() ? std::optional(std::move(funnel)) : std::nullopt;
  }

  /// Moves `latent` to another level, and widens or narrows the rest of it to match. Returns the
  /// log of the factor by which that changes volumes, or -infinity if it makes no move.
  [[nodiscard]] double slide(double* latent, Rng& rng) const {
    const bool is_far = rng.uniform() < far_share;
    const double step = (is_far ? far_reach : reach_) * rng.normal();
    const double blur = is_far ? far_blur * std::exp(rng.normal()) : 0;
    const double level = axis_.level(latent[axis_.row]);
    if (is_far && std::max(level, level + step) > mouth_) {
      return -infinity;  // which spares the model values far above any that it has met
    }
    std::vector<double> work;
    std::vector<double> point = whitened(latent, work);
    double log_factor = axis_.log_slope(level + step) - axis_.log_slope(level);
    for (Index k = 0; k < axes_.cols(); ++k) {
      const double growth = at(exponents_, k) * step;
      const double change =
          std::expm1(growth) * (inner(&axes_(0, k), &work[1], axes_.rows()) - blur * rng.normal());
      for (Index j = 0; j < axes_.rows(); ++j) {
        at(work, j + 1) += change * axes_(j, k);
      }
      log_factor += growth;
    }
    work[0] = (width_at(level + step) - neck_.mean[0]) / std::sqrt(neck_.covariance(0, 0));
    shape_.colour(work.data(), point.data());
    latent[axis_.row] = axis_.value(level + step);
    for (std::size_t k = 1; k < rows_.size(); ++k) {
      latent[rows_[k]] = neck_.mean[k] + point[k];
    }
    return log_factor;
  }

 private:
  static constexpr double least_reach = 0.5;
  /// Some slides are long, to reach a neck that has outgrown the rest unseen.
  static constexpr double far_share = 0.3;
  static constexpr double far_reach = 5;
  /// They aim at a random point near the neck's middle, which a fit cannot place well enough.
  static constexpr double far_blur = 0.05;

  Funnel(Indices rows, const FunnelAxis& axis, const Columns& neck)
      : rows_(std::move(rows)),
        axis_(axis),
        top_(axis.level(neck(axis.row, neck.cols() - 1))),
        neck_(moments_of(neck)),
        shape_(neck_.covariance) {}

  [[nodiscard]] Index size() const { return std::ssize(rows_); }
  [[nodiscard]] double width_at(double level) const { return std::exp(level - top_); }

  /// The width stands in for the axis, so that a fit can follow a funnel that leans.
  [[nodiscard]] double entry(const double* latent, Index k) const {
    return k == 0 ? width_at(axis_.level(latent[axis_.row])) : latent[at(rows_, k)];
  }

  /// A lean that is only chance would grow with the width, so a faint one counts as none.
  [[nodiscard]] CellMoments moments_of(const Columns& neck) const {
    CellMoments moments(
        filled_matrix(size(), neck.cols(), [&](Index k, Index j) { return entry(&neck(0, j), k); }),
        indices_of({0, neck.cols()}));
    Columns& covariance = moments.covariance;
    constexpr double least_share = 0.25;  // of a variance, that the width explains
    bool leans = false;
    for (Index k = 1; k < size(); ++k) {
      leans = leans || covariance(k, 0) * covariance(k, 0) >
                           least_share * covariance(0, 0) * covariance(k, k);
    }
    if (!leans) {
      std::fill_n(&covariance(1, 0), size() - 1, 0.0);
    }
    return moments;
  }

  /// Returns the entries of `latent`, and writes them to `work` in the units of the neck.
  std::vector<double> whitened(const double* latent, std::vector<double>& work) const {
    std::vector<double> point(rows_.size());
    for (Index k = 0; k < size(); ++k) {
      at(point, k) = entry(latent, k);
    }
    shape_.whiten(point.data(), neck_.mean, work);
    return point;
  }

  /// The neck is round in its own units, so the axes of the `wider` latents are those of growth.
  void fit_growth(const Columns& wider) {
    const Index across = size() - 1;
    Columns offsets(across, wider.cols());
    Columns directions = Columns::Zero(across, across);
    std::vector<double> work;
    for (Index j = 0; j < wider.cols(); ++j) {
      whitened(&wider(0, j), work);
      std::copy_n(&work[1], across, &offsets(0, j));
      const double squares = 1 + inner(&work[1], &work[1], across);
      for (Index k = 0; k < across; ++k) {
        add_scaled(directions.col(k), offsets(k, j) / squares, offsets.col(j));
      }
    }
    axes_ = principal_axes(std::move(directions));
    const std::vector<double> levels = axis_.levels(wider);
    std::vector<double> logs(levels.size());
    for (Index k = 0; k < across; ++k) {
      for (Index j = 0; j < wider.cols(); ++j) {
        at(logs, j) = std::log(std::abs(inner(&axes_(0, k), &offsets(0, j), across)) + 1e-12);
      }
      exponents_.push_back(Trend(levels, logs).slope);
    }
  }

  /// Whether the volume grows enough from end to end for ordinary proposals to be slow.
  [[nodiscard]] bool is_marked() const {
    constexpr double least_nats = 0.4;
    const double nats = reach_ * std::accumulate(exponents_.begin(), exponents_.end(), 0.0);
    return shape_.is_regular() && nats > least_nats && std::isfinite(nats);
  }

  Indices rows_;  // of the latent's continuous coordinates; the axis is the first
  FunnelAxis axis_;
  double top_;  // the level at which the neck ends
  CellMoments neck_;
  CellShape shape_;
  Columns axes_;
  std::vector<double> exponents_;
  double reach_ = 1;  // the usual length of a slide, in levels
  double mouth_ = 0;  // the greatest level of any latent
};

}  // namespace infolith::detail
