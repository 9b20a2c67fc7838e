#include <vector>

#include <Eigen/LU>
#include <boost/math/distributions/arcsine.hpp>
#include <boost/math/distributions/bernoulli.hpp>
#include <boost/math/distributions/beta.hpp>
#include <boost/math/distributions/binomial.hpp>
#include <boost/math/distributions/cauchy.hpp>
#include <boost/math/distributions/chi_squared.hpp>
#include <boost/math/distributions/exponential.hpp>
#include <boost/math/distributions/extreme_value.hpp>
#include <boost/math/distributions/fisher_f.hpp>
#include <boost/math/distributions/gamma.hpp>
#include <boost/math/distributions/geometric.hpp>
#include <boost/math/distributions/inverse_chi_squared.hpp>
#include <boost/math/distributions/inverse_gamma.hpp>
#include <boost/math/distributions/inverse_gaussian.hpp>
#include <boost/math/distributions/laplace.hpp>
#include <boost/math/distributions/logistic.hpp>
#include <boost/math/distributions/lognormal.hpp>
#include <boost/math/distributions/negative_binomial.hpp>
#include <boost/math/distributions/normal.hpp>
#include <boost/math/distributions/pareto.hpp>
#include <boost/math/distributions/poisson.hpp>
#include <boost/math/distributions/rayleigh.hpp>
#include <boost/math/distributions/students_t.hpp>
#include <boost/math/distributions/uniform.hpp>
#include <boost/math/distributions/weibull.hpp>

#include <infolith/model.hpp>

#include "support/statistics.hpp"

namespace infolith::test {

namespace bm = boost::math;

/// Compares draws with Boost's CDF, and the log density with Boost's density, at each point.
template <class Distribution>
void check_against_boost(const Distribution& distribution, const std::vector<double>& points) {
  const auto prior = as_prior(distribution);
  Rng rng{1};
  const Eigen::ArrayXd draws = collect(10'000, [&](Index) { return prior.sample(rng); });
  for (const double x : points) {
    CAPTURE(x);
    check_mean((draws <= x).cast<double>(), cdf(distribution, x));
    CHECK_THAT(prior.log_density(x), WithinAbs(std::log(pdf(distribution, x)), 1e-11));
  }
}

TEST_CASE("Boost.Math priors draw from their CDF and know their density") {
  check_against_boost(bm::normal(1, 2), {-2, 1.5});
  check_against_boost(bm::lognormal(1, 0.5), {1.5, 4});
  check_against_boost(bm::uniform(-1, 3), {0, 2.5});
  check_against_boost(bm::beta_distribution<>(0.5, 3), {0.01, 0.4});
  check_against_boost(bm::gamma_distribution<>(3, 2), {2, 9});
  check_against_boost(bm::exponential(2), {0.1, 1});
  check_against_boost(bm::laplace(1, 0.2), {0.7, 1.1});
  check_against_boost(bm::logistic(1, 2), {-3, 2});
  check_against_boost(bm::cauchy(1, 2), {-9, 2});
  check_against_boost(bm::students_t(3), {-3, 0.5});
  check_against_boost(bm::weibull(2, 3), {1, 4});
  check_against_boost(bm::extreme_value(1, 2), {-1, 4});
  check_against_boost(bm::rayleigh(2), {1, 4});
  check_against_boost(bm::pareto(2, 3), {2.1, 4});
  check_against_boost(bm::chi_squared(1), {0.1, 4});
  check_against_boost(bm::inverse_gamma(3, 2), {0.5, 2});
  check_against_boost(bm::inverse_chi_squared(5, 2), {1, 4});
  check_against_boost(bm::inverse_gaussian(2, 3), {0.7, 4});
  check_against_boost(bm::fisher_f(3, 5), {0.3, 4});
  check_against_boost(bm::arcsine(-1, 3), {-0.5, 2});
}

TEST_CASE("an inverse Gaussian prior draws and inverts at any shape") {
  const bm::inverse_gaussian moderate(2, 3);
  CHECK_THAT(as_prior(moderate).from_uniforms(std::vector{cdf(moderate, 0.7)}),
             WithinAbs(0.7, 1e-12));
  const double shape = GENERATE(0.01, 400.0, 1e12);
  const auto prior = as_prior(bm::inverse_gaussian(1, shape));
  Rng rng{1};
  const Eigen::ArrayXd draws = collect(10'000, [&](Index) { return prior.sample(rng); });
  check_mean(shape * (draws - 1).square() / draws, 1);  // it is chi-squared with one degree
  for (const double level : {0.1, 0.5, 0.99}) {
    check_mean((draws <= prior.from_uniforms(std::vector{level})).cast<double>(), level);
  }
}

TEST_CASE("discrete Boost.Math priors are not rounded outwards") {
  check_against_boost(bm::poisson(3), {0, 2, 6});
  check_against_boost(bm::geometric(0.3), {0, 4});
  check_against_boost(bm::bernoulli(0.4), {0});
  check_against_boost(bm::binomial(10, 0.3), {0, 4});
  check_against_boost(bm::negative_binomial(2.5, 0.3), {0, 7});
  CHECK(as_prior(bm::poisson(3)).log_density(0.5) == -detail::infinity);
}

TEST_CASE("log densities are finite far in the tail and -infinity outside the support") {
  CHECK_THAT(as_prior(bm::normal()).log_density(100), WithinAbs(-5000.9189385332, 1e-9));
  CHECK_THAT(as_prior(bm::extreme_value()).log_density(-7), WithinAbs(7 - std::exp(7), 1e-9));
  CHECK_THAT(as_prior(bm::weibull(2, 1)).log_density(50), WithinAbs(std::log(100) - 2500, 1e-9));
  CHECK_THAT(as_prior(bm::binomial(5000, 0.5)).log_density(0),
             WithinAbs(-5000 * std::log(2), 1e-8));
  CHECK(std::isfinite(as_prior(bm::chi_squared(1)).log_density(0)));
  CHECK(as_prior(bm::beta_distribution<>(2, 2)).log_density(1.5) == -detail::infinity);
  CHECK(as_prior(bm::weibull(2, 3)).log_density(-1) == -detail::infinity);
}

TEST_CASE("an independent product offers what all of its parts offer") {
  const auto prior = independent_prior(bm::uniform(0, 4), bm::exponential(2));
  CHECK_THAT(prior.log_density({1, 3}), WithinAbs(std::log(0.25 * 2) - 6, 1e-12));
  CHECK(prior.from_uniforms(std::vector{0.25, 0.5}).isApprox(Eigen::Vector2d(1, std::log(2) / 2)));
  const auto drawn = independent_prior(bm::normal(), [](Rng& rng) { return rng.below(3); });
  static_assert(!DensityPrior<decltype(drawn)> && !QuantilePrior<decltype(drawn)>);
  Rng rng{2};
  check_mean(collect(2000, [&](Index) { return drawn.sample(rng)[1]; }), 1);
  const auto listed = independent_prior(std::vector{bm::normal(0, 1), bm::normal(5, 1)});
  check_mean(collect(2000, [&](Index) { return listed.sample(rng).prod(); }), 0);
}

TEST_CASE("a multivariate normal has its covariance and its density") {
  const Eigen::Vector2d mean(1, -2);
  const Eigen::Matrix2d covariance{{2, GENERATE(0.0, -1.0)}, {0, 3}};
  const Eigen::Matrix2d symmetric = covariance.selfadjointView<Eigen::Upper>();
  const MultivariateNormal prior(mean, symmetric);
  Rng rng{3};
  check_mean(collect(20'000, [&](Index) { return (prior.sample(rng) - mean).prod(); }),
             symmetric(0, 1));
  const Eigen::Vector2d step(0.3, 2);
  CHECK_THAT(
      prior.log_density(mean + step),
      WithinAbs(-0.5 * (step.dot(symmetric.inverse() * step) + std::log(symmetric.determinant())) -
                    detail::log_two_pi,
                1e-12));
  CHECK(prior.from_uniforms(std::vector{0.5, 0.5}).isApprox(mean, 1e-8));
  CHECK_THROWS_WITH(MultivariateNormal(mean, Eigen::Matrix2d{{1, 2}, {2, 1}}),
                    mentions("definite"));
  CHECK_THROWS_WITH(MultivariateNormal(mean, Eigen::Matrix2d{{9, 2}, {1, 9}}),
                    mentions("symmetric"));
}

TEST_CASE("an ensemble draws by weight and never a point of weight 0") {
  const Ensemble<double> ensemble({1e9, 0, 1, 1e9}, {0, 9, 1, 0});
  Rng rng{4};
  check_mean(collect(10'000, [&](Index) { return ensemble.sample(rng); }), 0.1);
  CHECK_THROWS_WITH(Ensemble<double>({0, 1}, {0, 0}), mentions("must not all be 0"));
  CHECK_THROWS_WITH(Ensemble(std::vector<double>{}), mentions("must not be empty"));
}

TEST_CASE("scenarios look up their table and check the column") {
  const Scenarios scenarios(Eigen::MatrixXd{{1, 2, 3}, {4, 5, 6}});
  CHECK(scenarios.model()(1, std::vector<Index>{2, 0}) == Eigen::Vector2d(6, 4));
  CHECK_THROWS_WITH(scenarios.model()(1, 3), mentions("the column must lie in [0, 3)"));
}

}  // namespace infolith::test
