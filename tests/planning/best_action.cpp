#include <array>
#include <atomic>
#include <list>

#include <boost/math/distributions/lognormal.hpp>

#include <infolith/detail/search/independent_normals.hpp>

#include "planning/models.hpp"

namespace planning_tests {

void check_estimate(const il::Choice& choice, Index action, double truth) {
  const il::ActionEstimate& estimate = il::detail::at(choice.estimates, action);
  CHECK_THAT(estimate.information, WithinAbs(truth, 4 * estimate.standard_error + 1e-12));
  CHECK(estimate.standard_error < 0.06);
}

TEST_CASE("the estimates match closed forms, from a sampler and from a belief") {
  il::Rng rng{1};
  const Actions gains{0, 0.1, 1, 0.5};
  const il::ChoiceOptions all{.race = false};
  for (const il::Choice& choice :
       {il::best_action(bm::normal{}, sensor(0.1), gains, rng, all),
        il::best_action(Belief{bm::normal{}, rng}, sensor(0.1), gains, rng, all)}) {
    CHECK(choice.index == 2);
    CHECK(choice.probability_best > 0.99);
    CHECK(!choice.saturated);
    for (const Index k : {1, 2, 3}) {
      check_estimate(choice, k, normal_information(il::detail::at(gains, k) / 0.1));
    }
    CHECK(choice.estimates[0].information < 1e-4);
  }
  const Belief uniform{bm::uniform{}, rng};
  check_estimate(il::best_action(uniform, coin(), {1.0}, rng), 0, 0.193147181);
  check_estimate(il::best_action(uniform, BoxNoise{0.01}, {1.0}, rng), 0, 3.922023005);
  const Belief beta{bm::beta_distribution<>{2, 5}, rng};
  check_estimate(il::best_action(beta, il::binomial_likelihood(product, 50), {1.0}, rng), 0,
                 1.03071);
}

TEST_CASE("standard errors match the scatter over beliefs, for small and large information") {
  const double gain = GENERATE(0.05, 1.0, 10.0);
  const bool plain = GENERATE(false, true);
  CAPTURE(gain, plain);
  const Index seeds = 60;
  Eigen::ArrayXd stated(seeds);
  const Eigen::ArrayXd values = collect(seeds, [&](Index seed) {
    il::Rng rng = il::Rng::stream(1, seed);
    const Belief belief{bm::normal{}, rng, few(256)};
    const il::ChoiceOptions options{.samples = 256, .executor = il::Executor::serial()};
    const il::Choice choice = plain ? il::best_action(belief, PlainNormal{}, {gain}, rng, options)
                                    : il::best_action(belief, sensor(1), {gain}, rng, options);
    stated[seed] = choice.estimates[0].standard_error;
    return choice.estimates[0].information;
  });
  check_mean(values, normal_information(gain));
  const double scatter = il::test::deviation_of(values);
  CHECK(scatter < 0.2 * normal_information(gain));
  CHECK_THAT(std::log(stated.mean() / scatter), WithinAbs(0, 4 / std::sqrt(2.0 * seeds)));
}

/// Of y = exp(`spread` z) e about z, for standard normals z and e. Only log |y| tells, which is
/// `spread` z plus log |e|, so it is the difference of two entropies.
double information_in_scale(double spread) {
  constexpr double step = 0.05;
  const auto entropy = [](double width) {
    double sum = 0;
    for (int place = -600; place <= 300; ++place) {
      double density = 0;
      for (int node = -120; node <= 120; ++node) {
        const double size = std::exp(step * (place - width * node));
        density += step * pdf(bm::normal{}, step * node) * 2 * size * pdf(bm::normal{}, size);
      }
      sum -= density > 0 ? step * density * std::log(density) : 0;
    }
    return sum;
  };
  return entropy(spread) - entropy(0);
}

TEST_CASE("an unknown noise is valued rightly, and tells nothing of a target that it leaves out") {
  const double spread = GENERATE(0.4, 1.0, 2.0);
  CAPTURE(spread);
  const auto prior = il::independent_prior(bm::normal{}, bm::lognormal{0, spread});
  // Action 0 is a blank on an instrument of unknown noise. Action 1 reads the mean.
  const auto instrument = il::gaussian_likelihood(
      [](const Eigen::Vector2d& x, double action) { return action * x[0]; },
      [](const Eigen::Vector2d& x, double action) { return action > 0 ? 3 : x[1]; });
  il::Rng rng{1};
  const il::ChoiceOptions all{.race = false};
  check_estimate(il::best_action(prior, instrument, Actions{0, 1}, rng, all), 0,
                 information_in_scale(spread));
  const auto of_mean = il::with_target(prior, [](const Eigen::Vector2d& x) { return x[0]; });
  const il::Choice choice = il::best_action(of_mean, instrument, Actions{0, 1}, rng, all);
  CHECK(choice.index == 1);
  check_estimate(choice, 0, 0);
}

TEST_CASE("an ensemble's weights count, and listed outcomes are summed exactly") {
  il::Rng rng{2};
  const Belief belief{il::Ensemble<double>({0, 1}, {0.9, 0.1}), rng};
  const il::Choice choice = il::best_action(belief, coin(), std::list{0.5, 1.0}, rng);
  CHECK(choice.index == 1);
  CHECK(choice.probability_best == 1);
  CHECK(choice.expected_loss == 0);
  check_estimate(choice, 0, binary_entropy(0.05) - 0.1 * std::log(2));
  check_estimate(choice, 1, binary_entropy(0.1));
  const il::Choice sharp = il::best_action(belief, sensor(0.01), {1.0}, rng);
  CHECK_THAT(sharp.estimates[0].information, WithinAbs(0.32508, 0.001));
  CHECK(!sharp.saturated);
}

TEST_CASE("identical actions go to the first, and share the probability") {
  il::Rng rng{3};
  const Belief belief{bm::uniform{}, rng, few(500)};
  const std::array<double, 3> actions{0.7, 0.7, 0.7};
  for (const il::Choice& choice : {il::best_action(belief, sensor(0.01), actions, rng),
                                   il::best_action(belief, coin(), actions, rng),
                                   il::best_action(belief, BoxNoise{}, actions, rng)}) {
    CHECK(choice.index == 0);
    CHECK_THAT(choice.probability_best, WithinAbs(1.0 / 3, 1e-12));
    CHECK(choice.expected_loss == 0);
  }
}

TEST_CASE("different actions of equal information seldom seem to have a winner") {
  const Curve mirrored = [](double x, double side) { return side > 0 ? x * x : (1 - x) * (1 - x); };
  const Index seeds = 300;
  std::array<int, 2> confident{};
  for (Index seed = 0; seed < seeds; ++seed) {
    il::Rng rng = il::Rng::stream(4, seed);
    const Belief belief{bm::uniform{}, rng, few(128)};
    const Actions sides{-1, 1};
    confident[0] +=
        il::best_action(belief, coin(mirrored), sides, rng, serially).probability_best > 0.95;
    confident[1] +=
        il::best_action(belief, sensor(0.2, mirrored), sides, rng, serially).probability_best >
        0.95;
  }
  CHECK(confident[0] < 0.05 * seeds);
  CHECK(confident[1] < 0.05 * seeds);
}

TEST_CASE("probability_best and expected_loss are calibrated") {
  const Index trials = 400;
  Eigen::ArrayXd surplus(trials);
  Eigen::ArrayXd stated(trials);
  Eigen::ArrayXd losses(trials);
  Eigen::ArrayXd stated_losses(trials);
  for (Index trial = 0; trial < trials; ++trial) {
    il::Rng rng = il::Rng::stream(5, trial);
    const VectorXd lengths = collect(4, [&](Index) { return std::exp(0.1 * rng.normal()); });
    std::vector<VectorXd> actions;
    for (Index k = 0; k < 4; ++k) {
      actions.emplace_back(lengths[k] * VectorXd::Unit(4, k));
    }
    const VectorBelief belief{normal_prior(VectorXd::Ones(4)), rng, few(256)};
    const il::Choice choice = il::best_action(belief, projector(0.5), actions, rng,
                                              {.samples = 512, .executor = il::Executor::serial()});
    losses[trial] =
        normal_information(2 * lengths.maxCoeff()) - normal_information(2 * lengths[choice.index]);
    stated[trial] = choice.probability_best;
    stated_losses[trial] = choice.expected_loss;
    surplus[trial] = (losses[trial] == 0 ? 1 : 0) - choice.probability_best;
  }
  check_mean(surplus, 0);
  CHECK((stated.mean() > 0.55 && stated.mean() < 0.9));  // the problems are hard, but not hopeless
  CHECK((stated_losses.mean() > losses.mean() && stated_losses.mean() < 4 * losses.mean()));
}

TEST_CASE("a race spends little on weak actions, and keeps to a budget") {
  std::atomic<Index> calls = 0;
  const auto counted = sensor(0.3, [&](double x, double gain) { return ++calls, x * gain; });
  const VectorXd gains = VectorXd::LinSpaced(200, 0.01, 2);
  il::Rng rng{6};
  const il::Choice choice = il::best_action(bm::normal{}, counted, gains, rng);
  CHECK(choice.index == 199);
  CHECK(choice.evaluations == calls);
  CHECK(choice.estimates[0].samples == 128);
  CHECK(choice.evaluations < 200 * choice.estimates[199].samples / 5);
  for (const Index budget : {3200, 5000, 20'000}) {
    for (const bool race : {true, false}) {
      calls = 0;
      CHECK(il::best_action(bm::normal{}, counted, gains, rng,
                            {.max_evaluations = budget, .race = race})
                .index > 180);
      CHECK(calls <= budget);
    }
  }
}

TEST_CASE("a rare informative outcome is not raced out") {
  // The first action reveals a 1% event, for 0.056 nats; the others give about 0.03.
  const Curve rare = [](double x, double action) {
    return action == 0 ? (x < 0.01) * 1.0 : 0.3 + 0.4 * x;
  };
  Actions actions(40, 1.0);
  actions[7] = 0;
  for (Index seed = 0; seed < 10; ++seed) {
    il::Rng rng = il::Rng::stream(7, seed);
    CHECK(il::best_action(Belief{bm::uniform{}, rng, few(5000)}, coin(rare), actions, rng).index ==
          7);
  }
}

TEST_CASE("costs enter as a ratio or a difference") {
  il::Rng rng{8};
  const Belief belief{il::Ensemble<double>({0, 1}), rng};
  const Actions actions{0.5, 1};  // 0.216 and 0.693 nats
  CHECK(il::best_action(belief, coin(), actions, rng, {.costs = {1, 3}}).index == 1);
  CHECK(il::best_action(belief, coin(), actions, rng, {.costs = {1, 4}}).index == 0);
  const il::Choice choice = il::best_action(
      belief, coin(), actions, rng, {.costs = {0, 0.5}, .cost_rule = il::CostRule::difference});
  CHECK(choice.index == 0);
  CHECK_THAT(choice.estimates[1].utility, WithinAbs(std::log(2) - 0.5, 1e-12));
}

TEST_CASE("a target turns the choice away from nuisance") {
  il::Rng rng{9};
  const VectorBelief belief{normal_prior(pair(1, 0.5)), rng};
  const std::vector<VectorXd> actions{pair(0, 10), pair(1, 1)};
  CHECK(il::best_action(belief, projector(0.2), actions, rng).index == 0);
  const auto first = il::with_target(belief, [](const VectorXd& x) { return x[0]; });
  const il::Choice choice = il::best_action(first, projector(0.2), actions, rng, {.race = false});
  CHECK(choice.index == 1);
  CHECK(choice.estimates[0].information < 0.05);
  check_estimate(choice, 1, 0.746258287);
}

TEST_CASE("a pool too small for the outcome is reported") {
  il::Rng rng{10};
  const il::Choice choice =
      il::best_action(Belief{bm::normal{}, rng, few(100)}, sensor(1e-7), {1.0, 2.0}, rng);
  CHECK(choice.saturated);
  CHECK(choice.probability_best < 0.6);
}

TEST_CASE("a rival whose rare outcomes saturate is reported, though the winner's do not") {
  // Action 0 holds 3 nats. Action 1 works a fifth of the time, and then holds 20; 4.5 in all.
  const Curve read = [](double x, double action) {
    return action == 0 ? 80 * x : (x < 0.2 ? 1e10 * (1 + x) : 0);
  };
  Actions actions(GENERATE(2U, 40U), 0.0);
  actions.back() = 1;
  il::Rng rng{11};
  const Belief belief{bm::uniform{}, rng};
  const il::Choice choice = il::best_action(belief, sensor(1, read), actions, rng);
  CHECK((choice.saturated || choice.index == std::ssize(actions) - 1));
}

TEST_CASE("a planner runs the model only when the particles have moved") {
  std::atomic<Index> calls = 0;
  const auto counted = coin([&](double x, double power) { return ++calls, std::pow(x, power); });
  const Actions powers{0.3, 1, 3, 10};
  il::Rng rng{11};
  Belief belief{bm::uniform{}, rng, few(300)};
  il::Planner planner{belief, counted, powers};
  bool moved = true;
  for (int step = 0; step < 30; ++step) {
    calls = 0;
    const il::Choice choice = planner.choose(belief, rng);
    CHECK(calls == (moved ? 1200 : 0));
    CHECK(choice.evaluations == calls);
    const il::Choice plain = il::best_action(belief, counted, powers, rng, {.race = false});
    CHECK(choice.index == plain.index);
    CHECK_THAT(choice.estimates[2].information, WithinAbs(plain.estimates[2].information, 1e-12));

    const auto outcome =
        static_cast<double>(counted.sample(0.8, planner.action(choice.index), rng));
    Belief twin = belief;
    il::Rng engine = rng;
    twin.update(counted, planner.action(choice.index), outcome, engine);
    calls = 0;
    moved = planner.update(belief, choice.index, outcome, rng).resamplings > 0;
    // One call judges the surprise, and 18 scouts catch up after every 16 observations.
    CHECK((moved || calls <= 1 + (step % 16 == 15 ? 16 * 18 : 0)));
    CHECK_THAT(belief.mean(), WithinAbs(twin.mean(), 1e-9));
  }
  CHECK_THROWS_WITH(planner.update(belief, 4, 1.0, rng), mentions("index"));
  il::Planner simulating{belief, sensor(0.1), powers};
  CHECK(simulating.choose(belief, rng).index == 3);
}

TEST_CASE("the paper's procedure estimates the information from two sets") {
  const auto average = GENERATE(il::Average::catoni, il::Average::sample_mean);
  const auto weighting = GENERATE(il::Weighting::values, il::Weighting::terms);
  il::Rng rng{12};
  Belief outer{bm::normal{}, rng, few(600)};
  Belief inner{bm::normal{}, rng, few(600)};
  outer.update(sensor(1), 1.0, 0.0, rng);
  inner.update(sensor(1), 1.0, 0.0, rng);
  const il::Choice choice = il::nested_best_action(outer, inner, sensor(1), Actions{0.5, 2}, rng,
                                                   {average, average, weighting});
  CHECK(choice.index == 1);
  CHECK(choice.probability_best > 0.99);
  check_estimate(choice, 1, normal_information(2 * std::sqrt(0.5)));
}

TEST_CASE("the probability that one of independent normals is the largest") {
  CHECK_THAT(il::probability_largest(Actions{1, 0.9}, Actions{0.1, 0.1}, 0),
             WithinAbs(0.760249939, 1e-9));
  CHECK_THAT(il::probability_largest(Actions{1, 0.95, 0.9, 0.5}, Actions{0.05, 0.1, 0.02, 0.4}, 0),
             WithinAbs(0.596161156, 1e-9));
  CHECK(il::probability_largest(Actions{1, 1, 0}, Actions{0, 0, 0}, 1) == 0.5);
  il::Rng rng{13};
  for (int trial = 0; trial < 50; ++trial) {
    const Eigen::ArrayXd means = collect(6, [&](Index) { return rng.normal(); });
    const Eigen::ArrayXd errors =
        collect(6, [&](Index k) { return k == 0 ? 0 : std::exp(4 * rng.normal()); });
    const auto wins = [&](Index k) { return il::probability_largest(means, errors, k); };
    CHECK_THAT(collect(6, wins).sum(), WithinAbs(1, 1e-9));
  }
  const il::detail::IndependentNormals two(pair(0, 0), pair(1, 1), 0);
  CHECK_THAT(two.expected_shortfall(), WithinAbs(std::numbers::inv_sqrtpi, 1e-9));
  CHECK_THROWS_AS(il::probability_largest(Actions{1}, Actions{-1}, 0), std::invalid_argument);
}

TEST_CASE("a choice's arguments are checked, and it can be cancelled") {
  il::Rng rng{14};
  const Belief belief{bm::uniform{}, rng, few(50)};
  const auto choose = [&](const Actions& actions, const il::ChoiceOptions& options) {
    return il::best_action(belief, coin(), actions, rng, options);
  };
  CHECK_THROWS_WITH(choose({}, {}), mentions("actions must not be empty"));
  CHECK_THROWS_WITH(choose({1}, {.costs = {1, 2}}), mentions("costs"));
  CHECK_THROWS_WITH(choose({1}, {.costs = {0}}), mentions("positive"));
  CHECK_THROWS_WITH(choose({1}, {.samples = 1}), mentions("samples"));
  CHECK_THROWS_WITH(choose({1, 1}, {.max_evaluations = 5}), mentions("max_evaluations"));
  CHECK_THROWS_AS(choose({std::nan("")}, {}), std::domain_error);
  CHECK_THROWS_AS(choose({1}, {.progress = [](const il::Progress&) { return false; }}),
                  il::Cancelled);
}

}  // namespace planning_tests
