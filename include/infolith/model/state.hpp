#pragma once

#include <utility>

#include <infolith/model/model_likelihood.hpp>

namespace infolith {
namespace detail {

template <class Model, class State>
struct ModelInState {
  Model model;
  State state;

  template <class Latent, class Action>
  [[nodiscard]] auto operator()(const Latent& x, const Action& action) const {
    static_assert(std::invocable<const Model&, const Latent&, const Action&, const State&>,
                  "infolith: with a state, the model takes (latent, action, state)");
    return model(x, action, state);
  }
};

template <class Model, class Family, class State, class Next>
class Stateful : public ModelLikelihood<ModelInState<Model, State>, Family> {
 public:
  Stateful(const ModelLikelihood<Model, Family>& likelihood, State start, Next next)
      : Stateful::ModelLikelihood({likelihood.model(), std::move(start)}, likelihood.family()),
        next_(std::move(next)) {}

  [[nodiscard]] const State& state() const { return this->model().state; }

  template <class Action, class Outcome>
  void advance(const Action& action, const Outcome& y) {
    State after = std::as_const(next_)(state(), action, y);  // it may be an expression of the old
    this->changeable_model().state = std::move(after);
  }

 private:
  Next next_;
};

}  // namespace detail

/// A ready-made likelihood as a `StatefulLikelihood`. Its model takes `(x, action, state)`. The
/// state begins as `start`, and `advance(action, outcome)` sets it to `next(state, action,
/// outcome)`.
template <class Model, class Family, class State, class Next>
[[nodiscard]] auto with_state(const detail::ModelLikelihood<Model, Family>& likelihood,
                              const State& start, Next next) {
  if constexpr (detail::EigenDense<State>) {
    return detail::Stateful<Model, Family, typename State::PlainObject, Next>(likelihood, start,
                                                                              std::move(next));
  } else {
    return detail::Stateful<Model, Family, State, Next>(likelihood, start, std::move(next));
  }
}

}  // namespace infolith
