#pragma once

// The score of one normal output over a sampled pool. It takes a quadrature in place of simulated
// outcomes, so its time is linear in the points and its only error is theirs.

#include <optional>
#include <vector>

#include <infolith/detail/scoring/normal_quadrature.hpp>
#include <infolith/detail/scoring/score.hpp>

namespace infolith::detail {

/// Nothing unless the outcome is one normal number.
[[nodiscard]] inline std::optional<CensoredNormals> one_output(const Channel& channel,
                                                               const Store& predictions) {
  if (channel.traits.kind == OutcomeKind::censored) {
    return channel.censored(predictions);
  }
  if (!channel.is_gaussian() || as_gaussian(channel).outputs(numbers_of(predictions)) != 1) {
    return std::nullopt;
  }
  const Columns& moments = numbers_of(predictions);
  const GaussianNoise* noise = as_gaussian(channel).noise;
  if (noise == nullptr) {
    return CensoredNormals{moments};
  }
  double precision = 1;
  noise->whiten(&precision, 1);
  return CensoredNormals{
      filled_matrix(2, moments.cols(), [&, deviation = 1 / precision](Index row, Index k) {
        return row == 0 ? moments(0, k) : deviation;
      })};
}

[[nodiscard]] inline Score one_output_score(const CensoredNormals& normals, const Pool& pool) {
  Indices all = indices_of({0, pool.size()});
  std::erase_if(all, [&](Index k) { return pool.weights[k] <= negligible_weight; });
  const bool classed = pool.subject != Subject::latent;
  std::vector<Indices> by_class(to_size(pool.class_weights.size()));  // positions in `all`
  for (Index k = 0; classed && k < std::ssize(all); ++k) {
    at(by_class, at(pool.classes, at(all, k))).push_back(k);
  }
  NormalQuadrature whole(normals, pool.weights, all);
  Eigen::ArrayXd in_class = whole.divergences;
  for (const Indices& alike : by_class) {
    if (!alike.empty()) {
      const NormalQuadrature own(normals, pool.weights,
                                 mapped(alike, [&](Index k) { return at(all, k); }));
      for (Index k = 0; k < std::ssize(alike); ++k) {
        in_class[at(alike, k)] = own.divergences[k];
        whole.odds[at(alike, k)] = own.odds[k];
      }
    }
  }
  SimulatedTerms result(
      filled_vector(std::ssize(all), [&](Index k) { return pool.weights[at(all, k)]; }));
  for (Index k = 0; k < std::ssize(all); ++k) {
    const Index point = at(all, k);
    result.terms[k] = information_about(pool.subject, {0, -in_class[k], -whole.divergences[k]});
    result.shares_before[k] = pool.weights[point] / pool.class_weights[at(pool.classes, point)];
    result.shares_after[k] = result.shares_before[k] * whole.odds[k];
    if (result.shares_after[k] > telling_share) {
      const double other =
          std::clamp(normals.moments(0, pool.unrelated_to(point)), normals.lower, normals.upper);
      result.distances[k] =
          std::pow((normals.moments(0, point) - other) / normals.moments(1, point), 2) / 2;
    }
  }
  return simulated_score(result, pool, all);
}

}  // namespace infolith::detail
