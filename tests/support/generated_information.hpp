#pragma once

// Runs `mutual_information` on a generated problem, offered in one of the ways that lead to
// different routes.

#include <string>

#include <infolith/information.hpp>

#include "support/generated.hpp"

namespace infolith::test {

struct InformationTrial {
  std::string offer;  ///< How the problem was put.
  double truth = 0;
  MutualInformation result;

  static constexpr double truth_error = 1e-5;

  [[nodiscard]] bool covered() const {
    return result.lower <= truth + truth_error && truth - truth_error <= result.upper;
  }
};

/// For a linear core with no switch: about the posterior, in which z is normal, but too wide.
class NearPosterior {
 public:
  NearPosterior(const GeneratedProblem& problem, const Eigen::VectorXd& y, Index action)
      : prior_(problem.prior), z_(posterior(problem, y, action)) {}

  [[nodiscard]] Eigen::VectorXd sample(Rng& rng) const {
    const Short z = z_.sample(rng);
    return prior_.latent(z, rng());
  }

  [[nodiscard]] double log_density(const Eigen::VectorXd& x) const {
    const Eigen::VectorXd z = prior_.standard(x);
    if (!z.allFinite()) {
      return -detail::infinity;
    }
    return prior_.log_density(x) + z_.log_density(z) - z.unaryExpr(&log_bell).sum();
  }

 private:
  static MultivariateNormal posterior(const GeneratedProblem& problem, const Eigen::VectorXd& y,
                                      Index action) {
    const Eigen::MatrixXd& map = problem.reading(action);
    const Short plain = problem.outcome_map().inverse(y);
    Short mean = Short::Zero(map.cols());
    Eigen::MatrixXd covariance = Eigen::MatrixXd::Identity(map.cols(), map.cols());
    for (Index row = 0; row < map.rows(); ++row) {  // a Kalman step for each reading
      const Short read = map.row(row).transpose();
      const Short along = times(covariance, read);
      const double variance = 1 + read.dot(along);
      mean += along * ((plain[row] - read.dot(mean)) / variance);
      covariance -= along.lazyProduct(along.transpose()) / variance;
    }
    return {Eigen::VectorXd(mean), Eigen::MatrixXd(1.3 * covariance)};
  }

  const DisguisedPrior& prior_;
  MultivariateNormal z_;
};

/// For a core that reads z[0] alone: the quadrature's nodes, as a finite prior.
inline Ensemble<Eigen::VectorXd> prior_on_nodes(const DisguisedPrior& prior, Rng& rng) {
  const Nodes nodes = normal_nodes();
  std::vector<Eigen::VectorXd> points;
  for (const double place : nodes.places) {
    Short z = prior.standard(prior.sample(rng));
    z[0] = place;
    points.push_back(prior.latent(z, rng()));
  }
  return Ensemble<Eigen::VectorXd>(points, nodes.weights);
}

/// For a linear core with no disguise but affine maps.
inline MutualInformation as_linear_model(const GeneratedProblem& problem, Index action, Rng& rng,
                                         const MutualInformationOptions& options) {
  const Affine& in = problem.prior.map;
  const Eigen::MatrixXd& out = problem.outcome_map().matrix;
  const Eigen::MatrixXd read = problem.reading(action).lazyProduct(in.inverse_matrix);
  const auto map = [&](Index) -> Eigen::MatrixXd {
    return Eigen::MatrixXd(out.leftCols(read.rows())).lazyProduct(read);
  };
  return mutual_information(
      MultivariateNormal(Eigen::VectorXd(in.offset),
                         Eigen::MatrixXd(in.matrix.lazyProduct(in.matrix.transpose()))),
      gaussian_likelihood(linear_model(map), Covariance{out.lazyProduct(out.transpose())}), action,
      rng, options);
}

/// Without a density, no route reaches far beyond this many nats in a few seconds.
inline constexpr double most_sampled_information = 5;

inline InformationTrial information_trial(const GeneratedProblem& problem, Index seed,
                                          MutualInformationOptions options) {
  Rng rng = Rng::stream(34, seed);
  const Index action = rng.below(GeneratedProblem::action_count);
  const double truth = problem.truth({action});
  const auto run = [&](const auto& prior) {
    return problem.with_likelihood([&](const auto& likelihood) {
      return mutual_information(prior, likelihood, action, rng, options);
    });
  };
  const bool steady = problem.switch_chance == 0;
  const bool linear = problem.core == GeneratedProblem::linear;
  const bool gaussian = linear && steady && !problem.warped_outcome;
  const bool modest = steady && truth < most_sampled_information;
  const Index turn = rng.below(12);
  if (turn == 0 && modest) {
    return {"sampler", truth, run([&](Rng& own) { return problem.prior.sample(own); })};
  }
  if (turn == 1 && modest) {
    const auto target = [&](const Eigen::VectorXd& x) {
      return std::exp(problem.prior.standard(x)[0]);
    };
    return {"target", problem.target_truth(action), run(with_target(problem.prior, target))};
  }
  if (turn == 2 && modest) {
    options.route = Route::multilevel;
    return {"multilevel", truth, run(problem.prior)};
  }
  if (turn == 3 && gaussian) {
    const auto near = [&](const Eigen::VectorXd& y, Index taken) {
      return NearPosterior(problem, y, taken);
    };
    return {"proposal", truth,
            mutual_information(problem.prior, with_proposal(problem.gaussian(), near), action, rng,
                               options)};
  }
  if (turn == 4 && gaussian && !problem.warped_latent && problem.mirrors == 0) {
    return {"linear model", truth, as_linear_model(problem, action, rng, options)};
  }
  if ((turn == 3 || turn == 4) && !linear && steady &&
      problem.core != GeneratedProblem::unknown_noise) {
    return {"finite", truth, run(prior_on_nodes(problem.prior, rng))};
  }
  return {"density", truth, run(problem.prior)};
}

}  // namespace infolith::test
