#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include <infolith/core/log_space.hpp>
#include <infolith/detail/belief/access.hpp>
#include <infolith/detail/belief/erased_prior.hpp>
#include <infolith/detail/belief/posterior_shape.hpp>
#include <infolith/planning/belief_options.hpp>
#include <infolith/planning/belief_summaries.hpp>
#include <infolith/planning/moves.hpp>

namespace infolith {
namespace detail {

template <class Latent>
class BeliefArchive;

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

}  // namespace detail

/// A posterior held as weighted particles. It is itself a finite prior. Its means, quantiles and
/// histograms are in belief_summaries.hpp.
///
/// When the weights grow uneven the particles are resampled and moved by MCMC: by the prior's own
/// `move` (see `with_move`), or by a built-in one if the prior has `log_density` and the latent is
/// a number or a vector. Otherwise, and for a finite prior, the belief only reweights. With the
/// built-in move, a belief that has lost modes or the truth fits itself afresh from the prior.
template <class Latent>
class ParticleBelief : public detail::BeliefSummaries<ParticleBelief<Latent>, Latent> {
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
        forgotten_(state.observations),
        awaited_(detail::restore_checks(constructor, state.checks, set_)),
        degenerate_(set_.health.lost),
        from_prior_(false) {
    detail::check_belief_options(constructor, options_);
  }

  /// Conditions on `outcome`. It keeps copies of all three arguments, for later moves. If it
  /// throws, the belief is unchanged. With a `simulator` it fits the outcome's density to runs.
  /// @throws std::invalid_argument if the outcome is NaN.
  /// @throws std::domain_error if it is impossible under every particle, or the model gives NaN.
  template <class L, class Action, class Outcome>
  INFOLITH_FRONT UpdateReport update(const L& likelihood, const Action& action,
                                     const Outcome& outcome, Rng& rng) {
    if constexpr (!detail::checked_outcomes<L, Latent, detail::OwnedCopy<Action>>()) {
      return {};
    } else if constexpr (detail::is_simulator<L>) {
      return update_by_fit(detail::make_observation<Latent>(updating, likelihood, action, outcome),
                           Rng{rng()}, detail::for_this_file(options_));
    } else {
      return update_knowing(likelihood, action, outcome, rng, nullptr);
    }
  }

  /// Gives a resumed belief one of the observations that its particles already reflect.
  /// @throws std::invalid_argument if it has them all, or if the state's `checks` show that the
  /// belief saw another one at this place. The belief is then unchanged.
  template <class L, class Action, class Outcome>
  void remember(const L& likelihood, const Action& action, const Outcome& outcome) {
    if constexpr (detail::checked_likelihood<L, Latent, detail::OwnedCopy<Action>>()) {
      take_back(detail::Checks{"ParticleBelief::remember"},
                detail::make_observation<Latent>(updating, likelihood, action, outcome));
    }
  }

  /// It runs each likelihood of the history at three particles, for the state's `checks`.
  [[nodiscard]] BeliefState<Latent> state() const {
    return {points(), set_.weights.logs, log_evidence_, observations_,
            detail::saved_checks(set_, history_, awaited_)};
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
  /// Whether that finite prior came from `as_sample`.
  [[nodiscard]] bool is_sample() const { return prior_.is_sample; }
  /// Whether any update was from a `simulator`.
  [[nodiscard]] bool approximate() const { return approximate_; }
  /// Whether the particles can be resampled and moved, or only reweighted.
  [[nodiscard]] bool can_move() const {
    return prior_.move || (keeps_history() && support() != detail::SupportKind::unknown);
  }
  /// As in the last update's report. Lost modes or a lost truth keep it set until a refit succeeds.
  [[nodiscard]] bool degenerate() const { return degenerate_; }

  /// In nats. It is Shannon's, and exact, for a finite prior. Otherwise it is the mean of minus the
  /// log posterior density: the differential entropy, if the latent is continuous.
  /// @throws std::invalid_argument if the belief is not `exact()` and has no density.
  [[nodiscard]] double entropy() const { return shape("ParticleBelief::entropy").entropy; }

  /// The heaviest point of a finite prior, and otherwise the particle of greatest density.
  /// @throws std::invalid_argument as `entropy` does.
  [[nodiscard]] Latent mode() const {
    return detail::at(points(), shape("ParticleBelief::mode").mode);
  }

 private:
  friend struct detail::BeliefAccess;
  friend class detail::BeliefArchive<Latent>;
  using Prepared = detail::PreparedUpdate;
  static constexpr detail::Checks constructor{"ParticleBelief"};
  static constexpr detail::Checks updating{"ParticleBelief::update"};

  template <class P>
  [[nodiscard]] static detail::ErasedPrior<Latent> checked_erasure(const P& prior) {
    if constexpr (detail::checked_prior<P>()) {
      static_assert(std::constructible_from<Latent, LatentOf<P>>,
                    "infolith: the prior's sample(rng) must return the belief's latent");
      return detail::erase_prior<Latent>(constructor, prior);
    } else {
      return {};
    }
  }

  /// Whether a move may need the observations. Unlike `can_move`, it never surveys the prior.
  [[nodiscard]] bool keeps_history() const {
    return prior_.move || (numeric_ && prior_.log_density && absorbed_ == 0);
  }

  /// Whether the particles are still the prior's, so that their weights show the whole likelihood.
  [[nodiscard]] bool only_reweighted() const {
    return from_prior_ && !keeps_history() && absorbed_ == 0;
  }

  [[nodiscard]] detail::PosteriorShape shape(std::string_view function) const {
    return exact() ? detail::finite_shape(weights(), detail::point_bytes(points()))
                   : detail::sampled_shape(detail::Checks{function},
                                           {prior_.surveyed->source, set_, history_, log_evidence_,
                                            observations_, absorbed_, only_reweighted()});
  }

  [[nodiscard]] detail::SupportKind support() const {
    return detail::support_kind(*prior_.surveyed, *set_.points);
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

  UpdateReport update_by_fit(const std::shared_ptr<const detail::ObservationOf<Latent>>& simulated,
                             Rng rng, const BeliefOptions& options) {
    const detail::FittedObservation fit = detail::fit_observation(
        detail::source_of<Latent>(updating, *this), *simulated, Rng{rng()}, options);
    // A fitted density is never 0.
    Prepared prepared =
        prepare_for(detail::with_fitted_channel(simulated, fit.channel), rng, nullptr, options)
            .value();
    UpdateReport& report = prepared.report;
    report.approximate = true;
    report.surprising = report.surprising || fit.outside;
    report.degenerate = report.degenerate || fit.outside || fit.poor_fit;
    const UpdateReport result = report;
    commit(std::move(prepared));
    approximate_ = true;
    return result;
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
    updating.that(forgotten_ == 0 || !keeps_history(), "the resumed belief lacks ", forgotten_,
                  " of its observations; pass each to remember first");
    const bool absorbing = newest->absorb != nullptr;
    detail::UpdateJob job{*prior_.surveyed, history_, newest, options, log_evidence_, known};
    job.movable = keeps_history() && (prior_.move || !absorbing) && options.resample_below > 0;
    if (prior_.move) {
      job.move =
          detail::user_move<Latent>(prior_, {prior_.log_density, history_, *newest, absorbed_});
    }
    std::optional<detail::UpdatedParticles> updated = detail::update_particles(set_, job, rng);
    if (!updated) {
      return std::nullopt;
    }
    detail::ParticleSet& next = updated->set;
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
    if (keeps_history() && history_.size() == history_.capacity()) {
      history_.reserve(2 * history_.size() + 1);
    }
    detail::WeightedIndex draw(next.weights.values);
    return Prepared{std::move(next), std::move(draw), newest,
                    absorbing,       updated->report, reserve_reading(*newest)};
  }

  [[nodiscard]] detail::Bytes reserve_reading(const detail::ObservationOf<Latent>& seen) {
    return readings_.make_room_for(options_.keep_readings ? seen.encode() : detail::Bytes{});
  }

  void commit(Prepared prepared) {
    record(std::move(prepared.observation), prepared.absorbed);
    readings_.add(prepared.reading, forgotten_ == 0);
    set_ = std::move(prepared.particles);
    draw_ = std::move(prepared.draw);
    log_evidence_ += prepared.report.log_predictive;
    degenerate_ = prepared.report.degenerate;
    ++observations_;
  }

  void take_back(const detail::Checks& check,
                 const std::shared_ptr<const detail::ObservationOf<Latent>>& observation) {
    check.that(forgotten_ > 0, "the belief already has all its ", observations_,
               " observations; a new one goes to update");
    const bool absorbed = observation->absorb != nullptr;
    if (!absorbed && keeps_history() && history_.size() < awaited_.size()) {
      check.that(detail::is_remembered(set_, observation, awaited_[history_.size()]),
                 "the likelihood, action or outcome is not that of the saved belief's observation ",
                 observations_ - forgotten_, "; pass the same ones in the same order");
    }
    const detail::Bytes reading = reserve_reading(*observation);
    record(observation, absorbed);
    readings_.add(reading);
    if (--forgotten_ == 0) {
      awaited_.clear();
    }
  }

  void record(std::shared_ptr<const detail::Observation> observation, bool absorbed) {
    if (absorbed) {
      ++absorbed_;
    } else if (keeps_history()) {
      history_.push_back(std::move(observation));
    }
  }

  [[nodiscard]] const detail::Stored& shared_points() const { return set_.points; }

  [[nodiscard]] detail::LogDensities log_density() const {
    if (!numeric_ || !prior_.log_density || absorbed_ > 0 || forgotten_ > 0 ||
        support() != detail::SupportKind::solid) {
      return {};
    }
    return [this](const detail::Store& latents) {
      return detail::log_posteriors(prior_.surveyed->source, history_, latents);
    };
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
  Index forgotten_ = 0;          // observations that a resumed belief has not yet been given
  std::vector<double> awaited_;  // until then, the digests of its history, if they were saved
  bool degenerate_ = false;
  bool approximate_ = false;
  bool from_prior_ = true;  // and not from a state, which may have been edited
  detail::ReadingLog readings_;
};

template <Prior P>
ParticleBelief(const P&, Rng&, BeliefOptions = {}) -> ParticleBelief<LatentOf<P>>;

}  // namespace infolith
