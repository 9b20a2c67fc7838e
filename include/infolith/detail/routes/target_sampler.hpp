#pragma once

// Information about a target of a sampled prior. log p(y | t) and log p(y) each have an inner sum
// of their own. The lower estimate counts the sample's own term only in the one that it subtracts,
// and the upper estimate only in the one that it adds.

#include <cmath>
#include <vector>

#include <infolith/detail/routes/nested_sampler.hpp>
#include <infolith/detail/scoring/classes.hpp>
#include <infolith/detail/scoring/estimands.hpp>

namespace infolith::detail {

/// For each outer sample, the log of a sum of densities over latents with its target, and how many.
class ConditionalSums {
 public:
  ConditionalSums(const Channel& channel, const Outcomes& outcomes)
      : channel_(channel),
        outcomes_(outcomes),
        log_sums_(Eigen::ArrayXd::Constant(outcomes.own.size(), -infinity)),
        counts_(Eigen::ArrayXd::Zero(outcomes.own.size())) {}

  /// Sums over `latents` for the outer samples in `rows`.
  void set(IndexSpan rows, const Stored& latents) {
    constexpr std::size_t least_for_kernel = 4;  // fewer outcomes do not repay its set-up
    if (rows.empty() || latents->size() == 0) {
      return;
    }
    const auto make_mixture = rows.size() >= least_for_kernel ? mixture_of : direct_mixture;
    const Eigen::ArrayXd logs =
        make_mixture(channel_, predict_all(channel_, latents), {}, 1)(*outcomes_.values->pick(rows))
            .log_totals();
    const auto count = static_cast<double>(latents->size());
    for (Index k = 0; k < logs.size(); ++k) {
      log_sums_[at(rows, k)] = logs[k];
      counts_[at(rows, k)] = count;
    }
    cost = cost + prediction_cost(channel_, count) +
           density_cost(channel_, count * static_cast<double>(rows.size()));
  }

  /// `alike` lists some of `latents` in ascending order, where the outer samples come first. Their
  /// sums run over at most `most` of the others.
  void set_alike(IndexSpan alike, const Store& latents, Index most) {
    const auto others = std::lower_bound(alike.begin(), alike.end(), outcomes_.own.size());
    if (others != alike.begin()) {
      set({alike.begin(), others},
          latents.pick({others, others + std::min(most, alike.end() - others)}));
    }
  }

  /// The mean estimate of log p(y | t) that is too high.
  [[nodiscard]] double with_own() const {
    return log_mean_with_own(log_sums_, 0, outcomes_.own).mean() - mean_log_count();
  }

  /// The one that is too low. The marginal stands in for the own term, so that it stays finite.
  [[nodiscard]] double without_own(const MarginalLogs& marginal) const {
    return log_blend(log_sums_, marginal.without_own, 0.5).mean() + std::log(2.0) -
           mean_log_count();
  }

  Cost cost;

 private:
  [[nodiscard]] double mean_log_count() const { return (counts_ + 1).log().mean(); }

  const Channel& channel_;
  const Outcomes& outcomes_;
  Eigen::ArrayXd log_sums_;
  Eigen::ArrayXd counts_;
};

/// Draws groups for a prior with a target. Latents with a given target come from the prior's
/// conditional sampler, or else from a pool of its draws: those of the same class, or those whose
/// measured target falls in the same small cell.
class TargetGroups {
 public:
  TargetGroups(const Measurement& measurement, bool cells, bool sobol)
      : measurement_(measurement),
        prior_(measurement.prior),
        channel_(measurement.channel),
        cells_(cells),
        sobol_(sobol) {}

  [[nodiscard]] Cost most_cost(double outer, double inner) const {
    const double given = std::ceil(inner / fewer_given);
    const Cost marginal = marginal_cost(channel_, outer, inner);
    if (prior_.draw_alike) {
      return marginal + outer * (prediction_cost(channel_, given) + density_cost(channel_, given));
    }
    if (cells_) {
      return marginal + prediction_cost(channel_, 2 * std::min(outer * given, most_pool)) +
             density_cost(channel_, 2 * outer * given);
    }
    return marginal + prediction_cost(channel_, inner) + density_cost(channel_, outer * inner);
  }

  [[nodiscard]] GroupMeans operator()(Index outer, Index inner, Rng& rng) const {
    const Stored latents = group_latents(prior_, outer, sobol_, rng);
    const Outcomes outcomes = simulate_each(channel_, *predict_all(channel_, latents), rng);
    const MarginalLogs marginal(measurement_, outcomes, inner, rng);
    ConditionalSums given(channel_, outcomes);
    const Index count = (inner + fewer_given - 1) / fewer_given;
    double cell_loss = 0;
    if (prior_.draw_alike) {
      for (Index i = 0; i < outer; ++i) {
        given.set({&i, 1}, prior_.draw_alike(*latents, i, count, rng));
      }
    } else if (cells_) {
      cell_loss = sum_cells(given, latents, outcomes, count, rng);
    } else {
      sum_classes(given, latents, inner, rng);
    }
    const double own = outcomes.own.mean();
    const double low = given.without_own(marginal);
    const double high = given.with_own() + cell_loss;
    const bool added = prior_.subject == Subject::target;  // or else log p(y | t) is subtracted
    return group_means(
        information_about(prior_.subject, {own, added ? low : high, marginal.with_own.mean()}),
        information_about(prior_.subject, {own, added ? high : low, marginal.without_own.mean()}),
        marginal_cost(channel_, static_cast<double>(outer), static_cast<double>(inner)) +
            given.cost);
  }

 private:
  static constexpr double most_pool = 1 << 21;
  /// The target explains part of the outcome, so its sum needs fewer terms than the marginal's.
  static constexpr Index fewer_given = 4;

  /// The outer latents, and then `count` draws of the prior.
  [[nodiscard]] Stored with_pool(const Stored& outer, Index count, Rng& rng) const {
    std::vector<Stored> parts{outer};
    parts.push_back(prior_.draw(count, rng));
    return outer->join(std::move(parts));
  }

  void sum_classes(ConditionalSums& given, const Stored& outer, Index count, Rng& rng) const {
    const Stored all = with_pool(outer, count, rng);
    const Indices classes = distinct_classes(checked_targets(measurement_.check(), prior_, *all));
    std::vector<Indices> members(to_size(class_count(classes)));
    for (Index k = 0; k < all->size(); ++k) {
      at(members, at(classes, k)).push_back(k);
    }
    for (const Indices& alike : members) {
      given.set_alike(alike, *all, count);
    }
  }

  /// Cells hold `count` latents each. There are at least 64, and more as the count grows. Returns a
  /// bound on what they lose of log p(y | t). With too many axes to halve each one twice, that is
  /// all that they lack of log p(y | x).
  double sum_cells(ConditionalSums& fine, const Stored& outer, const Outcomes& outcomes,
                   Index count, Rng& rng) const {
    const Index axes = checked_targets(measurement_.check(), prior_, *outer).numbers.rows();
    const auto each = static_cast<double>(count);
    const double wanted =
        std::max(64.0, std::pow(8 * std::sqrt(each), (1 + static_cast<double>(axes)) / 2));
    const auto depth = static_cast<Index>(std::log2(std::min(wanted, most_pool / each)));
    const Stored all = with_pool(outer, count << depth, rng);
    const Columns targets = checked_targets(measurement_.check(), prior_, *all).numbers;
    Eigen::ArrayXd weights = Eigen::ArrayXd::Ones(all->size());
    weights.head(outer->size()).setZero();
    TargetCells cut(targets, weights, depth);
    ConditionalSums coarse(channel_, outcomes);
    const bool fine_enough = depth >= 2 * axes;
    for (Index done = 1; done <= depth; ++done) {
      cut.halve();
      std::erase_if(cut.cells, [&](IndexSpan cell) { return cell.front() >= outer->size(); });
      if (done == depth || (fine_enough && done == depth - axes)) {
        for (const IndexSpan cell : cut.cells) {
          (done == depth ? fine : coarse).set_alike(cell, *all, count);
        }
      }
    }
    fine.cost = fine.cost + coarse.cost;
    return fine_enough ? cell_loss_factor * (fine.with_own() - coarse.with_own())
                       : outcomes.own.mean() - fine.with_own();
  }

  const Measurement& measurement_;
  const Source& prior_;
  const Channel& channel_;
  bool cells_;
  bool sobol_;
};

/// Whether a target needs cells. One that is measured but takes few values has classes instead.
[[nodiscard]] inline bool needs_cells(const Measurement& measurement, Rng rng) {
  constexpr Index looked_at = 2048;
  const Source& prior = measurement.prior;
  if (prior.draw_alike || prior.target_kind != TargetKind::measured) {
    return false;
  }
  const Targets targets = checked_targets(measurement.check(), prior, *prior.draw(looked_at, rng));
  const Indices classes = distinct_classes(targets);
  // In few axes cells cost little, and they also serve a rare continuous part.
  return targets.numbers.rows() <= 3 ? lone_points(classes) > 0 : too_many_classes(classes);
}

/// The sampler refers to `measurement`.
[[nodiscard]] inline BracketSampler target_sampler(const Measurement& measurement, bool sobol,
                                                   Estimation& estimation) {
  const auto look = [&, key = estimation.next_key()](Index) {
    return needs_cells(measurement, Rng{key});
  };
  const TargetGroups groups(measurement, estimation.options().executor.map(1, look).front(), sobol);
  return {
      .draw = groups,
      .most_cost = [groups](double outer, double inner) { return groups.most_cost(outer, inner); },
      .most_inner = Index{1} << 17,
      .largest_group = 8192,
      .effort = channel_effort(measurement.channel),
      .sobol = sobol};
}

}  // namespace infolith::detail
