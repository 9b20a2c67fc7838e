#include "planning/models.hpp"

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

TEST_CASE("a batch avoids redundant actions, and its bound holds") {
  il::Rng rng{3};
  const VectorBelief belief{normal_prior(pair(1, 1)), rng, few(1000)};
  const std::vector<VectorXd> actions{pair(1.5, 0), pair(1.3, 0), pair(0, 1), pair(0.1, 0.1)};
  const il::Batch batch =
      il::best_batch(belief, projector(0.5), actions, rng, {.count = 2, .samples = 1000});
  const double best = normal_information(3) + normal_information(2);
  CHECK(batch.indices == std::vector<Index>{0, 2});
  CHECK_THAT(batch.information, WithinAbs(best, 4 * batch.standard_error));
  CHECK_THAT(batch.gains[0] + batch.gains[1], WithinAbs(batch.information, 1e-12));
  CHECK(batch.upper_bound.value_or(0) > best - 4 * batch.standard_error);
  CHECK(batch.upper_bound.value_or(infinity) < 1.2 * best);

  const auto second = il::with_target(belief, [](const VectorXd& x) { return x[1]; });
  const il::Batch aimed =
      il::best_batch(second, projector(0.5), actions, rng, {.count = 1, .samples = 500});
  CHECK(aimed.indices == std::vector<Index>{2});
  CHECK(!aimed.upper_bound);
}

TEST_CASE("a batch may repeat an action") {
  il::Rng rng{4};
  const Belief belief{il::Ensemble<double>({0.2, 0.8}), rng};
  const Actions actions{0.1, 1};
  const il::Batch batch =
      il::best_batch(belief, coin(), actions, rng, {.count = 2, .repeats = true});
  CHECK(batch.indices == std::vector<Index>{1, 1});
  const double joint = -2 * (0.34 * std::log(0.34) + 0.16 * std::log(0.16));
  CHECK_THAT(batch.information, WithinAbs(joint - 2 * binary_entropy(0.2), 1e-9));  // by symmetry
  CHECK(il::best_batch(belief, coin(), actions, rng, {.count = 2}).indices ==
        std::vector<Index>{1, 0});
  CHECK_THROWS_WITH(il::best_batch(belief, coin(), actions, rng, {.count = 3}), mentions("count"));
}

TEST_CASE("a batch that tells the particles apart gives no bound") {
  il::Rng rng{5};
  const il::Batch batch = il::best_batch(Belief{bm::normal{}, rng, few(50)}, sensor(1e-4),
                                         Actions{1, 2}, rng, {.count = 2, .samples = 100});
  CHECK((batch.saturated && !batch.upper_bound));
}

}  // namespace planning_tests
