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

}  // namespace planning_tests
