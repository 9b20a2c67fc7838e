#include <atomic>

#include "planning/models.hpp"
#include "support/quadrature.hpp"

namespace planning_tests {

TEST_CASE("the best action in a box is found on the higher of two hills, or at an edge") {
  il::Rng rng{1};
  const Belief belief{bm::normal{}, rng, few(1000)};
  const Curve hills = [](double x, double d) {
    return x * (std::exp(-(d - 2) * (d - 2)) + 1.2 * std::exp(-8 * (d - 7) * (d - 7)));
  };
  const auto best = il::best_action_in_box(belief, sensor(0.5, hills), 0.0, 10.0, rng);
  CHECK_THAT(best.action, WithinAbs(7, 0.02));
  CHECK_THAT(best.information, WithinAbs(normal_information(2.4), 4 * best.standard_error));
  CHECK(il::best_action_in_box(belief, sensor(0.5), -1.0, 3.0, rng).action == 3);
  CHECK_THROWS_WITH(il::best_action_in_box(belief, sensor(1), 1.0, 0.0, rng), mentions("lower"));
}

TEST_CASE("a box may have several sides, of any length") {
  il::Rng rng{2};
  const auto ridge = il::bernoulli_likelihood([](double x, const VectorXd& d) {
    const double along = d[0] / 1000 + d[1] - 1;
    const double across = d[0] / 1000 - d[1] + 0.2;
    return x * std::exp(-along * along - 20 * across * across) * d[2];
  });
  const VectorXd lower = Eigen::Vector3d(0, 0, 0.5);
  const VectorXd upper = Eigen::Vector3d(1000, 1, 0.5);
  const auto best =
      il::best_action_in_box(Belief{bm::uniform{}, rng, few(200)}, ridge, lower, upper, rng);
  CHECK_THAT(best.action[0], WithinAbs(400, 20));
  CHECK_THAT(best.action[1], WithinAbs(0.6, 0.02));
  CHECK(best.action[2] == 0.5);
}

TEST_CASE("a peak is found however narrow the belief has become") {
  for (const double width : {1e-2, 1e-5, 1e-9}) {
    CAPTURE(width);
    il::Rng rng{3};
    const Belief threshold{bm::normal{0.637, width}, rng, few(500)};
    // The threshold is no coordinate of the box, and a question splits the belief at its median.
    const Curve above = [](double x, double dose) { return dose > 40 * x + 3 ? 1.0 : 0.0; };
    const auto split = il::best_action_in_box(threshold, coin(above), 0.0, 100.0, rng);
    CHECK_THAT((split.action - 3) / 40, WithinAbs(0.637, 0.4 * width));
    CHECK_THAT(split.information, WithinAbs(std::log(2), 0.05));

    // A line is steepest one width from its centre, and the rest of the box says nothing.
    const Curve line = [=](double x, double d) {
      return std::exp(-std::pow((d - x) / width, 2) / 200);
    };
    const auto flank = il::best_action_in_box(threshold, sensor(0.01, line), -50.0, 50.0, rng);
    CHECK_THAT(std::abs(flank.action - 0.637) / width, WithinAbs(10, 2));
  }
}

TEST_CASE("one normal output is valued as a plain quadrature values it") {
  const auto check_curve = [](const auto& likelihood, double truth) {
    check_mean(
        collect(
            12,
            [&](Index seed) {
              il::Rng rng = il::Rng::stream(4, seed);
              return il::best_action_in_box(bm::normal{}, likelihood, 1.0, 1.0, rng).information;
            }),
        truth);
  };
  const std::vector<Curve> curves{[](double x, double) { return 0.3 * x; },
                                  [](double x, double) { return 8 * x * x; },
                                  [](double x, double) { return 20 * std::sin(3 * x); }};
  for (const Curve& curve : curves) {
    check_curve(sensor(1, curve),
                il::test::curve_information([&](double z) { return curve(z, 1); }));
  }
  check_curve(il::censored_likelihood(sensor(1, curves[1]), 2, 9),
              il::test::censored_information([&](double z) { return curves[1](z, 1); }, 2, 9));
  const Curve decay = [](double x, double) { return std::exp(-2 * x); };
  check_curve(il::gaussian_likelihood(decay, [](double level) { return 0.1 * level; }),
              il::test::proportional_information([&](double z) { return decay(z, 1); }, 0.1));
}

/// x times a gain that depends on the action, which is so the best where the gain is greatest.
inline auto amplifier(std::function<double(const VectorXd&)> gain) {
  return reader(1, [gain = std::move(gain)](auto& x, auto& action) { return x[0] * gain(action); });
}

TEST_CASE("a box may have logarithmic sides and whole numbers") {
  il::Rng rng{5};
  const auto tuned = amplifier([](const VectorXd& a) {
    REQUIRE(a[1] == std::round(a[1]));
    return 3 * std::exp(-std::pow(std::log(a[0] / 3e-6), 2) - std::pow((a[1] - 17.3) / 9, 2));
  });
  const auto best = il::best_action_in_box(
      normal_prior(VectorXd::Ones(1)), tuned, pair(1e-9, 0.5), pair(1e3, 60), rng,
      {.executor = il::Executor::serial(), .log_scaled = {0}, .whole = {1}});
  CHECK_THAT(best.action[0], WithinRel(3e-6, 0.1));
  CHECK(best.action[1] == 17);
}

TEST_CASE("the model runs at feasible actions only, and the best may lie on their border") {
  il::Rng rng{6};
  std::atomic<int> outside = 0;
  const auto in_disc = [](const VectorXd& a) { return a.norm() <= 1; };
  const auto slanted = amplifier([&](const VectorXd& a) {
    outside += in_disc(a) ? 0 : 1;
    return 3 * a[0] + 4 * a[1];
  });
  const auto best = il::best_action_in_box(normal_prior(VectorXd::Ones(1)), slanted, pair(0, 0),
                                           pair(2, 2), rng, {.feasible = in_disc});
  CHECK(outside == 0);
  CHECK(3 * best.action[0] + 4 * best.action[1] > 4.95);
}

TEST_CASE("a guess leads to a peak that nothing hints at, and a budget is kept") {
  il::Rng rng{7};
  std::atomic<Index> calls = 0;
  const Curve needle = [&](double x, double d) {
    ++calls;
    return x * (0.1 * std::sin(d) + 5 * std::exp(-std::pow((d - 731.25) / 1e-3, 2)));
  };
  for (const Index budget : {1000, 20'000}) {
    calls = 0;
    const auto best = il::best_action_in_box(bm::normal{}, sensor(1, needle), 0.0, 1000.0, rng,
                                             {.guesses = {731.2504}, .max_evaluations = budget});
    CHECK_THAT(best.action, WithinAbs(731.25, 5e-4));
    CHECK(best.evaluations <= budget);
    CHECK(calls <= budget);
  }
}

/// Checks that the reports of `call(progress)` rise once from 0 to 1, and that it can be cancelled.
inline void check_steady_progress(const std::function<void(il::ProgressCallback)>& call) {
  std::vector<double> shares;
  call([&](const il::Progress& now) {
    shares.push_back(static_cast<double>(now.done) / static_cast<double>(now.total));
    return true;
  });
  REQUIRE(shares.size() > 2);
  CHECK(std::is_sorted(shares.begin(), shares.end()));
  CHECK(shares.front() < 0.1);
  CHECK(shares.back() == 1);
  CHECK_THROWS_AS(call([](const il::Progress& now) { return 2 * now.done < now.total; }),
                  il::Cancelled);
}

TEST_CASE("the progress of a search in a box runs once from 0 to 1") {
  il::Rng rng{8};
  const auto decay = sensor(0.1, [](double x, double time) { return std::exp(-x * time); });
  check_steady_progress([&](il::ProgressCallback progress) {
    std::ignore = il::best_action_in_box(bm::uniform{}, decay, 0.0, 9.0, rng,
                                         {.progress = std::move(progress)});
  });
  check_steady_progress([&](il::ProgressCallback progress) {
    std::ignore = il::best_design_in_box(bm::uniform{}, decay, 0.0, 9.0, rng,
                                         {.count = 2, .progress = std::move(progress)});
  });
}

TEST_CASE("a search in a box has the same bits on any number of threads") {
  const auto run = [](const il::Executor& executor) {
    il::Rng rng{9};
    const auto best = il::best_action_in_box(normal_prior(pair(1, 2)), reader(1), pair(-1, -1),
                                             pair(1, 0.5), rng, {.executor = executor});
    return std::vector{best.action[0], best.action[1], best.information};
  };
  CHECK(run(il::Executor{}) == run(il::Executor::serial()));
}

TEST_CASE("a box that holds no action is refused with the cause") {
  il::Rng rng{10};
  const auto search = [&](double lower, double upper, const il::BoxOptions& options) {
    return il::best_action_in_box(bm::normal{}, sensor(1), lower, upper, rng, options);
  };
  CHECK_THROWS_WITH(search(2, 1, {}), mentions("the box is empty"));
  CHECK_THROWS_WITH(search(1.2, 1.8, {.whole = {0}}), mentions("no whole number"));
  CHECK_THROWS_WITH(search(0, 1, {.feasible = [](double) { return false; }}),
                    mentions("no action in the box passes"));
  CHECK_THROWS_WITH(search(0, 1, {.log_scaled = {0}}), mentions("lower must be positive"));
  CHECK_THROWS_WITH(search(0, 1, {.whole = {1}}), mentions("whole"));
  CHECK_THROWS_WITH(search(0, infinity, {}), mentions("upper"));
  CHECK_THROWS_WITH(search(0, 1, {.guesses = {pair(0, 0)}}), mentions("guess"));
  CHECK_THROWS_WITH(search(0, 1, {.max_evaluations = 5}), mentions("max_evaluations"));
}

TEST_CASE("a search slides along a slanted border to its best corner") {
  const auto gain = il::gaussian_likelihood(
      Surface{[](auto& x, auto& a) { return x[0] * std::exp(5 * a[0] - 2); }}, 1.0);
  const auto within_budget = [](const VectorXd& a) { return a.sum() <= 1; };
  for (const Index size : {3, 6, 8}) {
    CAPTURE(size);
    il::Rng rng = il::Rng::stream(1, size);
    const auto best =
        il::best_action_in_box(normal_prior(VectorXd::Ones(1)), gain, VectorXd::Zero(size).eval(),
                               VectorXd::Ones(size).eval(), rng, {.feasible = within_budget});
    CHECK(within_budget(best.action));
    CHECK(best.action[0] > 0.99);
  }
}

TEST_CASE("a search finds one good whole number, a feasible island and a rare part of the prior") {
  const auto with_mean = [](double (*mean)(double, double)) {
    return il::gaussian_likelihood(mean, 1.0);
  };
  const auto one_good = with_mean([](double x, double a) { return a == 217 ? 5 * x : x; });
  const auto linear = with_mean([](double x, double a) { return a * x; });
  const auto rare =
      with_mean([](double x, double a) { return x < 0.004 ? 100 * a : 0.1 * (1 - a) * x; });
  const auto island = [](double a) { return a < 5 || (a > 9 && a < 9.2); };
  for (Index seed = 0; seed < 8; ++seed) {
    CAPTURE(seed);
    il::Rng rng = il::Rng::stream(2, seed);
    CHECK(il::best_action_in_box(bm::normal{}, one_good, 1.0, 365.0, rng, {.whole = {0}}).action ==
          217);
    CHECK(
        il::best_action_in_box(bm::normal{}, linear, 0.0, 10.0, rng, {.feasible = island}).action >
        9);
    CHECK(il::best_action_in_box(bm::uniform{}, rare, 0.0, 1.0, rng).action > 0.03);
    CHECK(il::best_action_in_box(bm::normal{}, linear, 0.0, 1e9, rng).action > 0.9e9);
  }
}

}  // namespace planning_tests
