#include <vector>

#include <boost/math/distributions/binomial.hpp>
#include <boost/math/distributions/laplace.hpp>
#include <boost/math/distributions/poisson.hpp>

#include <infolith/model.hpp>

#include "support/statistics.hpp"

namespace infolith::test {
namespace {

double times(double x, double action) { return x * action; }
Eigen::Vector2d pair_of(double x, double action) { return {x, action}; }

/// The mean log density of a likelihood's own draws is minus its entropy only if the two agree.
template <class L, class Action>
void check_entropy(const L& likelihood, double x, const Action& action, double entropy) {
  Rng rng{1};
  const auto term = [&](Index) {
    return -likelihood.log_density(likelihood.sample(x, action, rng), x, action);
  };
  check_mean(collect(20'000, term), entropy);
}

template <class L, class Distribution>
void check_counts(const L& likelihood, double parameter, const Distribution& truth) {
  detail::OutcomeMasses masses;
  likelihood.family().masses(parameter, masses);
  double entropy = 0;
  auto k = static_cast<double>(masses.first);
  for (const double mass : masses.values) {
    CHECK_THAT(mass, WithinAbs(pdf(truth, k), 1e-13));
    CHECK_THAT(std::exp(likelihood.log_density(k++, parameter, 1.0)), WithinAbs(mass, 1e-12));
    entropy += detail::entropy_term(mass);
  }
  check_entropy(likelihood, parameter, 1.0, entropy);
}

struct BatchOnly {
  [[nodiscard]] Eigen::VectorXd predict_batch(std::span<const double> x, double action) const {
    return action * Eigen::VectorXd::Map(x.data(), std::ssize(x));
  }
};

}  // namespace

TEST_CASE("each kind of Gaussian noise has its density and draws from it") {
  const double unit = 0.5 * (1 + detail::log_two_pi);
  const Eigen::Vector2d y(1.5, 1);
  const double expected = log_normal(0.5, 0.5) + log_normal(-3, 2);

  CHECK_THAT(gaussian_likelihood(times, 2).log_density(1, 2.0, 2.0),
             WithinAbs(log_normal(-3, 2), 1e-12));
  const auto per_output = gaussian_likelihood(pair_of, std::vector{0.5, 2.0});
  CHECK_THAT(per_output.log_density(y, 1.0, 4.0), WithinAbs(expected, 1e-12));
  check_entropy(per_output, 1.0, 4.0, 2 * unit);
  const auto varying = gaussian_likelihood(pair_of, [](double mean) { return mean / 2; });
  CHECK_THAT(varying.log_density(y, 1.0, 4.0), WithinAbs(expected, 1e-12));
  check_entropy(varying, 1.0, 4.0, 2 * unit);
  const auto correlated = gaussian_likelihood(pair_of, Covariance{Eigen::Matrix2d{{2, 1}, {1, 2}}});
  CHECK_THAT(correlated.log_density(y, 1.0, 4.0),
             WithinAbs(log_normal(0.5, std::sqrt(2)) + log_normal(-3.25, std::sqrt(1.5)), 1e-12));
  check_entropy(correlated, 1.0, 4.0, 2 * unit + 0.5 * std::log(3));
}

TEST_CASE("additive noise is scaled") {
  check_entropy(additive_likelihood(pair_of, boost::math::laplace(), 0.2), 1.0, 4.0,
                2 * (1 + std::log(0.4)));
}

TEST_CASE("count families agree with Boost.Math, at the edges too") {
  for (const double p : {0.0, 0.02, 0.7, 1.0}) {
    check_counts(binomial_likelihood(times, 50), p, boost::math::binomial(50, p));
  }
  check_counts(poisson_likelihood(times), 0.3, boost::math::poisson(0.3));
  check_counts(poisson_likelihood(times), 150, boost::math::poisson(150));
  check_counts(bernoulli_likelihood(times), 0.3, boost::math::binomial(1, 0.3));
  check_entropy(categorical_likelihood(pair_of), 0.25, 0.75, 0.5623351446);
  CHECK(bernoulli_likelihood(times).log_density(2, 0.5, 1.0) == -detail::infinity);
}

TEST_CASE("outcome probabilities have the same bits wherever they are stored") {
  std::vector<detail::OutcomeMasses> copies(16);
  for (int step = 0; step < 50; ++step) {
    for (detail::OutcomeMasses& masses : copies) {
      detail::PoissonFamily::masses(1.7 * step, masses);
      REQUIRE(masses.values == copies.front().values);
    }
  }
}

TEST_CASE("independent measurements add their entropies") {
  const double unit = 0.5 * (1 + detail::log_two_pi);
  const auto sensor = gaussian_likelihood(times, 1.0);
  const auto coin = bernoulli_likelihood(times);
  check_entropy(joint_likelihood(sensor, coin), 0.25, 1.0, unit + 0.5623351446);
  check_entropy(repeated_likelihood(sensor), 0.25, std::vector{1.0, 2.0, 3.0}, 3 * unit);
  check_entropy(repeated_likelihood(coin), 0.25, std::vector{1.0, 2.0}, 0.5623351446 + std::log(2));
  static_assert(PredictiveLikelihood<decltype(joint_likelihood(sensor, coin)), double, double>);
}

TEST_CASE("a model may offer batches alone") {
  CHECK(gaussian_likelihood(BatchOnly{}, 1.0).predict(2.0, 3.0) == 6);
}

TEST_CASE("bad noise is misuse, and a bad prediction is the model's fault") {
  CHECK_THROWS_AS(gaussian_likelihood(times, 0.0), std::invalid_argument);
  CHECK_THROWS_WITH(gaussian_likelihood(pair_of, Eigen::Matrix2d::Identity()),
                    mentions("Covariance"));
  CHECK_THROWS_WITH(gaussian_likelihood(times, std::vector{1, 2}).log_density(0, 1.0, 1.0),
                    mentions("the noise has 2 outputs, but the prediction has 1"));
  CHECK_THROWS_AS(gaussian_likelihood(times, 1.0).predict(std::nan(""), 1.0), std::domain_error);
  CHECK_THROWS_WITH(bernoulli_likelihood(times).predict(0.75, 2.0),
                    mentions("but is 1.5 at latent 0.75 for action 2"));
  CHECK_THROWS_WITH(categorical_likelihood(pair_of).predict(0.5, 0.25), mentions("(0.5, 0.25)"));
}

}  // namespace infolith::test
