#include <vector>

#include <Eigen/LU>
#include <boost/math/distributions.hpp>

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
  check_against_boost(bm::triangular(-1, 0, 3), {-0.5, 2});
  check_against_boost(bm::skew_normal(1, 2, -3), {-2, 1.5});
  check_against_boost(bm::hyperexponential({0.3, 0.7}, {1.0, 7.0}), {0.1, 2});
  check_against_boost(bm::non_central_chi_squared(0.5, 40), {25, 60});
  check_against_boost(bm::non_central_beta(0.5, 3, 4), {0.1, 0.7});
  check_against_boost(bm::non_central_f(3, 5, 200), {30, 150});
  check_against_boost(bm::non_central_t(2.5, -1), {-4, 0.5});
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
  check_against_boost(bm::hypergeometric(30, 80, 100), {22, 25});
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

/// Also checks that draws and the farthest quantiles have a density.
template <class Distribution>
void check_log_densities(const Distribution& distribution,
                         const std::vector<std::pair<double, double>>& expected) {
  const auto prior = as_prior(distribution);
  for (const std::pair<double, double>& point : expected) {
    CAPTURE(point.first);
    CHECK_THAT(prior.log_density(point.first), WithinRel(point.second, 1e-10));
  }
  Rng rng{5};
  CHECK(collect(200, [&](Index) { return prior.log_density(prior.sample(rng)); }).allFinite());
  for (const double level : {0x1p-53, 1 - 0x1p-53}) {
    CHECK(std::isfinite(prior.log_density(prior.from_uniforms(std::vector{level}))));
  }
}

// The expected values are the textbook formulas in mpmath, at 60 digits.
TEST_CASE("log densities are right in far tails and at the ends of the support") {
  check_log_densities(bm::non_central_chi_squared(2, 40), {{0, -20.69314718056},
                                                           {1e-300, -20.69314718056},
                                                           {5000, -2077.4497285535},
                                                           {1e12, -499993675474.12}});
  check_log_densities(bm::non_central_beta(30, 200, 40),
                      {{1e-30, -1933.4812374482}, {0.999, -1219.9621505949}});
  check_log_densities(bm::non_central_beta(1, 1, 3000),
                      {{0, -1500.0}, {0.3, -1043.8885326605}, {1, 7.3138868316335}});
  check_log_densities(bm::non_central_f(2, 30, 40),
                      {{0, -20.0}, {1e30, -1037.6515064281}, {1e300, -10984.819108162}});
  check_log_densities(bm::non_central_t(30, 10), {{-1e300, -21449.442320088},
                                                  {-50, -156.71125204743},
                                                  {0, -50.927270325379},
                                                  {1e30, -2052.7198615333}});
  check_log_densities(bm::non_central_t(1000, 60),
                      {{-1, -1860.5145620272}, {2, -1679.470256834}, {1000, -2208.4072735249}});
  check_log_densities(bm::skew_normal(1, 2, 30),
                      {{-50, -292946.10275461}, {-2, -1019.2700327752}, {1000, -124751.04393853}});
  check_log_densities(bm::hyperexponential({0.3, 0.7}, {1.0, 7.0}),
                      {{0, 1.6486586255874}, {1e5, -100001.2039728}});
  check_log_densities(bm::hypergeometric(1000, 1000, 2000),
                      {{0, -1382.2679935375}, {3, -1344.4109858081}, {1000, -1382.2679935375}});
  check_log_densities(bm::triangular(0, 0.3, 1),
                      {{1e-320, -734.93012090609}, {0.3, 0.69314718055995}});
  check_log_densities(bm::exponential(2), {{0, 0.69314718055995}});
  check_log_densities(bm::cauchy(1, 2), {{1e300, -1382.0026385017}});
  check_log_densities(bm::fisher_f(30, 7),
                      {{1e-300, -9640.4769610941}, {1.7e308, -3190.3131503419}});
  check_log_densities(bm::pareto(0.001, 1000000),
                      {{0.001, 20.723265836946}, {2, -7600889.3371787}});
  check_log_densities(bm::inverse_gamma(0.001, 7),
                      {{1e-5, -699995.38079458}, {1e300, -698.37153640135}});
  check_log_densities(bm::geometric(1e-12), {{0, -27.631021115929}, {1e15, -1027.6310211164}});
  check_log_densities(bm::negative_binomial(2, 1e-12),
                      {{0, -55.262042231857}, {1e15, -1020.7232658374}});
}

TEST_CASE("a discrete prior's quantile is the least count that reaches the level") {
  Rng rng{6};
  for (int trial = 0; trial < 200; ++trial) {
    const double chance = std::pow(10, -9 * rng.uniform());
    const double level = rng.uniform();
    CHECK(as_prior(bm::negative_binomial(1, chance)).from_uniforms(std::vector{level}) ==
          std::floor(std::log1p(-level) / std::log1p(-chance)));
  }
  CHECK(as_prior(bm::binomial(1e9, 1)).from_uniforms(std::vector{0.5}) == 1e9);
  CHECK(as_prior(bm::hypergeometric(1, 1, 1)).from_uniforms(std::vector{0.5}) == 1);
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
