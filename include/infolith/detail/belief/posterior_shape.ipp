#pragma once

#include <algorithm>
#include <cmath>
#include <string>
#include <unordered_map>

#include <infolith/detail/belief/densities.hpp>
#include <infolith/detail/belief/posterior_shape.hpp>
#include <infolith/detail/numeric/filled.hpp>

namespace infolith::detail {

[[nodiscard]] inline Indices weighty_points(const Eigen::VectorXd& weights) {
  Indices points = indices_of({0, weights.size()});
  std::erase_if(points, [&](Index k) { return weights[k] == 0; });
  return points;
}

/// H = -E[log p(x | y)], where `logs` holds log p(x | y) at each of `points`.
[[nodiscard]] inline PosteriorShape shape_from_logs(const Eigen::VectorXd& weights,
                                                    IndexSpan points, const Eigen::ArrayXd& logs) {
  PosteriorShape shape;
  Index best = 0;
  for (Index k = 0; k < logs.size(); ++k) {
    shape.entropy -= weights[at(points, k)] * logs[k];
    best = logs[k] > logs[best] ? k : best;
  }
  shape.mode = at(points, best);
  return shape;
}

INFOLITH_ENGINE PosteriorShape finite_shape(const Eigen::VectorXd& weights,
                                            const PointBytes& bytes_of) {
  Eigen::VectorXd masses = weights;
  if (bytes_of) {
    std::unordered_map<std::string, Index> firsts;
    for (const Index k : weighty_points(weights)) {
      const Bytes bytes = bytes_of(k);
      const std::string key(reinterpret_cast<const char*>(bytes.data()), bytes.size());
      const Index first = firsts.try_emplace(key, k).first->second;
      masses[k] = 0;
      masses[first] += weights[k];
    }
  }
  const Indices points = weighty_points(masses);
  Eigen::ArrayXd logs(std::ssize(points));
  std::transform(points.begin(), points.end(), logs.data(),
                 [&](Index k) { return std::log(std::min(masses[k], 1.0)); });
  return shape_from_logs(masses, points, logs);
}

/// log p(x | y) at some of the particles. It is p(x) p(y | x) / p(y), and for n draws from the
/// prior that were only reweighted, the last two factors are n times the weight.
[[nodiscard]] inline Eigen::ArrayXd log_posteriors_at(const Checks& check,
                                                      const SampledBelief& belief,
                                                      IndexSpan points) {
  const Stored latents = belief.set.points->pick(points);
  if (!belief.only_reweighted) {
    check.that(std::ssize(belief.history) == belief.observations,
               "the resumed belief does not hold all its observations, so it has no density; "
               "one that can move gets them from remember");
    return log_posteriors(belief.prior, belief.history, *latents) - belief.log_evidence;
  }
  const ParticleWeights& weights = belief.set.weights;
  const double offset = std::log(static_cast<double>(weights.logs.size())) - weights.log_total;
  Eigen::ArrayXd logs = log_priors(check, belief.prior, *latents);
  for (Index k = 0; k < logs.size(); ++k) {
    logs[k] += weights.logs[at(points, k)] + offset;
  }
  return logs;
}

INFOLITH_ENGINE PosteriorShape sampled_shape(const Checks& check, const SampledBelief& belief) {
  check.that(belief.prior.log_densities != nullptr,
             "the prior must be finite or have a log_density");
  check.that(belief.absorbed == 0, "a belief that has absorbed outcomes has no density");
  const Eigen::VectorXd& weights = belief.set.weights.values;
  const Indices points = weighty_points(weights);
  constexpr double pole = 700;  // a Boost.Math family has 745 there
  check.that(belief.prior.log_densities(*belief.set.points->pick(points)).maxCoeff() < pole,
             "some particles have rounded onto a pole of the prior, where they have no density; "
             "put the prior on a scale without one, such as the log odds");
  return shape_from_logs(weights, points, log_posteriors_at(check, belief, points));
}

[[nodiscard]] inline Histogram histogram_of_row(const Columns& points, Index row,
                                                const Eigen::VectorXd& weights,
                                                const Eigen::VectorXd& edges) {
  const Index bins = edges.size() - 1;
  Histogram histogram{edges, Eigen::VectorXd::Zero(bins)};
  for (const Index k : weighty_points(weights)) {
    const double value = points(row, k);
    binning.that(!std::isnan(value), "the values must not be NaN");
    if (value < edges[0]) {
      histogram.below += weights[k];
    } else if (value > edges[bins]) {
      histogram.above += weights[k];
    } else {
      const double* next = std::upper_bound(edges.data(), edges.data() + bins, value);
      histogram.probabilities[next - edges.data() - 1] += weights[k];
    }
  }
  return histogram;
}

/// Equal bins over the finite values that have weight. A single value gets a range around it.
[[nodiscard]] inline Eigen::VectorXd spanning_edges(const Columns& points, Index row,
                                                    const Eigen::VectorXd& weights, Index bins) {
  double least = infinity;
  double greatest = -infinity;
  for (const Index k : weighty_points(weights)) {
    if (std::isfinite(points(row, k))) {
      least = std::min(least, points(row, k));
      greatest = std::max(greatest, points(row, k));
    }
  }
  if (least > greatest) {
    least = greatest = 0;
  }
  // In a narrower range, rounding could make two edges equal.
  const double narrowest = 4 * epsilon * static_cast<double>(bins) * std::abs(least);
  if (greatest - least <= narrowest) {
    const double padding = std::max(0.5, narrowest);
    least -= padding;
    greatest += padding;
  }
  return filled_vector(bins + 1, [&](Index k) {
    return std::lerp(least, greatest, static_cast<double>(k) / static_cast<double>(bins));
  });
}

INFOLITH_ENGINE std::vector<Histogram> weighted_histograms(const Columns& points,
                                                           const Eigen::VectorXd& weights,
                                                           const Eigen::VectorXd& edges) {
  binning.at_least("the number of edges", edges.size(), 2);
  for (Index k = 1; k < edges.size(); ++k) {
    binning.that(edges[k - 1] < edges[k], "edges must ascend, but ", edges[k], " follows ",
                 edges[k - 1]);
  }
  return mapped(indices_of({0, points.rows()}),
                [&](Index row) { return histogram_of_row(points, row, weights, edges); });
}

INFOLITH_ENGINE std::vector<Histogram> spanning_histograms(const Columns& points,
                                                           const Eigen::VectorXd& weights,
                                                           Index bins) {
  constexpr Index most_bins = 1'000'000;
  binning.at_least("bins", bins, 1);
  binning.at_most("bins", bins, most_bins);
  return mapped(indices_of({0, points.rows()}), [&](Index row) {
    return histogram_of_row(points, row, weights, spanning_edges(points, row, weights, bins));
  });
}

}  // namespace infolith::detail
