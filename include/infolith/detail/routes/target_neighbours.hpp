#pragma once

// For a measured target with no conditional sampler, neighbours in a large sample of the prior
// stand in for latents with the same target. Few neighbours give a noisy sum, and many blur the
// target, so a pilot chooses how many to take, and how large the sample must be.

#include <algorithm>
#include <map>
#include <memory>
#include <optional>
#include <utility>

#include <infolith/detail/routes/conditional_sums.hpp>
#include <infolith/detail/scoring/pool.hpp>

namespace infolith::detail {

/// Predictions of the prior, ordered by target. All groups may share them: their errors cancel to
/// first order in the mean over outcomes, and the bracket holds the rest.
class TargetNeighbours {
 public:
  static constexpr Index fewest = 8;

  /// It refers to `measurement`.
  TargetNeighbours(const Measurement& measurement, const Stored& latents, Estimation& estimation)
      : TargetNeighbours(measurement, latents,
                         targets_of(measurement.check(), measurement.prior, *latents,
                                    estimation.options().executor)
                             .numbers,
                         estimation.options()) {
    estimation.spend(prediction_cost(measurement.channel, static_cast<double>(size())));
  }

  /// Whether wider cells show how much narrower ones lose.
  [[nodiscard]] bool cells_are_fair() const { return cells_are_fair_; }
  [[nodiscard]] Index size() const { return predictions_->size(); }

  /// Sums over about `count` neighbours of each target, and never more than twice as many.
  [[nodiscard]] ConditionalSums sums(const Columns& given, const Outcomes& outcomes,
                                     Index count) const {
    const Columns targets = unshear_(given);
    std::map<std::pair<Index, Index>, Indices> rows_by_cell;
    for (Index row = 0; row < targets.cols(); ++row) {
      const Chunk cell = cells_.around(&targets(0, row), count - count / 4);
      rows_by_cell[{cell.begin, std::min(cell.size, 2 * count)}].push_back(row);
    }
    ConditionalSums sums(measurement_.channel, outcomes);
    for (const auto& [cell, rows] : rows_by_cell) {
      sums.set(rows, predictions_->pick(indices_of({cell.first, cell.second})));
    }
    return sums;
  }

 private:
  TargetNeighbours(const Measurement& measurement, const Stored& latents, const Columns& targets,
                   const MutualInformationOptions& options)
      : measurement_(measurement),
        unshear_(targets),
        cells_are_fair_(!lie_on_thin_sheet(unshear_(targets))),
        cells_(unshear_(targets), Eigen::ArrayXd::Ones(latents->size()),
               {.size = fewest + fewest / 2}),
        predictions_(predict_all(measurement.channel, latents->pick(cells_.order()),
                                 options.executor, options.progress)) {}

  const Measurement& measurement_;
  Unshear unshear_;
  bool cells_are_fair_;
  TargetCells cells_;
  Stored predictions_;
};

/// How many neighbours to take, and what the pilot found for that many.
struct Neighbourhood {
  Index count = TargetNeighbours::fewest;
  double blur = 0;        ///< What their different targets may lose of log p(y | t).
  double gap = infinity;  ///< Between the bounds on its mean, the blur included.
  Cost cost;              ///< Of the pilot.

  [[nodiscard]] auto tied() const { return std::tie(count, blur, gap, cost); }
};

/// Bounds on the mean of log p(y | t) for doubling numbers of neighbours, all on the same outcomes.
class NeighbourPilot {
 public:
  static constexpr Index marginal_inner = 64;

  NeighbourPilot(const Measurement& measurement, const TargetNeighbours& neighbours, Index outer,
                 Rng rng)
      : channel_(measurement.channel),
        neighbours_(neighbours),
        latents_(measurement.prior.draw(outer, rng)),
        targets_(checked_targets(measurement.check(), measurement.prior, *latents_).numbers),
        outcomes_(simulate_each(channel_, *predict_all(channel_, latents_), rng)),
        marginal_(measurement, outcomes_, marginal_inner, rng),
        cost_(marginal_cost(channel_, static_cast<double>(outer), marginal_inner)) {}

  /// The fewest neighbours that reach the goal, or else the best. No sum takes more than `most`.
  [[nodiscard]] Neighbourhood choose(double goal, Index most) {
    Neighbourhood best;
    for (Index count = TargetNeighbours::fewest; count <= most && best.gap > goal; count *= 2) {
      const double blur = blur_at(count, most);
      const double gap = (at_count(count).high - at_count(count).low).mean() + blur;
      if (gap < best.gap) {
        best = {count, blur, gap, {}};
      } else if (blur > best.gap) {
        break;
      }
    }
    best.cost = cost_;
    return best;
  }

 private:
  struct Bounds {
    Eigen::ArrayXd low;
    Eigen::ArrayXd high;
  };

  const Bounds& at_count(Index count) {
    if (!bounds_.contains(count)) {
      const ConditionalSums sums = neighbours_.sums(targets_, outcomes_, count);
      cost_ = cost_ + sums.cost;
      bounds_[count] = {sums.without_own(marginal_), sums.with_own()};
    }
    return bounds_[count];
  }

  /// The blur is at most all that the neighbours lack of log p(y | x). If halving the cells along
  /// every axis at least halves it, it is also at most what the last such halving gained; half as
  /// much again allows for a slower fall. But cells that average over a period of the outcome gain
  /// nothing from a halving, so the finer cells must not have shown more.
  [[nodiscard]] double blur_at(Index count, Index most) {
    constexpr double left_for_each_gained = 1.5;
    constexpr double errors_to_show = 3;
    const Eigen::ArrayXd& high = at_count(count).high;
    const Mean lacking = mean_of(outcomes_.own - high);
    const double all = std::max(lacking.value, 0.0) + 2 * lacking.error;
    const Index axes = targets_.rows();
    if (!neighbours_.cells_are_fair() ||
        std::ldexp(count, static_cast<int>(axes)) > static_cast<double>(most)) {
      return all;
    }
    const Mean gained = mean_of(high - at_count(count << axes).high);
    double blur = left_for_each_gained * (std::max(gained.value, 0.0) + gained.error);
    for (Index finer = TargetNeighbours::fewest; finer < count; finer *= 2) {
      const Mean shown = mean_of(at_count(finer).low - high);
      blur = shown.value > blur + errors_to_show * shown.error ? all : blur;
    }
    return std::min(blur, all);
  }

  const Channel& channel_;
  const TargetNeighbours& neighbours_;
  Stored latents_;
  Columns targets_;
  Outcomes outcomes_;
  MarginalLogs marginal_;
  Cost cost_;
  std::map<Index, Bounds> bounds_;
};

struct TunedNeighbours {
  std::shared_ptr<const TargetNeighbours> sample;  ///< Null if the budget allows none.
  Neighbourhood chosen;
};

/// Grows the sample until its gap is a small part of the tolerance, or more would not help.
[[nodiscard]] inline TunedNeighbours tune_neighbours(const Measurement& measurement,
                                                     Estimation& estimation) {
  constexpr Index first_size = 1 << 16;
  constexpr Index least_size = 256;
  constexpr Index most_size = 1 << 21;
  constexpr Index most_count = 1 << 14;
  constexpr Index least_cells = 16;
  constexpr double gap_share = 0.5;    // of the tolerance
  constexpr double budget_parts = 4;   // the sample and the pilot each get one
  constexpr double least_gain = 0.85;  // a larger sample must shrink the gap to this share
  const Channel& channel = measurement.channel;
  const Executor& executor = estimation.options().executor;
  const double goal = gap_share * estimation.tolerance();
  const auto affords = [&](Cost cost) { return estimation.affords(budget_parts * cost); };

  Index size = first_size;
  while (size >= least_size && !affords({static_cast<double>(size), 0})) {
    size /= 2;
  }
  TunedNeighbours tuned;
  for (; size >= least_size && size <= most_size && affords({static_cast<double>(size), 0});
       size = std::max(size + 1, std::min(4 * size, most_size))) {
    const auto outer =
        std::min(std::clamp(20 / goal, 512.0, 8192.0), static_cast<double>(size) / 32);
    Index most = std::min(most_count, size / least_cells);
    while (most >= TargetNeighbours::fewest &&
           !affords(marginal_cost(channel, outer, NeighbourPilot::marginal_inner) +
                    density_cost(channel, 4 * outer * static_cast<double>(most)))) {
      most /= 2;
    }
    if (most < TargetNeighbours::fewest) {
      break;
    }
    const auto sample = std::make_shared<const TargetNeighbours>(
        measurement, draw_spread(measurement.prior, {0, size}, estimation.next_key(), executor),
        estimation);
    const auto pilot = [&, key = estimation.next_key()](Index) {
      return NeighbourPilot(measurement, *sample, static_cast<Index>(outer), Rng{key})
          .choose(goal, most);
    };
    const Neighbourhood chosen = executor.map(1, pilot).front();
    estimation.spend(chosen.cost);
    const double before = tuned.chosen.gap;
    if (chosen.gap < before) {
      tuned = {sample, chosen};
    }
    if (chosen.gap <= goal || !(chosen.gap < least_gain * before)) {
      break;
    }
  }
  return tuned;
}

}  // namespace infolith::detail
