#pragma once

// A directed acyclic graph of genes as a latent that carries its sufficient statistics.

#include <array>
#include <memory>
#include <numeric>
#include <optional>
#include <utility>

#include "gene_network/regression.hpp"

namespace genes {

/// Each gene's parents.
using Graph = Eigen::Vector<GeneSet, gene_count>;
using Order = Eigen::Vector<Index, gene_count>;

/// The genes with parents first, or nothing if the graph has a cycle.
[[nodiscard]] inline std::optional<Order> causal_order(const Graph& parents) {
  Order order;
  GeneSet placed = 0;
  for (Index count = 0, before = -1; count < gene_count;) {
    if (std::exchange(before, count) == count) {
      return std::nullopt;
    }
    for (Index gene = 0; gene < gene_count; ++gene) {
      if ((placed & only(gene)) == 0 && (parents[gene] & ~placed) == 0) {
        placed |= only(gene);
        order[count++] = gene;
      }
    }
  }
  return order;
}

/// Gives a random pair of genes one of its two other states: an edge either way, or none. A cycle
/// leaves the graph as it was, so the proposal is symmetric.
[[nodiscard]] inline Graph rewired(const Graph& graph, Rng& rng) {
  const Index from = rng.below(gene_count);
  const Index to = (from + 1 + rng.below(gene_count - 1)) % gene_count;
  Graph next = graph;
  next[from] &= ~only(to);
  next[to] ^= only(from);
  return causal_order(next) ? next : graph;
}

class Network {
  using Scatters = std::array<Scatter, gene_count>;

 public:
  explicit Network(const Graph& graph, Scatters scatters = {})
      : graph_(graph), scatters_(std::make_shared<const Scatters>(std::move(scatters))) {
    for (Index gene = 0; gene < gene_count; ++gene) {
      refit(gene);
    }
  }

  [[nodiscard]] const Graph& graph() const { return graph_; }
  [[nodiscard]] const Regression& regression(Index gene) const { return *fits_[slot(gene)]; }

  /// Of all that it has absorbed.
  [[nodiscard]] double log_evidence() const {
    return std::accumulate(fits_.begin(), fits_.end(), 0.0,
                           [](double sum, const auto& fit) { return sum + fit->log_evidence(); });
  }

  /// The same statistics under a neighbouring graph.
  [[nodiscard]] Network neighbour(Rng& rng) const {
    Network next = *this;
    next.graph_ = rewired(graph_, rng);
    for (Index gene = 0; gene < gene_count; ++gene) {
      if (next.graph_[gene] != graph_[gene]) {
        next.refit(gene);
      }
    }
    return next;
  }

  [[nodiscard]] Network after(const Levels& levels, Index clamped) const {
    Scatters scatters = *scatters_;
    for (Index gene = 0; gene < gene_count; ++gene) {
      if (gene != clamped) {
        scatters[slot(gene)].add(levels);
      }
    }
    return Network(graph_, std::move(scatters));
  }

 private:
  static std::size_t slot(Index gene) { return static_cast<std::size_t>(gene); }

  void refit(Index gene) {
    fits_[slot(gene)] =
        std::make_shared<const Regression>((*scatters_)[slot(gene)], gene, graph_[gene]);
  }

  Graph graph_;
  std::shared_ptr<const Scatters> scatters_;
  std::array<std::shared_ptr<const Regression>, gene_count> fits_;
};

/// All acyclic graphs are equally likely. A long walk among them gives a draw.
struct UniformPrior {
  [[nodiscard]] static Network sample(Rng& rng) {
    Graph graph = Graph::Zero();
    for (int step = 0; step < 2000; ++step) {
      graph = rewired(graph, rng);
    }
    return Network(graph);
  }

  [[nodiscard]] static double log_density(const Network& /*network*/) { return 0; }
};

/// `level(gene, levels so far)` for each gene but the clamped one, parents first.
template <class Level>
[[nodiscard]] Levels propagate(const Graph& graph, Index clamped, const Level& level) {
  Levels levels = Levels::Zero();
  const Order order = causal_order(graph).value();
  for (const Index gene : order) {
    levels[gene] = gene == clamped ? 0 : level(gene, levels);
  }
  return levels;
}

/// Clamps one gene, or none, and measures all.
struct Knockout {
  [[nodiscard]] static Levels sample(const Network& network, Index clamped, Rng& rng) {
    return propagate(network.graph(), clamped, [&](Index gene, const Levels& levels) {
      return network.regression(gene).sample(levels, rng);
    });
  }

  [[nodiscard]] static double log_density(const Levels& levels, const Network& network,
                                          Index clamped) {
    double sum = 0;
    for (Index gene = 0; gene < gene_count; ++gene) {
      sum += gene == clamped ? 0 : network.regression(gene).log_density(levels);
    }
    return sum;
  }

  [[nodiscard]] static Network absorb(const Levels& levels, const Network& network, Index clamped) {
    return network.after(levels, clamped);
  }
};

/// 1 where the column's gene is a parent of the row's.
using Edges = Eigen::Matrix<double, gene_count, gene_count>;

[[nodiscard]] inline Edges edges_of(const Graph& graph) {
  return Edges::NullaryExpr(
      [&](Index to, Index from) { return (graph[to] & only(from)) != 0 ? 1.0 : 0.0; });
}

/// The true network, as read from the figure in Zheng, Pacheco and Fisher (2018).
class Cell {
 public:
  explicit Cell(Rng rng) : rng_(rng) {
    struct Edge {
      Index from;  // counted from 1
      Index to;
      double weight;
    };
    for (const Edge& edge : std::initializer_list<Edge>{{8, 7, -0.27},
                                                        {8, 3, 0.57},
                                                        {8, 5, 1},
                                                        {8, 10, -0.32},
                                                        {8, 9, 0.45},
                                                        {2, 9, 0.57},
                                                        {2, 10, 0.31},
                                                        {7, 3, 0.49},
                                                        {7, 4, 0.82},
                                                        {7, 6, -0.7},
                                                        {7, 1, 0.95},
                                                        {7, 10, 0.98},
                                                        {6, 10, 0.57},
                                                        {6, 5, -0.97},
                                                        {6, 1, 0.98},
                                                        {5, 1, -0.99},
                                                        {9, 1, -0.3}}) {
      graph_[edge.to - 1] |= only(edge.from - 1);
      weights_(edge.to - 1, edge.from - 1) = edge.weight;
    }
  }

  [[nodiscard]] const Graph& graph() const { return graph_; }

  [[nodiscard]] Levels measure(Index clamped) {
    const Levels means{1.7, 0.2, 0.25, 2.1, 1.1, 2.6, 1.1, 0.15, 1.35, 0.55};
    const Levels noise = Levels::NullaryExpr([&] { return std::sqrt(0.05) * rng_.normal(); });
    return propagate(graph_, clamped, [&](Index gene, const Levels& levels) {
      return means[gene] + weights_.row(gene).dot(levels - means) + noise[gene];
    });
  }

 private:
  Rng rng_;
  Graph graph_ = Graph::Zero();
  Edges weights_ = Edges::Zero();
};

}  // namespace genes
