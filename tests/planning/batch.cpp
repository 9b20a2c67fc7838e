#include <atomic>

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

}  // namespace planning_tests
