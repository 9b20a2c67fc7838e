#pragma once

// The route for an outcome that can be listed. The sums are the scorer's.

#include <optional>
#include <vector>

#include <infolith/detail/problem/structure.hpp>
#include <infolith/detail/routes/replicates.hpp>
#include <infolith/detail/scoring/tabulated_score.hpp>

namespace infolith::detail {

/// The totals of a run of weighted predictions in classes; nothing if one has too many outcomes. It
/// tabulates a few points at a time.
[[nodiscard]] inline std::optional<OutcomeTotals> outcome_totals(const Channel& channel,
                                                                 const Stored& predictions,
                                                                 Chunk run,
                                                                 const Eigen::ArrayXd& weights,
                                                                 const Indices& classes) {
  constexpr Index most_entries = 1 << 20;
  constexpr Index most_points = 1024;
  OutcomeTotals totals;
  for (Index begin = run.begin, end = run.begin + run.size; begin < end;) {
    const Index fitting =
        most_entries / std::max<Index>(channel.outcome_limit(*predictions, begin), 1);
    const Index size = std::clamp<Index>(fitting, 1, std::min(most_points, end - begin));
    const Stored part =
        size == predictions->size() ? predictions : predictions->pick(indices_of({begin, size}));
    const std::optional<MassTable> table = tabulate(channel, *part, most_outcomes);
    if (!table) {
      return std::nullopt;
    }
    totals.add(*table, weights.segment(begin, size),
               runs_of({classes.begin() + begin, classes.begin() + begin + size}));
    begin += size;
  }
  return totals;
}

/// Brackets the information from the totals of each replicate, of `points` latents in all.
[[nodiscard]] inline ReplicateBracket bracket_totals(const std::vector<OutcomeTotals>& replicates,
                                                     double points, Subject subject) {
  const Index count = std::ssize(replicates);
  OutcomeTotals all;
  std::vector<double> weights;
  for (const OutcomeTotals& totals : replicates) {
    all.add(totals);
    weights.push_back(totals.weight());
  }
  const OutcomeMasses reach = all.marginal();
  ReplicateMasses marginal = ReplicateMasses::Zero(std::ssize(reach.values), count);
  const MassFloor floor{
      1 / points, Eigen::ArrayXd::Constant(marginal.rows(),
                                           1 / (points * static_cast<double>(marginal.rows())))};
  ReplicateBracket given_target{Eigen::ArrayXd::Zero(count), Eigen::ArrayXd::Zero(count)};
  for (const auto& labelled : all.by_class) {
    ReplicateMasses joint = ReplicateMasses::Zero(marginal.rows(), count);
    for (Index r = 0; r < count; ++r) {
      const OutcomeTotals& totals = at(replicates, r);
      if (const auto found = totals.by_class.find(labelled.first); found != totals.by_class.end()) {
        const OutcomeMasses& masses = found->second;
        std::transform(masses.values.begin(), masses.values.end(),
                       &joint(masses.first - reach.first, r),
                       [&](double mass) { return mass / at(weights, r); });
      }
    }
    marginal += joint;
    if (subject != Subject::latent) {
      const ReplicateBracket part = bracket_entropy(joint, floor);
      given_target.lower += part.lower;
      given_target.upper += part.upper;
    }
  }
  ReplicateBracket result = bracket_entropy(marginal, floor);
  for (Index r = 0; r < count; ++r) {
    const double noise = at(replicates, r).noise_entropy / at(weights, r);
    const double one = information_about(subject, {-noise, -given_target.upper[r], 0});
    const double other = information_about(subject, {-noise, -given_target.lower[r], 0});
    result.lower[r] =
        std::min(one, other) + information_about(subject, {.marginal = -result.lower[r]});
    result.upper[r] =
        std::max(one, other) + information_about(subject, {.marginal = -result.upper[r]});
  }
  return result;
}

/// Adds up the outcome distributions of a sampled prior, whose target is an integer if it has one.
class OutcomeAccumulator {
 public:
  static constexpr Route route = Route::outcome_sum;
  using Part = std::optional<OutcomeTotals>;

  explicit OutcomeAccumulator(const Measurement& measurement)
      : prior_(measurement.prior), channel_(measurement.channel), totals_(plug_in_replicates) {}

  /// A custom likelihood runs once for each outcome that it lists. A family's number of outcomes
  /// varies, so this is the mean so far.
  [[nodiscard]] Cost point_cost() const {
    double outcomes = 1;
    if (channel_.traits.kind == OutcomeKind::listed) {
      Rng unused;
      outcomes = static_cast<double>(
          channel_.outcome_limit(*predict_all(channel_, prior_.draw(0, unused)), 0));
    } else if (const OutcomeTotals& totals = totals_.front(); totals.entries > 0) {
      outcomes = static_cast<double>(totals.entries) / totals.weight();
    }
    return prediction_cost(channel_, 1) + density_cost(channel_, outcomes);
  }

  [[nodiscard]] Part part(const Stored& latents) const {
    const Index count = latents->size();
    return outcome_totals(channel_, predict_all(channel_, latents), {0, count},
                          Eigen::ArrayXd::Ones(count),
                          prior_.subject == Subject::latent ? Indices(to_size(count))
                                                            : prior_.targets(*latents).labels);
  }

  [[nodiscard]] bool add(const std::vector<Part>& parts) {
    for (std::size_t k = 0; k < parts.size(); ++k) {
      if (!parts[k]) {
        return false;
      }
      totals_[k % totals_.size()].add(*parts[k]);
    }
    return true;
  }

  [[nodiscard]] std::optional<ReplicateBracket> information(double points,
                                                            Estimation& /*all*/) const {
    return bracket_totals(totals_, points, prior_.subject);
  }

 private:
  const Source& prior_;
  const Channel& channel_;
  std::vector<OutcomeTotals> totals_;
};

/// The exact sum over a finite prior.
inline void finite_outcome_sum(const Channel& channel, const Pool& pool, const Stored& predictions,
                               Estimation& estimation) {
  double most_terms = 0;
  for (Index k = 0; k < pool.size(); ++k) {
    const Index limit = channel.outcome_limit(*predictions, k);
    if (limit > most_outcomes) {
      return;
    }
    most_terms += static_cast<double>(limit);
  }
  estimation.note_route(Route::outcome_sum);
  if (!estimation.affords(density_cost(channel, most_terms))) {
    return;
  }
  const Chunks chunks{pool.size(), std::max<Index>(256, pool.size() / 64)};
  const auto sum_chunk = [&](Index chunk) {
    return outcome_totals(channel, predictions, chunks[chunk], pool.weights, pool.classes);
  };
  const MutualInformationOptions& options = estimation.options();
  OutcomeTotals totals;
  for (const auto& part : options.executor.map(chunks.count(), sum_chunk, options.progress,
                                               to_string(Route::outcome_sum))) {
    totals.add(part.value());
  }
  estimation.spend(density_cost(channel, static_cast<double>(totals.entries)));
  const double value = totals.information(pool.subject);
  estimation.offer({value, 0, value - sum_rounding, value + sum_rounding, true},
                   Route::outcome_sum);
}

}  // namespace infolith::detail
