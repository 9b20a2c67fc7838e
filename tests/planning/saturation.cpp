// Actions whose outcomes tell all sampled latents apart.

#include "planning/models.hpp"
#include "support/generated_plans.hpp"

namespace planning_tests {
namespace {

using Readings = std::function<VectorXd(const VectorXd&, double)>;

void check_information(double information, double standard_error, double truth) {
  CHECK_THAT(information, WithinAbs(truth, 4 * standard_error));
}

}  // namespace

TEST_CASE("a density lifts the ceiling, for a prior, a belief and a planner") {
  il::Rng rng{1};
  const Actions gains{1, 1.2, 1.1};
  const auto check = [&](const il::Choice& choice, double deviation) {
    CHECK((choice.index == 1 && !choice.saturated && choice.probability_best > 0.9));
    for (std::size_t k = 0; k < gains.size(); ++k) {
      check_information(choice.estimates[k].information, choice.estimates[k].standard_error,
                        normal_information(gains[k] * deviation / 1e-6));
    }
  };
  check(il::best_action(bm::normal{}, sensor(1e-6), gains, rng), 1);
  Belief belief{bm::normal{}, rng};
  for (const double reading : {0.3, 1.1, -0.2}) {
    belief.update(sensor(1), 1.0, reading, rng);
  }
  check(il::best_action(belief, sensor(1e-6), gains, rng), 0.5);
  check(il::Planner(belief, sensor(1e-6), gains).choose(belief, rng), 0.5);
}

TEST_CASE("a run-off gives the same bits on any number of threads, and none under a budget") {
  const auto choose = [](const il::ChoiceOptions& options) {
    il::Rng rng{2};
    return il::best_action(bm::normal{}, sensor(1e-6), Actions{1, 1.01}, rng, options);
  };
  CHECK(choose(serially).estimates[1].information == choose({}).estimates[1].information);
  const il::Choice frugal = choose({.max_evaluations = 4000});
  CHECK((frugal.saturated && frugal.evaluations <= 4000));
}

TEST_CASE("an action that seldom works, and then says much, wins or is reported") {
  // Action 0 holds 4 nats. Action 1 reads ten parameters, if the eleventh is in its lowest part.
  const double chance = GENERATE(0.2, 0.04);
  const double gain = std::exp(0.6 / chance);
  const double level = quantile(bm::normal{}, chance);
  const Readings read = [=](const VectorXd& x, double action) {
    VectorXd y = VectorXd::Zero(10);
    y[0] = action == 0 ? std::sqrt(std::expm1(8)) * x[0] : 0;
    return action == 1 && x[10] < level ? VectorXd(gain * x.head(10)) : y;
  };
  const auto likelihood = il::gaussian_likelihood(read, 1.0);
  const il::MultivariateNormal prior = normal_prior(VectorXd::Ones(11));
  il::Rng rng{3};
  const il::Choice choice = il::best_action(prior, likelihood, {0.0, 1.0}, rng);
  CHECK((choice.index == 1 || (chance < 0.1 && choice.saturated)));

  const il::Choice blind =
      il::best_action([&](il::Rng& own) { return prior.sample(own); }, likelihood, {0.0, 1.0}, rng);
  CHECK((blind.saturated && blind.probability_best < 0.8 && blind.expected_loss > 0.5));
}

TEST_CASE("a run-off does not drop an action whose rare outcomes it has yet to meet") {
  const Curve read = [](double u, double action) {
    return action == 0 ? 1e10 * std::max(u - 0.98, 0.0) : 2 * u;
  };
  il::Rng rng{8};
  const auto misled = collect(8, [&](Index) {  // action 0 holds 0.45 nats, and action 1 holds 0.14
    const il::Choice choice =
        il::best_action(bm::uniform{}, sensor(1, read), {0.0, 1.0}, rng, {.samples = 1024});
    return choice.index == 1 && choice.probability_best > 0.9 && !choice.saturated;
  });
  CHECK(misled.sum() == 0);
}

TEST_CASE("a belief whose density is not that of its particles gets no run-off") {
  struct Truncated {
    [[nodiscard]] static double sample(il::Rng& rng) { return rng.uniform() - 0.5; }
    [[nodiscard]] static double log_density(double x) { return -0.5 * x * x; }
  };
  il::Rng rng{9};
  const Belief belief{Truncated{}, rng};
  CHECK(il::best_action(belief, sensor(1e-6), {1.0, 2.0}, rng, {.samples = 256}).saturated);
  const auto whole = il::mutual_information(belief, sensor(1e-6), 1.0, rng, {.tolerance = 0.1});
  CHECK((!whole.converged && whole.upper == infinity));
}

TEST_CASE("a batch beyond the ceiling is chosen and valued by the density") {
  const std::vector<VectorXd> actions{pair(1, 0), pair(0.9, 0), pair(0, 0.1), pair(0, 0.5)};
  const il::MultivariateNormal prior = normal_prior(pair(1, 1));
  il::Rng rng{4};
  const il::Batch batch =
      il::best_batch(prior, projector(1e-5), actions, rng, {.count = 2, .samples = 256});
  CHECK((batch.indices == std::vector<Index>{0, 3} && !batch.saturated && !batch.upper_bound));
  check_information(batch.information, batch.standard_error,
                    normal_information(1e5) + normal_information(0.5e5));
  CHECK_THAT(batch.gains[0] + batch.gains[1], WithinAbs(batch.information, 1e-9));

  const il::Batch custom = il::best_batch(bm::normal{}, PlainNormal{}, Actions{3e4, 1e4, 4e4}, rng,
                                          {.count = 2, .samples = 256});
  CHECK(custom.indices == std::vector<Index>{2, 0});
  check_information(custom.information, custom.standard_error, normal_information(5e4));
}

TEST_CASE("without a density, a batch's error covers what its few samples hide") {
  const il::MultivariateNormal prior = normal_prior(VectorXd::Ones(3));
  const std::vector<VectorXd> axes{VectorXd::Unit(3, 0), VectorXd::Unit(3, 1),
                                   VectorXd::Unit(3, 2)};
  il::Rng rng{5};
  for (const double ratio : {2.0, 3.0, 4.5, 7.0, 20.0}) {
    const il::Batch batch =
        il::best_batch([&](il::Rng& own) { return prior.sample(own); }, projector(1 / ratio), axes,
                       rng, {.count = 3, .samples = 256});
    check_information(batch.information, batch.standard_error, 3 * normal_information(ratio));
  }
}

TEST_CASE("an outcome that cycles within a target's cells is not taken for useless") {
  const Curve read = [](double x, double action) {
    return action == 0 ? x / 3 : std::sin(2000 * x);
  };
  il::Rng rng{6};
  const auto day = il::with_target(Belief{bm::uniform{}, rng}, [](double x) { return x; });
  const il::Choice choice = il::best_action(day, sensor(0.5, read), {0.0, 1.0}, rng);
  CHECK((choice.saturated && choice.probability_best < 0.8));
}

TEST_CASE("an action at which the noise vanishes is worth nothing, and a faulty one is named") {
  const Curve level = [](double k, double t) { return std::exp(-k * t) - std::exp(-2 * t); };
  const auto likelihood = il::gaussian_likelihood(level, [](double mean) { return 0.1 * mean; });
  il::Rng rng{7};
  const il::Choice choice = il::best_action(bm::uniform(0.1, 1), likelihood, {0.0, 1.0, 4.0}, rng);
  CHECK(choice.index == 2);
  CHECK_THAT(choice.estimates[0].information, WithinAbs(0, 1e-6));
  const auto mean = [&](double z) { return level(0.1 + 0.9 * cdf(bm::normal{}, z), 4); };
  check_information(choice.estimates[2].information, choice.estimates[2].standard_error,
                    il::test::proportional_information(mean, 0.1));
  const Actions times{1, -0.5};
  const auto names_it = mentions("the action at index 1, action -0.5");
  CHECK_THROWS_WITH(il::best_action(bm::uniform(0.1, 1), likelihood, times, rng), names_it);
  CHECK_THROWS_WITH(il::best_batch(bm::uniform(0.1, 1), likelihood, times, rng, {.count = 2}),
                    names_it);
}

TEST_CASE("sure choices among generated actions are right") {
  constexpr Index problems = 20;
  const auto trials = il::Executor{}.map(problems, [](Index seed) {
    return il::test::choice_trial(il::test::GeneratedProblem(seed), seed, 256);
  });
  Index sure = 0;
  double wrong = 0;
  for (const il::test::PlanTrial& trial : trials) {
    sure += trial.sure() ? 1 : 0;
    wrong += trial.sure() && !trial.right() ? 1 : 0;
  }
  CHECK(sure > problems / 4);
  CHECK(wrong <= allowed_misses(sure, 0.1));
}

}  // namespace planning_tests
