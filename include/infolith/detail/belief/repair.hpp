#pragma once

// One update of a belief, which notices when the particles have lost modes or the truth, and then
// fits all observations afresh from the prior.

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

#include <infolith/detail/belief/misfit.hpp>
#include <infolith/detail/belief/recount.hpp>
#include <infolith/detail/belief/scouts.hpp>
#include <infolith/detail/belief/tempering.hpp>

namespace infolith::detail {

class WatchedUpdate {
 public:
  WatchedUpdate(const ParticleSet& particles, const UpdateJob& job, Rng rng)
      : before_(particles), job_(job), options_(job.options), rng_(rng) {}

  /// Nothing if the outcome is impossible.
  [[nodiscard]] std::optional<UpdatedParticles> run() && {
    const TemperedDensity density(job_.prior.source, job_.history, {&job_.newest, 1},
                                  before_.points);
    std::optional<Eigen::ArrayXd> known;
    if (job_.predictions) {
      known = log_densities(*job_.newest->channel, *job_.newest->outcome, 0, *job_.predictions);
    }
    best_ = Tempering(before_, density, job_, rng_).run(std::move(known));
    if (best_) {
      add_work(*best_);
      recount(*best_);
      watch(misfit(density.newest));
      scout();
    } else {
      report_.surprising = true;
    }
    if (job_.movable && needs_repair()) {
      repair();
    }
    return best_ ? std::optional(finish()) : std::nullopt;
  }

 private:
  /// Log evidences that differ by less are the same but for chance.
  static constexpr double evidence_margin = 2;
  /// On generated problems with 64 modes, some of the modes are lost from about this risk on.
  static constexpr double doubtful_risk = 0.15;
  /// Of the particles from one refit to the next.
  static constexpr Index growth = 4;
  /// Refits at each later try. A wrong model fails them all, at every try, so they are few.
  static constexpr Index retries = 2;

  [[nodiscard]] Misfit misfit(ObservationSpan observations) {
    return misfit_of(observations, best_->set.points, best_->best, options_.executor, Rng{rng_()});
  }

  [[nodiscard]] Index observations() const { return std::ssize(job_.history) + 1; }

  void add_work(const TemperedRun& done) {
    report_.stages += done.report.stages;
    report_.resamplings += done.report.resamplings;
    report_.move_steps += done.report.move_steps;
    report_.refused += done.report.refused;
    accepted_ += done.accepted;
  }

  [[nodiscard]] Observations all_observations() const {
    Observations all = job_.history;
    all.push_back(job_.newest);
    return all;
  }

  /// Mends the evidence of a run that lagged, or else leaves it in doubt for a refit to settle.
  void recount(TemperedRun& done) {
    constexpr double most_error = 0.25;
    if (!done.lagged) {
      return;
    }
    const PriorSupport& support = support_of(job_.prior, *before_.points);
    const auto count = [&, key = rng_()](Index) -> Eigen::VectorXd {
      const Mean found =
          recounted_evidence(job_.prior.source, support, all_observations(), done.set, Rng{key});
      return Eigen::VectorXd{{found.value, found.error}};
    };
    const Eigen::VectorXd evidence = options_.executor.map(1, count).front();
    if (evidence[1] <= most_error) {
      done.report.log_predictive =
          std::max(done.report.log_predictive, evidence[0] - job_.log_evidence);
    } else {
      done.set.health.risk = std::max(done.set.health.risk, 2 * doubtful_risk);
    }
  }

  void watch(const Misfit& newest) {
    report_.surprising = newest.is_implausible() || best_->dragged;
    health_.drift = best_->set.health.drift;
    health_.risk = best_->set.health.risk;
    health_.strain = std::max(health_.strain + newest.strain(), 0.0) +
                     (best_->dragged ? BeliefHealth::first_strain_limit : 0);
  }

  /// A Planner's steps seldom run the model, so there the scouts wait and catch up now and then.
  void scout() {
    constexpr Index longest_wait = 16;
    const bool waits =
        job_.predictions && report_.resamplings == 0 && observations() % longest_wait != 0;
    if (job_.movable && !job_.move && !waits) {
      scouts_ = caught_up(std::move(scouts_), job_, before_.points);
      outdone_ = outdo(scouts_, job_.log_evidence + best_->report.log_predictive);
    }
  }

  /// A belief whose repair has just failed waits, since the same observations would fail again.
  [[nodiscard]] bool needs_repair() const {
    const bool due = observations() >= health_.retry_at;
    if (!best_ || health_.lost) {
      return !best_ || (due && can_refit());
    }
    // Once the moves mix again, a fit of all observations at once may avoid the hard passage.
    const bool can_settle_doubt = health_.risk > doubtful_risk && health_.is_mixing() && due;
    return health_.risk >= 1 || health_.strain >= health_.strain_limit || (outdone_ && due) ||
           (can_settle_doubt && can_refit());
  }

  /// The user's move expects only the newest outcome to be tempered.
  [[nodiscard]] bool can_refit() const {
    return options_.max_refits > 0 && options_.tempering && !job_.move &&
           before_.points->size() > 1 && has_known_support(job_, *before_.points);
  }

  void repair() {
    const Observations all = all_observations();
    bool sound = best_ && !health_.lost && !outdone_ && health_.risk < 1 && !misfit(all).is_gross();
    bool improved = false;
    // While the moves do not mix, as many particles would fail again. Each refit is then slow, so
    // only one is made.
    const bool mixing = health_.is_mixing() || !best_;
    const Index worthwhile = !mixing ? 1 : health_.lost ? retries : options_.max_refits;
    const Index most = can_refit() ? std::min(options_.max_refits, worthwhile) : 0;
    Index particles = before_.points->size() * (mixing ? 1 : growth);
    for (; report_.refits < most && particles <= most_particles; particles *= growth) {
      const double gain = refit(all, particles);
      improved = improved || gain > evidence_margin;
      if (best_) {
        const Misfit left = misfit(all);
        const bool confirmed = std::abs(gain) <= evidence_margin;
        sound = health_.risk < 1 && (confirmed ? !left.is_gross() : !left.is_implausible());
        if (sound && gain >= -evidence_margin &&
            (health_.risk <= doubtful_risk || report_.refits > 1)) {
          break;
        }
      }
    }
    // A strain that no refit relieves is the model's, and must not call for one at every step.
    if (improved) {
      health_.strain_limit = BeliefHealth::first_strain_limit;
    } else if (health_.strain >= health_.strain_limit) {
      health_.strain_limit = std::min(4 * health_.strain_limit, 1e300);
    }
    health_.strain = 0;
    health_.lost = !sound;
    const bool mended = improved && sound && health_.risk <= doubtful_risk;
    health_.retry_at = mended ? 0 : observations() + observations() / 2 + 1;
  }

  /// Tempers particles from the prior through all observations at once, and keeps the better run.
  /// Returns the fresh log evidence less the one that it was up against.
  [[nodiscard]] double refit(ObservationSpan all, Index particles) {
    ++report_.refits;
    const TemperedDensity density(job_.prior.source, {}, all, before_.points);
    BeliefOptions larger = options_;
    larger.particles = particles;
    const ParticleSet drawn = first_particles(belief_update, job_.prior.source, rng_(), larger);
    const Columns found =
        map_particles(particle_chunks(larger.particles), options_, "refitting", [&](Chunk run) {
          return density.at_proposals(
              drawn.points->pick(indices_of(run))->coordinates(belief_update));
        });
    const auto newest = [&](Index k) { return found(TemperedDensity::newest_row, k); };
    std::optional<TemperedRun> fresh =
        Tempering(drawn, density, job_, rng_).run(filled_vector(found.cols(), newest).array());
    if (!fresh) {
      return -infinity;
    }
    add_work(*fresh);
    fresh->report.log_predictive -= job_.log_evidence;
    recount(*fresh);
    const double gain =
        best_ ? fresh->report.log_predictive - best_->report.log_predictive : infinity;
    const BeliefHealth& own = fresh->set.health;
    if (gain > evidence_margin ||
        (gain >= -evidence_margin && own.risk <= std::max(health_.risk, doubtful_risk))) {
      health_.drift = own.drift;
      health_.risk = own.risk;
      report_.refitted = true;
      best_ = std::move(fresh);
    }
    return gain;
  }

  /// As many particles as the belief had, with equal weights.
  [[nodiscard]] ParticleSet thinned(const ParticleSet& set) {
    const Index count = before_.points->size();
    const Indices kept = systematic_indices(entries_of(set.weights.values), count, rng_.uniform());
    return {set.points->pick(kept), weights_from_logs(Eigen::VectorXd::Zero(count))};
  }

  [[nodiscard]] UpdatedParticles finish() {
    const auto count = static_cast<double>(before_.points->size());
    ParticleSet& set = best_->set;
    report_.degenerate =
        health_.lost || set.weights.effective_size < std::clamp(0.1 * count, 1.5, 50.0);
    // A fresh draw without weight may be one that the model refused.
    if (report_.refitted &&
        (set.points->size() != before_.points->size() || set.weights.values.minCoeff() == 0)) {
      set = thinned(set);
    }
    set.health = health_;
    set.scouts = std::move(scouts_);
    report_.log_predictive = best_->report.log_predictive;
    report_.effective_size = set.weights.effective_size;
    if (report_.move_steps > 0 && !job_.move) {
      report_.acceptance = accepted_ / static_cast<double>(report_.move_steps);
    }
    return {std::move(set), report_};
  }

  const ParticleSet& before_;
  const UpdateJob& job_;
  const BeliefOptions& options_;
  Rng rng_;
  BeliefHealth health_ = before_.health;
  Scouts scouts_ = before_.scouts;
  bool outdone_ = false;  // by the scouts
  UpdateReport report_{.stages = 0};
  double accepted_ = 0;
  std::optional<TemperedRun> best_;
};

}  // namespace infolith::detail
