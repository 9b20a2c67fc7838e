// Says what to measure next, given a table of scenarios and the readings so far.

#include <infolith/planning.hpp>

#include "next_experiment/command_line.hpp"

namespace {

namespace il = infolith;
using namespace next_experiment;

/// Readings differ in their noise, so the model works in units of it.
auto sensor_of(const Problem& problem) {
  return il::gaussian_likelihood(
      [model = problem.scenarios.model()](Index row, const Measurement& measurement) {
        return model(row, measurement.column) / measurement.noise;
      },
      1.0);
}

template <class Belief>
void plan(const Belief& belief, const Problem& problem, Index count, Advice& advice, il::Rng& rng) {
  const auto sensor = sensor_of(problem);
  const il::ProgressCallback progress = progress_bar();
  const bool many = problem.candidates.size() > 50;  // a few are all worth a precise estimate
  advice.choice = il::best_action(belief, sensor, problem.candidates, rng,
                                  {.race = many, .progress = progress});
  if (count > 1) {
    advice.batch = il::best_batch(belief, sensor, problem.candidates, rng,
                                  {.count = count, .progress = progress});
  }
}

Advice advise(const Problem& problem, const Settings& settings) {
  il::Rng rng{static_cast<std::uint64_t>(settings.seed)};
  il::ParticleBelief belief{problem.scenarios, rng};
  for (const Reading& reading : problem.readings) {
    const double value = reading.value / reading.measurement.noise;
    if (belief.update(sensor_of(problem), reading.measurement, value, rng).surprising) {
      warn("{}: no likely scenario comes near this reading; check it, its unit and the noise",
           reading.place);
    }
  }

  Advice advice{.probabilities = belief.weights()};
  if (problem.target) {
    const auto target = [&](Index row) { return at(problem.target->codes, row); };
    plan(il::with_target(belief, target), problem, settings.count, advice, rng);
  } else {
    plan(belief, problem, settings.count, advice, rng);
  }
  return advice;
}

}  // namespace

int main(int argc, char** argv) {
  return run([&] {
    const Settings settings = read_settings(argc, argv);
    const Problem problem = read_problem(settings);
    print_advice(settings, problem, advise(problem, settings));
  });
}
