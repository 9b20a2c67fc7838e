// Which genes regulate which? After five plain measurements, each step picks one gene to knock out,
// or none (Zheng, Pacheco and Fisher 2018). A particle is a graph with its sufficient statistics.

#include <infolith/planning.hpp>

#include "gene_network/report.hpp"

namespace {

namespace il = infolith;
using genes::Edges;
using genes::Knockout;
using genes::Network;
using genes::Record;
using il::Index;
using Belief = il::ParticleBelief<Network>;

constexpr std::array<Index, 11> actions{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, genes::no_clamp};

/// The belief after the plain measurements.
Belief first_belief(genes::Cell& cell, Index particles, il::Rng& rng) {
  const auto rewire = [](const Network& network, il::Rng& engine) {
    return network.neighbour(engine);
  };
  Belief belief{il::with_move(genes::UniformPrior{}, il::metropolis_move(rewire, 100)),
                rng,
                {.particles = particles}};
  for (int step = 0; step < 5; ++step) {
    belief.update(Knockout{}, genes::no_clamp, cell.measure(genes::no_clamp), rng);
  }
  return belief;
}

Edges edge_probabilities(const Belief& belief) {
  return belief.mean([](const Network& network) { return genes::edges_of(network.graph()); });
}

template <class Choose>
Record one_set(Index steps, il::Rng& rng, const Choose& choose) {
  genes::Cell cell(il::Rng{rng()});
  Belief belief = first_belief(cell, 128, rng);
  Record record(steps);
  for (Index step = 0; step < steps; ++step) {
    const Index gene = choose(belief);
    belief.update(Knockout{}, gene, cell.measure(gene), rng);
    record.add(step, gene, edge_probabilities(belief), cell.graph());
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

Record paper(Index steps, il::Rng rng, il::Average average) {
  genes::Cell cell(il::Rng{rng()});
  genes::Cell twin = cell;  // gives the second set the same plain measurements
  Belief outer = first_belief(cell, 64, rng);
  Belief inner = first_belief(twin, 64, rng);
  Record record(steps);
  for (Index step = 0; step < steps; ++step) {
    const Index gene = il::nested_best_action(outer, inner, Knockout{}, actions, rng,
                                              {.average = average, .inner_average = average})
                           .index;
    const genes::Levels levels = cell.measure(gene);
    outer.update(Knockout{}, gene, levels, rng);
    inner.update(Knockout{}, gene, levels, rng);
    record.add(step, gene, (edge_probabilities(outer) + edge_probabilities(inner)) / 2,
               cell.graph());
  }
  return record;
}

}  // namespace

int main(int argc, char** argv) {
  const auto paper_with = [](il::Average average) {
    return [=](Index steps, il::Rng rng) { return paper(steps, rng, average); };
  };
  return programs::run([&] {
    genes::compare(argc, argv,
                   {{"infolith", ours},
                    {"Catoni", paper_with(il::Average::catoni)},
                    {"sample mean", paper_with(il::Average::sample_mean)},
                    {"random", random_genes}});
  });
}
