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
};

}  // namespace infolith::detail
