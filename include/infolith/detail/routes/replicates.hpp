#pragma once

// What the sum over a countable outcome and the grid share. Both take the entropy of a whole set of
// latents' outcomes. Over a sampled prior, they grow independent replicates of that set until the
// bracket is narrow enough.
//
// An Accumulator has its `route`; `point_cost()`; `part(latents)`, which may run on any thread;
// `add(parts)`, which takes them in order and returns false to give up; and
// `information(points, estimation)`.

#include <optional>

#include <infolith/detail/routes/entropies.hpp>
#include <infolith/detail/routes/estimation.hpp>
#include <infolith/detail/routes/prior_draws.hpp>

namespace infolith::detail {

inline constexpr Index plug_in_replicates = 16;

/// Adds the latents numbered `range` to every replicate; false if the accumulator gives up.
template <class Accumulator>
[[nodiscard]] bool extend_replicates(Accumulator& accumulator, const Source& prior, Chunk range,
                                     std::optional<std::uint64_t> scramble,
                                     Estimation& estimation) {
  constexpr Index chunk_length = 1024;
  const MutualInformationOptions& options = estimation.options();
  const Chunks batches{range.size, 16 * chunk_length};  // bounds the parts held at once
  for (Index batch = 0; batch < batches.count(); ++batch) {
    const Chunks chunks{batches[batch].size, chunk_length};
    const std::uint64_t key = estimation.next_key();
    const auto work = [&](Index item) {
      Rng rng = Rng::stream(key, item);
      Chunk chunk = chunks[item / plug_in_replicates];
      chunk.begin += range.begin + batches[batch].begin;
      const auto own_scramble =
          scramble ? std::optional(Rng::stream(*scramble, item % plug_in_replicates)()) : scramble;
      return accumulator.part(draw_latents(prior, chunk, own_scramble, rng));
    };
    const auto parts = options.executor.map(chunks.count() * plug_in_replicates, work,
                                            options.progress, to_string(Accumulator::route));
    const bool added = accumulator.add(parts);
    estimation.spend(static_cast<double>(chunks.total * plug_in_replicates) *
                     accumulator.point_cost());
    if (!added) {
      return false;
    }
  }
  return true;
}

/// Grows the replicates until the estimate converges or the budget ends. False if the accumulator
/// gives up first, so that another route should try.
template <class Accumulator>
bool grow_replicates(Accumulator accumulator, const Source& prior, Estimation& estimation) {
  constexpr double replicates = plug_in_replicates;
  constexpr Index longest = Index{1} << 31;  // of a Sobol sequence
  const bool sobol = estimation.options().sobol && takes_sobol(prior);
  const auto scramble = sobol ? std::optional(estimation.next_key()) : std::nullopt;
  estimation.note_route(Accumulator::route);

  Index goal = 16;
  while (goal < (1 << 14) && unseen_gain(estimation.z(), replicates * static_cast<double>(goal)) >
                                 0.6 * estimation.tolerance()) {
    goal *= 2;
  }
  for (Index size = 0; !estimation.converged();) {
    while (goal > size && !estimation.affords(replicates * static_cast<double>(goal - size) *
                                              accumulator.point_cost())) {
      goal = size + (goal - size) / 2;
    }
    if (goal <= size + size / 8) {
      return true;
    }
    if (!extend_replicates(accumulator, prior, {size, goal - size}, scramble, estimation)) {
      return false;
    }
    size = goal;
    const double points = replicates * static_cast<double>(size);
    const std::optional<ReplicateBracket> terms = accumulator.information(points, estimation);
    if (!terms) {
      return false;
    }
    const Information estimate =
        estimation.bracket(mean_of(terms->lower), mean_of(terms->upper), replicates - 1, points);
    estimation.offer(estimate, Accumulator::route, sobol);
    goal = std::min(longest, size * (reach_of(estimate) > 3 * estimation.tolerance() ? 4 : 2));
  }
  return true;
}

}  // namespace infolith::detail
