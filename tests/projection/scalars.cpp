#include <boost/math/distributions/bernoulli.hpp>
#include <boost/math/distributions/beta.hpp>
#include <boost/math/distributions/exponential.hpp>
#include <boost/math/distributions/gamma.hpp>
#include <boost/math/distributions/lognormal.hpp>
#include <boost/math/distributions/normal.hpp>
#include <boost/math/distributions/poisson.hpp>
#include <boost/math/distributions/uniform.hpp>

#include "projection/distributions.hpp"

namespace infolith::test {

namespace bm = boost::math;

TEST_CASE("a truncated normal is right in the middle, far out and on a sliver") {
  const auto [lower, upper, cost] = GENERATE(table<double, double, double>({
      {0, INFINITY, 0.6931471805599453},
      {-1, 2, 0.2001662943244626},
      {10, INFINITY, 53.23128515051247},
      {-INFINITY, -30, 454.3212439563432},
      {1, 1 + 0x1p-40, 1.4189385332046727 + 40 * 0.6931471805599453},
  }));
  const auto q = restrict_to(bm::normal{}, {lower, upper});
  CHECK_THAT(q.cost, WithinRel(cost, 1e-12));
  for (const double share : {0.0625, 0.5, 0.9375}) {
    const double x = q.distribution.quantile(share);
    CHECK((lower <= x && x <= upper));
    CHECK_THAT(q.distribution.cdf(x), WithinAbs(share, 1e-10));
    CHECK_THAT(q.distribution.log_density(x),
               WithinAbs(cost - 0.5 * (x * x + detail::log_two_pi), 1e-9));
  }
  CHECK(q.distribution.log_density(lower > -100 ? lower - 1 : 0) == -detail::infinity);
}

TEST_CASE("intervals intersect in any order, and an empty one is an error") {
  const auto first = restrict_to(bm::exponential{2}, {.lower = 1});
  const auto second = restrict_to(first.distribution, {-5, 3});
  CHECK_THAT(first.cost, WithinAbs(2, 1e-14));
  CHECK_THAT(first.cost + second.cost,
             WithinAbs(restrict_to(bm::exponential{2}, {1, 3}).cost, 1e-14));
  CHECK_THROWS_WITH(restrict_to(second.distribution, {4, 5}), mentions("probability 0"));
  CHECK_THROWS_WITH(restrict_to(bm::exponential{2}, {-2, -1}), mentions("probability 0"));
  CHECK_THROWS_WITH(restrict_to(bm::normal{}, {1, 1}), mentions("probability 0"));
  CHECK_THROWS_WITH(restrict_to(bm::normal{}, {NAN, 1}), mentions("lower <= upper"));
}

TEST_CASE("a discrete interval includes both ends") {
  for (const double lower : {0.0, 2.0, 30.0}) {
    const auto q = restrict_to(bm::poisson{3}, {lower - 0.5, lower + 2});
    const auto mass = [](double k) { return std::exp(k * std::log(3) - 3) / std::tgamma(k + 1); };
    const double total = mass(lower) + mass(lower + 1) + mass(lower + 2);
    CHECK_THAT(q.cost, WithinRel(-std::log(total), 1e-12));
    const double first = mass(lower) / total;
    CHECK(q.distribution.quantile(first - 1e-9) == lower);
    CHECK(q.distribution.quantile(first + 1e-9) == lower + 1);
    CHECK(q.distribution.quantile(1 - 1e-9) == lower + 2);
  }
}

TEST_CASE("a product of different families is restricted and conditioned factor by factor") {
  Rng rng{6};
  const ProductDensity p(bm::normal{}, bm::exponential{2}, bm::normal{1, 2});
  const auto boxed = restrict_to(p, {{.lower = 0}, {.lower = 1}, {}});
  CHECK_THAT(boxed.cost, WithinAbs(std::log(2) + 2, 1e-14));
  const auto held = condition(boxed.distribution, {2}, {1});
  CHECK_THAT(held.cost, WithinAbs(std::log(2) + 0.5 * detail::log_two_pi, 1e-14));
  const VectorXd x = held.distribution.sample(rng);
  CHECK((x[0] >= 0 && x[1] >= 1 && x[2] == 1));
  CHECK_THAT(held.distribution.log_density(x),
             WithinAbs(p.log_density(x) + boxed.cost + held.cost, 1e-12));
  CHECK(restrict_to(held.distribution, {{}, {}, {0, 2}}).cost == 0);
  CHECK_THROWS_WITH(restrict_to(held.distribution, {{}, {}, {2, 3}}), mentions("held at 1"));
  CHECK_THROWS_WITH(condition(p, {1}, {-1}), mentions("density 0"));
}

/// By the midpoint rule over [0, upper], from log densities up to a constant.
template <class D>
void check_divergence(const D& q, const D& p, double upper) {
  double total_q = 0;
  double total_p = 0;
  double sum = 0;
  const bool discrete = detail::DiscreteFamily<D>;
  const double step = discrete ? 1 : upper / 100'000;
  for (double x = discrete ? 0 : step / 2; x < upper; x += step) {
    const double of_q = detail::log_kernel(q, x);
    const double of_p = detail::log_kernel(p, x);
    total_q += std::exp(of_q);
    total_p += std::exp(of_p);
    sum += std::exp(of_q) * (of_q - of_p);
  }
  CHECK_THAT(kl_divergence(q, p), WithinAbs(sum / total_q - std::log(total_q / total_p), 1e-6));
}

TEST_CASE("closed-form divergences equal their integrals") {
  check_divergence(bm::normal{20, 1}, bm::normal{21, 2}, 40);
  check_divergence(bm::lognormal{0.1, 0.3}, bm::lognormal{0.4, 0.5}, 60);
  check_divergence(bm::exponential{2}, bm::exponential{0.7}, 50);
  check_divergence(bm::gamma_distribution<>{3, 0.5}, bm::gamma_distribution<>{2, 1.5}, 60);
  check_divergence(bm::beta_distribution<>{3, 5}, bm::beta_distribution<>{2, 2.5}, 1);
  check_divergence(bm::poisson{3}, bm::poisson{4.5}, 60);
  CHECK_THAT(kl_divergence(bm::bernoulli{1}, bm::bernoulli{0.25}), WithinAbs(std::log(4), 1e-15));
  CHECK(kl_divergence(std::vector(2, bm::uniform{0, 1}), std::vector(2, bm::uniform{0, 2})) ==
        2 * std::log(2));
  CHECK(kl_divergence(bm::uniform{0, 3}, bm::uniform{0, 2}) == detail::infinity);
}

}  // namespace infolith::test
