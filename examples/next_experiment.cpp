// Says what to measure next, given a table of scenarios and the readings so far.

#include <set>

#include <Eigen/Cholesky>

#include <infolith/planning.hpp>

#include "next_experiment/command_line.hpp"

namespace {

namespace il = infolith;
using namespace next_experiment;
using Belief = il::ParticleBelief<Index>;

/// Readings differ in their noise, so the model works in units of it.
auto sensor_of(const Problem& problem) {
  return il::gaussian_likelihood(
      [model = problem.scenarios.model()](Index row, const Measurement& measurement) {
        return model(row, measurement.column) / measurement.noise;
      },
      1.0);
}

template <class About, class Likelihood>
void plan(const About& belief, const Likelihood& sensor, const Problem& problem, Index count,
          Advice& advice, il::Rng& rng) {
  const il::ProgressCallback progress = progress_bar();
  const bool many = problem.candidates.size() > 50;  // a few are all worth a precise estimate
  advice.choice = il::best_action(belief, sensor, problem.candidates, rng,
                                  {.race = many, .progress = progress});
  if (count > 1) {
    advice.batch = il::best_batch(belief, sensor, problem.candidates, rng,
                                  {.count = count, .progress = progress});
  }
}

/// The rows given the readings. Each reading's noise is widened by `blur` times its column's
/// spread.
Belief belief_with(double blur, const Problem& problem, il::Rng& rng,
                   std::vector<std::string>& surprises) {
  Belief belief{problem.scenarios, rng};
  surprises.clear();
  for (const Reading& reading : problem.readings) {
    const auto column = problem.scenarios.predictions().col(reading.measurement.column).array();
    const double spread = std::sqrt((column - column.mean()).square().mean());
    Measurement widened = reading.measurement;
    widened.noise = std::hypot(widened.noise, blur * (spread > 0 ? spread : 1));
    if (belief.update(sensor_of(problem), widened, reading.value / widened.noise, rng).surprising) {
      surprises.push_back(reading.place);
    }
  }
  return belief;
}

/// Rows that include their noise never match a reading, so those near the readings stand in: as
/// near as leaves enough of them.
Belief belief_of(const Problem& problem, il::Rng& rng) {
  constexpr double least_blur = 0.01;
  constexpr double most_blur = 100;
  const double rows = 1 / problem.scenarios.weights().squaredNorm();
  const double enough = std::min(std::max(std::pow(rows, 0.75), 1.5 * least_runs), 0.99 * rows);
  std::vector<std::string> surprises;
  double blur = problem.includes_noise ? least_blur : 0;
  Belief belief = belief_with(blur, problem, rng, surprises);
  while (blur > 0 && blur < most_blur && belief.effective_size() < enough) {
    belief = belief_with(blur *= 1.2, problem, rng, surprises);
  }
  if (blur > 0 && !problem.readings.empty()) {
    note(
        "the advice is approximate: it rests on the rows within about {:.2g} standard deviations "
        "of the readings",
        blur);
  }
  for (const std::string& place : surprises) {
    warn("{}: no likely scenario comes near this reading; check it, its unit and the noise", place);
  }
  return belief;
}

/// Moves each row's values to where they would be had it matched the readings exactly, by a linear
/// fit among the rows near them (Beaumont, Zhang and Balding 2002). Columns of a few values stay.
void adjust_to_readings(const Problem& problem, const Eigen::VectorXd& weights,
                        Eigen::MatrixXd& values) {
  const Index read = std::ssize(problem.readings);
  Eigen::MatrixXd misses = Eigen::MatrixXd::Ones(values.rows(), read + 1);
  for (Index k = 0; k < read; ++k) {
    const Reading& reading = at(problem.readings, k);
    misses.col(k) =
        problem.scenarios.predictions().col(reading.measurement.column).array() - reading.value;
  }
  const Eigen::MatrixXd weighted = weights.asDiagonal() * misses;
  const Eigen::LDLT<Eigen::MatrixXd> fit(weighted.transpose() * misses);
  for (auto column : values.colwise()) {
    if (std::ssize(std::set(column.begin(), column.end())) > few_values) {
      const Eigen::VectorXd slopes = fit.solve(weighted.transpose() * column);
      column -= misses.leftCols(read) * slopes.head(read);
    }
  }
}

/// For rows that already include their noise.
void plan_from_runs(const Belief& belief, const Problem& problem, Targets targets, Index count,
                    Advice& advice, il::Rng& rng) {
  Eigen::MatrixXd runs = problem.scenarios.predictions();
  if (!problem.readings.empty()) {
    adjust_to_readings(problem, belief.weights(), runs);
    adjust_to_readings(problem, belief.weights(), targets.values);
  }
  const auto entry = il::simulator([&](Index row, const Measurement& measurement, il::Rng&) {
    return runs(row, measurement.column);
  });
  targets.learn(belief, true,
                [&](const auto& about) { plan(about, entry, problem, count, advice, rng); });
}

Advice advise(const Problem& problem, const Settings& settings) {
  il::Rng rng{static_cast<std::uint64_t>(settings.seed)};
  const Belief belief = belief_of(problem, rng);
  Advice advice{.probabilities = belief.weights()};
  const auto with_noise = [&](const auto& about) {
    plan(about, sensor_of(problem), problem, settings.count, advice, rng);
  };
  if (!problem.targets) {
    with_noise(belief);
  } else if (problem.includes_noise) {
    plan_from_runs(belief, problem, *problem.targets, settings.count, advice, rng);
  } else {
    Targets targets = *problem.targets;
    if (targets.are_numbers && targets.names.size() == 1 && belief.effective_size() < least_runs) {
      warn(
          "too few rows are left to be a sample, so learning the target is nearly learning the "
          "scenario");
      targets.are_numbers = false;
    }
    targets.learn(belief, settings.sample, with_noise);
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
