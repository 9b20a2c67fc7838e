#pragma once

// A proposal for importance sampling, fitted to a belief's particles: a Student's t for each cell
// of the cloud, in the frame in which the belief's own moves work.

#include <cmath>
#include <functional>
#include <numbers>
#include <optional>
#include <vector>

#include <infolith/core/log_space.hpp>
#include <infolith/detail/belief/cell_tree.hpp>
#include <infolith/detail/belief/update.hpp>
#include <infolith/detail/model/boost_families.hpp>

namespace infolith::detail {

/// Latents, and the same as points of a frame.
struct FramedLatents {
  Columns latents;
  Columns points;
};

class CloudMixture {
 public:
  /// Whether every latent of the support can be reached from any other.
  [[nodiscard]] static bool suits(const PriorSupport& support) {
    return !support.unknown && !support.free.empty() &&
           std::none_of(support.free.begin(), support.free.end(),
                        std::mem_fn(&FreeCoordinate::has_atoms));
  }

  /// It refers to the support.
  CloudMixture(const PriorSupport& support, const Columns& particles,
               const Eigen::VectorXd& weights, Rng& rng)
      : cloud_(columns_at(
            particles, systematic_indices(entries_of(weights),
                                          std::min(weights.size(), most_fitted), rng.uniform()))),
        frame_(support, cloud_, particles, rng),
        tree_(frame_.start(), true, gaps_, Rng{rng()}, Executor::serial()) {}

  /// A draw that no latent answers to gets the coordinates NaN.
  [[nodiscard]] FramedLatents draw(Index count, Rng& rng) const {
    FramedLatents drawn{columns_at(cloud_, Indices(to_size(count))), Columns(frame_.size(), count)};
    std::vector<double> white(to_size(frame_.size()));
    for (Index k = 0; k < count; ++k) {
      const CloudCell& cell = tree_.cell(tree_.draw_cell(rng));
      // A chi-squared variate with 4 degrees of freedom is -2 log(u v).
      const double width = std::sqrt(degrees / (-2 * std::log(rng.uniform() * rng.uniform())));
      for (double& value : white) {
        value = width * rng.normal();
      }
      double* point = &drawn.points(0, k);
      cell.shape.colour(white.data(), point);
      std::transform(point, point + frame_.size(), cell.moments.mean.begin(), point, std::plus{});
      if (!frame_.carry(&drawn.latents(0, k), &frame_.start()(0, 0), point)) {
        std::fill_n(&drawn.latents(0, k), cloud_.rows(), std::numeric_limits<double>::quiet_NaN());
      }
    }
    return drawn;
  }

  /// Of latents from anywhere else.
  [[nodiscard]] Columns points_of(const Columns& latents, Rng& rng) const {
    return frame_.points_of(latents, rng);
  }

  /// At points of the frame, by the measure of the prior's own density. -infinity at a point that
  /// is not finite, where the frame does not reach.
  [[nodiscard]] Eigen::ArrayXd log_densities(const Columns& points) const {
    const auto size = static_cast<double>(frame_.size());
    double shares = 0;
    double least_volume = infinity;
    for (Index c = 0; c < tree_.size(); ++c) {
      shares += std::exp(tree_.cell(c).log_share);
      least_volume = std::min(least_volume, tree_.cell(c).shape.log_volume());
    }
    Eigen::ArrayXd sums = Eigen::ArrayXd::Zero(points.cols());
    Eigen::ArrayXd terms(points.cols());
    std::vector<double> work;
    for (Index c = 0; c < tree_.size(); ++c) {
      const CloudCell& cell = tree_.cell(c);
      for (Index k = 0; k < terms.size(); ++k) {
        const double squares = cell.shape.whiten(&points(0, k), cell.moments.mean, work);
        terms[k] = squares < infinity ? 1 + squares / degrees : std::numeric_limits<double>::max();
      }
      terms = cell.log_share + least_volume - cell.shape.log_volume() -
              (degrees + size) / 2 * terms.log();
      sums += exp_or_zero(terms);
    }
    const double log_constant = log_gamma((degrees + size) / 2) - log_gamma(degrees / 2) -
                                size / 2 * std::log(degrees * std::numbers::pi) - least_volume -
                                std::log(shares) - frame_.log_volume();
    for (Index k = 0; k < sums.size(); ++k) {
      sums[k] = sums[k] > 0 ? std::log(sums[k]) + log_constant - frame_.log_jacobian(&points(0, k))
                            : -infinity;
    }
    return sums;
  }

 private:
  /// The tails then reach a truth that a belief has all but lost, and the body is still efficient.
  static constexpr double degrees = 4;
  static constexpr Index most_fitted = 4096;

  Columns cloud_;
  MoveFrame frame_;
  std::vector<CutDirection> gaps_;
  CellTree tree_;
};

}  // namespace infolith::detail
