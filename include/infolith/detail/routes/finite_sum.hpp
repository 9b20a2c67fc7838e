#pragma once

// The route that simulates outcomes and sums over a finite prior's points, with the scorer.

#include <infolith/detail/routes/refinement.hpp>
#include <infolith/detail/scoring/merging.hpp>

namespace infolith::detail {

/// Of `experiments` over a pool. Gaussian noise runs each twice, and sums over a class apart.
[[nodiscard]] inline Cost scoring_cost(const Channel& channel, const Pool& pool,
                                       double experiments) {
  const auto points = static_cast<double>(pool.size());
  const double sums = pool.subject == Subject::target ? 2 : 1;
  return density_cost(channel,
                      experiments * (channel.is_gaussian() ? 2 * sums * points : 1 + points));
}

/// The sums are exact, so there is no inner size to raise. A group that is large enough to visit
/// every point in proportion has no error from which points it met.
inline void finite_sum(const Channel& channel, const Pool& pool, const Stored& predictions,
                       Estimation& estimation) {
  const auto scorer = simulating_scorer(pool, channel, predictions);
  const auto draw = [&](Index outer, Index /*inner*/, Rng& rng) {
    const double value = scorer(Experiments(pool, outer, rng)).value;
    return group_means(value, value, scoring_cost(channel, pool, static_cast<double>(outer)));
  };
  refine({.route = Route::finite_sum,
          .draw = draw,
          .most_cost = [&](double outer, double) { return scoring_cost(channel, pool, outer); },
          .first_inner = 2,
          .most_inner = 2,
          .largest_group = std::max<Index>(2 * pool.size(), 1536),
          .effort = channel_effort(channel)},
         estimation);
}

/// Whether an outcome tells the few particles of a class apart so well that their own information
/// about the classes may be far above the prior's.
[[nodiscard]] inline bool chance_may_tell(const Channel& channel, const Pool& sample,
                                          const Store& predictions, Estimation& estimation) {
  constexpr Index experiments = 128;
  constexpr double least_excess = 0.03;  // nats, which the particles' own error may reach anyway
  const Cost cost = scoring_cost(channel, sample, experiments);
  if (sample.exact || sample.subject != Subject::target || !estimation.affords(cost)) {
    return false;
  }
  estimation.spend(cost);
  Pool within = sample;
  within.subject = Subject::latent_given_target;
  const auto excess = [&, key = estimation.next_key()](Index) {
    const Score score =
        score_action(within, Experiments(within, experiments, Rng{key}), channel, predictions);
    return sample.thinness * std::expm1(score.value) / 2;
  };
  return estimation.options().executor.map(1, excess).front() > least_excess;
}

/// A belief's particles stand for a continuous prior. If many have a target of their own, their
/// information about it is that about the whole latent, and nothing like the prior's. So they are
/// scored as a sample in cells, as `best_action` scores them, and the interval is about the prior.
/// If the cells may lose much, its only upper end is the information about the whole latent.
inline void thin_target_sum(const Channel& channel, const Pool& pool, const Store& predictions,
                            Estimation& estimation) {
  constexpr double small_loss = 0.05;
  constexpr double loss_margin = 3;  // times the likely loss
  constexpr Index least_experiments = 4096;
  constexpr Index most_experiments = 16384;
  estimation.note_route(Route::finite_sum);
  const Index count = std::clamp(pool.size(), least_experiments, most_experiments);
  const Experiments experiments(pool, count, Rng{estimation.next_key()});
  const Cost cost = 3 * scoring_cost(channel, pool, static_cast<double>(count));
  if (!estimation.affords(cost)) {
    return;
  }
  estimation.spend(cost);
  const Pool whole(pool.latents, pool.weights, pool.chance, Subject::latent);
  const auto score = [&](Index k) {
    const auto score_on = [&](const Pool& view) {
      return score_action(view, experiments, channel, predictions);
    };
    return with_merging_loss(score_on, k == 0 ? pool : whole, channel, predictions,
                             experiments.key);
  };
  const MutualInformationOptions& options = estimation.options();
  const std::vector<Score> scores =
      options.executor.map(2, score, options.progress, to_string(Route::finite_sum));
  const auto margin = [&](const Score& one) {
    return estimation.lower_margin(
        student_quantile(estimation.z(), score_groups - 1) * one.error() + one.doubt - one.merged,
        1 / pool.weights.square().sum(), one.value);
  };
  const Score& cells = scores[0];
  Information estimate{cells.value, cells.error(), 0,
                       scores[1].saturated() ? infinity : scores[1].value + margin(scores[1])};
  if (!pool.yardstick || pool.yardstick->subject == Subject::target) {
    estimate.lower = cells.value - margin(cells);
    if (cells.merged < small_loss) {
      estimate.upper =
          std::min(estimate.upper, cells.value + loss_margin * cells.merged + margin(cells));
    }
  }
  estimation.offer(estimate, Route::finite_sum);
}

}  // namespace infolith::detail
