#pragma once

// What the rest of the library may do with a belief, beyond its public members.

#include <functional>
#include <memory>
#include <utility>

#include <infolith/detail/belief/update.hpp>
#include <infolith/model/ensemble.hpp>

namespace infolith::detail {

/// An update that has been worked out, and that the belief can take over without failing.
struct PreparedUpdate {
  ParticleSet particles;
  WeightedIndex draw;
  std::shared_ptr<const Observation> observation;
  bool absorbed = false;
  UpdateReport report;
  Bytes reading;  ///< The log has room for it.
};

template <class Outcome>
[[noreturn]] void throw_impossible(const Checks& check, const Outcome& outcome) {
  throw_model_fault(check.function(), "the outcome", spelled(" ", outcome),
                    " is impossible under every particle; check it, or use more particles or ",
                    "noise with wider tails");
}

using LogDensities = std::function<Eigen::ArrayXd(const Store& latents)>;

/// The way in for a Planner, which already has the particles' predictions, and for a
/// ModelBelief, which updates several beliefs or none.
struct BeliefAccess {
  template <class Belief, class... Arguments>
  INFOLITH_FRONT static auto update(Belief& belief, Arguments&&... arguments) {
    return belief.update_knowing(std::forward<Arguments>(arguments)...);
  }
  template <class Belief, class... Arguments>
  [[nodiscard]] INFOLITH_FRONT static auto prepare(Belief& belief, Arguments&&... arguments) {
    return belief.prepare(std::forward<Arguments>(arguments)...);
  }
  /// For an observation that is already made, on the calling thread.
  template <class Belief, class Seen>
  [[nodiscard]] static auto prepare_for(Belief& belief, const Seen& seen, Rng rng) {
    return belief.prepare_for(seen, rng, nullptr, belief.options_);
  }
  /// A copy that updates on the calling thread alone, and reports no progress.
  template <class Belief>
  [[nodiscard]] static Belief serial_copy(Belief belief) {
    belief.options_.executor = ExecutorAccess::on(run_serially, Executor::serial());
    belief.options_.progress = {};
    return belief;
  }
  template <class Belief, class Prepared>
  static void commit(Belief& belief, Prepared prepared) {
    belief.commit(std::move(prepared));
  }
  /// The pointer changes whenever a particle does.
  template <class Belief>
  [[nodiscard]] static auto shared_points(const Belief& belief) {
    return belief.shared_points();
  }
  /// The log posterior density of a batch of latents, up to a constant; empty if the belief has
  /// none over the latent's coordinates. It refers to the belief.
  template <class Belief>
  [[nodiscard]] static LogDensities log_density(const Belief& belief) {
    return belief.log_density();
  }
  /// Empty unless a move will need them.
  template <class Belief>
  [[nodiscard]] static const Observations& history(const Belief& belief) {
    return belief.history_;
  }
  template <class Belief>
  [[nodiscard]] static const ParticleSet& particles(const Belief& belief) {
    return belief.set_;
  }
  /// The prior's support, or null unless it and the belief have a density over coordinates.
  template <class Belief>
  [[nodiscard]] static const SurveyedPrior* surveyed_prior(const Belief& belief) {
    return belief.numeric_ && belief.prior_.log_density ? belief.prior_.surveyed.get() : nullptr;
  }
};

}  // namespace infolith::detail
