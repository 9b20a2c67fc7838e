// Priors and likelihoods that are made from others.

#include <numbers>

#include <boost/math/distributions/beta.hpp>
#include <boost/math/distributions/laplace.hpp>
#include <boost/math/distributions/lognormal.hpp>
#include <boost/math/distributions/normal.hpp>

#include <infolith/model.hpp>

#include "support/statistics.hpp"

namespace infolith::test::derived {

namespace bm = boost::math;
constexpr double infinity = std::numeric_limits<double>::infinity();

inline double level(double x, double gain) { return x * gain; }

/// Checks the share of `draw(rng)` that is at most each point.
template <class Draw, class Cumulative>
void check_draws(const Draw& draw, const Cumulative& cumulative,
                 const std::vector<double>& points) {
  Rng rng{1};
  const Eigen::ArrayXd draws = collect(10'000, [&](Index) { return draw(rng); });
  for (const double x : points) {
    CAPTURE(x);
    check_mean((draws <= x).cast<double>(), cumulative(x));
  }
}

TEST_CASE("a Dirichlet prior has beta marginals and the stick-breaking density") {
  const Dirichlet prior{2.0, 0.5, 3.0};
  const bm::beta_distribution<> first(2, 3.5);
  const bm::beta_distribution<> second(0.5, 3);
  check_draws([&](Rng& rng) { return prior.sample(rng)[0]; },
              [&](double x) { return cdf(first, x); }, {0.1, 0.6});
  CHECK_THAT(prior.log_density(Eigen::Vector3d(0.2, 0.2, 0.6)),
             WithinAbs(std::log(pdf(first, 0.2) * pdf(second, 0.25) / 0.8), 1e-12));
  CHECK(prior.log_density(Eigen::Vector3d(0.2, 0.2, 0.2)) == -infinity);
  CHECK(prior.log_density(Eigen::Vector3d(1.2, -0.4, 0.2)) == -infinity);

  Rng rng{2};
  const Dirichlet sparse{1e-4, 1e-4, 1e-4};
  const Eigen::ArrayXd firsts = collect(1000, [&](Index) {
    const Eigen::VectorXd shares = sparse.sample(rng);
    REQUIRE(std::isfinite(sparse.log_density(shares)));
    return shares[0];
  });
  check_mean(firsts, 1.0 / 3);
  CHECK_THROWS_WITH((Dirichlet{1.0, 0.0}), mentions("concentration"));
  CHECK_THROWS_WITH(Dirichlet{1.0}, mentions("concentrations"));
}

TEST_CASE("an independent prior joins numbers and vectors") {
  const Dirichlet shares{Eigen::Vector3d(1, 2, 3)};
  const auto prior = independent_prior(bm::normal{5, 1}, shares);
  Rng rng{3};
  const Eigen::Vector4d x = prior.sample(rng);
  CHECK_THAT(x.tail<3>().sum(), WithinAbs(1, 1e-12));
  CHECK_THAT(
      prior.log_density(x),
      WithinAbs(std::log(pdf(bm::normal{5, 1}, x[0])) + shares.log_density(x.tail<3>()), 1e-12));
}

TEST_CASE("a truncated prior keeps to an interval, or to a test") {
  const bm::normal base;
  const auto half = truncated_prior(base, 0);
  const auto tested = truncated_prior(base, [](double x) { return x > 0; });
  const auto cumulative = [&](double x) { return 2 * cdf(base, x) - 1; };
  check_draws([&](Rng& rng) { return half.sample(rng); }, cumulative, {0.3, 2});
  check_draws([&](Rng& rng) { return tested.sample(rng); }, cumulative, {0.3, 2});
  CHECK_THAT(half.log_density(1), WithinAbs(std::log(2 * pdf(base, 1)), 1e-12));
  CHECK_THAT(tested.log_density(1), WithinAbs(half.log_density(1), 4 * 0.005));
  CHECK(half.log_density(-1) == -infinity);
  CHECK(tested.log_density(-1) == -infinity);

  const auto far = truncated_prior(base, 20, 21);
  check_draws([&](Rng& rng) { return far.sample(rng); },
              [&](double x) { return 1 - cdf(base, -x) / cdf(base, -20); }, {20.02, 20.1});
  CHECK_THROWS_WITH(truncated_prior(base, 2, 1), mentions("lower <= upper"));
  CHECK_THROWS_WITH(truncated_prior(base, [](double x) { return x > 5; }), mentions("1 draw in"));
}

TEST_CASE("a transformed prior has the density of the mapped draws") {
  const auto power = [](double x) { return std::exp(x); };
  const auto logarithm = [](double y) { return std::log(y); };
  const auto prior = transformed_prior(bm::normal{1, 2}, power, logarithm, std::identity{});
  const bm::lognormal truth{1, 2};
  check_draws([&](Rng& rng) { return prior.sample(rng); }, [&](double y) { return cdf(truth, y); },
              {0.5, 20});
  CHECK_THAT(prior.log_density(3), WithinAbs(std::log(pdf(truth, 3)), 1e-12));
  CHECK(prior.log_density(-3) == -infinity);
  const auto plain = transformed_prior(bm::normal{1, 2}, power);
  STATIC_REQUIRE(!DensityPrior<decltype(plain)>);
  CHECK_THAT(plain.from_uniforms(std::array{0.3}), WithinRel(quantile(truth, 0.3), 1e-12));
  CHECK_THROWS_WITH(transformed_prior(bm::normal{}, power, power, std::identity{}),
                    mentions("inverse"));
  CHECK_THROWS_WITH(transformed_prior(bm::normal{}, power, logarithm, std::negate{}),
                    mentions("log_jacobian"));
}

TEST_CASE("log-normal noise multiplies the prediction") {
  const auto assay = lognormal_likelihood(level, 0.3);
  const bm::lognormal truth{std::log(6), 0.3};
  check_draws([&](Rng& rng) { return assay.sample(2.0, 3.0, rng); },
              [&](double y) { return cdf(truth, y); }, {4, 9});
  CHECK_THAT(assay.log_density(5.0, 2.0, 3.0), WithinAbs(std::log(pdf(truth, 5)), 1e-12));
  CHECK(assay.log_density(-1.0, 2.0, 3.0) == -infinity);
  CHECK_THROWS_WITH(assay.log_density(5.0, -2.0, 3.0), mentions("positive"));
}

TEST_CASE("a censored outcome has the mass of a tail at each limit") {
  const auto check_limits = [](const auto& likelihood, const auto& truth) {
    const auto censored = censored_likelihood(likelihood, 5, 7.5);
    check_draws([&](Rng& rng) { return censored.sample(2.0, 3.0, rng); },
                [&](double y) { return cdf(truth, y); }, {5, 6.5, 7.4999});
    const auto density = [&](double y) { return std::exp(censored.log_density(y, 2.0, 3.0)); };
    CHECK_THAT(density(5), WithinRel(cdf(truth, 5), 1e-10));
    CHECK_THAT(density(6.5), WithinRel(pdf(truth, 6.5), 1e-10));
    CHECK_THAT(density(7.5), WithinRel(1 - cdf(truth, 7.5), 1e-10));
    CHECK(density(1) == density(5));
  };
  check_limits(gaussian_likelihood(level, 2.0), bm::normal{6, 2});
  check_limits(gaussian_likelihood(level, [](double x, double gain) { return x + gain; }),
               bm::normal{6, 5});
  check_limits(lognormal_likelihood(level, 0.3), bm::lognormal{std::log(6), 0.3});
  check_limits(additive_likelihood(level, bm::laplace{}), bm::laplace{6, 1});

  // Mills's ratio, where the probability itself underflows.
  const auto floored = censored_likelihood(gaussian_likelihood(level, 1.0), 0);
  CHECK_THAT(floored.log_density(0.0, 100.0, 1.0),
             WithinAbs(-5000 - std::log(100 * std::sqrt(2 * std::numbers::pi)), 2e-4));
  CHECK_THROWS_WITH(censored_likelihood(gaussian_likelihood(level, 1.0), 2, 1), mentions("lower"));
}

TEST_CASE("a state moves on with each outcome, in a repeated likelihood too") {
  const auto drift = [](double x, double push, double place) { return place + x * push; };
  const auto follow = [](double, double, double outcome) { return outcome; };
  auto walker = with_state(gaussian_likelihood(drift, 1.0), 10.0, follow);
  STATIC_REQUIRE(StatefulLikelihood<decltype(walker), double, double>);
  const auto path = repeated_likelihood(walker);
  const double first = walker.log_density(13.0, 2.0, 1.0);
  walker.advance(1.0, 13.0);
  CHECK(walker.state() == 13);
  const double second = walker.log_density(11.0, 2.0, -0.5);
  CHECK_THAT(first, WithinAbs(std::log(pdf(bm::normal{12, 1}, 13)), 1e-12));
  CHECK_THAT(second, WithinAbs(std::log(pdf(bm::normal{12, 1}, 11)), 1e-12));
  CHECK_THAT(path.log_density(std::vector{13.0, 11.0}, 2.0, std::vector{1.0, -0.5}),
             WithinAbs(first + second, 1e-12));
}

}  // namespace infolith::test::derived
