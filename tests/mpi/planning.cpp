#include <atomic>
#include <vector>

#include <boost/math/distributions/uniform.hpp>

#include <infolith/planning.hpp>

#include "mpi/world.hpp"
#include "support/catch.hpp"

namespace infolith::test {

TEST_CASE("a planning loop has the serial run's bits, and each model call runs on one rank") {
  std::atomic<int> calls = 0;
  std::atomic<bool> fails = false;
  const auto model = [&](double x, double action) {
    ++calls;
    return fails && x > 0.9 ? throw std::runtime_error("the simulator failed") : x * action;
  };
  const auto sensor = gaussian_likelihood(model, 0.05);
  const std::vector<double> actions{0.2, 0.9, 1};
  const auto run = [&](const Executor& executor) {
    Rng rng{1};
    ParticleBelief belief{boost::math::uniform{}, rng, {.particles = 64, .executor = executor}};
    fails = true;
    CHECK_THROWS_WITH(belief.update(sensor, 1.0, 0.5, rng), mentions("the simulator failed"));
    fails = false;
    calls = 0;
    const ChoiceOptions options{.samples = 64, .executor = executor};
    const Choice first = best_action(belief, sensor, actions, rng, options);
    CHECK(belief.update(sensor, 1.0, 0.5, rng).resamplings > 0);
    Planner planner{belief, sensor, actions, options};
    const Choice second = planner.choose(belief, rng);
    planner.update(belief, second.index, 0.55, rng);
    const Batch batch =
        best_batch(belief, sensor, actions, rng, {.count = 2, .samples = 32, .executor = executor});
    std::vector<double> results = belief.points();
    results.insert(results.end(), {first.probability_best, first.estimates[0].information,
                                   second.expected_loss, belief.log_evidence(), batch.information});
    return results;
  };
  const std::vector<double> serial = run(Executor::serial());
  const int serial_calls = calls;
  CHECK(run(world().executor) == serial);
  CHECK(World::sum(calls) == serial_calls);
}

TEST_CASE("searches in a box and roll-outs have the serial run's bits, and ranks share roll-outs") {
  const boost::math::uniform prior{0.1, 2};
  const auto decay = [](double rate, double time) { return std::exp(-rate * time); };
  const auto sensor = gaussian_likelihood(decay, 0.1);
  std::atomic<int> choices = 0;
  const auto policy = [&](const auto& now, Rng&) {
    ++choices;
    return 1 / now.belief.mean();
  };
  const auto run = [&](const Executor& executor) {
    Rng rng{3};
    choices = 0;
    std::vector<double> results = policy_information<double>(prior, sensor, policy, rng,
                                                             {.steps = 2,
                                                              .rollouts = 12,
                                                              .inner = 64,
                                                              .belief = {.particles = 64},
                                                              .executor = executor})
                                      .by_rollout;
    const auto next =
        best_action_in_box(prior, sensor, 0.0, 9.0, rng, {.samples = 64, .executor = executor});
    const auto design = best_design_in_box(prior, sensor, 0.0, 9.0, rng,
                                           {.count = 2, .tolerance = 0.2, .executor = executor});
    results.insert(results.end(), {next.action, next.information, design.actions[0],
                                   design.actions[1], design.information});
    return results;
  };
  const std::vector<double> serial = run(Executor::serial());
  CHECK(run(world().executor) == serial);
  CHECK(World::sum(choices) == 24);
}

TEST_CASE("plans and updates from a simulator have the serial run's bits") {
  const auto noisy =
      simulator([](double x, double gain, Rng& rng) { return x * gain + rng.normal(); });
  const auto run = [&](const Executor& executor) {
    Rng rng{3};
    ParticleBelief belief{
        boost::math::uniform{}, rng, {.particles = 64, .executor = executor, .simulations = 200}};
    belief.update(noisy, 4.0, 1.0, rng);
    const std::vector<double> gains{1, 5, 9};
    return std::vector{
        belief.mean(),
        best_action(belief, noisy, gains, rng, {.samples = 200, .executor = executor})
            .estimates[1]
            .information,
        best_batch(belief, noisy, gains, rng, {.count = 2, .samples = 200, .executor = executor})
            .information};
  };
  CHECK(run(world().executor) == run(Executor::serial()));
}

TEST_CASE("a refit has the serial run's bits") {
  const auto power = [](double x, int order) { return order == 2 ? x * x : x; };
  const auto run = [&](const Executor& executor) {
    Rng rng{2};
    ParticleBelief belief{
        boost::math::uniform{-2, 2}, rng, {.particles = 64, .executor = executor}};
    belief.update(gaussian_likelihood(power, 0.3), 1, 1.0, rng);
    belief.update(gaussian_likelihood(power, 0.01), 2, 1.0, rng);
    CHECK(belief.update(gaussian_likelihood(power, 0.05), 1, -1.0, rng).refitted);
    return belief.points();
  };
  CHECK(run(world().executor) == run(Executor::serial()));
}

}  // namespace infolith::test
