// Which genes regulate which? After five plain measurements, each step picks one gene to knock out,
// or none (Zheng, Pacheco and Fisher 2018). A particle is a graph with its sufficient statistics.

#include <infolith/planning.hpp>

#include "gene_network/report.hpp"

namespace {

namespace il = infolith;
using namespace genes;
using Belief = il::ParticleBelief<Network>;

constexpr std::array<Index, 11> actions{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, no_clamp};

/// The belief after the plain measurements.
Belief first_belief(Cell& cell, Index particles, il::Rng& rng) {
  const auto rewire = [](const Network& network, il::Rng& engine) {
    return network.neighbour(engine);
  };
  Belief belief{il::with_move(UniformPrior{}, il::metropolis_move(rewire, 100)),
                rng,
                {.particles = particles}};
  for (int step = 0; step < 5; ++step) {
    belief.update(Knockout{}, no_clamp, cell.measure(no_clamp), rng);
  }
  return belief;
}

Edges edge_probabilities(const Belief& belief) {
  return belief.mean([](const Network& network) { return edges_of(network.graph()); });
}

template <class Choose>
Record one_set(Index steps, il::Rng& rng, const Choose& choose) {
  Cell cell(il::Rng{rng()});
  Belief belief = first_belief(cell, 128, rng);
  Record record(steps, 4);
  for (Index step = 0; step < steps; ++step) {
    const Index gene = choose(belief);
    belief.update(Knockout{}, gene, cell.measure(gene), rng);
    record.row(step) = scores(gene, edge_probabilities(belief), cell.graph());
  }
  return record;
}

Record ours(Index steps, il::Rng rng) {
  return one_set(steps, rng, [&](const Belief& belief) {
    return il::best_action(belief, Knockout{}, actions, rng, {.samples = 128}).index;
  });
}

Record random_genes(Index steps, il::Rng rng) {
  return one_set(steps, rng, [&](const Belief&) { return rng.below(std::ssize(actions)); });
}

Record paper(il::Average average, Index steps, il::Rng rng) {
  Cell cell(il::Rng{rng()});
  Cell twin = cell;  // gives the second set the same plain measurements
  Belief outer = first_belief(cell, 64, rng);
  Belief inner = first_belief(twin, 64, rng);
  Record record(steps, 4);
  for (Index step = 0; step < steps; ++step) {
    const Index gene = il::nested_best_action(outer, inner, Knockout{}, actions, rng,
                                              {.average = average, .inner_average = average})
                           .index;
    const Levels levels = cell.measure(gene);
    outer.update(Knockout{}, gene, levels, rng);
    inner.update(Knockout{}, gene, levels, rng);
    const Edges both = (edge_probabilities(outer) + edge_probabilities(inner)) / 2;
    record.row(step) = scores(gene, both, cell.graph());
  }
  return record;
}

}  // namespace

int main(int argc, char** argv) {
  return programs::run([&] {
    compare(argc, argv,
            {{"infolith", ours},
             {"Catoni", std::bind_front(paper, il::Average::catoni)},
             {"sample mean", std::bind_front(paper, il::Average::sample_mean)},
             {"random", random_genes}});
  });
}
