// Planning with no density, against the closed forms of the same models.

#include <atomic>
#include <sstream>

#include <infolith/information.hpp>

#include "planning/models.hpp"
#include "support/epidemic.hpp"

namespace planning_tests {
namespace {

using Run = std::function<double(double x, double action, il::Rng&)>;

auto noisy(double noise, const Curve& curve = product) {
  return il::simulator(Run([=](double x, double action, il::Rng& rng) {
    return curve(x, action) + noise * rng.normal();
  }));
}

}  // namespace

TEST_CASE("a simulator's information is estimated, with a lower bound and no upper one") {
  il::Rng rng{1};
  const auto found = il::mutual_information(bm::normal{}, noisy(1), 2.0, rng, {.tolerance = 0.03});
  CHECK(found.route == il::Route::samples);
  CHECK_THAT(found.value, WithinAbs(normal_information(2), 4 * found.standard_error));
  CHECK(found.standard_error < 0.03 / 2);
  CHECK((found.lower > 0.5 && found.lower < normal_information(2)));
  CHECK((found.upper == infinity && !found.converged && !found.saturated));
  CHECK(il::mutual_information(bm::normal{}, noisy(1), 2.0, rng, {.max_evaluations = 300})
            .evaluations == 300);
  CHECK_THROWS_WITH(
      il::mutual_information(bm::normal{}, noisy(1), 2.0, rng, {.route = il::Route::nested}),
      mentions("needs a density"));
  CHECK_THROWS_WITH(il::best_action(bm::normal{}, noisy(1), {1.0, std::nan("")}, rng),
                    mentions("index 1"));
}

TEST_CASE("a race of simulated actions keeps to its budget, and finds the best") {
  std::atomic<Index> runs = 0;
  const Curve hill = [&](double x, double a) {
    return ++runs, x * 3 * std::exp(-std::pow(a - 17, 2) / 4);
  };
  Actions actions(40);
  std::iota(actions.begin(), actions.end(), 0.0);
  il::Rng rng{2};
  const il::Choice choice =
      il::best_action(bm::normal{}, noisy(1, hill), actions, rng, {.max_evaluations = 30'000});
  CHECK(choice.index == 17);
  CHECK(choice.probability_best > 0.9);
  CHECK((runs == choice.evaluations && runs <= 30'000));

  runs = 0;
  const auto found = il::best_action_in_box(bm::normal{}, noisy(1, hill), 0.0, 40.0, rng,
                                            {.max_evaluations = 40'000});
  CHECK_THAT(found.action, WithinAbs(17, 0.5));
  CHECK((runs == found.evaluations && runs <= 40'000));
}

TEST_CASE("batches and designs of simulated actions cover a target's coordinates") {
  const auto angled = il::simulator([](const VectorXd& x, double angle, il::Rng& rng) {
    return x[0] * std::cos(angle) + x[1] * std::sin(angle) + 0.3 * rng.normal();
  });
  const auto prior = normal_prior(pair(1, 1));
  const double both = 2 * normal_information(1 / 0.3);
  il::Rng rng{3};
  const il::Batch batch = il::best_batch(prior, angled, Actions{0, 0.1, 1.57}, rng,
                                         {.count = 2, .samples = 1024, .forced = {0}});
  CHECK(batch.indices == std::vector<Index>{0, 2});
  CHECK_THAT(batch.information, WithinAbs(both, 4 * batch.standard_error));
  CHECK(!batch.upper_bound);

  const auto first = il::with_target(prior, [](const VectorXd& x) { return x[0]; });
  const il::Batch twice = il::best_batch(first, angled, Actions{0, 1.57}, rng,
                                         {.count = 2, .repeats = true, .samples = 1024});
  CHECK(twice.indices == std::vector<Index>{0, 0});
  CHECK_THAT(twice.information,
             WithinAbs(normal_information(std::sqrt(2) / 0.3), 4 * twice.standard_error));

  const auto design =
      il::best_design_in_box(prior, angled, 0.0, 3.1, rng, {.count = 2, .simulations = 256});
  CHECK_THAT(design.actions[1] - design.actions[0], WithinAbs(1.57, 0.4));
  CHECK((design.lower < both && design.upper == infinity));
}

TEST_CASE("a belief follows a simulator to the normal posterior, and says that it is approximate") {
  il::Rng rng{4};
  Belief belief{bm::normal{}, rng, few(2000)};
  double mean = 0;
  double variance = 1;
  double log_evidence = 0;
  for (const double reading : {1.1, 0.4, 0.9, 0.7, 1.3}) {
    const il::UpdateReport report = belief.update(noisy(0.5), 1.0, reading, rng);
    CHECK((report.approximate && !report.degenerate && !report.surprising));
    log_evidence += std::log(pdf(bm::normal(mean, std::sqrt(variance + 0.25)), reading));
    mean += variance / (variance + 0.25) * (reading - mean);
    variance = 1 / (1 / variance + 4);
  }
  // Four standard errors of 500 independent particles, and of five densities from 128 runs each.
  CHECK_THAT(belief.mean(), WithinAbs(mean, 4 * std::sqrt(variance / 500)));
  CHECK_THAT(belief.variance(), WithinRel(variance, 4 * std::sqrt(2.0 / 500)));
  CHECK_THAT(belief.log_evidence(), WithinAbs(log_evidence, 4 * std::sqrt(5.0 / 128)));
  CHECK(belief.approximate());
  std::ostringstream file;
  CHECK_THROWS_WITH(il::save_belief(file, belief, rng), mentions("simulator"));
  const il::UpdateReport far = belief.update(noisy(0.5), 1.0, 50.0, rng);
  CHECK((far.surprising && far.degenerate));
}

TEST_CASE(
    "a table of an epidemic's runs is a sample, and a flag says so if it is not declared one") {
  il::Rng rng{5};
  const Eigen::MatrixXd runs = il::test::epidemic_runs(2000, rng);
  const il::Scenarios table(runs.rightCols(8));
  const auto entry =
      il::simulator([&](Index row, Index day, il::Rng&) { return runs(row, 2 + day); });
  const auto infection = [&](Index row) { return runs(row, 0); };
  const std::vector<Index> days{0, 1, 2, 3, 4, 5, 6, 7};
  const il::Choice choice =
      il::best_action(il::with_target(il::as_sample(table), infection), entry, days, rng);
  CHECK((choice.index == 2 && !choice.saturated));
  for (std::size_t day = 0; day < days.size(); ++day) {
    CHECK_THAT(choice.estimates[day].information, WithinAbs(il::test::about_infection[day], 0.1));
  }
  const auto exact = il::gaussian_likelihood(table.model(), 0.1);
  const il::ParticleBelief<Index> belief{il::as_sample(table), rng};
  CHECK(il::best_action(il::with_target(belief, infection), exact, days, rng).index == 2);
  CHECK(il::best_action(il::with_target(table, infection), exact, days, rng, {.samples = 256})
            .saturated);
  CHECK_THROWS_WITH(il::best_action(il::as_sample(table), entry, days, rng),
                    mentions("with_target"));
}

TEST_CASE("an outcome in a gap between the runs, or that few runs give, is flagged") {
  il::Rng rng{7};
  const Belief prior{bm::normal{}, rng, few(500)};
  const auto clusters = noisy(1, [](double x, double) { return x > 0 ? 100 : -100; });
  CHECK(Belief(prior).update(clusters, 1.0, 50.0, rng).surprising);
  const auto rare = il::simulator(Run([](double x, double, il::Rng& random) {
    return random.uniform() < 0.001 * std::exp(x) ? 1 : 0;
  }));
  CHECK(Belief(prior).update(rare, 1.0, 1.0, rng).degenerate);
  CHECK(!Belief(prior).update(rare, 1.0, 0.0, rng).degenerate);
}

TEST_CASE("the best columns include a curved one, and leave out a near copy") {
  il::Rng rng{6};
  Eigen::MatrixXd columns = il::detail::normal_matrix(1500, 20, rng);
  columns.col(4) = columns.col(3) + 0.5 * columns.col(4);
  const VectorXd target = 1.5 * columns.col(3).array() + columns.col(11).array().square() +
                          0.3 * il::detail::normal_vector(1500, rng).array();
  const il::Batch batch = il::best_columns(columns, target, rng, {.count = 3});
  REQUIRE(batch.indices.size() == 3);
  CHECK(batch.indices[0] == 3);
  CHECK(batch.indices[1] == 11);
  CHECK(batch.gains[2] < 4 * batch.standard_error);
  CHECK(!batch.upper_bound);
  CHECK_THROWS_WITH(il::best_columns(columns, target.head(99), rng), mentions("target has 99"));
}

}  // namespace planning_tests
