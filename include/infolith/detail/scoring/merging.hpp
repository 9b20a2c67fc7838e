#pragma once

// What a score may lose because its pool's classes merge targets into cells.

#include <cmath>

#include <infolith/detail/routes/margins.hpp>
#include <infolith/detail/scoring/scorer.hpp>

namespace infolith::detail {

/// Nearby numbers have like outcomes, so what the last halving of the cells gained shows what is
/// left: a third of it for a smooth model. Nearby labels need have nothing in common, and the loss
/// may be all that the outcome says within the cells.
[[nodiscard]] inline double merging_loss(const Score& score, const Pool& yardstick,
                                         const Score& on_yardstick) {
  constexpr double left_for_each_gained = 0.5;
  return yardstick.subject == Subject::target
             ? left_for_each_gained * std::abs(score.value - on_yardstick.value)
             : std::max(on_yardstick.value, 0.0);
}

/// Cells that average over a period of the outcome gain nothing from a halving, however much they
/// lose. That shows when a point's outcome suits its twin better than another point of its cell, by
/// more than the loss `allowed`. The result is then all that the outcome says within the cells.
[[nodiscard]] inline double loss_with_detail(const Pool& pool, const Channel& channel,
                                             const Store& predictions, std::uint64_t key,
                                             double allowed) {
  constexpr double errors_to_show = 3;
  constexpr Index experiments = 256;
  if (pool.twins.empty()) {
    return allowed;
  }
  const Outcomes outcomes = simulate(
      channel, predictions, mapped(pool.twins, [](const Twins& own) { return own.point; }), key);
  const Mean preference = mean_of(filled_vector(std::ssize(pool.twins), [&](Index k) {
    const auto with_own = [&](Index other) {
      double log_density = 0;
      channel.log_densities(*outcomes.values, k, predictions, {other, 1}, &log_density);
      return log_add_exp(log_density, outcomes.own[k]);
    };
    return with_own(at(pool.twins, k).twin) - with_own(at(pool.twins, k).mate);
  }));
  if (!(preference.value > allowed + errors_to_show * preference.error)) {
    return allowed;
  }
  Pool within = pool;
  within.subject = Subject::latent_given_target;
  return std::max(
      preference.value,
      score_action(within, Experiments(within, experiments, Rng{key}), channel, predictions).value);
}

/// What the cells may lose beyond what is `seen` within them, if a halving suggests `likely`.
[[nodiscard]] inline double loss_left(const Pool& pool, const Channel& channel,
                                      const Store& predictions, std::uint64_t key, double likely,
                                      double seen) {
  constexpr double unseen_for_each_seen = 0.5;
  const double allowed = seen + std::max(likely, unseen_for_each_seen * seen);
  return loss_with_detail(pool, channel, predictions, key, allowed) - seen;
}

/// `score_on(pool)` for one action. What the cells are seen to lose is put back, and what more they
/// may lose is in its doubt.
[[nodiscard]] inline Score with_merging_loss(const std::function<Score(const Pool&)>& score_on,
                                             const Pool& pool, const Channel& channel,
                                             const Store& predictions, std::uint64_t key) {
  Score score = score_on(pool);
  if (pool.yardstick) {
    const double likely = merging_loss(score, *pool.yardstick, score_on(*pool.yardstick));
    const double seen = pool.trends.information(channel, predictions, key);
    score.value += seen;
    score.add_merging_loss(loss_left(pool, channel, predictions, key, likely, seen));
  }
  return score;
}

}  // namespace infolith::detail
