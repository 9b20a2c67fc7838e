// Every kind of target, in mutual_information and in the planning calls.

#include <array>
#include <numbers>
#include <numeric>
#include <string>

#include <infolith/information.hpp>

#include "planning/models.hpp"

namespace planning_tests {

void check_covers(const il::MutualInformation& found, double truth) {
  CAPTURE(found.value, found.lower, found.upper, truth);
  CHECK((found.lower <= truth && truth <= found.upper));
}

TEST_CASE("a real-valued target on particles has an interval about the prior") {
  il::Rng rng{1};
  const VectorBelief belief{normal_prior(pair(1, 0.5)), rng};
  const auto first = il::with_target(belief, [](const VectorXd& x) { return x[0]; });
  const il::MutualInformationOptions options{.tolerance = 0.2, .confidence = 0.999};
  const auto found = il::mutual_information(first, projector(0.2), pair(1, 1), rng, options);
  check_covers(found, 0.746258287);
  CHECK(found.converged);
  check_covers(il::mutual_information(first, projector(0.2), pair(0, 1), rng, options), 0);
  // The outcome resolves the cells, so they lose much, and the result must not hide that.
  const auto sharp = il::mutual_information(first, projector(0.005), pair(1, 0), rng, options);
  check_covers(sharp, normal_information(200));
  CHECK(!sharp.converged);
}

TEST_CASE("a target may be text, or a list of any length") {
  il::Rng rng{2};
  const il::MutualInformationOptions options{.tolerance = 0.1, .confidence = 0.999};
  const auto side = il::with_target(bm::uniform{},
                                    [](double x) { return std::string(x < 0.5 ? "low" : "high"); });
  const double truth = std::log(2) - binary_entropy(0.25);
  check_covers(il::mutual_information(side, coin(), 1.0, rng, options), truth);
  const auto bits = il::with_target(bm::uniform{}, [](double x) {
    return std::array<int, 5>{0, 0, 0, 0, x < 0.5 ? 0 : 1};
  });
  const auto found = il::mutual_information(bits, coin(), 1.0, rng, options);
  check_covers(found, truth);
  CHECK(found.converged);
}

TEST_CASE("a nuisance does not pass for a target that has too many labels to sample") {
  const auto prior = normal_prior(pair(1, 1));
  const std::vector<VectorXd> actions{pair(1, 0), pair(0, 3)};
  const auto check_target = [&](const auto& target, double truth) {
    il::Rng rng{3};
    const auto aimed = il::with_target(prior, target);
    const il::Choice choice = il::best_action(aimed, projector(1), actions, rng, {.samples = 1024});
    CHECK(choice.index == 0);
    const il::ActionEstimate& best = choice.estimates.front();
    CHECK(best.information == Approx(truth).margin(4 * best.standard_error));
    const il::Batch batch = il::best_batch(aimed, projector(1), actions, rng,
                                           {.count = 2, .repeats = true, .samples = 1024});
    CHECK(batch.indices == std::vector<Index>{0, 0});
  };
  check_target([](const VectorXd& x) { return static_cast<int>(1e6 * x[0]); },
               normal_information(1));
  check_target([](const VectorXd& x) { return std::to_string(x[0]); }, normal_information(1));
}

TEST_CASE("an exact prior of many small classes is not judged by a thin part of it") {
  std::vector<int> points(20000);
  std::iota(points.begin(), points.end(), 0);
  const auto aimed = il::with_target(il::Ensemble{points}, [](int k) { return k / 20; });
  // Action 1 reads a bit that is balanced in every class. Action 2 tests the class's own parity,
  // which cells of neighbouring classes hide.
  const auto test = il::bernoulli_likelihood([](int k, int action) {
    return std::array{k < 10000 ? 0.35 : 0.65, 1.0 * (k % 2), k / 20 % 2 == 0 ? 0.2 : 0.8}.at(
        static_cast<std::size_t>(action));
  });
  il::Rng rng{4};
  CHECK(il::best_action(aimed, test, std::vector{0, 1}, rng).index == 0);
  const il::Choice choice = il::best_action(aimed, test, std::vector{0, 1, 2}, rng);
  CHECK(choice.index == 2);
  const il::ActionEstimate& best = choice.estimates.back();
  CHECK(best.information ==
        Approx(std::log(2) - binary_entropy(0.2)).margin(4 * best.standard_error + 1e-9));
  CHECK(
      il::best_batch(aimed, test, std::vector{0, 1}, rng, {.count = 2, .repeats = true}).indices ==
      std::vector<Index>{0, 0});
}

TEST_CASE("what an outcome says within the tail cell of a skewed target is not lost") {
  // Unit noise on exp(2 z). Its logarithm, read with noise 0.57, is worth a little less.
  constexpr double truth = 1.318;  // by quadrature of the outcome's density
  const auto prior =
      il::with_target(normal_prior(pair(1, 1)), [](const VectorXd& x) { return x[0]; });
  const Surface assay = [](auto& x, auto& kind) {
    return kind[0] > 0 ? 2 * x[0] / 0.57 : std::exp(2 * x[0]);
  };
  for (const Index seed : {0, 1, 2, 3}) {
    il::Rng rng = il::Rng::stream(6, seed);
    const il::Choice choice =
        il::best_action(prior, reader(1, assay), std::vector{pair(0, 0), pair(1, 0)}, rng);
    const il::ActionEstimate& skewed = choice.estimates[0];
    CHECK_THAT(skewed.information, WithinAbs(truth, 2 * skewed.standard_error));
    CHECK((skewed.standard_error < 0.1 && (choice.index == 0 || choice.probability_best < 0.9)));
  }
}

TEST_CASE("a target that is mostly one value learns nothing from a nuisance") {
  const auto excess = [](const VectorXd& x) { return std::max(0.0, x[0] - 2); };
  const std::vector actions{pair(1, 0), pair(0, 50)};
  for (const Index seed : {0, 1, 2}) {
    il::Rng rng = il::Rng::stream(7, seed);
    const il::Choice choice = il::best_action(il::with_target(normal_prior(pair(1, 1)), excess),
                                              projector(1), actions, rng);
    CHECK(choice.index == 0);
    CHECK(choice.estimates[1].information <= 3 * choice.estimates[1].standard_error);
  }
}

TEST_CASE("a batch finds what its readings say of a rare class") {
  const double share = GENERATE(0.02, 0.002);
  const double cut = -il::detail::normal_quantile(share);
  const auto rare = il::with_target(normal_prior(pair(1, 1)),
                                    [cut](const VectorXd& x) { return int{x[0] > cut}; });
  // The first two readings leave x[0] a variance of 1 / 19, and its mean a variance of 18 / 19.
  const std::vector actions{pair(3, 3), pair(3, -3), pair(0, 3)};
  double truth = binary_entropy(share);
  for (int step = -800; step < 800; ++step) {
    const double z = step / 100.0;
    const double chance = 0.5 * std::erfc((cut * std::sqrt(19) - z * std::sqrt(18)) / std::sqrt(2));
    truth -= binary_entropy(chance) * std::exp(-z * z / 2) / std::sqrt(2 * std::numbers::pi) / 100;
  }
  for (const Index seed : il::detail::indices_of({0, 12})) {
    il::Rng rng = il::Rng::stream(11, seed);
    const il::Batch batch = il::best_batch(rare, projector(1), actions, rng, {.count = 2});
    CHECK(batch.indices[0] + batch.indices[1] == 1);
    CHECK(batch.information == Approx(truth).margin(4 * batch.standard_error));
    CHECK(batch.standard_error < truth / 3);
  }
}

TEST_CASE("the few particles of each class do not make a nuisance informative") {
  il::Rng rng{10};
  const VectorBelief belief{normal_prior(pair(1, 1)), rng};
  const auto round = [](const VectorXd& x) { return std::round(8 * std::clamp(x[0], -1.5, 1.5)); };
  const auto rounded = il::with_target(belief, round);
  check_covers(il::mutual_information(rounded, projector(0.02), pair(0, 1), rng), 0);

  // Among the particles themselves, the classes' counts do differ. Most of that is taken off.
  const auto counter = il::poisson_likelihood(
      [](const VectorXd& x, double rate) { return rate * std::exp(0.5 * x[1]); });
  const il::Ensemble<VectorXd> particles({belief.points().begin(), belief.points().end()});
  const double by_chance =
      il::mutual_information(il::with_target(particles, round), counter, 100.0, rng).value;
  const il::ActionEstimate found =
      il::best_action(rounded, counter, std::vector{100.0}, rng).estimates[0];
  CHECK((found.information < by_chance / 2 && found.information < found.standard_error));
}

TEST_CASE("cells that leave axes of a long target uncut give no false ceiling") {
  constexpr Index size = 12;
  il::Rng rng{8};
  const VectorBelief belief{normal_prior(VectorXd::Ones(size + 1)), rng};
  const auto most =
      il::with_target(belief, [](const VectorXd& x) -> VectorXd { return x.head(size); });
  VectorXd contrast = VectorXd::Constant(size + 1, 0.8 / std::sqrt(size));
  contrast[size] = 0;
  check_covers(il::mutual_information(most, projector(1), contrast, rng, {.tolerance = 0.1}),
               normal_information(0.8));
}

TEST_CASE("a simulator finds nothing of a target in the other coordinates of few particles") {
  il::Rng rng{9};
  const VectorBelief belief{normal_prior(pair(1, 1)), rng, few(300)};
  const auto nuisance = il::simulator([](const VectorXd& x, double noise, il::Rng& random) {
    return x[1] + noise * random.normal();
  });
  const il::Choice choice =
      il::best_action(il::with_target(belief, [](const VectorXd& x) { return x[0]; }), nuisance,
                      std::vector{0.03}, rng);
  CHECK(choice.estimates[0].information < 0.05);  // chance leaves a few times 1 / 300
}

TEST_CASE("a plan says so when its outcomes resolve the cells of a real target") {
  il::Rng rng{5};
  const auto first =
      il::with_target(normal_prior(pair(1, 1)), [](const VectorXd& x) { return x[0]; });
  for (const double gain : {0.5, 40.0}) {
    const std::vector actions{pair(gain, 0)};
    CHECK(il::best_action(first, projector(1), actions, rng).saturated == (gain > 1));
    CHECK(il::best_batch(first, projector(1), actions, rng, {.count = 2, .repeats = true})
              .saturated == (gain > 1));
  }
  // In between, the loss is within the error.
  const il::Batch batch = il::best_batch(first, projector(1), std::vector{pair(5, 0)}, rng,
                                         {.count = 2, .repeats = true});
  CHECK(batch.information ==
        Approx(normal_information(std::sqrt(50))).margin(3 * batch.standard_error));
}

}  // namespace planning_tests
