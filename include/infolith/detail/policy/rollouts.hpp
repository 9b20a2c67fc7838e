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

  [[nodiscard]] RolloutTerms run(Rng rng) const {
    constexpr Index early_parts = 4;  // steps before the last take a smaller sample
    Rng world{rng()};
    const Index own = points_ ? WeightedIndex(weights_)(world.uniform()) : 0;
    const Stored truth = points_ ? points_->pick({&own, 1}) : source_.draw(1, world);
    const std::uint64_t noise_key = world();
    Rng inner_rng{rng()};
    const std::unique_ptr<Rollout> rollout = problem_.start(rng);
    std::optional<InnerSample> alike;
    if (source_.draw_alike) {
      alike =
          drawn_sample(source_, truth, source_.draw_alike(*truth, 0, options_.inner, inner_rng));
    }
    std::optional<InnerSample> sample;
    Stored fitted;
    Observations history;
    RolloutTerms terms;
    for (Index step = 0; step < options_.steps; ++step) {
      Rng noise = Rng::stream(noise_key, step);
      history.push_back(rollout->step(*truth, noise, rng));
      const ObservationSpan newest = ObservationSpan(history).last(1);
      const ParticleSet& particles = rollout->particles();
      const bool is_last = step + 1 == options_.steps;
      if (!sample || (support_ != nullptr && (is_last || particles.points != fitted))) {
        fitted = particles.points;
        const Index count = options_.inner / (is_last || support_ == nullptr ? 1 : early_parts);
        sample = inner_sample(particles, truth, own, count, inner_rng);
        sample->weigh(history);
      } else {
        sample->weigh(newest);
      }
      if (alike) {
        alike->weigh(newest);
      }
      add_terms(*sample, alike, terms);
    }
    terms.degenerate = rollout->is_degenerate();
    return terms;
  }

 private:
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
    return points_ ? listed_sample(source_, points_, weights_.array(), own, source_.exact)
                   : drawn_sample(source_, truth, source_.draw(count, rng));
  }

  /// Given the history, any latent of the sample is the true one in proportion to its weight. So a
  /// mean over them all may replace the true one's log p(h | x), which removes much of the
  /// variance.
  void add_terms(const InnerSample& sample, const std::optional<InnerSample>& alike,
                 RolloutTerms& terms) const {
    if (const double own = sample.log_histories[sample.own]; !std::isfinite(own)) {
      throw_model_fault(problem_.check.function(), "the likelihood's log_density is ", own,
                        " for an outcome that its own sample drew");
    }
    const LogEvidence marginal = log_evidence(sample, sample.log_weights);
    const Eigen::ArrayXd shares = exp_or_zero(sample.log_weights - marginal.high);
    LogEvidence given;
    if (alike) {
      given = log_evidence(*alike, alike->log_weights);
    } else if (source_.targets) {
      given = given_class(sample);
    } else {
      for (Index k = 0; k < shares.size(); ++k) {
        given.low += shares[k] > 0 ? shares[k] * sample.log_histories[k] : 0;
      }
      given.high = given.low /= shares.sum();
    }
    terms.lower.push_back(given.low - marginal.high);
    terms.upper.push_back(given.high - marginal.low);
  }

  /// log p(h | t) for the true class.
  [[nodiscard]] LogEvidence given_class(const InnerSample& sample) const {
    const Index label = at(sample.labels, sample.own);
    const auto known = classes_.find(label);
    const double log_class = std::log(known == classes_.end() ? unseen_class_ : known->second);
    Eigen::ArrayXd logs = sample.log_weights;
    for (Index k = 0; k < logs.size(); ++k) {
      logs[k] = at(sample.labels, k) == label ? logs[k] - log_class : -infinity;
    }
    return log_evidence(sample, std::move(logs));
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
