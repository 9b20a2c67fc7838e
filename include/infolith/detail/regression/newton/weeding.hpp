#pragma once

// Many strong effects mislead a greedy path of modes in two ways. It takes false units before the
// last true ones, and the effects that it has not yet taken pass for dispersion.

#include <infolith/detail/regression/newton/shortlist.hpp>

namespace infolith::detail::regression {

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
    const std::unique_ptr<Gram> gram = linearised(job, path.mode);
    const Problem problem{*gram, task.space, task.problem.shape, task.options.intercept};
    Indices order = pruned_order(problem, path.mode.penalty, path.mode.units);
    order.resize(std::min(order.size(), to_size(limits.most)));
    try_path(finder, order, limits.least, list);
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
  const auto shown_at = [&](Index size) { return dispersion_of(finder, at(weeded.modes, size)); };
  weeded.dispersion = shown_at(std::ssize(list.units));
  settle_size(job, limits.least, shown_at, weeded);
  if (!needs_weeding(job.task, weeded, limits.least)) {
    return std::nullopt;
  }
  weed(finder, limits, weeded);
  settle_size(job, limits.least, shown_at, weeded);
  // The extended quasi-likelihood compares two dispersions (Nelder and Pregibon 1987).
  const double lead =
      list.score() - weeded.score() +
      job.task.problem.free_rows / 2 * std::log(list.dispersion / weeded.dispersion);
  return lead > 1 &&
                 doubts_about(job, likeliest_mode(finder, weeded), weeded.dispersion).is_decisive
             ? std::optional(std::move(weeded))
             : std::nullopt;
}

/// The shortlist that fits and posteriors start from. It is weeded at once if its path kept gaining
/// far beyond its support.
[[nodiscard]] inline ModeShortlist shortlist_of(ModeFinder& finder, SizeRange limits) {
  const ModeShortlist list = first_shortlist(finder, limits);
  return std::ssize(list.units) > list.horizon()
             ? weeded_shortlist(finder, list, limits).value_or(list)
             : list;
}

}  // namespace infolith::detail::regression
