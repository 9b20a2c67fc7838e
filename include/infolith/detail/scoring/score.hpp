#pragma once

// An estimate of information over a pool, with its errors, and how simulated outcomes give one.

#include <algorithm>
#include <cmath>
#include <tuple>

#include <infolith/detail/scoring/estimands.hpp>
#include <infolith/detail/scoring/pool.hpp>

namespace infolith::detail {

/// Point k belongs to group k mod 32. The groups are independent, and the same for every action.
inline constexpr Index score_groups = 32;
using GroupErrors = Eigen::Array<double, score_groups, 1>;

struct Score {
  static constexpr double most_doubt = 0.1;

  double value = 0;
  /// What each group adds to the error. The squares sum to its variance, and for two actions the
  /// squared differences sum to the variance of their difference.
  GroupErrors errors = GroupErrors::Zero();
  double doubt = 0;       ///< The size of any bias that a pool too small may have left.
  double merged = 0;      ///< The part of the doubt that comes from merging targets into cells.
  double unresolved = 0;  ///< The share of outcomes that single out their own points.
  bool tabulated = false;
  double by_chance = 0;  ///< What was taken off a tabulated value because its classes are small.

  [[nodiscard]] auto tied() const {
    return std::tie(value, errors, doubt, merged, unresolved, tabulated, by_chance);
  }
  [[nodiscard]] double error() const { return std::sqrt(errors.square().sum()); }
  [[nodiscard]] double reported_error() const { return std::hypot(error(), doubt); }

  /// Whether the pool is so small for these outcomes that the value cannot be trusted.
  [[nodiscard]] bool saturated() const { return doubt > most_doubt; }

  /// Whether outcomes single out their own points so often that the truth may be any amount higher.
  [[nodiscard]] bool at_ceiling() const { return doubt - merged > most_doubt; }

  void add_merging_loss(double loss) {
    merged = loss;
    doubt += loss;
  }

  /// Adds a multiple of a score on the same random numbers.
  void add(const Score& other, double times = 1) {
    value += times * other.value;
    errors += times * other.errors;
  }
};

[[nodiscard]] inline GroupErrors group_sums(const Eigen::ArrayXd& terms) {
  GroupErrors sums = GroupErrors::Zero();
  const Index whole = terms.size() - terms.size() % score_groups;
  for (Index begin = 0; begin < whole; begin += score_groups) {
    sums += GroupErrors::Map(&terms[begin]);
  }
  for (Index k = whole; k < terms.size(); ++k) {
    sums[k - whole] += terms[k];
  }
  return sums;
}

/// What the simulated outcomes of one action show. A share is the weight of an experiment's true
/// point within its class.
struct SimulatedTerms {
  explicit SimulatedTerms(Eigen::ArrayXd experiment_weights)
      : terms(Eigen::ArrayXd::Zero(experiment_weights.size())),
        shares_before(terms),
        shares_after(terms),
        distances(terms),
        weights(std::move(experiment_weights)) {}

  Eigen::ArrayXd terms;  ///< For each experiment; their mean is the pool's information.
  Eigen::ArrayXd shares_before;
  Eigen::ArrayXd shares_after;
  /// How much less likely, in nats, the outcome is under some unrelated point than under its own.
  /// It is needed only where the share after is large.
  Eigen::ArrayXd distances;
  Eigen::ArrayXd weights;  ///< Of the experiments.
  Index directions = 1;    ///< See `directions_between`.
  /// The part of the points' influence on the information that the terms do not show.
  GroupErrors hidden_errors = GroupErrors::Zero();
};

/// Below this share, an outcome has not singled out its point.
inline constexpr double telling_share = 0.3;

/// About what an outcome would say of the latent if the unrelated point were typical, and the prior
/// spread evenly over that distance in every direction.
[[nodiscard]] inline double likely_depth(const SimulatedTerms& simulated, Index k) {
  constexpr double farthest = 1e12;  // stands in for an outcome that the other point rules out
  const auto directions = static_cast<double>(simulated.directions);
  const double distance = simulated.distances[k] < 1e300 ? simulated.distances[k] : farthest;
  return directions / 2 * std::log1p(2 * std::max(distance, 0.0) / directions);
}

/// The mean of the terms of experiments whose true points are `sources`.
///
/// A sum that holds the outcome's own point is too high by about half that point's share of it
/// (Miller and Madow), which is made up for. Where the share is near 1, the pool shows
/// only a part of the outcome's likely depth.
[[nodiscard]] inline Score simulated_score(const SimulatedTerms& simulated, const Pool& pool,
                                           IndexSpan sources) {
  Score score;
  GroupErrors counts = GroupErrors::Zero();
  for (Index k = 0; k < std::ssize(sources); ++k) {
    const Index point = at(sources, k);
    const double each = simulated.weights[k];
    const double share = pool.chance[point] * std::min(1.0, simulated.shares_after[k]);
    const double share_before = pool.chance[point] * std::min(1.0, simulated.shares_before[k]);
    double correction = 0.5 * (share - share_before);
    double doubt = share * share * share * share;
    if (pool.subject == Subject::target) {
      // Midway between counting the own point in its class and spreading it over all classes.
      const double others = 1 - std::max(pool.class_weights[at(pool.classes, point)], 1e-15);
      correction = 0.5 * (std::log1p(-share * others) - std::log1p(-share_before * others));
      doubt = share * std::abs(correction);
    } else if (share > telling_share) {
      score.unresolved += each * doubt;
      doubt *= std::max(1.0, likely_depth(simulated, k) + std::log(pool.weights[point]));
    }
    const Index group = (pool.exact ? k : point) % score_groups;
    score.errors[group] += each * (simulated.terms[k] + correction);
    counts[group] += each;
    score.doubt += each * doubt;
  }
  score.value = score.errors.sum();
  score.errors += simulated.hidden_errors - counts * score.value;
  return score;
}

}  // namespace infolith::detail
