#pragma once

#include <functional>
#include <memory>
#include <utility>
#include <vector>

#include <infolith/information/intervals.hpp>
#include <infolith/planning/choice.hpp>

namespace infolith {

struct PolicyOptions {
  Index steps = 1;
  Index rollouts = 500;  ///< Simulated experiments. The standard error falls as their square root.
  Index inner = 4096;    ///< Latents that weigh each whole history. More narrow the bracket.
  double confidence = 0.95;
  BeliefOptions belief{};  ///< Of each roll-out's belief, but for its executor and progress.
  Executor executor{};
  ProgressCallback progress{};
};

/// `value` is the lower of two estimates: it is too low on average, however poor the beliefs were.
struct PolicyInformation : Information {
  double nested = 0;  ///< The upper estimate, which is too high on average.
  /// The two are over half a nat apart, so the truth may be well above `value`.
  bool saturated = false;
  std::vector<Information> by_step{};  ///< Of the first outcome, of the first two, and so on.
  /// The terms of `value`. Calls with the same seed meet the same truths and noise, so differences
  /// of these compare two policies closely.
  std::vector<double> by_rollout{};
  Index degenerate = 0;  ///< The roll-outs whose belief ended so, or found an outcome impossible.
};

namespace detail {

/// What a policy knows when it chooses.
template <class Latent, class L, class Action, class Outcome>
struct PolicyStep {
  const ParticleBelief<Latent>& belief;
  Index step;  ///< How many actions have been taken.
  const std::vector<Action>& actions;
  const std::vector<Outcome>& outcomes;
  const L& likelihood;  ///< In its present state.
};

/// One simulated experiment.
class Rollout {
 public:
  virtual ~Rollout() = default;

  /// Asks the policy, simulates its action at the one latent of `truth`, and updates the belief.
  [[nodiscard]] virtual std::shared_ptr<const Observation> step(const Store& truth, Rng& noise,
                                                                Rng& rng) = 0;
  /// Equal for actions that predict alike, and empty where that cannot be known.
  [[nodiscard]] virtual Bytes last_action() const = 0;
  [[nodiscard]] virtual const ParticleSet& particles() const = 0;
  [[nodiscard]] virtual bool is_degenerate() const = 0;
  /// As in `BeliefAccess`.
  [[nodiscard]] virtual const SurveyedPrior* surveyed_prior() const = 0;
};

struct PolicyProblem {
  Checks check;
  Source source;
  std::function<std::unique_ptr<Rollout>(Rng&)> start;
};

[[nodiscard]] INFOLITH_ENGINE PolicyInformation value_policy(const PolicyProblem& problem, Rng rng,
                                                             const PolicyOptions& options);

template <class Action, class X, class L, class Policy>
class TypedRollout final : public Rollout {
  using Outcome = OutcomeOf<L, X, Action>;
  using Step = PolicyStep<X, L, Action, Outcome>;
  static_assert(std::invocable<Policy&, const Step&, Rng&>,
                "infolith: the policy must take (const auto& now, Rng&) and return an action");

 public:
  TypedRollout(const Checks& check, ParticleBelief<X> belief, L likelihood, Policy policy)
      : check_(check),
        belief_(BeliefAccess::serial_copy(std::move(belief))),
        likelihood_(std::move(likelihood)),
        policy_(std::move(policy)) {}

  [[nodiscard]] std::shared_ptr<const Observation> step(const Store& truth, Rng& noise,
                                                        Rng& rng) override {
    const Step now{belief_, std::ssize(actions_), actions_, outcomes_, likelihood_};
    const auto action = static_cast<Action>(policy_(now, rng));
    const Outcome y = now.likelihood.sample(items_of<X>(truth).front(), action, noise);
    const auto seen = make_observation<X>(check_, likelihood_, action, y);
    // A belief that cannot take the outcome stays behind, which the bracket does not rely on.
    if (auto prepared = BeliefAccess::prepare_for(belief_, seen, Rng{rng()})) {
      BeliefAccess::commit(belief_, std::move(*prepared));
    } else {
      behind_ = true;
    }
    advance_if_stateful(likelihood_, action, y);
    actions_.push_back(action);
    outcomes_.push_back(y);
    return seen;
  }

  [[nodiscard]] Bytes last_action() const override {
    Bytes bytes;
    if constexpr (Travels<Action> && !StatefulLikelihood<L, X, Action>) {
      Wire<Action>::write(bytes, actions_.back());
    }
    return bytes;
  }
  [[nodiscard]] const ParticleSet& particles() const override {
    return BeliefAccess::particles(belief_);
  }
  [[nodiscard]] bool is_degenerate() const override { return behind_ || belief_.degenerate(); }
  [[nodiscard]] const SurveyedPrior* surveyed_prior() const override {
    return BeliefAccess::surveyed_prior(belief_);
  }

 private:
  Checks check_;
  ParticleBelief<X> belief_;
  L likelihood_;
  Policy policy_;
  std::vector<Action> actions_;
  std::vector<Outcome> outcomes_;
  bool behind_ = false;
};

template <class P>
[[nodiscard]] const P& without_target(const P& prior) {
  return prior;
}

template <class Base, class Target>
[[nodiscard]] const Base& without_target(const Targeted<Base, Target>& prior) {
  return prior;
}

template <class Base, class Conditional>
[[nodiscard]] const auto& without_target(const Conditioned<Base, Conditional>& prior) {
  return without_target(static_cast<const Base&>(prior));
}

/// The prior's density, and its target as far as a whole history can be weighed against it.
template <class P>
[[nodiscard]] Source policy_source(const Checks& check, const P& prior) {
  const auto& plain = without_target(prior);
  Source source = planning_source<std::remove_cvref_t<decltype(plain)>>(check, plain);
  if constexpr (TargetPrior<P>) {
    static_assert(Categorical<TargetOf<P>> || ConditionalPrior<P>,
                  "infolith: policy_information needs a target that is an integer or enumerator, "
                  "or else a conditional sampler in with_target");
    source.subject = Subject::target;
    if constexpr (Categorical<TargetOf<P>>) {
      add_targets(source, check, prior);
    } else {
      add_conditional(source, prior);
    }
  }
  return source;
}

}  // namespace detail

/// The information in all the outcomes of an experiment whose actions `policy(now, rng)` chooses.
/// `now` has `belief`, `step`, `actions`, `outcomes` and `likelihood`. Each roll-out has its own
/// copy of the policy, and they run concurrently. `prior` may be a belief, for the steps still to
/// come.
/// @throws std::invalid_argument if an option is out of range.
/// @throws std::domain_error if the model gives NaN.
template <class Action, class P, class L, class Policy>
[[nodiscard]] INFOLITH_FRONT PolicyInformation
policy_information(const P& prior, const L& likelihood, const Policy& policy, Rng& rng,
                   const PolicyOptions& options = {}) {
  if constexpr (detail::checked_problem<P, L, Action>()) {
    using X = LatentOf<P>;
    static_assert(!AbsorbingLikelihood<L, X, Action>,
                  "infolith: policy_information needs outcomes that are independent given the "
                  "latent and the state, which those of a likelihood with absorb() are not");
    const detail::Checks check{"policy_information"};
    const auto& object = as_prior(prior);
    BeliefOptions own = options.belief;
    own.executor = Executor::serial();
    own.progress = {};
    const auto first_belief = [&]<class Plain>(const Plain& plain, [[maybe_unused]] Rng& random) {
      if constexpr (std::derived_from<Plain, ParticleBelief<X>>) {
        return static_cast<const ParticleBelief<X>&>(plain);
      } else {
        return ParticleBelief<X>(plain, random, own);
      }
    };
    const auto start = [&](Rng& random) -> std::unique_ptr<detail::Rollout> {
      return std::make_unique<detail::TypedRollout<Action, X, L, std::decay_t<Policy>>>(
          check, first_belief(detail::without_target(object), random), likelihood, policy);
    };
    return detail::value_policy({check, detail::policy_source(check, object), start}, Rng{rng()},
                                detail::for_this_file(options));
  } else {
    return {};
  }
}

}  // namespace infolith

#ifndef INFOLITH_SEPARATE_COMPILATION
#include <infolith/detail/policy/policy.ipp>
#endif
