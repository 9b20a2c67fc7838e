#include <vector>

#include <infolith/information.hpp>

#include "mpi/world.hpp"
#include "support/catch.hpp"

namespace infolith::test {

TEST_CASE("information has the serial run's bits, and each model call runs on one rank") {
  int calls = 0;
  const auto sensor = gaussian_likelihood(
      [&](const Eigen::VectorXd& x, double action) {
        ++calls;
        return x.sum() * action;
      },
      0.3);
  const MultivariateNormal prior(Eigen::Vector2d::Zero(), Eigen::Matrix2d::Identity());
  const Route route = GENERATE(Route::grid, Route::nested, Route::multilevel, Route::laplace);
  const auto run = [&](const Executor& executor) {
    Rng rng{1};
    calls = 0;
    const auto fixed = nested_information(prior, sensor, 1.0, rng,
                                          {.outer = 200, .inner = 100, .executor = executor});
    const auto adaptive = mutual_information(
        prior, sensor, 1.0, rng, {.tolerance = 0.4, .route = route, .executor = executor});
    return std::vector{fixed.value, fixed.upper, adaptive.value, adaptive.upper,
                       static_cast<double>(adaptive.evaluations)};
  };
  const std::vector<double> serial = run(Executor::serial());
  const int serial_calls = calls;
  CHECK(serial_calls == 300 + serial.back());
  CHECK(run(world().executor) == serial);
  CHECK(World::sum(calls) == serial_calls);
}

}  // namespace infolith::test
