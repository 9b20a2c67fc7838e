// Ordinary models on which a careless estimator is confidently wrong, or never ends.

#include <boost/math/distributions/lognormal.hpp>

#include "support/generated_information.hpp"
#include "support/problems.hpp"
#include "support/statistics.hpp"

namespace infolith::test {
namespace {

/// Checks at a confidence so high that a miss is a fault, not bad luck.
template <class P, class L>
MutualInformation check_converges(const P& prior, const L& likelihood, double action, double truth,
                                  double tolerance) {
  Rng rng{1};
  const MutualInformation result = mutual_information(
      prior, likelihood, action, rng, {.tolerance = tolerance, .confidence = 0.999});
  CAPTURE(to_string(result.route), result.lower, result.upper, truth);
  CHECK(result.converged);
  CHECK((result.lower <= truth && truth <= result.upper));
  return result;
}

/// A vector prior whose density need not be right.
struct LoosePrior {
  std::function<Eigen::VectorXd(Rng&)> sample;
  std::function<double(const Eigen::VectorXd&)> log_density;
};

LoosePrior off_by(const MultivariateNormal& normal, double log_constant) {
  return {[=](Rng& rng) { return normal.sample(rng); },
          [=](const Eigen::VectorXd& x) { return normal.log_density(x) + log_constant; }};
}

}  // namespace

TEST_CASE("a rare switch onto many sharp readings is never overlooked") {
  constexpr double chance = 0.002;
  const LoosePrior prior{[](Rng& rng) -> Eigen::VectorXd {
                           return rng.uniform() < chance ? detail::normal_vector(10, rng)
                                                         : Eigen::VectorXd::Zero(10);
                         },
                         [](const Eigen::VectorXd&) { return 0.0; }};
  const double truth = chance * normal_information(10, 0.001) + detail::entropy_term(chance) +
                       detail::entropy_term(1 - chance);
  const Route route = GENERATE(Route::automatic, Route::multilevel);
  Rng rng{1};
  const auto missed = collect(12, [&](Index) {
    const auto result =
        mutual_information(prior, gaussian_likelihood(scaled_vector, 0.001), 1.0, rng,
                           {.tolerance = 0.1, .max_pairs = 3'000'000, .route = route});
    return result.upper < truth || result.lower > truth;
  });
  CHECK(missed.sum() <= allowed_misses(12, 0.05));
}

TEST_CASE("a correlated prior's missing constant is measured and taken off") {
  constexpr Index size = 12;
  Eigen::MatrixXd covariance(size, size);
  for (Index k = 0; k < covariance.size(); ++k) {
    covariance(k / size, k % size) = std::pow(0.95, std::abs(k / size - k % size));
  }
  const double truth =
      linear_information({10 * detail::covariance_factor(detail::Checks{"test"}, covariance)});
  const MultivariateNormal normal(Eigen::VectorXd::Zero(size), covariance);
  const double log_constant = GENERATE(-3.7, 0.4, 50.0);
  CHECK(check_converges(off_by(normal, log_constant), gaussian_likelihood(scaled_vector, 0.1), 1,
                        truth, 0.25)
            .route == Route::laplace);
}

TEST_CASE("a density that is not the sampler's gets no importance sampling") {
  LoosePrior prior = off_by(standard_normal(3), 0);
  prior.log_density = [](const Eigen::VectorXd& x) { return -0.5 * x.squaredNorm() / 2; };
  Rng rng{2};
  const auto result = mutual_information(prior, gaussian_likelihood(scaled_vector, 0.001), 1.0, rng,
                                         {.max_evaluations = 100'000});
  CHECK((result.route == Route::nested && !result.converged));
}

TEST_CASE("Even a short run of Laplace fits averages Gaussian noise out") {
  constexpr int repeats = 20;
  const auto sensor = gaussian_likelihood([](const Eigen::VectorXd& x, double) { return x; }, 0.1);
  const double truth = 1.5 * std::log(101);
  Rng rng{3};
  double squares = 0;
  for (int repeat = 0; repeat < repeats; ++repeat) {
    const MutualInformation result = mutual_information(
        standard_normal(3), sensor, 0.0, rng, {.tolerance = 0.5, .route = Route::laplace});
    squares += std::pow(result.value - truth, 2) / repeats;
  }
  // The noise alone gives each of the 256 terms a variance of 3/2. The mean square of the repeats
  // would then fall below 0.3 of its expectation in one run of a thousand.
  CHECK(squares < 0.3 * 1.5 / 256);
}

/// Of the size of a standard normal, with noise of 0.01, by quadrature.
constexpr double one_fold = 3.919279;

TEST_CASE("Laplace fits follow a prior that is skewed or bounded, and many modes") {
  const VectorModel powers = [](const Eigen::VectorXd& x, double gain) -> Eigen::VectorXd {
    const Eigen::Array4d z = x.array().abs().log();
    return gain * Eigen::Vector3d(z[0] + z[1], z[1] - z[2], z[2] + z[3]);
  };
  const double truth =
      linear_information({50 * Eigen::MatrixXd{{1, 1, 0, 0}, {0, 1, -1, 0}, {0, 0, 1, 1}}});
  const auto rate = boost::math::lognormal(0, 1);
  CHECK(check_converges(independent_prior(std::vector(4, rate)), gaussian_likelihood(powers, 1), 50,
                        truth, 0.2)
            .route == Route::laplace);

  const VectorModel folded = [](const Eigen::VectorXd& x, double) -> Eigen::VectorXd {
    return x.cwiseAbs();
  };

  check_converges(standard_normal(4), gaussian_likelihood(folded, 0.01), 1, 4 * one_fold, 0.5);
}

TEST_CASE("a loose tolerance is met within a modest budget") {
  // After the first look this bracket is about 0.6 wide, with its value at the lower end.
  const VectorModel hinged = [](const Eigen::VectorXd& x, double) -> Eigen::VectorXd {
    return (x.array() - 1.5).max(0);
  };
  const double tolerance = GENERATE(0.4, 0.5, 0.6, 0.7, 0.8);
  Rng rng{1};
  const MutualInformation result =
      mutual_information(standard_normal(6), gaussian_likelihood(hinged, 0.1), 1.0, rng,
                         {.tolerance = tolerance, .max_evaluations = 200'000});
  CHECK(result.converged);
  CHECK_THAT(result.value, WithinAbs(1.275, tolerance));  // by quadrature
}

TEST_CASE("many modes need no budget for the worst case of every fit") {
  const VectorModel folded = [](const Eigen::VectorXd& x, double) -> Eigen::VectorXd {
    return x.cwiseAbs();
  };
  const Index budget = GENERATE(30'000, 300'000, 2'000'000);
  Rng rng{1};
  const MutualInformation result =
      mutual_information(standard_normal(3), gaussian_likelihood(folded, 0.01), 1.0, rng,
                         {.tolerance = 0.5, .max_evaluations = budget});
  CHECK(result.evaluations <= budget);
  CHECK((result.converged || budget < 2'000'000));
  CHECK((result.lower <= 3 * one_fold && 3 * one_fold <= result.upper));
}

TEST_CASE("the grid serves long tails and clusters far apart") {
  const auto sensor = gaussian_likelihood(scaled, 1);
  constexpr double by_quadrature = 1.94868;
  CHECK(check_converges(AnyPrior(boost::math::lognormal(0, 3)), sensor, 1, by_quadrature, 0.02)
            .route == Route::grid);
  const Sampler apart = [](Rng& rng) {
    return 1e9 * static_cast<double>(rng.below(3)) + rng.normal();
  };
  CHECK(check_converges(apart, sensor, 1, std::log(3) + normal_information(1, 1), 0.02).route ==
        Route::grid);
}

TEST_CASE("an outcome that cycles many times over a real target is seen") {
  const double truth = curve_information(
      [](double z) { return 2 * std::sin(std::numbers::pi * std::erfc(z / std::numbers::sqrt2)); });
  const VectorModel daily = [](const Eigen::VectorXd& x, double days) -> Eigen::VectorXd {
    return Eigen::VectorXd::Constant(1, std::sin(2 * std::numbers::pi * days * x[0]));
  };
  const double days = GENERATE(64.0, 365.0, 2000.0);
  // So many periods make the phase of a normal latent uniform.
  check_converges(with_target(standard_normal(2), first_of), gaussian_likelihood(daily, 0.5),
                  days / 4, truth, 0.1);
}

TEST_CASE("a vector target that lies on a thin sheet is not taken for silent") {
  using Target = Eigen::VectorXd (*)(const Eigen::VectorXd&);
  const Target aslant = [](const Eigen::VectorXd& x) -> Eigen::VectorXd {
    return Eigen::Vector2d(x[1], x[1] + 1e-5 * x[0]);
  };
  const Target ring = [](const Eigen::VectorXd& x) -> Eigen::VectorXd {
    return (1000 + x[0]) * Eigen::Vector2d(std::cos(x[1] / 2), std::sin(x[1] / 2));
  };
  const auto sensor = gaussian_likelihood(sum_of_two, 0.5);
  const double truth = normal_information(1, 0.5);
  check_converges(with_target(standard_normal(2), aslant), sensor, 0, truth, 0.15);
  Rng rng{3};
  const auto result =
      mutual_information(with_target(standard_normal(2), ring), sensor, 0.0, rng,
                         {.tolerance = 0.1, .confidence = 0.999, .max_evaluations = 300'000});
  CHECK((result.lower <= truth && truth <= result.upper));
}

TEST_CASE("a target that the outcome nearly determines converges") {
  check_converges(with_target(standard_normal(2), first_of), gaussian_likelihood(sum_of_two, 0.01),
                  0.01, 0.5 * std::log(1.0002 / 0.0002), 0.15);
}

TEST_CASE("noise that vanishes with the prediction makes the outcome certain") {
  const ScalarModel rise = [](double x, double time) { return x > 0 ? time : 0.0; };
  const auto likelihood = gaussian_likelihood(rise, [](double mean) { return 0.1 * mean; });
  const AnyPrior prior(boost::math::normal(0, 1));
  check_converges(prior, likelihood, 0, 0, 0.05);
  check_converges(prior, likelihood, 1, std::log(2), 0.05);
  CHECK_THROWS_WITH(check_converges(prior, likelihood, -1, 0, 0.05), mentions("must be positive"));
}

TEST_CASE("a model may fail where the prior never draws, and nowhere else") {
  const auto run = [](double reach) {
    const auto fragile = [reach](const Eigen::VectorXd& x, double gain) {
      return x.cwiseAbs().maxCoeff() < reach ? gain * x[0] : std::nan("");
    };
    Rng rng{1};
    return mutual_information(standard_normal(3), gaussian_likelihood(fragile, 1), 100.0, rng,
                              {.tolerance = 0.05, .confidence = 0.999, .route = Route::laplace});
  };
  const MutualInformation result = run(5.5);
  CHECK((result.converged && result.lower <= std::log(100) && std::log(100) <= result.upper));
  CHECK_THROWS_AS(run(2), std::domain_error);
}

TEST_CASE("generated problems are missed no more often than stated") {
  constexpr Index problems = 80;
  constexpr double tolerance = 0.15;
  const auto trials = Executor{}.map(problems, [&](Index seed) {
    return information_trial(GeneratedProblem(seed), seed,
                             {.tolerance = tolerance,
                              .max_evaluations = 150'000,
                              .max_pairs = 100'000'000,
                              .executor = Executor::serial()});
  });
  double missed = 0;
  double converged = 0;
  for (const InformationTrial& trial : trials) {
    missed += trial.covered() ? 0 : 1;
    converged += trial.result.converged ? 1 : 0;
    CHECK((!trial.result.converged || std::abs(trial.result.value - trial.truth) < 3 * tolerance));
  }
  CHECK(missed <= allowed_misses(problems, 0.05));
  CHECK(2 * converged > problems);  // on a small budget; the benchmark gives each five seconds
}

}  // namespace infolith::test
