#pragma once

// The later actions of a batch whose outcomes together saturate the pool.

#include <algorithm>
#include <numeric>

#include <infolith/detail/problem/joint_channel.hpp>
#include <infolith/detail/scoring/resolver.hpp>
#include <infolith/planning/batch.hpp>

namespace infolith::detail {

/// Keeps the first `sound` actions. Each later step is a choice among whole batches, which can use
/// the source's density. Where those would be too many, or must fit a budget, the search's own
/// actions are only valued, and the batch stays `saturated`.
inline void resolve_batch(const Checks& check, const Source& source, const ActionChannels& actions,
                          Rng& rng, const BatchOptions& options, Index sound, Batch& batch) {
  constexpr Index most_steps = 64;
  constexpr Index most_candidates = 512;  // over all steps
  constexpr Index step_samples = 512;
  const Index size = std::ssize(batch.indices);
  if (size > most_steps || !Resolver::of(check, source, options.executor, Rng{rng()})) {
    return;
  }
  const bool choosing = !options.budget && actions.count * (size - sound) <= most_candidates;
  Batch better = batch;
  better.saturated = !choosing;
  better.indices.resize(to_size(sound));
  better.gains.resize(to_size(sound));
  better.information = std::accumulate(better.gains.begin(), better.gains.end(), 0.0);
  const auto best_of = [&](const Indices& candidates, Index samples) {
    const auto with = [&](Index k) {
      Indices all = better.indices;
      all.push_back(at(candidates, k));
      return joint_channel(actions, all);
    };
    return choose_action(
        check, source, {std::ssize(candidates), with}, Rng{rng()},
        {.samples = samples, .executor = options.executor, .progress = options.progress});
  };
  for (Index step = sound; step < size; ++step) {
    Indices candidates{at(batch.indices, step)};
    if (choosing && step >= std::ssize(options.forced)) {
      candidates = indices_of({0, actions.count});
      std::erase_if(candidates, [&](Index action) {
        return !options.repeats &&
               std::count(better.indices.begin(), better.indices.end(), action) > 0;
      });
    }
    Choice choice = best_of(candidates, step_samples);
    const Index action = at(candidates, choice.index);
    better.saturated = better.saturated || choice.saturated;
    if (step + 1 == size) {  // on fresh samples, as the choice favours luck
      choice = best_of({action}, 4 * step_samples);
      better.saturated = better.saturated || choice.saturated;
    }
    const ActionEstimate& all = at(choice.estimates, choice.index);
    better.indices.push_back(action);
    better.gains.push_back(all.information - better.information);
    better.information = all.information;
    better.standard_error = all.standard_error;
  }
  batch = std::move(better);
}

}  // namespace infolith::detail
