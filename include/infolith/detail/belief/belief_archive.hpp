#pragma once

// The typed side of saving and loading: a belief's members to a `SavedBelief`, and back.

#include <optional>
#include <utility>
#include <vector>

#include <infolith/detail/belief/saved_belief.hpp>
#include <infolith/planning/particle_belief.hpp>

namespace infolith::detail {

/// A belief on its way back from a file. The user's `replay` calls it once for each reading.
template <class Latent>
class BeliefArchive {
  using Belief = ParticleBelief<Latent>;

 public:
  static void save(std::ostream& stream, const Belief& belief, const Rng& rng) {
    saving.that(!belief.approximate(),
                "a belief that was updated from a simulator cannot be saved, ",
                "since its densities were fitted; keep its points() and weights() instead");
    write_belief(stream,
                 {.points = StoredValue::of(belief.points()),
                  .weights = belief.set_.weights,
                  .log_evidence = belief.log_evidence_,
                  .checks = saved_checks(belief.set_, belief.history_, belief.awaited_),
                  .degenerate = belief.degenerate_,
                  .from_prior = belief.from_prior_,
                  .absorbed = belief.absorbed_,
                  .prior = prior_marks(belief),
                  .options = belief.options_,
                  .engine = rng.state(),
                  .readings = belief.readings_},
                 belief.observations_);
  }

  /// It refers to `saved`.
  template <class P>
  BeliefArchive(const P& prior, const SavedBelief& saved)
      : saved_(saved),
        belief_(prior,
                BeliefState<Latent>{
                    saved.points.as<std::vector<Latent>>(loading, "the list of latents"),
                    saved.weights.logs, saved.log_evidence, saved.readings.count, saved.checks},
                saved.options) {
    belief_.set_.weights = saved.weights;  // those of a finite prior do not come from their logs
    belief_.draw_ = WeightedIndex(saved.weights.values);
    belief_.degenerate_ = saved.degenerate;
    belief_.from_prior_ = saved.from_prior;
    check_same_prior(saved.prior, prior_marks(belief_));
    if (belief_.only_reweighted() && saved.absorbed == 0) {
      reweighting_.emplace(source_of<Latent>(loading, as_prior(prior)), belief_.set_,
                           saved.log_evidence);
    }
  }
  BeliefArchive(const BeliefArchive&) = delete;  // a copy would take the reading and lose it

  template <class L, class Action, class Outcome>
  void operator()(const L& likelihood, const Action& action, const Outcome& outcome) {
    if constexpr (checked_likelihood<L, Latent, OwnedCopy<Action>>()) {
      const auto seen = make_observation<Latent>(Belief::updating, likelihood, action, outcome);
      check_next_reading(saved_.readings, belief_.readings_, seen->encode());
      belief_.take_back(loading, seen);
      if (reweighting_) {
        reweighting_->add(seen);
      }
    }
  }

  template <class Replay>
  [[nodiscard]] Belief replayed(const std::vector<Reading>& readings, Replay& replay) {
    for (const Reading& reading : readings) {
      replay(reading, *this);
      loading.that(belief_.readings_.count == reading.index() + 1,
                   "replay must call remember once for reading ", reading.index());
    }
    loading.that(belief_.absorbed_ == saved_.absorbed, "the likelihoods are not the saved ",
                 "belief's: absorb() took ", saved_.absorbed, " outcomes then, and takes ",
                 belief_.absorbed_, " now");
    if (reweighting_) {
      reweighting_->finish();
    }
    return std::move(belief_);
  }

 private:
  [[nodiscard]] static PriorMarks prior_marks(const Belief& belief) {
    const ErasedPrior<Latent>& prior = belief.prior_;
    return {prior.finite, prior.log_density != nullptr, prior.move != nullptr,
            prior.log_density ? prior_digest(prior.surveyed->source, belief.set_) : 0};
  }

  const SavedBelief& saved_;
  Belief belief_;
  std::optional<ReweightingCheck> reweighting_;
};

}  // namespace infolith::detail
