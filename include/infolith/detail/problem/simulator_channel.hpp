#pragma once

// A likelihood with no density. Its predictions are the latents.

#include <algorithm>
#include <type_traits>

#include <infolith/detail/problem/channel.hpp>
#include <infolith/model/simulator.hpp>

namespace infolith::detail {

class SimulatorChannel : public Channel {
 public:
  SimulatorChannel(const Checks& check, bool gives_classes)
      : Channel({.check = check,
                 .kind = OutcomeKind::simulated,
                 .numeric = true,
                 .classes = gives_classes}) {}

  void log_densities(const Store& /*outcomes*/, Index /*which*/, const Store& /*predictions*/,
                     Chunk /*run*/, double* /*logs*/) const final {
    traits.check.that(false, "a simulator has no density");
  }
};

template <class L, class X, class Action>
class TypedSimulatorChannel final : public SimulatorChannel {
  using Outcome = OutcomeOf<L, X, Action>;

 public:
  TypedSimulatorChannel(const Checks& check, const L& simulator, const Action& action)
      : SimulatorChannel(check, std::is_enum_v<Outcome>), simulator_(simulator), action_(action) {}

  [[nodiscard]] Outcomes simulate(const Store& latents, IndexSpan sources,
                                  std::uint64_t key) const override {
    return {store_each<Outcome>(std::ssize(sources),
                                [&](Index k) {
                                  Rng rng = Rng::stream(key, k);
                                  return simulator_.sample(at(items_of<X>(latents), at(sources, k)),
                                                           action_, rng);
                                }),
            Eigen::ArrayXd::Zero(std::ssize(sources))};
  }

 private:
  const L& simulator_;
  const Action& action_;
};

}  // namespace infolith::detail
