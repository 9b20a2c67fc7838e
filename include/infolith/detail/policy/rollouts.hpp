#pragma once

// The worth of a policy is E[log p(h | x) - log p(h)] over its histories h, in which its own
// randomness cancels. For a target t it is E[log p(h | t) - log p(h)].

#include <map>
#include <memory>
#include <optional>
#include <tuple>
#include <vector>

#include <infolith/detail/belief/recount.hpp>
#include <infolith/detail/belief/survey.hpp>
#include <infolith/detail/policy/drawn_sample.hpp>
#include <infolith/detail/policy/inner_sample.hpp>
#include <infolith/planning/policy.hpp>

namespace infolith::detail {

/// What one roll-out adds to the lower and the upper estimate, after each step.
struct RolloutTerms {
  std::vector<double> lower{};
  std::vector<double> upper{};
  bool degenerate = false;

  [[nodiscard]] auto tied() const { return std::tie(lower, upper, degenerate); }
};

class Rollouts {
 public:
  /// It refers to the problem and the options.
  Rollouts(const PolicyProblem& problem, const PolicyOptions& options, Rng& rng)
      : problem_(problem), source_(problem.source), options_(options), first_(problem.start(rng)) {
    if (source_.points) {
      weights_ = checked_weights(problem.check, source_);
      points_ = source_.points(indices_of({0, weights_.size()}));
    }
    if (source_.log_densities && !source_.exact && first_->surveyed_prior() != nullptr) {
      prepare_proposals(rng);
    }
    if (source_.targets) {
      weigh_classes(rng);
    }
  }

  /// Of what all roll-outs share: the prior's normaliser and the classes' probabilities.
  [[nodiscard]] double shared_error() const {
    return std::hypot(source_.targets ? 0 : normaliser_.error, class_error_);
  }

  /// Roll-outs whose latents come from the prior share them in groups, so that a large sample costs
  /// no more runs of the model than the default. The groups stay many, for the error and the ranks.
  [[nodiscard]] Index groups() const {
    constexpr Index least_groups = 32;
    constexpr Index most_steps = 1 << 14;  // whose observations are held at a time
    const Index size = std::min({options_.inner / PolicyOptions{}.inner,
                                 options_.rollouts / least_groups, most_steps / options_.steps});
    return is_drawn() && size > 1 ? Chunks{options_.rollouts, size}.count() : options_.rollouts;
  }

  /// Roll-out k takes stream k of `key`.
  [[nodiscard]] std::vector<RolloutTerms> run(Chunk group, std::uint64_t key) const {
    Histories histories;
    std::vector<Record> records;
    for (const Index k : indices_of(group)) {
      records.push_back(roll_out(Rng::stream(key, k), histories));
    }
    if (is_drawn()) {
      const auto draw = [&](Index count) { return source_.draw(count, records.front().inner_rng); };
      const std::vector<Weighing> all =
          weigh(histories,
                {draw, options_.inner, source_.targets, ExecutorAccess::device(options_.executor)});
      for (Index k = 0; k < histories.steps(); ++k) {
        at(records, k / options_.steps).marginal.push_back(at(all, k));
      }
    }
    std::vector<RolloutTerms> terms;
    for (Index k = 0; k < group.size; ++k) {
      terms.push_back(terms_of(at(histories.all(), k), at(records, k)));
    }
    return terms;
  }

 private:
  /// What is kept of a roll-out, beside its history.
  struct Record {
    Rng inner_rng;
    std::vector<Weighing> marginal{};  // after each step
    bool degenerate = false;
  };

  [[nodiscard]] bool is_drawn() const { return support_ == nullptr && !points_; }

  /// Adds one history. It is weighed on the way, unless its latents are to come from the prior.
  [[nodiscard]] Record roll_out(Rng rng, Histories& histories) const {
    constexpr Index early_parts = 4;  // steps before the last take a smaller sample
    Rng world{rng()};
    const Index own = points_ ? WeightedIndex(weights_)(world.uniform()) : 0;
    const Stored truth = points_ ? points_->pick({&own, 1}) : source_.draw(1, world);
    const std::uint64_t noise_key = world();
    Record record{Rng{rng()}};
    const std::unique_ptr<Rollout> rollout = problem_.start(rng);
    histories.begin(truth, source_.targets ? source_.targets(*truth).labels.front() : 0);
    std::optional<InnerSample> sample;
    Stored fitted;
    Observations history;
    for (Index step = 0; step < options_.steps; ++step) {
      Rng noise = Rng::stream(noise_key, step);
      history.push_back(rollout->step(*truth, noise, rng));
      histories.add(history.back(), rollout->last_action());
      if (is_drawn()) {
        continue;
      }
      const ParticleSet& particles = rollout->particles();
      const bool is_last = step + 1 == options_.steps;
      if (!sample || (support_ != nullptr && (is_last || particles.points != fitted))) {
        fitted = particles.points;
        const Index count = options_.inner / (is_last ? 1 : early_parts);
        sample = inner_sample(particles, truth, own, count, record.inner_rng);
        record.marginal.push_back(sample->weigh(history));
      } else {
        record.marginal.push_back(sample->weigh(ObservationSpan(history).last(1)));
      }
    }
    record.degenerate = rollout->is_degenerate();
    return record;
  }

  /// Unless the density proves not to be that of the draws, which leaves the prior as the proposal.
  void prepare_proposals(Rng& rng) {
    constexpr double normaliser_error = 0.003;
    constexpr Index most_draws = 1 << 15;
    const Checks& check = problem_.check;
    const ParticleSet& particles = first_->particles();
    const PriorSupport& support = support_of(*first_->surveyed_prior(), *particles.points);
    if (!CloudMixture::suits(support)) {
      return;
    }
    const CloudMixture mixture(support, particles.points->coordinates(check),
                               particles.weights.values, rng);
    const auto draw = [&](Index count, Rng& random) {
      return bridge_draws(check, source_, {}, source_.draw(count, random), mixture, random);
    };
    if (const std::optional<Mean> found =
            prior_normaliser(source_, draw, normaliser_error, most_draws, rng)) {
      normaliser_ = *found;
      support_ = &support;
    }
  }

  void weigh_classes(Rng& rng) {
    constexpr Index draws = 1 << 18;
    const Chunks chunks{points_ ? 1 : draws, 4096};
    for (Index chunk = 0; chunk < chunks.count(); ++chunk) {
      const Stored latents = points_ ? points_ : source_.draw(chunks[chunk].size, rng);
      const Indices labels = source_.targets(*latents).labels;
      for (Index k = 0; k < latents->size(); ++k) {
        classes_[at(labels, k)] += points_ ? weights_[k] : 1.0 / draws;
      }
    }
    // To first order, errors in the probabilities cancel in the mean of their logarithms.
    class_error_ = points_ ? 0 : static_cast<double>(classes_.size()) / draws;
    unseen_class_ = 1.0 / draws;
  }

  [[nodiscard]] InnerSample inner_sample(const ParticleSet& particles, const Stored& truth,
                                         Index own, Index count, Rng& rng) const {
    if (support_ != nullptr) {
      const CloudMixture mixture(*support_, particles.points->coordinates(problem_.check),
                                 particles.weights.values, rng);
      return proposed_sample(problem_.check, source_, normaliser_.value, mixture, truth, count,
                             rng);
    }
    return listed_sample(source_, points_, weights_.array(), own, source_.exact);
  }

  /// A history under latents that have its own target.
  [[nodiscard]] std::vector<Weighing> weigh_alike(const Histories::History& history,
                                                  Rng& rng) const {
    Histories alone;
    alone.begin(history.truth, 0);
    for (const Histories::Step& step : history.steps) {
      alone.add(step.seen, {});
    }
    const auto draw = [&](Index count) {
      return source_.draw_alike(*history.truth, 0, count, rng);
    };
    return weigh(alone, {draw, options_.inner});
  }

  [[nodiscard]] RolloutTerms terms_of(const Histories::History& history, Record& record) const {
    const std::vector<Weighing> alike =
        source_.draw_alike ? weigh_alike(history, record.inner_rng) : std::vector<Weighing>{};
    RolloutTerms terms{.degenerate = record.degenerate};
    for (Index step = 0; step < options_.steps; ++step) {
      const Weighing& all = at(record.marginal, step);
      if (!std::isfinite(all.own_log_history)) {
        throw_model_fault(problem_.check.function(), "the likelihood's log_density is ",
                          all.own_log_history, " for an outcome that its own sample drew");
      }
      const Estimates marginal = all.evidence(all.others.log_total);
      Estimates gain;
      if (source_.draw_alike) {
        const Estimates given = at(alike, step).evidence(at(alike, step).others.log_total);
        gain = {given.low - marginal.high, given.high - marginal.low};
      } else if (source_.targets) {
        gain = class_gain(all, history.label);
      } else {
        const double given = all.mean_log_history();
        gain = {given - marginal.high, given - marginal.low};
      }
      terms.lower.push_back(gain.low);
      terms.upper.push_back(gain.high);
    }
    return terms;
  }

  /// log p(t | h) - log p(t) for the true class. Its share of the whole sample is its probability
  /// given that sample too, which is too high on average. Its share of the others is a guess made
  /// without the truth, and so too low; a little of the prior keeps a wrong guess finite.
  [[nodiscard]] Estimates class_gain(const Weighing& all, Index label) const {
    const auto known = classes_.find(label);
    const double log_class = std::log(known == classes_.end() ? unseen_class_ : known->second);
    const auto& [log_total, mean_log, log_part] = all.others;
    const double high = all.evidence(log_part).high - all.evidence(log_total).high - log_class;
    if (all.own_share == 0) {
      return {high, high};
    }
    const double guess = log_total > -infinity ? std::exp(log_part - log_total - log_class) : 1;
    const double doubt = 1 / static_cast<double>(options_.inner);
    return {std::log((1 - doubt) * guess + doubt), high};
  }

  const PolicyProblem& problem_;
  const Source& source_;
  const PolicyOptions& options_;
  std::unique_ptr<Rollout> first_;  // its belief shows the prior's support
  Stored points_;                   // of a finite prior
  Eigen::VectorXd weights_;
  const PriorSupport* support_ = nullptr;  // if proposals follow the belief
  Mean normaliser_;
  std::map<Index, double> classes_;
  double class_error_ = 0;
  double unseen_class_ = 0;
};

}  // namespace infolith::detail
