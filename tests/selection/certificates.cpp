#include "selection/problems.hpp"

namespace infolith::test {

SelectionOptions random_constraints(Index count, Rng& rng) {
  const auto sometimes = [&] { return rng.below(3) == 0; };
  SelectionOptions options{.monotone = true, .submodular = true, .swaps = sometimes()};
  const bool grouped = sometimes();
  const bool parted = sometimes();
  const bool priced = sometimes();
  for (Index item = 0; item < count; ++item) {
    const Index group = grouped && item > 1 ? 2 + rng.below(5) : item;
    options.groups.resize(grouped ? detail::to_size(item + 1) : 0, group);
    options.parts.resize(parted ? detail::to_size(item + 1) : 0, group % 3);
    options.costs.resize(priced ? detail::to_size(item + 1) : 0, static_cast<double>(rng.below(5)));
  }
  options.part_limits = parted ? Indices{1 + rng.below(2), rng.below(3), 1} : Indices{};
  options.budget = priced ? std::optional(static_cast<double>(4 + rng.below(5))) : std::nullopt;
  options.count = sometimes() ? std::nullopt : std::optional(1 + rng.below(5));
  options.forced = sometimes() ? Indices{0} : Indices{};
  options.forbidden = sometimes() ? Indices{1} : Indices{};
  options.min_gain = rng.below(6) == 0 ? std::optional(rng.uniform()) : std::nullopt;
  return options;
}

TEST_CASE("under any constraints every bound holds, and lazy equals plain") {
  Rng rng{5};
  std::set<double> guarantees;
  for (int trial = 0; trial < 1500; ++trial) {
    CAPTURE(trial);
    const AnyObjective objective = random_coverage(9, rng);
    SelectionOptions options = random_constraints(9, rng);
    const double best = optimum(objective, 9, options);
    const Selection lazy = greedy_select(objective, 9, options);
    options.lazy = false;
    const Selection plain = greedy_select(objective, 9, options);
    REQUIRE(lazy.items == plain.items);
    REQUIRE(is_feasible(plain.items, 9, options));
    REQUIRE(plain.value == objective(plain.items));
    for (const Selection& picked : {lazy, plain}) {
      const double possible = best - picked.baseline - 1e-12;
      REQUIRE(picked.upper_bound.value() >= best - 1e-12);
      REQUIRE(picked.value - picked.baseline >= picked.guarantee.value_or(0) * possible);
      REQUIRE(picked.value - picked.baseline >= picked.certified_share().value() * possible);
      guarantees.insert(picked.guarantee.value_or(0));
    }
  }
  CHECK(guarantees.size() == 4);
}

TEST_CASE("the guarantee and the bound fit the constraint") {
  const AnyObjective objective = sum_of({4, 3, 2, 1});
  const auto certified = [&](SelectionOptions options) {
    options.monotone = options.submodular = true;
    return greedy_select(objective, 4, options);
  };
  CHECK_THAT(*certified({.count = 2}).guarantee, WithinAbs(0.6321205588, 1e-10));
  CHECK(certified({.count = 2}).upper_bound == 7);
  const Selection parted = certified({.parts = {0, 0, 1, 1}, .part_limits = {1, 1}});
  CHECK(parted.guarantee == 0.5);
  CHECK(parted.upper_bound == 6);
  const Selection priced = certified({.costs = {2, 2, 2, 2}, .budget = 5});
  CHECK_THAT(*priced.guarantee, WithinAbs(0.3160602794, 1e-10));
  CHECK_THAT(*priced.upper_bound, WithinAbs(8, 1e-10));
  CHECK(!certified({.count = 2, .costs = {4, 1, 1, 1}, .budget = 4}).guarantee);
  CHECK(!certified({.count = 3, .min_gain = 3.5}).guarantee);
  CHECK(!greedy_select(objective, 4, {.count = 2, .submodular = true}).upper_bound);
  CHECK(!greedy_select(objective, 4, {.count = 2, .monotone = true}).guarantee);
}

TEST_CASE("lazy and stochastic searches compute fewer gains") {
  Rng rng{6};
  const FacilityLocation objective(detail::normal_matrix(100, 500, rng));
  const Selection plain = greedy_select(objective, 500, {.count = 40, .lazy = false});
  CHECK(3 * greedy_select(objective, 500, {.count = 40}).evaluations < plain.evaluations);
  Rng twin = rng;
  const Selection sampled = stochastic_greedy_select(objective, 500, 0.1, rng, {.count = 40});
  CHECK(8 * sampled.evaluations < plain.evaluations);
  CHECK(stochastic_greedy_select(objective, 500, 0.1, twin, {.count = 40, .lazy = false}).items ==
        sampled.items);
  CHECK_THROWS_WITH(stochastic_greedy_select(objective, 500, 0.1, rng, {}), mentions("a count"));
}

TEST_CASE("stochastic greedy keeps its guarantee on average and its bound always") {
  Rng rng{7};
  for (int trial = 0; trial < 20; ++trial) {
    const AnyObjective objective = random_coverage(10, rng);
    const SelectionOptions options{.count = 4, .monotone = true, .submodular = true};
    const double best = optimum(objective, 10, options);
    double mean_share = 0;
    for (int seed = 0; seed < 50; ++seed) {
      const Selection picked = stochastic_greedy_select(objective, 10, 0.3, rng, options);
      REQUIRE(is_feasible(picked.items, 10, options));
      REQUIRE(picked.upper_bound.value() >= best - 1e-12);
      REQUIRE(picked.guarantee_in_expectation);
      REQUIRE_THAT(picked.guarantee.value(), WithinAbs(0.3321205588, 1e-10));
      mean_share += (picked.value - picked.baseline) / (best - picked.baseline) / 50;
    }
    CHECK(mean_share > 0.3321);
  }
}

TEST_CASE("a declaration that the search refutes earns no certificate") {
  const AnyObjective square = [](Subset items) { return std::pow(items.size(), 2); };
  const SelectionOptions options{.count = 3, .monotone = true, .submodular = true};
  for (const AnyObjective& objective : {square, sum_of({1, 2, -1, 3})}) {
    const Selection picked = greedy_select(objective, 4, options);
    CHECK(picked.declaration_refuted);
    CHECK(!picked.upper_bound);
    CHECK(!picked.guarantee);
  }
}

TEST_CASE("the checker returns true witnesses, and none for a sound objective") {
  Rng rng{8};
  for (const Index count : {5, 40}) {
    const AnyObjective sound = random_coverage(count, rng);
    const ObjectiveCheck clean = check_objective(sound, count, rng);
    CHECK(clean.exhaustive == (count == 5));
    CHECK(!clean.not_monotone);
    CHECK(!clean.not_submodular);

    const AnyObjective flawed = [&](Subset items) {
      const auto has = [&](Index i) { return std::count(items.begin(), items.end(), i) > 0; };
      return sound(items) + (has(1) && has(3) ? 20 : 0) - (has(2) ? 30 : 0);
    };
    const ObjectiveCheck found = check_objective(flawed, count, rng);
    const auto gain = [&](Indices items, Index item) {
      const double before = flawed(items);
      items.push_back(item);
      return flawed(items) - before;
    };
    CHECK(found.not_monotone.value().item == 2);
    CHECK(gain(found.not_monotone->subset, 2) == found.not_monotone->gain);
    SubmodularWitness witness = found.not_submodular.value();
    CHECK(std::set{witness.item, witness.other} == std::set<Index>{1, 3});
    CHECK(gain(witness.subset, witness.item) == witness.gain_before);
    witness.subset.push_back(witness.other);
    CHECK(gain(witness.subset, witness.item) == witness.gain_after);
  }
}

}  // namespace infolith::test
