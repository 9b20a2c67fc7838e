#pragma once

// Information about a target of a sampled prior. log p(y | t) and log p(y) each have an inner sum
// of their own. The lower estimate counts the sample's own term only in the one that it subtracts,
// and the upper estimate only in the one that it adds.

#include <cmath>
#include <optional>
#include <vector>

#include <infolith/detail/routes/target_neighbours.hpp>
#include <infolith/detail/scoring/estimands.hpp>

namespace infolith::detail {

/// Draws groups for a prior with a target. Latents with a given target come from the prior's
/// conditional sampler, or else from its draws: those of the same class, or the neighbours of a
/// measured target.
class TargetGroups {
 public:
  TargetGroups(const Measurement& measurement, TunedNeighbours neighbours, bool sobol)
      : measurement_(measurement),
        prior_(measurement.prior),
        channel_(measurement.channel),
        neighbours_(std::move(neighbours)),
        sobol_(sobol) {}

  [[nodiscard]] Cost most_cost(double outer, double inner) const {
    const Cost marginal = marginal_cost(channel_, outer, inner);
    if (prior_.draw_alike) {
      const double given = std::ceil(inner / fewer_given);
      return marginal + outer * (prediction_cost(channel_, given) + density_cost(channel_, given));
    }
    if (neighbours_.sample) {
      return marginal +
             density_cost(channel_, 2 * outer * static_cast<double>(neighbours_.chosen.count));
    }
    return marginal + prediction_cost(channel_, inner) + density_cost(channel_, outer * inner);
  }

  [[nodiscard]] GroupMeans operator()(Index outer, Index inner, Rng& rng) const {
    const Stored latents = group_latents(prior_, outer, sobol_, rng);
    const Outcomes outcomes = simulate_each(channel_, *predict_all(channel_, latents), rng);
    const MarginalLogs marginal(measurement_, outcomes, inner, rng);
    const ConditionalSums given = conditional_sums(latents, outcomes, inner, rng);
    const double own = outcomes.own.mean();
    const double low = given.without_own(marginal).mean();
    const double high = given.with_own().mean() + neighbours_.chosen.blur;
    const bool added = prior_.subject == Subject::target;  // or else log p(y | t) is subtracted
    return group_means(
        information_about(prior_.subject, {own, added ? low : high, marginal.with_own.mean()}),
        information_about(prior_.subject, {own, added ? high : low, marginal.without_own.mean()}),
        marginal_cost(channel_, static_cast<double>(outer), static_cast<double>(inner)) +
            given.cost,
        added && prior_.targets && prior_.target_kind != TargetKind::measured
            ? 1
            : directions_between(measurement_.check(), *latents, *outcomes.values));
  }

 private:
  /// The target explains part of the outcome, so its sum needs fewer terms than the marginal's.
  static constexpr Index fewer_given = 4;

  [[nodiscard]] ConditionalSums conditional_sums(const Stored& latents, const Outcomes& outcomes,
                                                 Index inner, Rng& rng) const {
    if (neighbours_.sample) {
      return neighbours_.sample->sums(
          checked_targets(measurement_.check(), prior_, *latents).numbers, outcomes,
          neighbours_.chosen.count);
    }
    ConditionalSums given(channel_, outcomes);
    if (prior_.draw_alike) {
      for (Index i = 0; i < latents->size(); ++i) {
        given.predict_and_set(
            {&i, 1}, prior_.draw_alike(*latents, i, (inner + fewer_given - 1) / fewer_given, rng));
      }
    } else {
      sum_classes(given, latents, inner, rng);
    }
    return given;
  }

  void sum_classes(ConditionalSums& given, const Stored& outer, Index count, Rng& rng) const {
    const Stored all = join({outer, prior_.draw(count, rng)});
    const Indices classes = distinct_classes(checked_targets(measurement_.check(), prior_, *all));
    std::vector<Indices> members(to_size(class_count(classes)));
    for (Index k = 0; k < all->size(); ++k) {
      at(members, at(classes, k)).push_back(k);
    }
    for (const Indices& alike : members) {  // the outer samples come first
      const auto others = std::lower_bound(alike.begin(), alike.end(), outer->size());
      if (others != alike.begin()) {
        given.predict_and_set({alike.begin(), others}, all->pick({others, alike.end()}));
      }
    }
  }

  const Measurement& measurement_;
  const Source& prior_;
  const Channel& channel_;
  TunedNeighbours neighbours_;
  bool sobol_;
};

/// Whether a target needs neighbours. One that is measured but takes few values has classes
/// instead.
[[nodiscard]] inline bool needs_neighbours(const Measurement& measurement, Rng rng) {
  constexpr Index looked_at = 2048;
  const Source& prior = measurement.prior;
  if (prior.draw_alike || prior.target_kind != TargetKind::measured) {
    return false;
  }
  const Targets targets = checked_targets(measurement.check(), prior, *prior.draw(looked_at, rng));
  const Indices classes = distinct_classes(targets);
  // In few axes neighbours cost little, and they also serve a rare continuous part.
  return targets.numbers.rows() <= 3 ? lone_points(classes) > 0 : too_thin(classes);
}

/// Nothing if the budget is too small. The sampler refers to `measurement`.
[[nodiscard]] inline std::optional<BracketSampler> target_sampler(const Measurement& measurement,
                                                                  bool sobol,
                                                                  Estimation& estimation) {
  estimation.note_route(Route::nested);
  const auto look = [&, key = estimation.next_key()](Index) {
    return needs_neighbours(measurement, Rng{key});
  };
  TunedNeighbours neighbours;
  if (estimation.options().executor.map(1, look).front()) {
    if (neighbours = tune_neighbours(measurement, estimation); !neighbours.sample) {
      return std::nullopt;
    }
  }
  const TargetGroups groups(measurement, neighbours, sobol);
  return BracketSampler{
      .draw = groups,
      .most_cost = [groups](double outer, double inner) { return groups.most_cost(outer, inner); },
      .most_inner = Index{1} << 17,
      .largest_group = 8192,
      .effort = channel_effort(measurement.channel),
      .sobol = sobol,
      .lasting_gap = neighbours.sample ? neighbours.chosen.gap : 0};
}

}  // namespace infolith::detail
