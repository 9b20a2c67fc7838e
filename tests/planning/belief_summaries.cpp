#include <numbers>

#include <boost/math/special_functions/digamma.hpp>

#include "planning/seeds.hpp"

namespace planning_tests {

TEST_CASE("a finite belief's entropy and mode are exact, and equal points count as one") {
  il::Rng rng{31};
  Belief belief{il::Ensemble<double>({0.2, 0.8, 0.2, 0.5}, Actions{3, 4, 3, 0}), rng};
  CHECK_THAT(belief.entropy(), WithinAbs(binary_entropy(0.6), 1e-14));
  CHECK(belief.mode() == 0.2);
  belief.update(coin(), 1.0, true, rng);
  CHECK_THAT(belief.entropy(), WithinAbs(binary_entropy(0.12 / 0.44), 1e-14));
  CHECK(belief.mode() == 0.8);
  CHECK(Belief{il::Ensemble<double>({0.5}), rng}.entropy() == 0);
}

TEST_CASE("the entropy, mode and histogram of a normal posterior") {
  // The readings of x and 3x, in noise 0.2, are 0.9 and 2.4.
  const double precision = 1 + 10 / 0.04;
  const bm::normal posterior{(0.9 + 3 * 2.4) / 0.04 / precision, 1 / std::sqrt(precision)};
  const double entropy = 0.5 * (1 + std::log(2 * std::numbers::pi / precision));
  const Actions edges{quantile(posterior, 0.1), quantile(posterior, 0.3), quantile(posterior, 0.8)};
  check_unbiased(20, 0.15, [&](il::Rng& rng) {
    Belief belief{bm::normal{}, rng, few(1000)};
    belief.update(sensor(0.2), 1.0, 0.9, rng);
    belief.update(sensor(0.2), 3.0, 2.4, rng);
    const auto nearer = [&](double a, double b) {
      return std::abs(a - posterior.mean()) < std::abs(b - posterior.mean());
    };
    CHECK(belief.mode() ==
          *std::min_element(belief.points().begin(), belief.points().end(), nearer));
    const il::Histogram bins = belief.histogram(edges);
    return VectorXd{{belief.entropy() - entropy, bins.below - 0.1, bins.probabilities[0] - 0.2,
                     bins.probabilities[1] - 0.5, bins.above - 0.2}};
  });
}

TEST_CASE("the entropy and mode of a beta posterior, with and without moves") {
  const double a = 2 + 9;
  const double b = 3 + 3;
  const double entropy = std::log(bm::beta(a, b)) - (a - 1) * bm::digamma(a) -
                         (b - 1) * bm::digamma(b) + (a + b - 2) * bm::digamma(a + b);
  const double resample_below = GENERATE(0.0, 0.9);
  check_unbiased(20, 0.1, [&](il::Rng& rng) {
    Belief belief{bm::beta_distribution<>{2, 3}, rng, {.resample_below = resample_below}};
    for (int toss = 0; toss < 12; ++toss) {
      belief.update(coin(), 1.0, toss % 4 > 0, rng);
    }
    return VectorXd{{belief.entropy() - entropy, belief.mode() - (a - 1) / (a + b - 2)}};
  });
}

TEST_CASE("a latent that is no number has an entropy under its prior's probabilities") {
  enum class Side { heads, tails };
  struct Bent {
    [[nodiscard]] static Side sample(il::Rng& rng) {
      return rng.uniform() < 0.8 ? Side::heads : Side::tails;
    }
    [[nodiscard]] static double log_density(Side x) {
      return std::log(x == Side::heads ? 0.8 : 0.2);
    }
  };
  const auto glance =
      il::bernoulli_likelihood([](Side x, double) { return x == Side::heads ? 0.1 : 0.9; });
  check_unbiased(20, 0.05, [&](il::Rng& rng) {
    il::ParticleBelief belief{Bent{}, rng};
    belief.update(glance, 0.0, true, rng);
    CHECK(belief.mode() == Side::tails);
    return VectorXd{{belief.entropy() - binary_entropy(0.08 / 0.26)}};
  });
}

TEST_CASE("a belief without a density has no entropy and no mode") {
  il::Rng rng{32};
  const Belief sampled{[](il::Rng& own) { return own.normal(); }, rng, few(10)};
  CHECK_THROWS_WITH(sampled.entropy(), mentions("log_density"));
  CHECK_THROWS_WITH(sampled.mode(), mentions("ParticleBelief::mode"));
  Belief belief{bm::normal{}, rng, few(100)};
  belief.update(sensor(1), 1.0, 0.5, rng);
  Belief resumed{bm::normal{}, belief.state()};
  CHECK_THROWS_WITH(resumed.entropy(), mentions("remember"));
  resumed.remember(sensor(1), 1.0, 0.5);
  CHECK(resumed.entropy() == belief.entropy());
}

TEST_CASE("histograms hold each coordinate's weight, edges included") {
  il::Rng rng{33};
  const std::vector<VectorXd> points{pair(0, 7), pair(1, 7), pair(2, 7), pair(9, std::nan(""))};
  const VectorBelief belief{il::Ensemble<VectorXd>(points, Actions{1, 1, 2, 0}), rng};
  const std::vector<il::Histogram> both = belief.histogram(2);
  REQUIRE(both.size() == 2);
  CHECK(both[0].edges == Eigen::Vector3d(0, 1, 2));
  CHECK(both[0].probabilities == pair(0.25, 0.75));
  CHECK(both[1].edges == Eigen::Vector3d(6.5, 7, 7.5));
  CHECK(both[1].probabilities == pair(0, 1));

  const auto logarithm = [](const VectorXd& x) { return std::log(x[0]); };
  const il::Histogram logs = belief.histogram(1, logarithm);
  CHECK((logs.below == 0.25 && logs.probabilities[0] == 0.75 && logs.above == 0));
  CHECK(belief.histogram({-infinity, 0.0, 0.5}, logarithm).probabilities == pair(0.25, 0.25));
  CHECK_THROWS_WITH(belief.histogram(0), mentions("bins"));
  CHECK_THROWS_WITH(belief.histogram(Actions{1}), mentions("edges"));
  CHECK_THROWS_WITH(belief.histogram({1.0, 1.0}), mentions("ascend"));
  CHECK_THROWS_WITH(belief.histogram(3, [](const VectorXd&) { return std::nan(""); }),
                    mentions("NaN"));
}

}  // namespace planning_tests
