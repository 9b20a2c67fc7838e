#include "selection/problems.hpp"

namespace infolith::test {

TEST_CASE("greedy takes the greatest gains, and identical items only once") {
  const Selection picked = greedy_select(sum_of({1, 5, -2, 3}), 4, {.count = 4});
  CHECK(picked.items == Indices{1, 3, 0, 2});
  CHECK(picked.gains == std::vector<double>{5, 3, 1, -2});
  CHECK(picked.value == 7);
  CHECK(!picked.upper_bound);
  CHECK(!picked.certified_share());

  const auto identical = [](Subset items) { return items.empty() ? 0.0 : 1.0; };
  for (const bool lazy : {false, true}) {
    CHECK(greedy_select(identical, 4, {.count = 3, .submodular = lazy}).items == Indices{0, 1, 2});
  }
}

TEST_CASE("a search says why it stopped") {
  const AnyObjective objective = sum_of({1, 5, -2, 3});
  CHECK(greedy_select(objective, 4, {.count = 0}).items.empty());
  CHECK(greedy_select(objective, 0, {.count = 2}).stop == SelectionStop::nothing_fits);
  CHECK(greedy_select(objective, 4, {.count = 2}).stop == SelectionStop::count);
  CHECK(greedy_select(objective, 4, {.count = 9}).stop == SelectionStop::nothing_fits);
  CHECK(greedy_select(objective, 4).items == Indices{1, 3, 0});
  const Selection early = greedy_select(objective, 4, {.count = 4, .min_gain = 2});
  CHECK(early.items == Indices{1, 3});
  CHECK(early.stop == SelectionStop::small_gain);
}

TEST_CASE("a NaN objective is an error that names the subset") {
  const auto faulty = [](Subset items) { return items.size() == 2 && items[1] == 2 ? NAN : 1.0; };
  CHECK_THROWS_AS(greedy_select(faulty, 3, {.count = 2}), std::domain_error);
  CHECK_THROWS_WITH(greedy_select(faulty, 3, {.count = 2}), mentions("NaN for the subset {0, 2}"));
  CHECK_THROWS_WITH(greedy_select(sum_of({1, INFINITY}), 2), mentions("inf for the subset {1}"));
}

TEST_CASE("the objective may be minus infinity, at the start too") {
  CHECK(greedy_select(sum_of({-INFINITY, 1}), 2, {.count = 2}).items == Indices{1});
  const AnyObjective logarithm = [sum = sum_of({0.1, 0, 0.3, 0.2})](Subset items) {
    return std::log(sum(items));
  };
  const Selection picked =
      greedy_select(logarithm, 4, {.count = 2, .monotone = true, .submodular = true});
  CHECK(picked.items == Indices{2, 3});
  CHECK_THAT(picked.value, WithinAbs(std::log(0.5), 1e-15));
  CHECK(!picked.upper_bound);
  CHECK(!picked.declaration_refuted);
}

TEST_CASE("a budget takes the better of gain and gain per cost") {
  CHECK(greedy_select(sum_of({0.2, 10}), 2, {.costs = {0.1, 10}, .budget = 10}).items ==
        Indices{1});
  const Selection many =
      greedy_select(sum_of({3, 2, 2}), 3, {.costs = {0.3, 0.1, 0.2}, .budget = 0.3});
  CHECK(many.items == Indices{1, 2});
  CHECK_THAT(many.cost, WithinAbs(0.3, 1e-15));
}

TEST_CASE("contradictory options are refused") {
  const auto [options, cause] = GENERATE(table<SelectionOptions, std::string>({
      {{.count = -1}, "count must be at least 0"},
      {{.count = 1, .forced = {0, 1}}, "forced item 1 exceeds"},
      {{.forced = {3}}, "a forced item must lie in [0, 3)"},
      {{.forced = {0}, .forbidden = {1}, .groups = {7, 7, 8}}, "forbidden"},
      {{.groups = {0, 0, 1}, .parts = {0, 1, 1}, .part_limits = {1, 1}}, "one part"},
      {{.parts = {0, 1, 2}, .part_limits = {1, 1}}, "part_limits"},
      {{.budget = 1}, "costs must have 3 entries"},
      {{.costs = {1, -1, 1}, .budget = 1}, "a cost"},
  }));
  CHECK_THROWS_WITH(greedy_select(sum_of({1, 2, 3}), 3, options), mentions(cause));
  CHECK_THROWS_WITH(greedy_select(sum_of({}), Index{1} << 60), mentions("item_count"));
}

TEST_CASE("after swaps no single exchange helps") {
  Rng rng{3};
  int improved = 0;
  for (int trial = 0; trial < 100; ++trial) {
    const Eigen::MatrixXd pairs = detail::normal_matrix(8, 8, rng);
    const AnyObjective objective = [&](Subset items) {
      double sum = 0;
      for (const Index i : items) {
        for (const Index j : items) {
          sum += pairs(i, j);
        }
      }
      return sum;
    };
    const Selection picked =
        greedy_select(objective, 8, {.count = 4, .forced = {5}, .swaps = true});
    improved += picked.value > greedy_select(objective, 8, {.count = 4, .forced = {5}}).value;
    REQUIRE(picked.items.size() == 4);
    REQUIRE(picked.items[0] == 5);
    for (std::size_t out = 1; out < 4; ++out) {
      for (Index in = 0; in < 8; ++in) {
        Indices other = picked.items;
        other[out] = in;
        REQUIRE((!is_feasible(other, 8, {}) || objective(other) <= picked.value + 1e-9));
      }
    }
  }
  CHECK(improved > 10);
}

struct DistinctColours {
  Indices colours;
  std::set<Index> seen{};
  [[nodiscard]] double gain(Index item) const {
    return seen.contains(detail::at(colours, item)) ? 0 : 1;
  }
  void add(Index item) { seen.insert(detail::at(colours, item)); }
};

TEST_CASE("an incremental objective needs only gain and add, and is left as it was") {
  DistinctColours objective{{4, 4, 7, 7, 9}};
  CHECK(greedy_select(objective, 5).items == Indices{0, 2, 4});
  const Selection grouped = greedy_select(objective, 5, {.count = 1, .groups = {0, 0, 1, 1, 1}});
  CHECK(grouped.items == Indices{2, 3, 4});
  CHECK(grouped.value == 2);
  CHECK(objective.seen.empty());
}

TEST_CASE("threads change nothing, and a search can be cancelled") {
  Rng rng{4};
  const AnyObjective objective = random_coverage(300, rng);
  SelectionOptions options{.count = 6, .monotone = true, .submodular = true, .swaps = true};
  const Selection serial = greedy_select(objective, 300, options);
  for (const Index threads : {2, 7}) {
    options.executor = Executor::threads(threads);
    const Selection threaded = greedy_select(objective, 300, options);
    CHECK(threaded.items == serial.items);
    CHECK(threaded.upper_bound == serial.upper_bound);
  }
  options.progress = [](const Progress& progress) { return progress.done < 3; };
  CHECK_THROWS_AS(greedy_select(objective, 300, options), Cancelled);
}

}  // namespace infolith::test
