#pragma once

// Simulation-based calibration of beliefs on generated problems. The truth is drawn from the prior,
// so its rank in a right posterior is uniform, whatever the quantity.

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <vector>

#include <infolith/planning/particle_belief.hpp>

#include "support/generated.hpp"

namespace infolith::test {

struct BeliefTrial {
  static constexpr std::array quantities{"a coordinate of the latent", "the signal z[0]",
                                         "the log likelihood"};

  std::array<bool, quantities.size()> covered{};  ///< By the central 95% of the belief.
  bool flagged = false;
  Index refits = 0;
  Index lost_modes = 0;  ///< Of those that the problem's mirrors make.
};

/// The weight of the particles whose `feature` is below the truth's, with ties split at random.
template <class Feature>
double rank_of(const Eigen::VectorXd& truth, const ParticleBelief<Eigen::VectorXd>& belief,
               const Feature& feature, Rng& rng) {
  const double own = feature(truth);
  const double tie = rng.uniform();
  return belief.mean([&](const Eigen::VectorXd& x) {
    const double value = feature(x);
    return value < own ? 1 : value == own ? tie : 0;
  });
}

inline Index lost_modes(const GeneratedProblem& problem,
                        const ParticleBelief<Eigen::VectorXd>& belief) {
  std::vector<bool> seen(std::size_t{1} << problem.mirrors);
  for (const Eigen::VectorXd& x : belief.points()) {
    const Short warped = problem.prior.map.inverse(x);
    std::size_t signs = 0;
    for (Index k = 0; k < problem.mirrors; ++k) {
      signs = 2 * signs + (warped[k] < 0 ? 1 : 0);
    }
    seen[signs] = true;
  }
  return std::count(seen.begin(), seen.end(), false);
}

/// One experiment of 1 to 12 random actions.
inline BeliefTrial belief_trial(const GeneratedProblem& problem, Rng rng,
                                const BeliefOptions& options = {}) {
  return problem.with_likelihood([&](const auto& likelihood) {
    const Eigen::VectorXd truth = problem.prior.sample(rng);
    ParticleBelief belief{problem.prior, rng, options};
    BeliefTrial trial;
    std::vector<Index> actions(detail::to_size(1 + rng.below(12)));
    std::vector<decltype(likelihood.sample(truth, Index{}, rng))> outcomes;
    for (Index& action : actions) {
      action = rng.below(GeneratedProblem::action_count);
      outcomes.push_back(likelihood.sample(truth, action, rng));
      trial.refits += belief.update(likelihood, action, outcomes.back(), rng).refits;
    }
    const auto covers = [&](const std::function<double(const Eigen::VectorXd&)>& feature) {
      return std::abs(rank_of(truth, belief, feature, rng) - 0.5) <= 0.475;
    };
    const Index coordinate = rng.below(truth.size());
    trial.covered = {covers([&](const Eigen::VectorXd& x) { return x[coordinate]; }),
                     covers([&](const Eigen::VectorXd& x) { return problem.prior.standard(x)[0]; }),
                     covers([&](const Eigen::VectorXd& x) {
                       double sum = 0;
                       for (std::size_t k = 0; k < actions.size(); ++k) {
                         sum += likelihood.log_density(outcomes[k], x, actions[k]);
                       }
                       return sum;
                     })};
    trial.flagged = belief.degenerate();
    trial.lost_modes = lost_modes(problem, belief);
    return trial;
  });
}

}  // namespace infolith::test
