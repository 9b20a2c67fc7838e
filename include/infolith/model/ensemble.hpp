#pragma once

#include <algorithm>
#include <numeric>
#include <utility>
#include <vector>

#include <infolith/core/random.hpp>
#include <infolith/detail/numeric/values.hpp>

namespace infolith {
namespace detail {

/// Draws indices in proportion to their weights.
class WeightedIndex {
 public:
  explicit WeightedIndex(const Eigen::VectorXd& weights) : cumulative_(to_size(weights.size())) {
    std::partial_sum(weights.data(), weights.data() + weights.size(), cumulative_.begin());
  }

  /// The index at quantile u in (0, 1]. It never has weight 0.
  [[nodiscard]] Index operator()(double u) const {
    return std::lower_bound(cumulative_.begin(), cumulative_.end(), u * cumulative_.back()) -
           cumulative_.begin();
  }

 private:
  std::vector<double> cumulative_;
};

/// The user's weights, checked and scaled to sum to 1. Those that already do are left as they are.
[[nodiscard]] INFOLITH_ENGINE Eigen::VectorXd checked_shares(const Checks& check,
                                                             std::string_view name,
                                                             Eigen::VectorXd weights);

template <Values Weights>
[[nodiscard]] Eigen::VectorXd normalised_weights(const Checks& check, const Weights& weights,
                                                 Index count) {
  const auto given = as_vector(check, "weights", weights);
  check.size("weights", given.size(), count);
  return checked_shares(check, "weights", given);
}

}  // namespace detail

/// A prior on finitely many weighted points: posterior draws, scenarios or a grid.
template <class Latent>
class Ensemble {
 public:
  /// Equal weights.
  /// @throws std::invalid_argument if there are no points.
  explicit Ensemble(std::vector<Latent> points)
      : points_(std::move(points)),
        weights_(normalise(std::vector<double>(points_.size(), 1.0))),
        draw_(weights_) {}

  /// @throws std::invalid_argument unless each point has a finite weight >= 0, not all 0.
  template <detail::Values Weights = std::vector<double>>
  Ensemble(std::vector<Latent> points, const Weights& weights)
      : points_(std::move(points)), weights_(normalise(weights)), draw_(weights_) {}

  [[nodiscard]] Latent sample(Rng& rng) const { return detail::at(points_, draw_(rng.uniform())); }
  [[nodiscard]] const std::vector<Latent>& points() const { return points_; }
  /// They sum to 1.
  [[nodiscard]] const Eigen::VectorXd& weights() const { return weights_; }

 private:
  template <class Weights>
  [[nodiscard]] Eigen::VectorXd normalise(const Weights& weights) const {
    const detail::Checks check{"Ensemble"};
    check.that(!points_.empty(), "points must not be empty");
    return detail::normalised_weights(check, weights, std::ssize(points_));
  }

  std::vector<Latent> points_;
  Eigen::VectorXd weights_;
  detail::WeightedIndex draw_;
};

}  // namespace infolith

#ifndef INFOLITH_SEPARATE_COMPILATION
#include <infolith/detail/model/weights.ipp>
#endif
