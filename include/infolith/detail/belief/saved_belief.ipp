#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <optional>
#include <string>

#include <infolith/detail/archive/archive.hpp>
#include <infolith/detail/belief/saved_belief.hpp>
#include <infolith/detail/belief/witnesses.hpp>
#include <infolith/detail/numeric/filled.hpp>

namespace infolith::detail {

inline constexpr ArchiveKind belief_archive{"belief", 1};

/// The options that shape a belief's results, in widths that no machine changes.
struct SavedOptions {
  double resample_below = 0;
  bool tempering = false;
  std::optional<std::int64_t> move_steps{};
  std::int64_t max_refits = 0;
  std::string resampler{};

  [[nodiscard]] auto tied() const {
    return std::tie(resample_below, tempering, move_steps, max_refits, resampler);
  }

  [[nodiscard]] static SavedOptions of(const BeliefOptions& options) {
    // By its result, since one function may have another address in each shared library.
    const auto is = [&](auto* function) {
      const auto* held = options.resampler.target<decltype(function)>();
      Rng own;
      Rng other;
      const Eigen::VectorXd weights =
          filled_vector(64, [](Index k) { return static_cast<double>(2 * k + 1) / 4096; });
      return held != nullptr && (*held)(weights, own) == function(weights, other);
    };
    return {options.resample_below, options.tempering, options.move_steps, options.max_refits,
            is(&systematic_resample)    ? "systematic"
            : is(&multinomial_resample) ? "multinomial"
                                        : "other"};
  }

  [[nodiscard]] BeliefOptions restored() const {
    return {.resample_below = resample_below,
            .tempering = tempering,
            .move_steps = move_steps,
            .resampler = resampler == "systematic"    ? systematic_resample
                         : resampler == "multinomial" ? multinomial_resample
                                                      : Resampler{},
            .max_refits = static_cast<Index>(max_refits)};
  }
};

inline void check_whole_log(const SavedBelief& saved, Index observations) {
  const ReadingLog& log = saved.readings;
  saving.that(saved.options.keep_readings, "the belief was made with keep_readings off");
  saving.that(log.gap != ReadingLog::Gap::not_encoded, "the action or the outcome of reading ",
              log.count, " has a type that cannot be saved; give it pack() and unpack(), ",
              "as Packable asks");
  saving.that(log.gap != ReadingLog::Gap::out_of_turn,
              "the resumed belief was updated before all its observations went to remember");
  saving.that(log.count == observations, "the resumed belief lacks ", observations - log.count,
              " of its observations; pass each to remember first");
}

INFOLITH_ENGINE void write_belief(std::ostream& stream, const SavedBelief& saved,
                                  Index observations) {
  check_whole_log(saved, observations);
  const ParticleWeights& weights = saved.weights;
  const PriorMarks& prior = saved.prior;
  Bytes bytes;
  write_values(bytes, saved.points);
  write_values(bytes, weights.logs, weights.values, weights.log_total, weights.effective_size);
  write_values(bytes, saved.log_evidence, saved.checks, saved.degenerate, saved.from_prior);
  write_values(bytes, prior.finite, prior.has_density, prior.has_move, prior.digest);
  write_values(bytes, SavedOptions::of(saved.options), saved.engine);
  write_values(bytes, std::int64_t{saved.absorbed}, std::int64_t{saved.readings.count},
               saved.readings.bytes);
  write_archive(saving, stream, belief_archive, bytes);
}

INFOLITH_ENGINE SavedBelief read_belief(std::istream& stream) {
  const Archive archive = read_archive(loading, stream, belief_archive);
  SavedBelief saved;
  ParticleWeights& weights = saved.weights;
  PriorMarks& prior = saved.prior;
  SavedOptions options;
  std::int64_t absorbed = 0;
  std::int64_t readings = 0;
  ByteView bytes = archive.contents;
  read_values(bytes, saved.points);
  read_values(bytes, weights.logs, weights.values, weights.log_total, weights.effective_size);
  read_values(bytes, saved.log_evidence, saved.checks, saved.degenerate, saved.from_prior);
  read_values(bytes, prior.finite, prior.has_density, prior.has_move, prior.digest);
  read_values(bytes, options, saved.engine);
  read_values(bytes, absorbed, readings, saved.readings.bytes);
  check_well_formed(bytes.empty() && weights.values.size() == weights.logs.size());
  loading.weights("the saved weights", weights.values);
  saved.options = options.restored();
  saved.absorbed = static_cast<Index>(absorbed);
  saved.readings.count = static_cast<Index>(readings);
  return saved;
}

INFOLITH_ENGINE std::vector<Reading> readings_in(const ReadingLog& log) {
  std::vector<Reading> readings;
  for (ByteView rest = log.bytes; !rest.empty();) {
    StoredValue action;
    StoredValue outcome;
    read_values(rest, action, outcome);
    readings.emplace_back(std::ssize(readings), std::move(action), std::move(outcome));
  }
  check_well_formed(std::ssize(readings) == log.count);
  return readings;
}

INFOLITH_ENGINE void check_next_reading(const ReadingLog& saved, const ReadingLog& so_far,
                                        const Bytes& reading) {
  const ByteView rest = ByteView(saved.bytes).subspan(so_far.bytes.size());
  loading.that(!reading.empty() && reading.size() <= rest.size() &&
                   std::equal(reading.begin(), reading.end(), rest.begin()),
               "remember must get the action and the outcome of reading ", so_far.count,
               " as they were saved, and once only");
}

INFOLITH_ENGINE double prior_digest(const Source& prior, const ParticleSet& set) {
  const Eigen::ArrayXd logs = prior.log_densities(*witnesses_of(set));
  return digest_of(logs.data(), logs.size());
}

INFOLITH_ENGINE void check_same_prior(const PriorMarks& saved, const PriorMarks& given) {
  const auto check_mark = [](bool then, bool now, std::string_view what) {
    loading.that(then == now, "the prior is not the saved belief's, which had ", then ? "" : "no ",
                 what);
  };
  check_mark(saved.finite, given.finite, "points() and weights()");
  check_mark(saved.has_density, given.has_density, "log_density()");
  check_mark(saved.has_move, given.has_move, "move()");
  loading.that(digests_agree(saved.digest, given.digest, 1),
               "the prior is not the saved belief's: its log_density differs");
}

INFOLITH_ENGINE ReweightingCheck::ReweightingCheck(const Source& prior, const ParticleSet& set,
                                                   double log_evidence)
    : witnesses_(witnesses_of(set)) {
  const Index size = set.points->size();
  const Indices places = witness_indices(set);
  Eigen::VectorXd first = Eigen::VectorXd::Constant(size, 1 / static_cast<double>(size));
  if (prior.points) {
    loading.that(prior.weights.size() == size &&
                     digests_agree(digest_of(*witnesses_), digest_of(*prior.points(places)), 1),
                 "the prior is not the saved belief's: its points differ");
    first = checked_weights(loading, prior);
  }
  found_.setZero(std::ssize(places));
  expected_ = found_;
  for (Index k = 0; k < expected_.size(); ++k) {
    const Index point = at(places, k);
    expected_[k] =
        set.weights.logs[point] - set.weights.log_total + log_evidence - std::log(first[point]);
  }
}

INFOLITH_ENGINE void ReweightingCheck::add(const std::shared_ptr<const Observation>& seen) {
  found_ += log_likelihoods({&seen, 1}, witnesses_, {0, witnesses_->size()});
}

INFOLITH_ENGINE void ReweightingCheck::finish() const {
  for (Index k = 0; k < found_.size(); ++k) {
    loading.that(std::isfinite(expected_[k]) && digests_agree(expected_[k], found_[k], 1),
                 "a likelihood, or the prior's weights, are not the saved belief's: ",
                 "they do not lead to the saved weights");
  }
}

}  // namespace infolith::detail
