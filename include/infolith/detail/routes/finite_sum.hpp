#pragma once

// The route that simulates outcomes and sums over a finite prior's points, with the scorer.

#include <infolith/detail/routes/refinement.hpp>
#include <infolith/detail/scoring/scorer.hpp>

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

/// A belief's particles stand for a continuous prior. If most have a target of their own, their
/// information about it is that about the whole latent, and nothing like the prior's. So they are
/// scored as a sample, as `best_action` scores them, and the interval is about the prior.
///
/// Cells of a measured target lose information. If the last halving gained little, what is left is
/// taken to be as small. Otherwise the only bound is the information about the whole latent.
inline void thin_target_sum(const Channel& channel, Pool pool, const Targets& targets,
                            const Stored& predictions, Estimation& estimation) {
  constexpr double small_gain =
      0.1;  // for each axis; where the outcome resolves the cells, it is log 2
  constexpr Index least_experiments = 4096;
  constexpr Index most_experiments = 16384;
  estimation.note_route(Route::finite_sum);
  pool.chance.setOnes();
  pool.exact = false;
  const Index count = std::clamp(pool.size(), least_experiments, most_experiments);
  const Experiments experiments(pool, count, Rng{estimation.next_key()});
  const Cost cost = 3 * scoring_cost(channel, pool, static_cast<double>(count));
  if (!estimation.affords(cost)) {
    return;
  }
  estimation.spend(cost);
  const Index depth = cell_depth(pool.weights);
  const Index axes = targets.numbers.rows();
  // The target in cells, in cells of twice the width, and the whole latent.
  std::vector<Pool> views(3, pool);
  views[0].classify(target_cells(targets, pool.weights));
  views[1].classify(wider_cells(targets, pool.weights));
  views[2].classify(Indices(to_size(pool.size())));
  views[2].subject = Subject::latent;
  const auto score = [&](Index k) {
    return score_action(at(views, k), experiments, channel, *predictions);
  };
  const MutualInformationOptions& options = estimation.options();
  const std::vector<Score> scores =
      options.executor.map(3, score, options.progress, to_string(Route::finite_sum));
  const auto margin = [&](const Score& one) {
    return score_margin(
        student_quantile(estimation.z(), score_groups - 1) * one.error() + one.doubt,
        unseen_loss(estimation.z(), 1 / pool.weights.square().sum(), one.value));
  };
  Information estimate{scores[0].value, scores[0].error(), 0,
                       scores[2].saturated() ? infinity : scores[2].value + margin(scores[2])};
  if (axes > 0 && pool.subject == Subject::target) {
    estimate.lower = estimate.value - margin(scores[0]);
    if (const double gain = std::abs(scores[0].value - scores[1].value);
        depth > axes && gain < small_gain * static_cast<double>(axes)) {
      estimate.upper =
          std::min(estimate.upper, estimate.value + cell_loss_factor * gain + margin(scores[0]));
    }
  }
  estimation.offer(estimate, Route::finite_sum);
}

}  // namespace infolith::detail
