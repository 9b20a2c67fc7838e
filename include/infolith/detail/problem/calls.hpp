#pragma once

// How the engine calls a source and a channel: with checks of what the user's code returned, and
// spread over the executor.

#include <infolith/detail/problem/channel.hpp>
#include <infolith/detail/problem/source.hpp>
#include <infolith/model/ensemble.hpp>

namespace infolith::detail {

/// The columns of a store that `store_numbers` made.
[[nodiscard]] INFOLITH_ENGINE const Columns& numbers_of(const Store& values);

[[nodiscard]] inline const GaussianChannel& as_gaussian(const Channel& channel) {
  return static_cast<const GaussianChannel&>(channel);
}

[[nodiscard]] inline Stored join(std::vector<Stored> parts) {
  if (parts.size() == 1) {
    return parts.front();
  }
  const Stored type = parts.front()->pick({});
  return type->join(std::move(parts));
}

[[nodiscard]] inline Stored predict_all(const Channel& channel, const Stored& latents) {
  return channel.predict(latents, {0, latents->size()});
}

/// Chunks of model runs: many enough to balance a slow simulator, long enough for a fast one.
[[nodiscard]] inline Chunks model_chunks(Index count) {
  return {count, std::clamp<Index>(count / 256, 16, 4096)};
}

[[nodiscard]] inline Stored predict_all(const Channel& channel, const Stored& latents,
                                        const Executor& executor,
                                        const ProgressCallback& progress) {
  const auto predict = [&](Chunk run) { return channel.predict(latents, run); };
  return channel.traits.predictive ? map_chunks(model_chunks(latents->size()), predict, executor,
                                                progress, "running the model")
                                   : latents;
}

/// The draws numbered `range` of the sample that `key` selects, spread over the executor.
[[nodiscard]] inline Stored draw_spread(const Source& source, Chunk range, std::uint64_t key,
                                        const Executor& executor) {
  const auto draw = [&](Chunk run) {
    Rng rng = Rng::stream(key, range.begin + run.begin);
    return source.draw(run.size, rng);
  };
  return map_chunks({range.size, 128}, draw, executor);
}

/// The position of the first of `logs` that is NaN or +infinity, or their number if none is.
[[nodiscard]] inline Index first_fault(const Eigen::ArrayXd& logs) {
  if (logs.sum() < infinity) [[likely]] {
    return logs.size();
  }
  const auto faulty = [](double value) { return !(value < infinity); };
  return std::find_if(logs.data(), logs.data() + logs.size(), faulty) - logs.data();
}

/// The log density of one outcome under each prediction.
/// @throws std::domain_error if one is NaN or +infinity.
[[nodiscard]] INFOLITH_ENGINE Eigen::ArrayXd log_densities(const Channel& channel,
                                                           const Store& outcomes, Index which,
                                                           const Store& predictions);

/// `Channel::simulate`.
/// @throws std::domain_error unless each outcome has a finite log density under its own prediction.
[[nodiscard]] INFOLITH_ENGINE Outcomes simulate(const Channel& channel, const Store& predictions,
                                                IndexSpan sources, std::uint64_t key);

/// One outcome from each prediction.
[[nodiscard]] inline Outcomes simulate_each(const Channel& channel, const Store& predictions,
                                            Rng& rng) {
  return simulate(channel, predictions, indices_of({0, predictions.size()}), rng());
}

/// How many numbers the first item holds, up to a limit that also serves a type with none to show.
[[nodiscard]] inline Index directions_of(const Checks& check, const Store& values) {
  constexpr Index most = 16;
  const Index count = values.pick(Indices{0})->coordinates(check).rows();
  return count > 0 ? std::min(count, most) : most;
}

/// The most directions in which such latents can move such outcomes.
[[nodiscard]] inline Index directions_between(const Checks& check, const Store& latents,
                                              const Store& outcomes) {
  return latents.is_scalar() || outcomes.is_scalar()
             ? 1
             : std::min(directions_of(check, latents), directions_of(check, outcomes));
}

/// The log density of each latent, which may be -infinity. `owner` names the source in an error.
/// @throws std::domain_error if one is NaN or +infinity.
[[nodiscard]] inline Eigen::ArrayXd log_priors(const Checks& check, const Source& source,
                                               const Store& latents,
                                               const char* owner = "the prior") {
  Eigen::ArrayXd logs = source.log_densities(latents);
  if (const Index k = first_fault(logs); k < logs.size()) {
    throw_model_fault(check.function(), owner, "'s log_density is ", logs[k],
                      latents.spell(" at latent ", k));
  }
  return logs;
}

/// Latents at some coordinates that lie within a prior's support. No likelihood may see any others.
struct Supported {
  Stored latents;
  Indices columns;            ///< Which of the coordinates' columns they are.
  Eigen::ArrayXd log_priors;  ///< For every column; -infinity for those that are left out.
};

/// `shape` holds a latent of the right type and size.
[[nodiscard]] INFOLITH_ENGINE Supported within_support(const Checks& check, const Source& prior,
                                                       const Store& shape,
                                                       const Columns& coordinates);

/// A finite prior's weights, checked and scaled to sum to 1.
[[nodiscard]] inline Eigen::VectorXd checked_weights(const Checks& check, const Source& prior) {
  return checked_shares(check, "the prior's weights", prior.weights);
}

}  // namespace infolith::detail
