#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include <infolith/detail/belief/particle_update.hpp>
#include <infolith/model/target.hpp>

namespace infolith {
namespace detail {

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

template <class Latent, class P>
[[nodiscard]] ParticleSet<Latent> first_particles(const Checks& check, const P& prior, Rng& rng,
                                                  const BeliefOptions& options) {
  check_belief_options(check, options);
  const auto& object = as_prior(prior);
  const std::uint64_t key = rng();
  if constexpr (FinitePrior<P>) {
    std::vector<Latent> points;
    for (const auto& point : object.points()) {
      points.push_back(static_cast<Latent>(point));
    }
    Eigen::VectorXd weights = object.weights();
    check.size("the prior's weights", weights.size(), std::ssize(points));
    check.weights("the prior's weights", weights);
    weights /= std::abs(weights.sum() - 1) < 1e-12 ? 1 : weights.sum();
    Eigen::VectorXd logs = weights.unaryExpr([](double weight) { return std::log(weight); });
    return {share_points(std::move(points)), {std::move(logs), std::move(weights)}};
  } else {
    const auto draw = [&](Index k) {
      Rng stream = Rng::stream(key, k);
      return static_cast<Latent>(object.sample(stream));
    };
    return {share_points(make_particles<Latent>(options, options.particles, "drawing", draw)),
            ParticleWeights::equal(options.particles)};
  }
}

template <class Latent>
[[nodiscard]] ParticleSet<Latent> saved_particles(const Checks& check, BeliefState<Latent>& state) {
  check.that(!state.points.empty(), "the state's points must not be empty");
  check.size("the state's log_weights", state.log_weights.size(), std::ssize(state.points));
  check.finite("the state's log_evidence", state.log_evidence);
  check.at_least("the state's observations", state.observations, 0);
  check.finite("the greatest of the state's log_weights",
               state.log_weights.template maxCoeff<Eigen::PropagateNaN>());
  return {share_points(std::move(state.points)),
          ParticleWeights::from_logs(state.log_weights.array())};
}

/// An update that has been worked out, and that the belief can take over without failing.
template <class Latent>
struct PreparedUpdate {
  ParticleSet<Latent> particles;
  WeightedIndex draw;
  std::shared_ptr<const Observation<Latent>> observation;
  bool absorbed = false;
  UpdateReport report;
};

template <class Outcome>
[[noreturn]] void throw_impossible(const Checks& check, const Outcome& outcome) {
  throw_model_fault(check.function(), "the outcome", spelled(" ", outcome),
                    " is impossible under every particle; check it, or use more particles or ",
                    "noise with wider tails");
}

/// The way in for a Planner, which already knows the particles' log likelihoods, and for a
/// ModelBelief, which updates several beliefs or none.
struct BeliefAccess {
  template <class Belief, class... Arguments>
  static auto update(Belief& belief, Arguments&&... arguments) {
    return belief.update_knowing(std::forward<Arguments>(arguments)...);
  }
  template <class Belief, class... Arguments>
  [[nodiscard]] static auto prepare(Belief& belief, Arguments&&... arguments) {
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
  ParticleBelief(const P& prior, Rng& rng, BeliefOptions options = {})
      : prior_(checked_erasure(prior)),
        options_(std::move(options)),
        set_(detail::first_particles<Latent>(constructor, prior, rng, options_)),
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
  UpdateReport update(const L& likelihood, const Action& action, const Outcome& outcome, Rng& rng) {
    if constexpr (detail::checked_likelihood<L, Latent, detail::OwnedCopy<Action>>()) {
      return update_knowing(likelihood, action, outcome, rng, std::span<const double>{});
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
      record(observation, observation->absorbing);
      --forgotten_;
    }
  }

  [[nodiscard]] BeliefState<Latent> state() const {
    return {points(), set_.weights.logs, log_evidence_, observations_};
  }

  [[nodiscard]] Latent sample(Rng& rng) const { return detail::at(points(), draw_(rng.uniform())); }
  [[nodiscard]] const std::vector<Latent>& points() const { return *set_.points; }
  /// They sum to 1.
  [[nodiscard]] const Eigen::VectorXd& weights() const { return set_.weights.values; }
  /// The logarithms of `weights()`, which stay finite where those underflow.
  [[nodiscard]] Eigen::VectorXd log_weights() const {
    return set_.weights.logs.array() - set_.weights.log_total;
  }
  [[nodiscard]] Index size() const { return set_.size(); }
  /// 1 / sum of the squared weights.
  [[nodiscard]] double effective_size() const { return set_.weights.effective_size(); }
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
    return shaped(feature, detail::column_means(table(feature), weights()));
  }

  /// Of each coordinate.
  template <class Feature = std::identity>
  [[nodiscard]] auto variance(const Feature& feature = {}) const {
    const Eigen::ArrayXXd deviations = detail::weighted_deviations(table(feature), weights());
    return shaped(feature, deviations.square().colwise().sum().transpose());
  }

  /// A matrix, or a number for a scalar.
  template <class Feature = std::identity>
  [[nodiscard]] auto covariance(const Feature& feature = {}) const {
    if constexpr (detail::Arithmetic<std::invoke_result_t<const Feature&, const Latent&>>) {
      return variance(feature);
    } else {
      return detail::column_products(detail::weighted_deviations(table(feature), weights()));
    }
  }

  /// For each coordinate, the least value with at least `level` of the weight at or below it.
  /// @throws std::invalid_argument unless 0 <= level <= 1.
  template <class Feature = std::identity>
  [[nodiscard]] auto quantile(double level, const Feature& feature = {}) const {
    const detail::Checks check{"ParticleBelief::quantile"};
    check.that(level >= 0 && level <= 1, "level must lie in [0, 1], but is ", level);
    const Eigen::ArrayXXd values = table(feature);
    check.that(!values.hasNaN(), "the values must not be NaN");
    return shaped(feature, detail::column_quantiles(values, weights(), level));
  }

 private:
  friend struct detail::BeliefAccess;
  using Prepared = detail::PreparedUpdate<Latent>;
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
  UpdateReport update_knowing(const L& likelihood, const Action& action, const Outcome& outcome,
                              Rng& rng, std::span<const double> known) {
    std::optional<Prepared> prepared = prepare(likelihood, action, outcome, Rng{rng()}, known);
    if (!prepared) {
      detail::throw_impossible(updating, detail::owned_copy(outcome));
    }
    const UpdateReport report = prepared->report;
    commit(std::move(*prepared));
    return report;
  }

  /// Nothing if the outcome is impossible.
  template <class L, class Action, class Outcome>
  [[nodiscard]] std::optional<Prepared> prepare(const L& likelihood, const Action& action,
                                                const Outcome& outcome, Rng rng,
                                                std::span<const double> known) {
    updating.that(forgotten_ == 0 || !can_move(), "the resumed belief lacks ", forgotten_,
                  " of its observations; pass each to remember first");
    const auto newest = detail::make_observation<Latent>(updating, likelihood, action, outcome);
    constexpr bool absorbing = decltype(newest)::element_type::absorbing;
    detail::ParticleUpdate<Latent> work(set_, prior_,
                                        {prior_.log_density, history_, *newest, absorbed_},
                                        options_, can_move() && (prior_.move || !absorbing), rng);
    if (!work.run(known)) {
      return std::nullopt;
    }
    detail::ParticleSet<Latent>& next = work.particles();
    if constexpr (absorbing) {
      const auto absorb = [&](Index k) -> Latent {
        const Latent& x = detail::at(*next.points, k);
        return next.weights.logs[k] > -detail::infinity ? newest->absorbed_by(x) : x;
      };
      next.points = detail::share_points(
          detail::make_particles<Latent>(options_, size(), "absorbing the outcome", absorb));
    }
    if (can_move() && history_.size() == history_.capacity()) {
      history_.reserve(2 * history_.size() + 1);
    }
    detail::WeightedIndex draw(next.weights.values);
    return Prepared{std::move(next), std::move(draw), newest, absorbing, work.report()};
  }

  void commit(Prepared prepared) {
    record(std::move(prepared.observation), prepared.absorbed);
    set_ = std::move(prepared.particles);
    draw_ = std::move(prepared.draw);
    log_evidence_ += prepared.report.log_predictive;
    degenerate_ = prepared.report.degenerate;
    ++observations_;
  }

  void record(std::shared_ptr<const detail::Observation<Latent>> observation, bool absorbed) {
    if (absorbed) {
      ++absorbed_;
    } else if (can_move()) {
      history_.push_back(std::move(observation));
    }
  }

  [[nodiscard]] std::shared_ptr<const std::vector<Latent>> shared_points() const {
    return set_.points;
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
  [[nodiscard]] Eigen::ArrayXXd table(const Feature& feature) const {
    return detail::coordinate_table(constructor, points(),
                                    [&](const Latent& x) { return feature_at(feature, x); });
  }

  template <class Feature>
  [[nodiscard]] auto shaped(const Feature& feature, const Eigen::VectorXd& numbers) const {
    return detail::shaped_like(feature_at(feature, points().front()), numbers);
  }

  detail::ErasedPrior<Latent> prior_;
  BeliefOptions options_;
  detail::ParticleSet<Latent> set_;
  detail::WeightedIndex draw_;
  bool numeric_ = detail::have_like_coordinates(*set_.points);
  detail::Observations<Latent> history_;  // kept only if a move will need it
  double log_evidence_ = 0;
  Index observations_ = 0;
  Index absorbed_ = 0;
  Index forgotten_ = 0;  // observations that a resumed belief has not yet been given
  bool degenerate_ = false;
};

template <Prior P>
ParticleBelief(const P&, Rng&, BeliefOptions = {}) -> ParticleBelief<LatentOf<P>>;

}  // namespace infolith
