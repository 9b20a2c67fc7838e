#pragma once

// The contents of a saved belief, which docs/reference/format.md describes, and the checks of the
// prior and the likelihoods that it is loaded with.

#include <iosfwd>
#include <vector>

#include <infolith/detail/belief/reading_log.hpp>
#include <infolith/detail/belief/update.hpp>
#include <infolith/planning/reading.hpp>

namespace infolith::detail {

inline constexpr Checks saving{"save_belief"};
inline constexpr Checks loading{"load_belief"};

/// What a belief can tell of its prior.
struct PriorMarks {
  bool finite = false;
  bool has_density = false;
  bool has_move = false;
  double digest = 0;  ///< Of its log density at a few particles.
};

struct SavedBelief {
  StoredValue points{};
  ParticleWeights weights{};
  double log_evidence = 0;
  std::vector<double> checks{};  ///< As in a `BeliefState`.
  bool degenerate = false;
  bool from_prior = false;
  Index absorbed = 0;
  PriorMarks prior{};
  BeliefOptions options{};  ///< Once read, its resampler is empty if it was the user's own.
  Rng::State engine{};
  ReadingLog readings{};
};

/// @throws std::invalid_argument unless the log holds all the observations.
INFOLITH_ENGINE void write_belief(std::ostream& stream, const SavedBelief& saved,
                                  Index observations);
[[nodiscard]] INFOLITH_ENGINE SavedBelief read_belief(std::istream& stream);
[[nodiscard]] INFOLITH_ENGINE std::vector<Reading> readings_in(const ReadingLog& log);
/// Checks that `reading` follows those of `so_far` in the saved log.
INFOLITH_ENGINE void check_next_reading(const ReadingLog& saved, const ReadingLog& so_far,
                                        const Bytes& reading);

/// The digest of `PriorMarks`, for a prior with a density.
[[nodiscard]] INFOLITH_ENGINE double prior_digest(const Source& prior, const ParticleSet& set);
INFOLITH_ENGINE void check_same_prior(const PriorMarks& saved, const PriorMarks& given);

/// Checks the likelihoods of a belief that was only reweighted, and so saved no digest of them: at
/// each particle, the weight times the evidence is the first weight times all likelihoods.
class ReweightingCheck {
 public:
  /// `prior` matters only if it is finite. Otherwise the first weights were equal.
  INFOLITH_ENGINE ReweightingCheck(const Source& prior, const ParticleSet& set,
                                   double log_evidence);
  INFOLITH_ENGINE void add(const std::shared_ptr<const Observation>& seen);
  INFOLITH_ENGINE void finish() const;

 private:
  Stored witnesses_;
  Eigen::ArrayXd expected_;  // the log likelihood of all observations at each witness
  Eigen::ArrayXd found_;
};

}  // namespace infolith::detail

#ifndef INFOLITH_SEPARATE_COMPILATION
#include <infolith/detail/belief/saved_belief.ipp>
#endif
