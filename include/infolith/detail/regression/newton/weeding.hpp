#pragma once

// Many strong effects mislead a greedy path of modes. It takes false units before the last true
// ones, it chases the few largest counts, and the effects that it has not yet taken pass for
// dispersion.

#include <infolith/detail/regression/newton/shortlist.hpp>
#include <infolith/detail/regression/tuning/shrunken.hpp>

namespace infolith::detail::regression {

/// By how many nats `list` is likelier than `other`, each under its own dispersion. This is the
/// extended quasi-likelihood (Nelder and Pregibon 1987).
[[nodiscard]] inline double lead_over(const Task& task, const ModeShortlist& list,
                                      const ModeShortlist& other) {
  return other.score() - list.score() +
         task.problem.free_rows / 2 * std::log(other.dispersion / list.dispersion);
}

/// Settles a shortlist's size and dispersion, starting from the dispersion at `size`.
inline void settle_from(ModeFinder& finder, Index size, Index least, ModeShortlist& list) {
  const auto shown_at = [&](Index count) { return dispersion_of(finder, at(list.modes, count)); };
  list.dispersion = shown_at(size);
  settle_size(finder.job(), least, shown_at, list);
}

/// Goes on beyond a shortlist, and prunes that path in the least-squares problem at its end. The
/// result replaces `list` if it is likelier.
inline void weed(ModeFinder& finder, SizeRange limits, ModeShortlist& list) {
  const OutcomeTask& job = finder.job();
  const Task& task = job.task;
  const Index reach = std::min(list.horizon(), task.space.size());
  const Mode& last = at(list.modes, std::min(reach, std::ssize(list.units)));
  ModePath path{finder.find(last.units, last, last.penalty, rough), list.dispersion};
  const Tick tick = task.ticker("evidence", reach);
  climb(finder, {&path}, reach, refitted_rivals,
        [&](const ModePath& now) { tick(now.mode.size()); });
  if (can_prune(task.problem, std::ssize(path.mode.columns))) {
    Indices order =
        pruned_order(Linearised{job, path.mode}.problem, path.mode.penalty, path.mode.units);
    order.resize(std::min(order.size(), to_size(limits.most)));
    prefer_if_likelier(shortlist_along(finder, order, limits.least, list), list);
  }
}

/// What becomes of `list` if its dispersion is settled from the end of its path, and it is then
/// weeded. A long path through noise also ends at a small dispersion, so the result must be both
/// likelier and decisive.
[[nodiscard]] inline std::optional<ModeShortlist> weeded_shortlist(ModeFinder& finder,
                                                                   const ModeShortlist& list,
                                                                   SizeRange limits) {
  const OutcomeTask& job = finder.job();
  if (!can_be_linearised(job)) {
    return std::nullopt;
  }
  ModeShortlist weeded = list;
  settle_from(finder, std::ssize(list.units), limits.least, weeded);
  if (!needs_weeding(job.task, weeded, limits.least)) {
    return std::nullopt;
  }
  weed(finder, limits, weeded);
  settle_from(finder, weeded.size, limits.least, weeded);
  weeded.overrules_folds = true;
  return lead_over(job.task, weeded, list) > 1 &&
                 doubts_about(job, likeliest_mode(finder, weeded), weeded.dispersion).is_decisive
             ? std::optional(std::move(weeded))
             : std::nullopt;
}

/// Counts with more than this dispersion are also searched by their logarithms.
inline constexpr double suspect_dispersion = 2;

/// The support that the linear model finds for the logarithms of the counts, where no row outweighs
/// the others. Nothing unless it is far likelier than `list`, and so beyond the folds' greedy
/// searches too.
[[nodiscard]] inline std::optional<ModeShortlist> shortlist_of_logs(ModeFinder& finder,
                                                                    const ModeShortlist& list,
                                                                    SizeRange limits) {
  const OutcomeTask& job = finder.job();
  const Linearised logs{job, job.weights, job.outcome.fold_keys()};
  const std::vector<double> penalties = penalty_grid(logs.task);
  const Shortlist first = shortlist_of(logs.task, penalties, limits);
  const Shortlist weeded = weeded_shortlist(logs.task, first, penalties, limits).value_or(first);
  const Shortlist found =
      shrunken_shortlist(logs.task, {logs.problem, weeded.penalty, weeded.support()},
                         weeded.score(), penalties, limits.most, false)
          .value_or(weeded);
  ModeShortlist other = list;
  other.dispersion = 1;
  other.penalty = list.strengths.front();
  other = shortlist_along(finder, found.support(), limits.least, std::move(other));
  settle_from(finder, found.size, limits.least, other);
  other.overrules_folds = true;
  return lead_over(job.task, other, list) > misleading_lead ? std::optional(std::move(other))
                                                            : std::nullopt;
}

/// The shortlist that fits and posteriors start from. It is weeded at once if its path kept gaining
/// far beyond its support.
[[nodiscard]] inline ModeShortlist shortlist_of(ModeFinder& finder, SizeRange limits) {
  const OutcomeTask& job = finder.job();
  ModeShortlist list = first_shortlist(finder, limits);
  if (std::ssize(list.units) > list.horizon()) {
    list = weeded_shortlist(finder, list, limits).value_or(list);
  }
  if (list.dispersion > suspect_dispersion && !job.task.precisions && can_be_linearised(job)) {
    list = shortlist_of_logs(finder, list, limits).value_or(list);
  }
  return list;
}

}  // namespace infolith::detail::regression
