#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include <infolith/core/log_space.hpp>
#include <infolith/model/target.hpp>
#include <infolith/planning/belief_options.hpp>
#include <infolith/planning/moves.hpp>

namespace infolith {
namespace detail {

/// What a belief keeps of its prior.
template <class Latent>
struct ErasedPrior {
  std::function<double(const Latent&)> log_density{};
  std::function<Latent(const Latent&, const Posterior<Latent>&, Rng&)> move{};
  bool finite = false;
};

template <class Latent, class P>
[[nodiscard]] ErasedPrior<Latent> erase_prior(const P& prior) {
  static_assert(!TargetPrior<P>, "infolith: put with_target around the belief, not its prior");
  static_assert(!MovePrior<P> || std::same_as<Latent, LatentOf<P>>,
                "infolith: with a move, the belief's latent must be the type that the prior draws");
  ErasedPrior<Latent> erased{.finite = FinitePrior<P>};
  if constexpr (!FinitePrior<P> && (DensityPrior<P> || MovePrior<P>)) {
    const auto object = std::make_shared<const PriorObject<P>>(as_prior(prior));
    if constexpr (DensityPrior<P> && std::same_as<Latent, LatentOf<P>>) {
      erased.log_density = [object](const Latent& x) -> double { return object->log_density(x); };
    } else if constexpr (DensityPrior<P>) {
      erased.log_density = [object](const Latent& x) -> double {
        return object->log_density(static_cast<LatentOf<P>>(x));
      };
    }
    if constexpr (MovePrior<P>) {
      erased.move = [object](const Latent& x, const Posterior<Latent>& posterior, Rng& rng) {
        return Latent(object->move(x, posterior, rng));
      };
    }
  }
  return erased;
}

template <class Latent>
[[nodiscard]] ParticleSet saved_particles(const Checks& check, BeliefState<Latent>& state) {
  check.that(!state.points.empty(), "the state's points must not be empty");
  check.size("the state's log_weights", state.log_weights.size(), std::ssize(state.points));
  check.finite("the state's log_evidence", state.log_evidence);
  check.at_least("the state's observations", state.observations, 0);
  check.finite("the greatest of the state's log_weights",
               state.log_weights.template maxCoeff<Eigen::PropagateNaN>());
  return {detail::store(std::move(state.points)), weights_from_logs(state.log_weights)};
}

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

}  // namespace detail

/// A posterior held as weighted particles. It is itself a finite prior.
///
/// When the weights grow uneven the particles are resampled and moved by MCMC: by the prior's own
/// `move` (see `with_move`), or by a built-in one if the prior has `log_density` and the latent is
/// a number or a vector. Otherwise, and for a finite prior, the belief only reweights.
template <class Latent>
class ParticleBelief {
 public:
  /// Draws the particles, or takes the points and weights of a finite prior.
  /// @throws std::invalid_argument if an option is out of range.
  template <class P>
  INFOLITH_FRONT ParticleBelief(const P& prior, Rng& rng, BeliefOptions options = {})
      : prior_(checked_erasure(prior)),
        options_(std::move(options)),
        set_(detail::first_particles(constructor,
                                     detail::source_of<Latent>(constructor, as_prior(prior)), rng(),
                                     detail::for_this_file(options_))),
        draw_(set_.weights.values) {}

  /// Resumes from a saved `state()`. Pass each of its observations to `remember`, in order, before
  /// the next update.
  /// @throws std::invalid_argument if the state is inconsistent or an option is out of range.
  template <class P>
  ParticleBelief(const P& prior, BeliefState<Latent> state, BeliefOptions options = {})
      : prior_(checked_erasure(prior)),
        options_(std::move(options)),
        set_(detail::saved_particles(constructor, state)),
        draw_(set_.weights.values),
        log_evidence_(state.log_evidence),
        observations_(state.observations),
        forgotten_(state.observations) {
    detail::check_belief_options(constructor, options_);
  }

  /// Conditions on `outcome`. It keeps copies of all three arguments, for later moves. If it
  /// throws, the belief is unchanged.
  /// @throws std::invalid_argument if the outcome is NaN.
  /// @throws std::domain_error if it is impossible under every particle, or the model gives NaN.
  template <class L, class Action, class Outcome>
  INFOLITH_FRONT UpdateReport update(const L& likelihood, const Action& action,
                                     const Outcome& outcome, Rng& rng) {
    if constexpr (detail::checked_likelihood<L, Latent, detail::OwnedCopy<Action>>()) {
      return update_knowing(likelihood, action, outcome, rng, nullptr);
    } else {
      return {};
    }
  }

  /// Gives a resumed belief one of the observations that its particles already reflect.
  /// @throws std::invalid_argument if it has them all.
  template <class L, class Action, class Outcome>
  void remember(const L& likelihood, const Action& action, const Outcome& outcome) {
    if constexpr (detail::checked_likelihood<L, Latent, detail::OwnedCopy<Action>>()) {
      const detail::Checks check{"ParticleBelief::remember"};
      check.that(forgotten_ > 0, "the belief already has all its ", observations_,
                 " observations; a new one goes to update");
      auto observation = detail::make_observation<Latent>(updating, likelihood, action, outcome);
      record(observation, observation->absorb != nullptr);
      --forgotten_;
    }
  }

  [[nodiscard]] BeliefState<Latent> state() const {
    return {points(), set_.weights.logs, log_evidence_, observations_};
  }

  [[nodiscard]] Latent sample(Rng& rng) const { return detail::at(points(), draw_(rng.uniform())); }
  [[nodiscard]] const std::vector<Latent>& points() const {
    return detail::items_of<Latent>(*set_.points);
  }
  /// They sum to 1.
  [[nodiscard]] const Eigen::VectorXd& weights() const { return set_.weights.values; }
  /// The logarithms of `weights()`, which stay finite where those underflow.
  [[nodiscard]] Eigen::VectorXd log_weights() const {
    return set_.weights.logs.array() - set_.weights.log_total;
  }
  [[nodiscard]] Index size() const { return set_.points->size(); }
  /// 1 / sum of the squared weights.
  [[nodiscard]] double effective_size() const { return set_.weights.effective_size; }
  /// The log density of all outcomes so far under the prior.
  [[nodiscard]] double log_evidence() const { return log_evidence_; }
  [[nodiscard]] Index observations() const { return observations_; }
  /// Whether the points are those of a finite prior, and so the posterior itself, not a sample.
  [[nodiscard]] bool exact() const { return prior_.finite; }
  /// Whether the particles can be resampled and moved, or only reweighted.
  [[nodiscard]] bool can_move() const {
    return prior_.move || (numeric_ && prior_.log_density && absorbed_ == 0);
  }
  /// As in the last update's report.
  [[nodiscard]] bool degenerate() const { return degenerate_; }

  /// The mean of the latent, or of `feature(latent)`: a number, an Eigen object or a list of them.
  template <class Feature = std::identity>
  [[nodiscard]] auto mean(const Feature& feature = {}) const {
    return shaped(feature, detail::weighted_means(table(feature), weights()));
  }

  /// Of each coordinate.
  template <class Feature = std::identity>
  [[nodiscard]] auto variance(const Feature& feature = {}) const {
    return shaped(feature, detail::weighted_variances(table(feature), weights()));
  }

  /// A matrix, or a number for a scalar.
  template <class Feature = std::identity>
  [[nodiscard]] auto covariance(const Feature& feature = {}) const {
    if constexpr (detail::Arithmetic<std::invoke_result_t<const Feature&, const Latent&>>) {
      return variance(feature);
    } else {
      return detail::weighted_covariance(table(feature), weights());
    }
  }

  /// For each coordinate, the least value with at least `level` of the weight at or below it.
  /// @throws std::invalid_argument unless 0 <= level <= 1.
  template <class Feature = std::identity>
  [[nodiscard]] auto quantile(double level, const Feature& feature = {}) const {
    const detail::Checks check{"ParticleBelief::quantile"};
    return shaped(feature, detail::weighted_quantiles(check, table(feature), weights(), level));
  }

 private:
  friend struct detail::BeliefAccess;
  using Prepared = detail::PreparedUpdate;
  static constexpr detail::Checks constructor{"ParticleBelief"};
  static constexpr detail::Checks updating{"ParticleBelief::update"};

  template <class P>
  [[nodiscard]] static detail::ErasedPrior<Latent> checked_erasure(const P& prior) {
    if constexpr (detail::checked_prior<P>()) {
      static_assert(std::constructible_from<Latent, LatentOf<P>>,
                    "infolith: the prior's sample(rng) must return the belief's latent");
      return detail::erase_prior<Latent>(prior);
    } else {
      return {};
    }
  }

  template <class L, class Action, class Outcome>
  INFOLITH_FRONT UpdateReport update_knowing(const L& likelihood, const Action& action,
                                             const Outcome& outcome, Rng& rng,
                                             const detail::Stored& known) {
    std::optional<Prepared> prepared = prepare(likelihood, action, outcome, Rng{rng()}, known);
    if (!prepared) {
      detail::throw_impossible(updating, detail::owned_copy(outcome));
    }
    const UpdateReport report = prepared->report;
    commit(std::move(*prepared));
    return report;
  }

  /// Nothing if the outcome is impossible. `known` holds the particles' predictions, or is null.
  template <class L, class Action, class Outcome>
  [[nodiscard]] INFOLITH_FRONT std::optional<Prepared> prepare(const L& likelihood,
                                                               const Action& action,
                                                               const Outcome& outcome, Rng rng,
                                                               const detail::Stored& known) {
    return prepare_for(detail::make_observation<Latent>(updating, likelihood, action, outcome), rng,
                       known, detail::for_this_file(options_));
  }

  [[nodiscard]] std::optional<Prepared> prepare_for(
      const std::shared_ptr<const detail::ObservationOf<Latent>>& newest, Rng rng,
      const detail::Stored& known, const BeliefOptions& options) {
    updating.that(forgotten_ == 0 || !can_move(), "the resumed belief lacks ", forgotten_,
                  " of its observations; pass each to remember first");
    const bool absorbing = newest->absorb != nullptr;
    detail::Source density;
    detail::add_density<Latent>(density, prior_);
    detail::UpdateJob job{
        density, history_, *newest, options, can_move() && (prior_.move || !absorbing), {}, known};
    if (prior_.move) {
      job.move = [&](const detail::Store& starts, detail::Chunk run, double temperature,
                     Index steps, std::uint64_t key) {
        const Posterior<Latent> posterior({prior_.log_density, history_, *newest, absorbed_},
                                          temperature);
        return detail::store_each<Latent>(run.size, [&](Index k) {
          Rng own = Rng::stream(key, run.begin + k);
          Latent x = detail::at(detail::items_of<Latent>(starts), run.begin + k);
          for (Index step = 0; step < steps; ++step) {
            x = prior_.move(x, posterior, own);
          }
          return x;
        });
      };
    }
    detail::ParticleSet next = set_;
    const std::optional<UpdateReport> report = detail::update_particles(next, job, rng);
    if (!report) {
      return std::nullopt;
    }
    if (absorbing) {
      const auto absorb = [&](detail::Chunk run) {
        return detail::store_each<Latent>(run.size, [&](Index k) -> Latent {
          const Latent& x = detail::at(detail::items_of<Latent>(*next.points), run.begin + k);
          return next.weights.logs[run.begin + k] > -detail::infinity ? newest->absorb(x) : x;
        });
      };
      next.points = detail::map_chunks(detail::particle_chunks(size()), absorb, options.executor,
                                       options.progress, "absorbing the outcome");
    }
    if (can_move() && history_.size() == history_.capacity()) {
      history_.reserve(2 * history_.size() + 1);
    }
    detail::WeightedIndex draw(next.weights.values);
    return Prepared{std::move(next), std::move(draw), newest, absorbing, *report};
  }

  void commit(Prepared prepared) {
    record(std::move(prepared.observation), prepared.absorbed);
    set_ = std::move(prepared.particles);
    draw_ = std::move(prepared.draw);
    log_evidence_ += prepared.report.log_predictive;
    degenerate_ = prepared.report.degenerate;
    ++observations_;
  }

  void record(std::shared_ptr<const detail::Observation> observation, bool absorbed) {
    if (absorbed) {
      ++absorbed_;
    } else if (can_move()) {
      history_.push_back(std::move(observation));
    }
  }

  [[nodiscard]] const detail::Stored& shared_points() const { return set_.points; }

  [[nodiscard]] detail::LogDensities log_density() const {
    if (!numeric_ || !prior_.log_density || absorbed_ > 0 || forgotten_ > 0) {
      return {};
    }
    return [this](const detail::Store& latents) {
      detail::Source density;
      detail::add_density<Latent>(density, prior_);
      return detail::log_posteriors(density, history_, latents);
    };
  }

  template <class Feature>
  [[nodiscard]] static auto feature_at(const Feature& feature, const Latent& x) {
    using Value = std::remove_cvref_t<std::invoke_result_t<const Feature&, const Latent&>>;
    static_assert(detail::Owning<Value>,
                  "infolith: the feature returns an Eigen expression; add .eval()");
    static_assert(detail::HasCoordinates<Value>,
                  "infolith: summaries need numbers or vectors; pass a function from the latent to "
                  "one, as in belief.mean(&Latent::member)");
    return std::invoke(feature, x);
  }

  template <class Feature>
  [[nodiscard]] detail::Columns table(const Feature& feature) const {
    return detail::coordinate_columns(constructor, "every particle", points(),
                                      [&](const Latent& x) { return feature_at(feature, x); });
  }

  template <class Feature>
  [[nodiscard]] auto shaped(const Feature& feature, const Eigen::VectorXd& numbers) const {
    return detail::shaped_like(feature_at(feature, points().front()), numbers);
  }

  detail::ErasedPrior<Latent> prior_;
  BeliefOptions options_;
  detail::ParticleSet set_;
  detail::WeightedIndex draw_;
  bool numeric_ = detail::have_like_coordinates(points());
  detail::Observations history_;  // kept only if a move will need it
  double log_evidence_ = 0;
  Index observations_ = 0;
  Index absorbed_ = 0;
  Index forgotten_ = 0;  // observations that a resumed belief has not yet been given
  bool degenerate_ = false;
};

template <Prior P>
ParticleBelief(const P&, Rng&, BeliefOptions = {}) -> ParticleBelief<LatentOf<P>>;

}  // namespace infolith
