#pragma once

// Differential evolution (Storn and Price 1997), drawn towards its best members as in JADE (Zhang
// and Sanderson 2009). Its steps are differences between good points, so they take the width of a
// peak and the direction of a ridge, whatever those are.

#include <algorithm>
#include <vector>

#include <infolith/detail/box/border.hpp>
#include <infolith/detail/box/trials.hpp>

namespace infolith::detail {

[[nodiscard]] inline Index population_size(const BoxSpace& space) {
  return std::min<Index>(10 + 2 * std::ssize(space.free()), 40);
}

[[nodiscard]] inline Index generations(const BoxSpace& space) {
  return 3 + 2 * std::ssize(space.free());
}

/// A trial for member `own` of a ranked population.
[[nodiscard]] inline Point offspring(const BoxSpace& space, const std::vector<Trial>& population,
                                     Index own, Rng& rng) {
  constexpr Index elite_parts = 5;
  // Changing only some coordinates suits a box whose sides matter separately, and leaves a ridge.
  constexpr double crossing_share = 0.25;
  const Index count = std::ssize(population);
  const Point& parent = at(population, own).action;
  const Point& elite = at(population, rng.below(std::max<Index>(count / elite_parts, 1))).action;
  const Index first = rng.below(count);
  const Point& a = at(population, first).action;
  const Point& b = at(population, (first + 1 + rng.below(count - 1)) % count).action;
  const double pull = 0.4 + 0.6 * rng.uniform();
  const double stride = 0.3 + 0.7 * rng.uniform();
  const bool crossing = rng.uniform() < crossing_share;
  const Index changed = at(space.free(), rng.below(std::ssize(space.free())));
  Point child = parent;
  for (const Index k : space.free()) {
    if (!crossing || k == changed || rng.uniform() < 0.5) {
      const auto half_way = [&](const Point& from, const Point& to) {
        return space.place(k, to[k]) / 2 - space.place(k, from[k]) / 2;
      };
      child[k] =
          space.moved(k, parent[k], 2 * (pull * half_way(parent, elite) + stride * half_way(b, a)));
    }
  }
  return slid(space, parent, std::move(child));
}

/// Evolves the best of the ranked `population`, and returns it ranked.
[[nodiscard]] inline std::vector<Trial> evolve(Trials& trials, std::vector<Trial> population,
                                               Rng& rng) {
  constexpr double agreement = 1e-3;  // half of the members are then this close to the best
  const BoxSpace& space = trials.space;
  population.resize(std::min(population.size(), to_size(population_size(space))));
  const auto settled = [&] {
    return population[population.size() / 2].value >= (1 - agreement) * population.front().value;
  };
  for (Index done = 0;
       done < generations(space) && population.size() > 1 && !settled() && !trials.exhausted();
       ++done) {
    std::vector<Trial> children = trials([&] {
      return mapped(indices_of({0, std::ssize(population)}),
                    [&](Index own) { return offspring(space, population, own, rng); });
    });
    for (std::size_t k = 0; k < children.size(); ++k) {
      if (children[k].value > population[k].value) {
        population[k] = std::move(children[k]);
      }
    }
    rank(population);
  }
  return population;
}

}  // namespace infolith::detail
