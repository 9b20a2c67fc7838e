// Beliefs with many modes, beliefs that lose the truth, and models that refuse a proposal.

#include <algorithm>
#include <stdexcept>

#include "planning/seeds.hpp"

namespace planning_tests {

AnyPrior shifted_normal(Index size, double mean) {
  return {
      [=](il::Rng& rng) -> VectorXd { return il::detail::normal_vector(size, rng).array() + mean; },
      [=](const VectorXd& x) { return -0.5 * (x.array() - mean).square().sum(); }};
}

/// Reads the square of each column's dot product with the latent as 1, `rounds` times in turn.
VectorBelief read_squares(const Eigen::MatrixXd& axes, double prior_mean, Index rounds,
                          const il::BeliefOptions& options, il::Rng& rng) {
  const auto square = reader(0.01, [](auto& x, auto& a) { return x.dot(a) * x.dot(a); });
  VectorBelief belief{shifted_normal(axes.rows(), prior_mean), rng, options};
  for (Index step = 0; step < rounds * axes.cols(); ++step) {
    belief.update(square, axes.col(step % axes.cols()).eval(), 1.0, rng);
  }
  return belief;
}

/// The weight of each pattern of signs along the axes.
VectorXd mode_weights(const VectorBelief& belief, const Eigen::MatrixXd& axes) {
  return belief.mean([&](const VectorXd& x) -> VectorXd {
    Index mode = 0;
    for (Index k = 0; k < axes.cols(); ++k) {
      mode += x.dot(axes.col(k)) > 0 ? Index{1} << k : 0;
    }
    return VectorXd::Unit(Index{1} << axes.cols(), mode);
  });
}

TEST_CASE("up to 64 modes keep their weights, equal or not") {
  struct Case {
    Index size;
    Index rounds;
    double prior_mean;
    bool turned;
  };
  for (const Case& own : {Case{4, 10, 0, false}, Case{4, 1, 0.3, true}, Case{6, 1, 0, true}}) {
    CAPTURE(own.size, own.turned);
    il::Rng rng{1};
    const VectorXd normal = il::detail::normal_vector(own.size, rng).normalized();
    const Eigen::MatrixXd axes =
        il::detail::filled_matrix(own.size, own.size, [&](Index j, Index k) {
          return (j == k ? 1 : 0) - (own.turned ? 2 * normal[j] * normal[k] : 0);
        });
    const VectorBelief belief = read_squares(axes, own.prior_mean, own.rounds, few(2000), rng);
    CHECK(!belief.degenerate());
    const VectorXd weights = mode_weights(belief, axes);
    for (Index mode = 0; mode < weights.size(); ++mode) {
      double exact = 1;
      for (Index k = 0; k < own.size; ++k) {
        const double side = (mode >> k) % 2 == 1 ? 1 : -1;
        exact /= 1 + std::exp(-2 * side * own.prior_mean * axes.col(k).sum());
      }
      CHECK(weights[mode] > 0);
      // Four standard errors of as many independent particles as a belief may sink to.
      CHECK_THAT(weights[mode], WithinAbs(exact, 4 * std::sqrt(exact / 1000)));
    }
  }
}

TEST_CASE("a belief with too few particles for its modes says so, and keeps saying so") {
  il::Rng rng{2};
  VectorBelief belief = read_squares(Eigen::MatrixXd::Identity(8, 8), 0, 1, few(200), rng);
  CHECK(belief.degenerate());
  CHECK(belief.update(reader(100), VectorXd::Ones(8).eval(), 0.0, rng).degenerate);
  CHECK(VectorBelief(shifted_normal(8, 0), belief.state()).degenerate());
}

/// Readings of the square leave modes at -1 and 1, and a false hint then leaves no particle at -1.
Belief misled_belief(const il::BeliefOptions& options, il::Rng& rng) {
  Belief belief{bm::normal{}, rng, options};
  belief.update(sensor(0.3), 1.0, 1.0, rng);
  belief.update(sensor(0.001, [](double x, double) { return x * x; }), 0.0, 1.0, rng);
  REQUIRE(belief.quantile(0) > 0);
  return belief;
}

TEST_CASE("a belief that has lost the truth finds it again") {
  // Each mode is a normal distribution of deviation 0.0005, within which all else is flat.
  const double log_evidence = std::log(pdf(bm::normal{}, 1.0) * pdf(bm::normal{-1, 0.3}, 1.0) / 2 *
                                       pdf(bm::normal{0, std::hypot(0.05, 0.0005)}, 0.0));
  check_unbiased(12, 0.5, [&](il::Rng& rng) {
    Belief belief = misled_belief(few(500), rng);
    const double before = belief.log_evidence();
    const il::UpdateReport report = belief.update(sensor(0.05), 1.0, -1.0, rng);
    CHECK((report.surprising && report.refitted && !report.degenerate));
    CHECK(belief.log_evidence() == before + report.log_predictive);
    CHECK(belief.size() == 500);
    return errors_of(belief, -1, 25e-8, log_evidence);
  });
}

TEST_CASE("a lost truth is noticed from mild misfits, and from an impossible outcome") {
  il::Rng rng{3};
  Belief belief = misled_belief(few(500), rng);
  for (int step = 0; step < 20; ++step) {
    belief.update(sensor(0.7), 1.0, -1.0, rng);  // each is under three deviations off
  }
  CHECK((belief.quantile(0.99) < 0 && !belief.degenerate()));

  belief = misled_belief(few(500), rng);
  CHECK(belief.update(coin([](double x, double) { return x < 0 ? 1.0 : 0.0; }), 0.0, 1.0, rng)
            .refitted);
  CHECK_THAT(belief.mean(), WithinAbs(-1, 0.001));
}

TEST_CASE("a refit has the same bits on any number of threads, and can be cancelled") {
  bool cancel = true;
  il::BeliefOptions options{.particles = 200, .executor = il::Executor::threads(3)};
  options.progress = [&](const il::Progress& p) { return !cancel || p.stage != "refitting"; };
  il::Rng rng{4};
  il::Rng other = rng;
  Belief serial = misled_belief(few(200), rng);
  Belief threaded = misled_belief(options, other);
  il::Rng spare{0};
  CHECK_THROWS_AS(threaded.update(sensor(0.05), 1.0, -1.0, spare), il::Cancelled);
  cancel = false;
  CHECK(serial.update(sensor(0.05), 1.0, -1.0, rng).refitted);
  threaded.update(sensor(0.05), 1.0, -1.0, other);
  CHECK(serial.points() == threaded.points());
  CHECK(serial.state().checks == threaded.state().checks);
}

TEST_CASE("a belief that cannot refit flags a lost truth for good") {
  il::Rng rng{5};
  il::BeliefOptions options = few(300);
  options.max_refits = 0;
  Belief belief = misled_belief(options, rng);
  const il::UpdateReport report = belief.update(sensor(0.05), 1.0, -1.0, rng);
  CHECK((report.degenerate && report.refits == 0));
  for (int step = 0; step < 10; ++step) {
    CHECK(belief.update(sensor(10), 1.0, 0.0, rng).degenerate);
  }
}

TEST_CASE("an outlier is a surprise, and a wrong model does not refit at every step") {
  il::Rng rng{6};
  Belief belief{bm::normal{}, rng, few(200)};
  for (int step = 0; step < 50; ++step) {
    belief.update(sensor(1), 1.0, rng.normal(), rng);
  }
  const il::UpdateReport report = belief.update(sensor(1), 1.0, 7.0, rng);
  CHECK((report.surprising && !report.degenerate));
  Index refits = 0;
  for (int step = 0; step < 300; ++step) {
    refits += belief.update(sensor(1), 1.0, 2 * rng.normal(), rng).refits;
  }
  CHECK(refits <= 3);  // the limit of 60 nats grows fourfold each time, and a step adds about 1
  CHECK(belief.update(sensor(1), 1.0, 1000.0, rng).degenerate);
}

/// Constant elasticity of substitution. The latent is rho, three shares and log u; the action is
/// two baskets; the outcome is censored.
struct BasketRating {
  static constexpr double limit = 15.2492;

  [[nodiscard]] static bm::normal rating(const VectorXd& x, const VectorXd& baskets) {
    const auto utility = [&](Index first) {
      double sum = 0;
      for (Index k = 0; k < 3; ++k) {
        sum += x[1 + k] * std::pow(baskets[first + k], x[0]);
      }
      return std::pow(sum, 1 / x[0]);
    };
    const double scale = std::exp(x[4]);
    return bm::normal{scale * (utility(0) - utility(3)),
                      0.005 * scale * (1 + (baskets.head(3) - baskets.tail(3)).norm())};
  }
  [[nodiscard]] static double sample(const VectorXd& x, const VectorXd& baskets, il::Rng& rng) {
    const bm::normal own = rating(x, baskets);
    return std::clamp(own.mean() + own.scale() * rng.normal(), -limit, limit);
  }
  [[nodiscard]] static double log_density(double y, const VectorXd& x, const VectorXd& baskets) {
    const bm::normal own = rating(x, baskets);
    const double score = (y - own.mean()) / own.scale();
    const double tail = 0.5 * std::erfc(std::copysign(1.0, y) * score / std::sqrt(2.0));
    return std::abs(y) < limit || tail == 0
               ? -0.5 * score * score - std::log(own.scale()) - 0.918938533
               : std::log(tail);
  }
};

TEST_CASE("the CES task recovers an elasticity near the edge of its prior") {
  const auto draw = [](il::Rng& rng) {
    VectorXd x = collect(5, [&](Index) { return -std::log(rng.uniform()); });
    x.segment(1, 3) /= x.segment(1, 3).sum();
    x[0] = 0.001 + 0.999 * rng.uniform();
    x[4] = 1 + 3 * rng.normal();
    return x;
  };
  const auto log_density = [](const VectorXd& x) {
    return x[0] < 0.001 || x[0] > 1 ? -infinity : -(x[4] - 1) * (x[4] - 1) / 18;
  };
  il::Rng rng{7};
  VectorXd truth = draw(rng);
  truth[0] = 0.011;
  truth[4] = 0;
  VectorBelief belief{AnyPrior{draw, log_density}, rng, few(500)};
  std::vector<std::pair<VectorXd, double>> readings;
  for (int step = 0; step < 10; ++step) {
    const VectorXd baskets = collect(6, [&](Index) { return 100 * std::pow(rng.uniform(), 3); });
    readings.emplace_back(baskets, BasketRating::sample(truth, baskets, rng));
    belief.update(BasketRating{}, baskets, readings.back().second, rng);
  }
  CHECK(!belief.degenerate());
  const auto fit = [&](const VectorXd& x) {
    double sum = 0;
    for (const auto& [baskets, y] : readings) {
      sum += BasketRating::log_density(y, x, baskets);
    }
    return sum;
  };
  // At a draw from the posterior, twice the shortfall is chi-squared with 4 degrees of freedom.
  CHECK_THAT(belief.mean(fit), WithinAbs(fit(truth), 4 * std::sqrt(2.0)));
  CHECK(((belief.mean() - truth).array().abs() < 4 * belief.variance().array().sqrt()).all());
}

TEST_CASE("a proposal that the model refuses is rejected") {
  // The posterior is half of a normal distribution, and the prior's density knows no bounds.
  const AnyPrior prior{[](il::Rng& rng) { return VectorXd::Constant(1, rng.uniform()).eval(); },
                       [](const VectorXd&) { return 0.0; }};
  const std::vector<std::function<double()>> refusals{
      [] { return std::nan(""); }, []() -> double { throw std::domain_error("negative"); },
      []() -> double { throw std::runtime_error("the solver failed"); }};
  for (const auto& refuse : refusals) {
    const auto model = reader(0.01, [&](auto& x, auto&) { return x[0] < 0 ? refuse() : x[0]; });
    check_unbiased(8, 0.15, [&](il::Rng& rng) {
      VectorBelief belief{prior, rng, few(300)};
      CHECK(belief.update(model, VectorXd(), 0.0, rng).refused > 0);
      return VectorXd::Constant(1, belief.mean()[0] / 0.01 - std::sqrt(2 / std::numbers::pi));
    });
  }
  il::Rng rng{8};
  const auto nudge = [](double x, il::Rng& random) { return x + 0.5 * random.normal(); };
  Belief walking{il::with_move(bm::normal{5, 1}, il::metropolis_move(nudge)), rng, few(100)};
  walking.update(sensor(0.1, [](double x, double) { return std::sqrt(x); }), 0.0, 0.3, rng);
  CHECK(walking.quantile(0) >= 0);
}

TEST_CASE("a fault that does not recur passes through") {
  int calls = 0;
  const Curve flaky = [&](double x, double) {
    return ++calls == 1000 ? throw std::domain_error("once") : x;
  };
  il::Rng rng{9};
  Belief belief{bm::normal{}, rng, few(500)};
  CHECK_THROWS_WITH(belief.update(sensor(1e-3, flaky), 0.0, 0.0, rng), "once");
  CHECK(belief.observations() == 0);
}

TEST_CASE("a mode that sorted readings ruled out comes back when the rest favour it") {
  const Curve sided = [](double x, double) { return x > 0 ? 0.45 + 0.02 * x : 0.6 + 0.02 * x; };
  il::Rng rng{11};
  Belief belief{bm::uniform{-1, 1}, rng, few(500)};
  bool refitted = false;
  for (int reading = 0; reading < 1000; ++reading) {
    refitted = belief.update(coin(sided), 0.0, reading < 450, rng).refitted || refitted;
  }
  // The side above 0 is the likelier by over 30 nats.
  CHECK(refitted);
  CHECK(belief.quantile(0.01) > 0);
  CHECK_FALSE(belief.degenerate());
}

TEST_CASE("the probability of a spike is right or flagged, though no move crosses it") {
  const AnyPrior spiked{
      [](il::Rng& rng) { return pair(rng.uniform() < 0.5 ? 0 : rng.normal(), 10 * rng.normal()); },
      [](const VectorXd& x) {
        return (x[0] == 0 ? 0 : -0.5 * (x[0] * x[0] + il::detail::log_two_pi)) - x[1] * x[1] / 200;
      }};
  for (Index seed = 0; seed < 3; ++seed) {
    il::Rng rng = il::Rng::stream(12, seed);
    VectorBelief belief{spiked, rng, few(2000)};
    // Ever sharper readings of the other coordinate say nothing of the spike.
    for (int reading = 0; reading < 30; ++reading) {
      belief.update(reader(std::pow(0.4, reading)), pair(0, 1), 3.0, rng);
    }
    const double spike = belief.mean([](const VectorXd& x) { return x[0] == 0 ? 1.0 : 0.0; });
    CAPTURE(seed, spike);
    CHECK((belief.degenerate() || std::abs(spike - 0.5) < 3 * 0.05));  // 100 particles' error
  }
}

}  // namespace planning_tests
