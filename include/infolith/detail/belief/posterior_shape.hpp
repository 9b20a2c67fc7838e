#pragma once

// A belief's entropy, mode and histograms.

#include <functional>
#include <vector>

#include <infolith/detail/archive/stored_type.hpp>
#include <infolith/detail/belief/update.hpp>
#include <infolith/planning/histogram.hpp>

namespace infolith::detail {

struct PosteriorShape {
  double entropy = 0;
  Index mode = 0;  ///< Among the particles; the first of several.
};

/// Tells equal points from different ones. Empty for a type that has no bytes.
using PointBytes = std::function<Bytes(Index)>;

/// It refers to the points.
template <class Latent>
[[nodiscard]] PointBytes point_bytes([[maybe_unused]] const std::vector<Latent>& points) {
  if constexpr (Storable<Latent>) {
    return [&points](Index k) { return detail::to_bytes<Latent>(at(points, k)); };
  } else {
    return {};
  }
}

/// Of a finite posterior. Equal points count as one.
[[nodiscard]] INFOLITH_ENGINE PosteriorShape finite_shape(const Eigen::VectorXd& weights,
                                                          const PointBytes& bytes_of);

/// A belief whose particles are a sample of its posterior.
struct SampledBelief {
  const Source& prior;
  const ParticleSet& set;
  ObservationSpan history;
  double log_evidence = 0;
  Index observations = 0;
  Index absorbed = 0;
  bool only_reweighted = false;
};

/// @throws std::invalid_argument if the posterior has no density.
[[nodiscard]] INFOLITH_ENGINE PosteriorShape sampled_shape(const Checks& check,
                                                           const SampledBelief& belief);

inline constexpr Checks binning{"ParticleBelief::histogram"};

/// One for each row of the points. Those of weight 0 may have any value.
[[nodiscard]] INFOLITH_ENGINE std::vector<Histogram> weighted_histograms(
    const Columns& points, const Eigen::VectorXd& weights, const Eigen::VectorXd& edges);
[[nodiscard]] INFOLITH_ENGINE std::vector<Histogram> spanning_histograms(
    const Columns& points, const Eigen::VectorXd& weights, Index bins);

/// The only one if `Value` is a number, and otherwise all.
template <class Value>
[[nodiscard]] auto histograms_for(std::vector<Histogram> all) {
  if constexpr (Arithmetic<Value>) {
    return std::move(all.front());
  } else {
    return all;
  }
}

}  // namespace infolith::detail

#ifndef INFOLITH_SEPARATE_COMPILATION
#include <infolith/detail/belief/posterior_shape.ipp>
#endif
