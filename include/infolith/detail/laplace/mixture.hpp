#pragma once

// The proposal that Laplace fits give.

#include <algorithm>
#include <cmath>
#include <functional>
#include <utility>
#include <vector>

#include <infolith/core/log_space.hpp>
#include <infolith/core/random.hpp>
#include <infolith/model/covariance.hpp>

namespace infolith::detail {

/// A normal approximation at one mode.
struct LaplaceMode {
  Eigen::VectorXd centre;
  Columns root;         ///< Lower triangular; root root^T is the precision.
  double log_root = 0;  ///< log det root
  double log_mass = 0;

  [[nodiscard]] double squared_distance(const double* x) const {
    double sum = 0;
    for (Index k = 0; k < centre.size(); ++k) {
      double along = 0;
      for (Index j = k; j < centre.size(); ++j) {
        along += root(j, k) * (x[j] - centre[j]);
      }
      sum += along * along;
    }
    return sum;
  }
};

/// A mixture of normals at the modes that were found. Each has a wider twin for the tails.
class LaplaceMixture {
 public:
  [[nodiscard]] Index size() const { return std::ssize(modes_); }

  /// Keeps `mode` and returns true, unless it is one that is already known.
  bool add(LaplaceMode mode) {
    const auto same = [&](const LaplaceMode& known) {
      return known.squared_distance(mode.centre.data()) < 1;
    };
    if (std::any_of(modes_.begin(), modes_.end(), same)) {
      return false;
    }
    modes_.push_back(std::move(mode));
    return true;
  }

  /// Of the modes whose mass is not negligible.
  [[nodiscard]] std::vector<Eigen::VectorXd> heavy_centres() const {
    constexpr double negligible = 10;  // nats below the heaviest
    double heaviest = -infinity;
    for (const LaplaceMode& mode : modes_) {
      heaviest = std::max(heaviest, mode.log_mass);
    }
    std::vector<Eigen::VectorXd> centres;
    for (const LaplaceMode& mode : modes_) {
      if (mode.log_mass > heaviest - negligible) {
        centres.push_back(mode.centre);
      }
    }
    return centres;
  }

  /// Weighs the modes by their mass, with a little for each in case that is wrong.
  void finish() {
    Eigen::ArrayXd masses(std::ssize(modes_));
    std::transform(modes_.begin(), modes_.end(), masses.data(),
                   [](const LaplaceMode& m) { return m.log_mass; });
    masses -= masses.maxCoeff();
    masses = exp_or_zero(masses);
    weights_ = 0.97 * masses / masses.sum() + 0.03 / static_cast<double>(masses.size());

    // In many dimensions a much wider normal would not overlap the posterior at all.
    const auto axes = static_cast<double>(modes_.front().centre.size());
    width_ = 1 + 2 / std::sqrt(axes);
    const double log_wide = std::log(wide_share) - axes * std::log(width_);
    log_narrow_height_ = std::log(1 - wide_share) - log_wide;
    log_heights_ = weights_.log() + log_wide - 0.5 * axes * log_two_pi;
    for (Index k = 0; k < weights_.size(); ++k) {
      log_heights_[k] += at(modes_, k).log_root;
    }
  }

  [[nodiscard]] Columns sample(Index count, Rng& rng) const {
    Columns points(modes_.front().centre.size(), count);
    for (Index j = 0; j < count; ++j) {
      Index chosen = 0;
      for (double u = rng.uniform(); chosen + 1 < weights_.size() && u > weights_[chosen];
           ++chosen) {
        u -= weights_[chosen];
      }
      const LaplaceMode& mode = at(modes_, chosen);
      const double width = rng.uniform() < wide_share ? width_ : 1;
      double* x = &points(0, j);
      std::generate_n(x, points.rows(), [&] { return width * rng.normal(); });
      solve_transposed(mode.root, x);
      std::transform(x, x + points.rows(), mode.centre.data(), x, std::plus{});
    }
    return points;
  }

  [[nodiscard]] double log_density(const double* x) const {
    // The wide twin falls more slowly, so it sets each mode's scale and the narrow one is a factor.
    const double shrink = 1 / (width_ * width_);
    double sum = -infinity;
    for (Index k = 0; k < weights_.size(); ++k) {
      const double exponent = -0.5 * at(modes_, k).squared_distance(x);
      const double log_wide = log_heights_[k] + shrink * exponent;
      if (log_wide > sum - 40 - log_narrow_height_) {
        const double term = log_wide + log_add_exp(0, log_narrow_height_ + (1 - shrink) * exponent);
        sum = k == 0 ? term : log_add_exp(sum, term);
      }
    }
    return sum;
  }

 private:
  static constexpr double wide_share = 0.15;

  std::vector<LaplaceMode> modes_;
  Eigen::ArrayXd weights_;
  double width_ = 1;              // of the wide twins
  Eigen::ArrayXd log_heights_;    // of each wide twin at its centre
  double log_narrow_height_ = 0;  // relative to that
};

}  // namespace infolith::detail
