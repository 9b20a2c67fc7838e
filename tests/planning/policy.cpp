#include <atomic>
#include <numbers>

#include "planning/models.hpp"
#include "support/quadrature.hpp"

namespace planning_tests {

/// Checks that the two estimates are close, and hold the truth within four standard errors.
inline void check_bracket(const il::PolicyInformation& worth, double truth, double widest = 0.1) {
  CHECK(worth.value - 4 * worth.standard_error <= truth);
  CHECK(worth.nested + 4 * worth.standard_error >= truth);
  CHECK(worth.nested - worth.value < widest);
  CHECK_FALSE(worth.saturated);
}

inline il::PolicyOptions quick(Index steps, Index rollouts = 100) {
  return {.steps = steps, .rollouts = rollouts, .inner = 1024, .belief = {.particles = 400}};
}

/// Reads each of `size` coordinates in turn.
inline auto each_axis(Index size) {
  return [size](const auto& now, il::Rng&) -> VectorXd {
    return VectorXd::Unit(size, now.step % size);
  };
}

inline const auto unit_gain = [](const auto&, il::Rng&) { return 1.0; };

TEST_CASE("the bracket of a policy holds the closed form from 1 to 40 nats, at every step") {
  for (const double nats : {1.0, 12.0, 40.0}) {
    CAPTURE(nats);
    il::Rng rng{1};
    const double noise = 1 / std::sqrt(std::expm1(2 * nats / 4));
    const auto worth = il::policy_information<VectorXd>(normal_prior(VectorXd::Ones(4)),
                                                        reader(noise), each_axis(4), rng, quick(4));
    check_bracket(worth, nats);
    REQUIRE(worth.by_step.size() == 4);
    for (Index step = 0; step < 4; ++step) {
      const il::Information& own = il::detail::at(worth.by_step, step);
      CHECK_THAT(own.value,
                 WithinAbs(nats * static_cast<double>(step + 1) / 4, 4 * own.standard_error));
    }
    CHECK(worth.by_step.back().value == worth.value);
    CHECK_THAT(Eigen::ArrayXd::Map(worth.by_rollout.data(), 100).mean(),
               WithinAbs(worth.value, 1e-9));
  }
}

TEST_CASE("the bracket of a policy holds the closed form with mirrored modes") {
  // Each sharp reading of |x| is worth one bit less than that of x.
  const Surface size = [](auto& x, auto& axis) { return std::abs(x.dot(axis)); };
  for (const double noise : {1e-2, 1e-6}) {
    CAPTURE(noise);
    il::Rng rng{2};
    const double fold =
        noise > 1e-3 ? il::test::curve_information([&](double z) { return std::abs(z) / noise; })
                     : normal_information(1 / noise) - std::numbers::ln2;
    il::PolicyOptions options = quick(3, 60);
    options.belief.particles = 1000;
    check_bracket(il::policy_information<VectorXd>(normal_prior(VectorXd::Ones(3)),
                                                   reader(noise, size), each_axis(3), rng, options),
                  3 * fold);
  }
}

TEST_CASE("bisection gains one bit a step, and a policy sees its history and owns its copy") {
  const Curve below = [](double x, double cut) { return x < cut ? 1.0 : 0.0; };
  const auto bisect = [width = 0.5](const auto& now, il::Rng&) mutable {
    if (now.step == 0) {
      return width;
    }
    width /= 2;
    return now.actions.back() + (now.outcomes.back() == 1 ? -width : width);
  };
  il::Rng rng{3};
  check_bracket(
      il::policy_information<double>(bm::uniform{}, coin(below), bisect, rng, quick(25, 40)),
      25 * std::numbers::ln2);
}

TEST_CASE("the 95% interval of a policy misses no more often than that") {
  constexpr Index trials = 60;
  const Eigen::ArrayXd missed = collect(trials, [](Index seed) {
    il::Rng rng = il::Rng::stream(4, seed);
    const auto worth = il::policy_information<double>(
        bm::normal{}, sensor(0.1), unit_gain, rng,
        {.steps = 2, .rollouts = 30, .inner = 128, .belief = {.particles = 100}});
    const double truth = normal_information(10 * std::numbers::sqrt2);
    return truth < worth.lower || truth > worth.upper;
  });
  CHECK(missed.sum() <= allowed_misses(trials, 0.05));
}

TEST_CASE("without a density the bracket has a ceiling, and says so") {
  il::Rng rng{5};
  const auto draw = [](il::Rng& random) { return random.normal(); };
  check_bracket(il::policy_information<double>(draw, sensor(0.5), unit_gain, rng, quick(2)),
                normal_information(2 * std::numbers::sqrt2));
  const auto sharp = il::policy_information<double>(draw, sensor(1e-6), unit_gain, rng, quick(2));
  CHECK(sharp.saturated);
  CHECK(sharp.lower < normal_information(1e6));
  CHECK(sharp.upper > normal_information(1e6 * std::numbers::sqrt2));
}

TEST_CASE("roll-outs share a large sample from the prior, and the model's runs on it") {
  const auto draw = [](il::Rng& random) { return random.normal(); };
  std::atomic<Index> runs = 0;
  const Curve counted = [&](double x, double gain) {
    ++runs;
    return gain * x;
  };
  // The second gain follows the first outcome, so the closed form is a mean over its sign.
  const auto adapt = [](const auto& now, il::Rng&) {
    return now.step > 0 && now.outcomes[0] > 0 ? 3.0 : 1.0;
  };
  il::PolicyOptions options{.steps = 4, .rollouts = 130, .inner = 20'000, .belief = few(20)};
  il::Rng rng{8};
  const auto worth = il::policy_information<double>(draw, il::gaussian_likelihood(counted, 0.1),
                                                    adapt, rng, options);
  check_bracket(worth, (normal_information(20) + normal_information(10 * std::sqrt(28))) / 2);
  CHECK(worth.by_rollout.size() == 130);
  CHECK(runs < 33 * 2 * 20'000 + 100'000);  // 33 groups and two actions, and the beliefs
}

TEST_CASE("a shared sample serves a state and both kinds of target") {
  const auto draw = [](il::Rng& random) { return random.normal(); };
  const il::PolicyOptions options{.steps = 4, .rollouts = 96, .inner = 13'000, .belief = few(20)};
  il::Rng rng{9};
  const Actions efforts{1, 1, 1, 1};
  check_bracket(il::policy_information<double>(draw, capacitor(), unit_gain, rng, options),
                capacitor_information(efforts));

  const auto sign = il::with_target(draw, [](double x) { return x > 0 ? 1 : 0; });
  const auto sharp = il::policy_information<double>(sign, sensor(1e-6), unit_gain, rng, options);
  CHECK_THAT(sharp.value, WithinAbs(std::numbers::ln2, 0.01));  // though x is past the ceiling
  CHECK_THAT(sharp.nested, WithinAbs(std::numbers::ln2, 0.01));
  // Given a mean reading of z times its own spread, x is positive with probability Phi(z).
  const double blurred =
      il::test::binary_information([](double z) { return bm::cdf(bm::normal{}, z); });
  check_bracket(il::policy_information<double>(sign, sensor(2), unit_gain, rng, options), blurred);

  // Readings this sharp tell the sign too, which is one bit that is not about the size.
  const auto size = il::with_target(
      draw, [](double x) { return std::abs(x); },
      [](double t, il::Rng& random) { return random.uniform() < 0.5 ? t : -t; });
  check_bracket(il::policy_information<double>(size, sensor(0.02), unit_gain, rng, options),
                normal_information(100) - std::numbers::ln2);
}

TEST_CASE("a policy is valued for a finite prior, a class, a belief and a state") {
  il::Rng rng{6};
  const il::Ensemble<double> four({0, 1, 2, 3});
  CHECK_THAT(il::policy_information<double>(four, sensor(0.01), unit_gain, rng, quick(1)).value,
             WithinAbs(std::log(4), 1e-9));

  const auto sign = il::with_target(bm::normal{}, [](double x) { return x > 0 ? 1 : 0; });
  const auto of_sign = il::policy_information<double>(sign, sensor(1e-4), unit_gain, rng, quick(1));
  CHECK_THAT(of_sign.value, WithinAbs(std::numbers::ln2, 0.01));

  Belief belief{bm::normal{}, rng, few(1000)};
  belief.update(sensor(1), 1.0, 0.3, rng);  // which halves the variance
  check_bracket(il::policy_information<double>(belief, sensor(1e-3), unit_gain, rng, quick(1)),
                normal_information(1e3 / std::numbers::sqrt2));

  const Actions efforts{1, 1, 0.5, 0};
  const auto in_turn = [&](const auto& now, il::Rng&) { return il::detail::at(efforts, now.step); };
  check_bracket(il::policy_information<double>(bm::normal{}, capacitor(), in_turn, rng, quick(4)),
                capacitor_information(efforts));
}

TEST_CASE("roll-outs have the same bits on any number of threads, and pass errors on") {
  const auto search = [](const auto& now, il::Rng& random) {
    return il::best_action_in_box(now.belief, now.likelihood, 0.0, 2.0, random, {.samples = 64})
        .action;
  };
  const auto run = [&](const auto& policy, const il::PolicyOptions& options) {
    il::Rng rng{7};
    return il::policy_information<double>(bm::normal{}, sensor(1), policy, rng, options).by_rollout;
  };
  il::PolicyOptions serial = quick(2, 6);
  serial.executor = il::Executor::serial();
  CHECK(run(search, quick(2, 6)) == run(search, serial));

  const auto failing = [](const auto&, il::Rng&) -> double { throw std::runtime_error("no plan"); };
  CHECK_THROWS_WITH(run(failing, quick(2)), "no plan");
  CHECK_THROWS_WITH(run(search, quick(0)), mentions("steps"));
  CHECK_THROWS_WITH(run(search, quick(1, 1)), mentions("rollouts"));
  CHECK_THROWS_AS(run(search, {.progress = [](const il::Progress&) { return false; }}),
                  il::Cancelled);
}

}  // namespace planning_tests
