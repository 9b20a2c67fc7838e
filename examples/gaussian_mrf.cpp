// Nodes of a Gaussian tree are visited in turn, and each step picks the direction along which to
// read one. Exact planning is possible here, so it shows what 100 particles lose (Zheng, Pacheco
// and Fisher 2018).

#include <algorithm>

#include <infolith/planning.hpp>

#include "gaussian_mrf/tree.hpp"
#include "support/experiment.hpp"

namespace {

namespace il = infolith;
using il::Index;
using mrf::Field;
using mrf::Probe;

auto sensor() {
  return il::gaussian_likelihood(
      [](const Field& x, const Probe& probe) { return x.col(probe.node).dot(probe.direction); },
      mrf::noise);
}

/// One simulated tree, and what has been read from it.
struct World {
  mrf::Tree tree;
  Field truth;
  il::Rng noise;
  mrf::Referee referee{tree};
  std::vector<mrf::Reading> readings;
  Eigen::ArrayXd gained;  ///< The true information after each step.

  World(Index steps, il::Rng& rng)
      : tree(rng), truth(tree.sample(rng)), noise(rng()), gained(steps) {}

  /// The tree with its own MCMC move, which knows the readings.
  [[nodiscard]] auto prior() const {
    return il::with_move(
        tree, [this](const Field& x, const il::Posterior<Field>& posterior, il::Rng& rng) {
          return tree.gibbs(x, readings, posterior.temperature(), rng);
        });
  }

  /// The nodes come in a fixed order that jumps about the tree.
  [[nodiscard]] const std::vector<Probe>& probes() const {
    return tree.probes(7 * std::ssize(readings) % mrf::node_count);
  }

  mrf::Reading read(Index choice) {
    const Probe probe = programs::at(probes(), choice);
    gained[std::ssize(readings)] = referee.record(probe);
    return readings.emplace_back(mrf::Reading{probe, sensor().sample(truth, probe, noise)});
  }
};

Eigen::ArrayXd ours(Index steps, il::Rng rng) {
  World world(steps, rng);
  il::ParticleBelief belief{world.prior(), rng, {.particles = 100}};
  for (Index step = 0; step < steps; ++step) {
    const il::Choice choice = il::best_action(belief, sensor(), world.probes(), rng);
    const mrf::Reading reading = world.read(choice.index);
    belief.update(sensor(), reading.probe, reading.value, rng);
  }
  return world.gained;
}

Eigen::ArrayXd paper(il::Average average, Index steps, il::Rng rng) {
  World world(steps, rng);
  const il::BeliefOptions options{.particles = 50, .resample_below = 0.3, .tempering = false};
  il::ParticleBelief outer{world.prior(), rng, options};
  il::ParticleBelief inner{world.prior(), rng, options};
  for (Index step = 0; step < steps; ++step) {
    const il::Choice choice =
        il::nested_best_action(outer, inner, sensor(), world.probes(), rng,
                               {.average = average, .inner_average = average});
    const mrf::Reading reading = world.read(choice.index);
    outer.update(sensor(), reading.probe, reading.value, rng);
    inner.update(sensor(), reading.probe, reading.value, rng);
  }
  return world.gained;
}

Eigen::ArrayXd exact(Index steps, il::Rng rng) {
  World world(steps, rng);
  const auto less_informative = [&](const Probe& a, const Probe& b) {
    return world.referee.information(a) < world.referee.information(b);
  };
  for (Index step = 0; step < steps; ++step) {
    const std::vector<Probe>& probes = world.probes();
    world.read(std::max_element(probes.begin(), probes.end(), less_informative) - probes.begin());
  }
  return world.gained;
}

Eigen::ArrayXd random_probes(Index steps, il::Rng rng) {
  World world(steps, rng);
  for (Index step = 0; step < steps; ++step) {
    world.read(rng.below(std::ssize(world.probes())));
  }
  return world.gained;
}

}  // namespace

int main(int argc, char** argv) {
  return programs::run([&] {
    const programs::Experiment experiment(
        argc, argv, "Chooses how to read each node of a Gaussian tree, beside exact planning.",
        {6, 25}, {100, 25}, 30);
    const auto gains =
        experiment.run({{"exact", exact},
                        {"infolith", ours},
                        {"Catoni", std::bind_front(paper, il::Average::catoni)},
                        {"sample mean", std::bind_front(paper, il::Average::sample_mean)},
                        {"random", random_probes}})[0];
    const auto cell = [&](const programs::Curves& curves, Index step) {
      const double nats = curves.mean()[step];
      return fmt::format("{:5.2f} {:5.1f}%", nats, 100 * nats / gains[0].mean()[step]);
    };
    experiment.print({{"", "Nats gained, and their share of exact planning's: mean", gains}}, cell);
  });
}
