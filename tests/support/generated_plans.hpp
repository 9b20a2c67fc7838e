#pragma once

// Runs `best_action` and `best_batch` on a generated problem, and holds them against the truth.

#include <algorithm>
#include <string>

#include <infolith/planning.hpp>

#include "support/generated.hpp"

namespace infolith::test {

struct PlanTrial {
  std::string offer;       ///< What stood for the prior.
  double best = 0;         ///< The information of the best action, or of greedy's true batch.
  double chosen = 0;       ///< That of the library's choice.
  double information = 0;  ///< What the library says of it.
  double standard_error = 0;
  double probability_best = 0;
  double expected_loss = 0;
  bool saturated = false;

  /// Whether it claims to be right.
  [[nodiscard]] bool sure() const { return probability_best > 0.9 && !saturated; }
  [[nodiscard]] bool right() const { return chosen > best - 0.02; }
};

/// Returns `use(prior, name)` for a prior with a density, a belief or a bare sampler.
template <class Use>
PlanTrial with_some_prior(const GeneratedProblem& problem, Rng& rng, const Use& use) {
  switch (rng.below(3)) {
    case 0:
      return use(problem.prior, "density");
    case 1:
      return use(ParticleBelief<Eigen::VectorXd>(problem.prior, rng), "belief");
    default:
      return use([&](Rng& own) { return problem.prior.sample(own); }, "sampler");
  }
}

inline std::vector<Index> generated_actions() {
  return detail::indices_of({0, GeneratedProblem::action_count});
}

inline PlanTrial choice_trial(const GeneratedProblem& problem, Index seed,
                              std::optional<Index> samples = {}) {
  Rng rng = Rng::stream(56, seed);
  std::vector<double> truths;
  for (const Index action : generated_actions()) {
    truths.push_back(problem.truth({action}));
  }
  return with_some_prior(problem, rng, [&](const auto& prior, const char* offer) {
    const Choice choice = problem.with_likelihood([&](const auto& likelihood) {
      return best_action(prior, likelihood, generated_actions(), rng,
                         {.samples = samples, .executor = Executor::serial()});
    });
    const ActionEstimate& estimate = detail::at(choice.estimates, choice.index);
    return PlanTrial{offer,
                     *std::max_element(truths.begin(), truths.end()),
                     detail::at(truths, choice.index),
                     estimate.information,
                     estimate.standard_error,
                     choice.probability_best,
                     choice.expected_loss,
                     choice.saturated};
  });
}

/// For a linear core: a batch of three.
inline PlanTrial batch_trial(const GeneratedProblem& problem, Index seed) {
  constexpr Index count = 3;
  Rng rng = Rng::stream(78, seed);
  std::vector<Index> greedy;
  for (std::vector<Index> left = generated_actions(); std::ssize(greedy) < count;) {
    const auto with = [&](Index action) {
      std::vector<Index> all = greedy;
      all.push_back(action);
      return problem.truth(all);
    };
    greedy.push_back(*std::max_element(left.begin(), left.end(),
                                       [&](Index a, Index b) { return with(a) < with(b); }));
    std::erase(left, greedy.back());
  }
  return with_some_prior(problem, rng, [&](const auto& prior, const char* offer) {
    const Batch batch = problem.with_likelihood([&](const auto& likelihood) {
      return best_batch(prior, likelihood, generated_actions(), rng,
                        {.count = count, .executor = Executor::serial()});
    });
    return PlanTrial{.offer = offer,
                     .best = problem.truth(greedy),
                     .chosen = problem.truth(batch.indices),
                     .information = batch.information,
                     .standard_error = batch.standard_error,
                     .saturated = batch.saturated};
  });
}

}  // namespace infolith::test
