#pragma once

// Problems with known information, for the tests and for the calibration benchmark.

#include <string>
#include <vector>

#include <boost/math/distributions/beta.hpp>
#include <boost/math/distributions/cauchy.hpp>
#include <boost/math/distributions/gamma.hpp>
#include <boost/math/distributions/laplace.hpp>
#include <boost/math/distributions/normal.hpp>
#include <boost/math/distributions/students_t.hpp>
#include <boost/math/distributions/uniform.hpp>

#include <infolith/information.hpp>

#include "support/models.hpp"

namespace infolith::test {

struct Problem {
  std::string name;
  double truth = 0;
  double truth_error = 1e-5;  ///< The reference's own: rounding, or three standard errors.
  std::function<MutualInformation(Rng&, const MutualInformationOptions&)> adaptive{};
  std::function<NestedInformation(Rng&, const NestedInformationOptions&)> nested{};

  template <class P, class L>
  Problem(std::string title, double value, P prior, L likelihood, double action,
          double error = 1e-5)
      : name(std::move(title)), truth(value), truth_error(error) {
    adaptive = [=](Rng& rng, const MutualInformationOptions& options) {
      return mutual_information(prior, likelihood, action, rng, options);
    };
    if constexpr (!TargetPrior<P>) {
      nested = [=](Rng& rng, const NestedInformationOptions& options) {
        return nested_information(prior, likelihood, action, rng, options);
      };
    }
  }

  [[nodiscard]] bool covered_by(const Information& estimate) const {
    return estimate.lower <= truth + truth_error && estimate.upper >= truth - truth_error;
  }

  [[nodiscard]] double tolerance() const { return truth < 0.05 ? 0.0005 : 0.02; }
};

/// Of x ~ N(0, I) seen through Gaussian noise.
inline double normal_information(double size, double deviation) {
  return 0.5 * size * std::log1p(1 / (deviation * deviation));
}

inline Problem normal_problem(Index size, double deviation, const std::string& name) {
  return {name, normal_information(static_cast<double>(size), deviation), standard_normal(size),
          gaussian_likelihood(scaled_vector, deviation), 1};
}

inline double sum_of_two(const Eigen::VectorXd& x, double weight) { return x[0] + weight * x[1]; }
inline double first_of(const Eigen::VectorXd& x) { return x[0]; }

inline std::vector<Problem> scalar_problems() {
  namespace bm = boost::math;
  const AnyPrior unit(bm::uniform(0, 1));
  const AnyPrior normal(bm::normal(0, 1));
  const auto sensor = gaussian_likelihood(cubic, 0.01);
  return {
      {"cubic, d = 0", 3.00830, unit, sensor, 0},
      {"cubic, d = 0.2", 3.24198, unit, sensor, 0.2},
      {"cubic, d = 0.5", 3.17114, unit, sensor, 0.5},
      {"cubic, d = 1", 3.37733, unit, sensor, 1},
      {"normal, sd 1", normal_information(1, 1), normal, gaussian_likelihood(scaled, 1), 1},
      {"normal, sd 0.1", normal_information(1, 0.1), normal, gaussian_likelihood(scaled, 0.1), 1},
      {"normal, sd 0.001", normal_information(1, 1e-3), normal, gaussian_likelihood(scaled, 1e-3),
       1},
      {"Student noise", 0.95718, normal, additive_likelihood(scaled, bm::students_t(3), 0.3), 1},
      {"Laplace noise, custom", 1.37370, normal,
       Custom(additive_likelihood(scaled, bm::laplace(0, 0.2))), 1},
      {"uniform noise", 3.922023, unit, additive_likelihood(scaled, bm::uniform(-0.01, 0.01)), 1},
      {"sine, four modes", 2.28616, unit, gaussian_likelihood(wave, 0.05), 4},
      {"Bernoulli", 0.193147, AnyPrior(bm::beta_distribution<>(1, 1)), bernoulli_likelihood(scaled),
       1},
      {"binomial", 1.03071, AnyPrior(bm::beta_distribution<>(2, 5)),
       binomial_likelihood(scaled, 50), 1},
      {"Poisson", 1.16985, AnyPrior(bm::gamma_distribution<>(3)), poisson_likelihood(scaled), 10},
      {"two coins", 0.1258037, Ensemble<double>({0, 1}, {0.6, 0.4}), bernoulli_likelihood(halfway),
       0.5},
      {"logistic", 0.231138, AnyPrior(bm::normal(7, 2)), bernoulli_likelihood(sigmoid), 7},
  };
}

inline std::vector<Problem> vector_problems() {
  const VectorModel linear = [](const Eigen::VectorXd& x, double) -> Eigen::VectorXd {
    return Eigen::Vector3d(x[0] + 2 * x[1], 2 * x[0] + 3 * x[1], 3 * x[0] + 4 * x[1]);
  };
  const Covariance noise{0.05 * Eigen::Matrix3d{{2, -1, 0}, {-1, 2, -1}, {0, -1, 2}}};
  return {
      normal_problem(3, 0.3, "3 normals, sd 0.3"),
      normal_problem(10, 1, "10 normals, sd 1"),
      normal_problem(10, 0.1, "10 normals, sd 0.1"),
      {"correlated", 4.457380,
       MultivariateNormal(Eigen::Vector2d(0, 0), Eigen::Matrix2d{{2, -1}, {-1, 2}}),
       gaussian_likelihood(linear, noise), 0},
      {"drug, constant noise", 10.736, drug_prior(), gaussian_likelihood(concentration, 0.1), 0.94,
       0.036},
      {"drug, varying noise", 4.075, drug_prior(),
       gaussian_likelihood(concentration, concentration_noise), 0.94, 0.036},
  };
}

inline std::vector<Problem> target_problems() {
  const auto recall = bernoulli_likelihood(Memory::recall);
  const auto law = with_target(Memory::draw, [](const Memory& x) { return x.exponential; });
  return {
      {"nuisance", 0.746258, with_target(standard_normal(2), first_of),
       gaussian_likelihood(sum_of_two, 0.2), 0.5},
      {"retention law, lag 0", 0, law, recall, 0},
      {"retention law, lag 1", 0.002959, law, recall, 1},
      {"retention law, lag 5", 0.010485, law, recall, 5},
      {"retention law, lag 9", 0.011680, law, recall, 9},
      {"retention law, lag 20", 0.008769, law, recall, 20},
      {"retention law, lag 96", 0.000441, law, recall, 96},
      {"retention parameters", 0.119898, &Memory::draw, recall, 5},
  };
}

/// Hard cases, and models that hide their structure so that the sampling routes must serve.
inline std::vector<Problem> awkward_problems() {
  namespace bm = boost::math;
  const AnyPrior unit(bm::uniform(0, 1));
  const AnyPrior normal(bm::normal(0, 1));
  const Sampler rare = [](Rng& rng) { return rng.uniform() < 0.002 ? 1.0 : 0.0; };
  const VectorModel folded = [](const Eigen::VectorXd& x, double) -> Eigen::VectorXd {
    return x.cwiseAbs();
  };
  // By quadrature: the outcome of a folded normal is skew-normal.
  constexpr double one_fold = 3.919279;
  return {
      {"Cauchy prior and noise", std::log(11.0), AnyPrior(bm::cauchy(0, 1)),
       Custom(additive_likelihood(scaled, bm::cauchy(0, 0.1))), 1},
      {"Student noise, custom", 0.95718, normal,
       Custom(additive_likelihood(scaled, bm::students_t(3), 0.3)), 1},
      {"uniform noise, custom", 3.922023, unit,
       Custom(additive_likelihood(scaled, bm::uniform(-0.01, 0.01))), 1},
      {"sine, custom", 2.28616, unit, Custom(gaussian_likelihood(wave, 0.05)), 4},
      {"normal, sd 0.001, custom", normal_information(1, 1e-3), normal,
       Custom(gaussian_likelihood(scaled, 1e-3)), 1},
      {"rare event", 0.0144272, rare, bernoulli_likelihood(scaled), 1},
      {"nearly nothing", normal_information(1, 30), normal, gaussian_likelihood(scaled, 30), 1},
      {"nearly nothing, custom", normal_information(1, 30), normal,
       Custom(gaussian_likelihood(scaled, 30)), 1},
      {"3 folded normals, eight modes", 3 * one_fold, standard_normal(3),
       gaussian_likelihood(folded, 0.01), 1},
  };
}

inline std::vector<Problem> reference_problems() {
  std::vector<Problem> all = scalar_problems();
  for (const auto& more : {vector_problems(), target_problems()}) {
    all.insert(all.end(), more.begin(), more.end());
  }
  return all;
}

}  // namespace infolith::test
