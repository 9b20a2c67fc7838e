#pragma once

#include <optional>

#include <infolith/detail/numeric/sobol.hpp>
#include <infolith/detail/problem/calls.hpp>

namespace infolith::detail {

/// Whether a prior can take Sobol points. In more dimensions they gain nothing.
[[nodiscard]] inline bool takes_sobol(const Source& prior) {
  constexpr Index most_dimensions = 256;
  return prior.uniform_count >= 1 && prior.uniform_count <= most_dimensions;
}

/// The latents numbered `chunk` of the Sobol sequence that `scramble` selects, or independent draws
/// if there is no scramble.
[[nodiscard]] inline Stored draw_latents(const Source& prior, Chunk chunk,
                                         std::optional<std::uint64_t> scramble, Rng& rng) {
  if (!scramble) {
    return prior.draw(chunk.size, rng);
  }
  ScrambledSobol sobol(prior.uniform_count, *scramble, chunk.begin);
  Columns uniforms(prior.uniform_count, chunk.size);
  for (Index k = 0; k < chunk.size; ++k) {
    sobol.next(rng, &uniforms(0, k));
  }
  return prior.from_uniforms(uniforms);
}

/// The predictions at `count` independent draws.
[[nodiscard]] inline Stored draw_predictions(const Source& prior, const Channel& channel,
                                             Index count, Rng& rng) {
  return predict_all(channel, prior.draw(count, rng));
}

/// The outer latents of one group, from a scramble of their own if `sobol`.
[[nodiscard]] inline Stored group_latents(const Source& prior, Index outer, bool sobol, Rng& rng) {
  return draw_latents(prior, {0, outer}, sobol ? std::optional(rng()) : std::nullopt, rng);
}

}  // namespace infolith::detail
