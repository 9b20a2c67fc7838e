#include <atomic>
#include <numeric>

#include "planning/models.hpp"

namespace planning_tests {

TEST_CASE("a batch avoids redundant actions, and its bound holds") {
  il::Rng rng{3};
  const VectorBelief belief{normal_prior(pair(1, 1)), rng, few(1000)};
  const std::vector<VectorXd> actions{pair(1.5, 0), pair(1.3, 0), pair(0, 1), pair(0.1, 0.1)};
  const il::Batch batch =
      il::best_batch(belief, projector(0.5), actions, rng, {.count = 2, .samples = 1000});
  const double best = normal_information(3) + normal_information(2);
  CHECK(batch.indices == std::vector<Index>{0, 2});
  CHECK_THAT(batch.information, WithinAbs(best, 4 * batch.standard_error));
  CHECK_THAT(batch.gains[0] + batch.gains[1], WithinAbs(batch.information, 1e-12));
  CHECK(batch.upper_bound.value_or(0) > best - 4 * batch.standard_error);
  CHECK(batch.upper_bound.value_or(infinity) < 1.2 * best);

  const auto second = il::with_target(belief, [](const VectorXd& x) { return x[1]; });
  const il::Batch aimed =
      il::best_batch(second, projector(0.5), actions, rng, {.count = 1, .samples = 500});
  CHECK(aimed.indices == std::vector<Index>{2});
  CHECK(!aimed.upper_bound);
}

TEST_CASE("a batch may repeat an action") {
  il::Rng rng{4};
  const Belief belief{il::Ensemble<double>({0.2, 0.8}), rng};
  const Actions actions{0.1, 1};
  const il::Batch batch =
      il::best_batch(belief, coin(), actions, rng, {.count = 2, .repeats = true});
  CHECK(batch.indices == std::vector<Index>{1, 1});
  const double joint = -2 * (0.34 * std::log(0.34) + 0.16 * std::log(0.16));
  CHECK_THAT(batch.information, WithinAbs(joint - 2 * binary_entropy(0.2), 1e-9));  // by symmetry
  CHECK(il::best_batch(belief, coin(), actions, rng, {.count = 2}).indices ==
        std::vector<Index>{1, 0});
  CHECK_THROWS_WITH(il::best_batch(belief, coin(), actions, rng, {.count = 3}), mentions("count"));
}

TEST_CASE("a batch that tells the particles apart gives no bound") {
  il::Rng rng{5};
  const il::Batch batch = il::best_batch(Belief{bm::normal{}, rng, few(50)}, sensor(1e-4),
                                         Actions{1, 2}, rng, {.count = 2, .samples = 100});
  CHECK((batch.saturated && !batch.upper_bound));
}

TEST_CASE("a batch of one is the best action") {
  const Actions actions{0.2, 1, 0.5};
  const auto compare = [&](const auto& likelihood) {
    il::Rng rng{6};
    il::Rng same = rng;
    const il::Choice choice = il::best_action(bm::uniform{}, likelihood, actions, rng);
    const il::Batch batch = il::best_batch(bm::uniform{}, likelihood, actions, same, {.count = 1});
    CHECK(batch.indices == std::vector{choice.index});
    CHECK(batch.information == choice.estimates[1].information);
    CHECK(batch.upper_bound.value_or(0) >= batch.information);
  };
  compare(sensor(0.01));
  compare(coin());
}

TEST_CASE("a batch's gains follow the chain rule, however its outcomes are kept") {
  // Three readings of x are one reading with a third of the variance.
  const auto check_gains = [](const il::Batch& batch, double ratio) {
    CHECK_THAT(batch.information,
               WithinAbs(normal_information(ratio * std::sqrt(3)), 4 * batch.standard_error));
    CHECK(batch.standard_error < 0.05);
    const double last =
        normal_information(ratio * std::sqrt(3)) - normal_information(ratio * std::sqrt(2));
    CHECK_THAT(batch.gains[2], WithinAbs(last, 4 * batch.standard_error));
  };
  il::Rng rng{7};
  const il::BatchOptions thrice{.count = 3, .repeats = true, .samples = 1000};
  check_gains(il::best_batch(bm::normal{}, sensor(1), Actions{1, 3}, rng, thrice), 3);
  check_gains(il::best_batch(bm::normal{}, PlainNormal{}, Actions{1, 3}, rng, thrice), 3);
  // So many outputs are kept as posteriors.
  const auto many = il::gaussian_likelihood(
      [](double x, double d) -> VectorXd { return VectorXd::Constant(36, x * d); }, 6.0);
  check_gains(il::best_batch(bm::normal{}, many, Actions{3}, rng,
                             {.count = 3, .repeats = true, .samples = 500}),
              3);
}

TEST_CASE("a batch keeps to a budget, and buys nothing useless") {
  il::Rng rng{8};
  const VectorBelief belief{normal_prior(pair(1, 1)), rng, few(1000)};
  // Their informations are 1.42, 1.15, 0.80 and 0; the second and third together give 1.96.
  const std::vector<VectorXd> actions{pair(2, 0), pair(1.5, 0), pair(0, 1), pair(0, 0)};
  const auto within = [&](double budget, Index count, std::vector<Index> forced = {}) {
    return il::best_batch(belief, projector(0.5), actions, rng,
                          {.count = count,
                           .samples = 1000,
                           .costs = {3, 1, 1, 0.1},
                           .budget = budget,
                           .forced = std::move(forced)});
  };
  const il::Batch cheap = within(3, 10);
  CHECK((cheap.indices == std::vector<Index>{1, 2} && cheap.cost == 2));
  const double best = normal_information(3) + normal_information(2);
  CHECK_THAT(cheap.information, WithinAbs(best, 4 * cheap.standard_error));
  CHECK(cheap.upper_bound.value_or(0) > best - 4 * cheap.standard_error);
  CHECK(within(3, 1).indices == std::vector<Index>{0});
  CHECK(within(2, 1).indices == std::vector<Index>{1});
  CHECK(within(4, 2, {2}).indices == std::vector<Index>{2, 0});
  for (const Index count : {1, 3}) {
    const il::Batch none = within(0.05, count);
    CHECK((none.indices.empty() && none.information == 0 && none.upper_bound == 0));
  }
  CHECK_THROWS_WITH(within(1, 2, {0}), mentions("forced"));
  CHECK_THROWS_WITH(within(-1, 2), mentions("budget"));
  CHECK_THROWS_WITH(within(100, 2, {0, 0}), mentions("forced twice"));
  CHECK_THROWS_WITH(within(100, 1, {0, 1}), mentions("count is 1"));
  CHECK_THROWS_WITH(il::best_batch(belief, projector(0.5), actions, rng, {.budget = 1}),
                    mentions("costs"));
}

TEST_CASE("a batch's bound holds with the confidence asked for") {
  // Two independent bits, each read by one action: the bound is tight, so only its margin saves it.
  const il::Ensemble<VectorXd> bits({pair(-1, -1), pair(-1, 1), pair(1, -1), pair(1, 1)});
  const std::vector<VectorXd> actions{pair(1, 0), pair(0, 1)};
  const double truth = 2 * 0.336830820;  // of a fair sign in unit noise, by quadrature
  const Index seeds = 100;
  const Eigen::ArrayXd bounds = collect(seeds, [&](Index seed) {
    il::Rng rng = il::Rng::stream(9, seed);
    return il::best_batch(bits, projector(1), actions, rng,
                          {.count = 2, .samples = 1024, .confidence = 0.9})
        .upper_bound.value();
  });
  CHECK(static_cast<double>((bounds < truth).count()) <= allowed_misses(seeds, 0.1));
  CHECK(bounds.mean() < 1.2 * truth);
}

namespace {

/// Of a standard normal pair, from its dot products with the chosen actions in noise 0.5.
double pair_information(const std::vector<VectorXd>& actions, const std::vector<Index>& chosen) {
  Eigen::Matrix2d precision = Eigen::Matrix2d::Identity();
  for (const Index k : chosen) {
    precision += 4 * il::detail::at(actions, k) * il::detail::at(actions, k).transpose();
  }
  return 0.5 * std::log(precision(0, 0) * precision(1, 1) - precision(0, 1) * precision(1, 0));
}

std::vector<Index> ascending(std::vector<Index> indices) {
  std::sort(indices.begin(), indices.end());
  return indices;
}

/// Greedy takes the strongest first, which then overlaps with both of the next two.
const std::vector<VectorXd> greedy_trap{pair(1.2, 1.2), pair(1.5, 0), pair(0, 1.5), pair(0.3, 0.2)};

}  // namespace

TEST_CASE("swaps find the best batch where the greedy pass does not") {
  std::vector<Index> best{0, 1};
  for (Index a = 0; a < 4; ++a) {
    for (Index b = a + 1; b < 4; ++b) {
      if (pair_information(greedy_trap, {a, b}) > pair_information(greedy_trap, best)) {
        best = {a, b};
      }
    }
  }
  const auto choose = [seed = GENERATE(range(0, 5))](const il::BatchOptions& options) {
    il::Rng rng = il::Rng::stream(10, seed);
    return il::best_batch(normal_prior(pair(1, 1)), projector(0.5), greedy_trap, rng, options);
  };
  const il::Batch greedy = choose({.count = 2, .samples = 4096, .swaps = false});
  CHECK(pair_information(greedy_trap, greedy.indices) < pair_information(greedy_trap, best) - 0.1);

  const il::Batch batch = choose({.count = 2, .samples = 4096, .executor = il::Executor::serial()});
  CHECK(ascending(batch.indices) == best);
  CHECK(batch.indices.front() == greedy.indices.back());
  const double error = 4 * batch.standard_error;
  CHECK_THAT(batch.information, WithinAbs(pair_information(greedy_trap, best), error));
  CHECK_THAT(batch.gains[0], WithinAbs(normal_information(3), error));
  CHECK_THAT(batch.gains[0] + batch.gains[1], WithinAbs(batch.information, 1e-12));
  CHECK(batch.upper_bound.value_or(0) >= batch.information);
  const il::Batch threaded =
      choose({.count = 2, .samples = 4096, .executor = il::Executor::threads(3)});
  CHECK((threaded.indices == batch.indices && threaded.gains == batch.gains));
}

TEST_CASE("swaps keep to forced actions, budgets and the rule on repeats") {
  // Six bits, of which an action reads some, all but surely: it is worth log 2 for each new one.
  std::vector<double> states(64);
  std::iota(states.begin(), states.end(), 0);
  const il::Ensemble<double> prior(states);
  const auto read_bits = sensor(0.05, [](double x, double mask) {
    return static_cast<double>(static_cast<unsigned>(x) & static_cast<unsigned>(mask));
  });
  const Actions masks{0b011110, 0b000111, 0b111000, 0b000001};
  const auto choose = [&](il::BatchOptions options) {
    il::Rng rng{11};
    options.samples = 256;
    return ascending(il::best_batch(prior, read_bits, masks, rng, options).indices);
  };
  using Chosen = std::vector<Index>;
  CHECK(choose({.count = 2, .swaps = false}).front() == 0);
  CHECK(choose({.count = 2}) == Chosen{1, 2});
  CHECK(choose({.count = 2, .repeats = true}) == Chosen{1, 2});
  CHECK(choose({.count = 2, .forced = {0}}).front() == 0);
  CHECK(choose({.count = 2, .costs = {1, 2, 2, 9}, .budget = 4}) == Chosen{1, 2});
  CHECK(choose({.count = 2, .costs = {1, 2, 2, 9}, .budget = 3}).front() == 0);
}

TEST_CASE("what a swap saves of the budget is spent") {
  std::vector<double> states(128);
  std::iota(states.begin(), states.end(), 0);
  const auto read_bits = sensor(0.05, [](double x, double mask) {
    return static_cast<double>(static_cast<unsigned>(x) & static_cast<unsigned>(mask));
  });
  // Both rankings take the first and one of the next two, which leaves too little for the last.
  const Actions masks{0b0011110, 0b0000111, 0b0111000, 0b1000000};
  const auto choose = [&](bool swaps) {
    il::Rng rng{12};
    return il::best_batch(
        il::Ensemble<double>(states), read_bits, masks, rng,
        {.count = 3, .samples = 256, .costs = {5, 4, 4, 4.5}, .budget = 12.5, .swaps = swaps});
  };
  CHECK(choose(false).indices.size() == 2);
  CHECK(ascending(choose(true).indices) == std::vector<Index>{1, 2, 3});
}

TEST_CASE("equally good actions are not swapped, and swaps about double the work at most") {
  std::atomic<Index> runs = 0;
  const auto counted = sensor(1, [&](double x, double action) {
    ++runs;
    return x * action;
  });
  const Index seeds = 20;
  const Eigen::ArrayXd changed = collect(seeds, [&](Index seed) {
    const auto choose = [&](bool swaps) {
      il::Rng rng = il::Rng::stream(13, seed);
      Actions signs(40, 1.0);
      std::fill_n(signs.begin(), 20, -1.0);
      runs = 0;
      return il::best_batch(bm::normal{}, counted, signs, rng,
                            {.count = 5, .samples = 128, .swaps = swaps});
    };
    const il::Batch greedy = choose(false);
    const Index greedy_runs = runs;
    const il::Batch batch = choose(true);
    CHECK((greedy_runs < runs && runs <= 2 * greedy_runs));
    return batch.indices != greedy.indices;
  });
  CHECK(changed.sum() <= allowed_misses(seeds, 0.01));
}

}  // namespace planning_tests
