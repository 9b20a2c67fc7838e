#include <infolith/information.hpp>

#include "planning/models.hpp"

namespace planning_tests {

using Recall = std::function<double(const VectorXd&, double)>;
const Recall power_law = [](const VectorXd& x, double lag) {
  return x[0] * std::pow(lag + 1, -x[1]);
};
const Recall exponential = [](const VectorXd& x, double lag) {
  return x[0] * std::exp(-x[1] * lag);
};

auto retention_prior(double decay) {
  return il::independent_prior(std::vector<bm::beta_distribution<>>{{2, 1}, {1, decay}});
}

auto retention_belief(Index particles, il::Rng& rng) {
  return il::ModelBelief{VectorBelief{retention_prior(4), rng, few(particles)},
                         VectorBelief{retention_prior(80), rng, few(particles)}};
}

const auto recall = il::competing_likelihood(il::bernoulli_likelihood(power_law),
                                             il::bernoulli_likelihood(exponential));

/// By the midpoint rule on the priors' quantiles.
double retention_evidence(const Recall& model, double decay,
                          const std::vector<std::array<double, 2>>& data) {
  const Eigen::ArrayXd levels = Eigen::ArrayXd::LinSpaced(400, 0.5, 399.5) / 400;
  double sum = 0;
  for (const double level : levels) {
    Eigen::ArrayXd likelihoods = Eigen::ArrayXd::Ones(levels.size());
    for (const auto& [lag, recalled] : data) {
      const double kept = model(pair(1, 1 - std::pow(level, 1 / decay)), lag);
      likelihoods *= (1 - recalled) + (2 * recalled - 1) * kept * levels.sqrt();
    }
    sum += likelihoods.mean();
  }
  return sum / 400;
}

TEST_CASE("the probabilities of the retention models match quadrature") {
  il::Rng rng{1};
  std::vector<std::array<double, 2>> data;
  for (int step = 0; step < 60; ++step) {
    const double lag = std::array{0.0, 9.0, 70.0}[static_cast<std::size_t>(step % 3)];
    data.push_back({lag, rng.uniform() < power_law(pair(0.9, 0.3), lag) ? 1.0 : 0.0});
  }
  const double power = retention_evidence(power_law, 4, data);
  const double other = retention_evidence(exponential, 80, data);
  Eigen::ArrayXd log_evidences(12);
  const Eigen::ArrayXd probabilities = collect(12, [&](Index seed) {
    auto belief = retention_belief(500, rng);
    for (const auto& [lag, recalled] : data) {
      belief.update(recall, lag, recalled, rng);
    }
    log_evidences[seed] = belief.log_evidence();
    return belief.probabilities()[0];
  });
  check_mean(probabilities, power / (power + other));
  check_mean(log_evidences, std::log((power + other) / 2));
  CHECK(il::test::deviation_of(probabilities) < 0.05);
}

TEST_CASE("information is about the model, the parameters or both") {
  il::Rng rng{2};
  const auto belief = retention_belief(20'000, rng);
  il::Planner planner{belief, recall, Actions{0, 5, 9, 96}};
  const il::Choice model = planner.choose(il::about_model(belief), rng);
  const il::Choice both = planner.choose(belief, rng);
  const il::Choice parameters = planner.choose(il::about_parameters(belief), rng);
  CHECK(model.index == 2);
  CHECK(both.evaluations == 0);
  CHECK_THAT(model.estimates[1].information,
             WithinAbs(0.010485, 4 * model.estimates[1].standard_error));
  CHECK_THAT(both.estimates[1].information,
             WithinAbs(0.119898, 4 * both.estimates[1].standard_error));
  CHECK_THAT(model.estimates[1].information + parameters.estimates[1].information,
             WithinAbs(both.estimates[1].information, 1e-12));

  CHECK_THAT(il::mutual_information(il::about_parameters(belief), recall, 5.0, rng).value,
             WithinAbs(parameters.estimates[1].information, 1e-10));

  const auto inner = retention_belief(20'000, rng);
  const il::Choice paper = il::nested_best_action(il::about_model(belief), il::about_model(inner),
                                                  recall, Actions{0, 9}, rng);
  CHECK(paper.index == 1);
  CHECK_THAT(paper.estimates[1].information,
             WithinAbs(0.011680, 4 * paper.estimates[1].standard_error));
}

TEST_CASE("models may differ in their parameters' type and in their noise") {
  il::Rng rng{3};
  const auto summed =
      il::gaussian_likelihood([](const VectorXd& x, double d) { return d * x.sum(); }, 2.0);
  const auto reading = il::competing_likelihood(sensor(1), summed);
  il::ModelBelief belief{
      {1, 3}, Belief{bm::normal{}, rng}, VectorBelief{normal_prior(pair(1, 1)), rng}};
  const il::Choice choice =
      il::best_action(il::about_parameters(belief), reading, {2.0}, rng, {.samples = 1024});
  CHECK_THAT(choice.estimates[0].information,
             WithinAbs(0.25 * normal_information(2) + 0.75 * normal_information(std::sqrt(2)),
                       4 * choice.estimates[0].standard_error));
  const il::Choice aimed =
      il::best_action(il::about_model(belief), reading, {0.0}, rng, {.samples = 1024});
  const Eigen::ArrayXd ys = Eigen::ArrayXd::LinSpaced(2401, -12, 12);
  const auto density = [](double y) {
    return 0.25 * pdf(bm::normal{0, 1}, y) + 0.75 * pdf(bm::normal{0, 2}, y);
  };
  const double noise_entropy = 0.5 * (1 + il::detail::log_two_pi) + 0.75 * std::log(2);
  CHECK_THAT(aimed.estimates[0].information,
             WithinAbs(0.01 * il::detail::entropy(ys.unaryExpr(density).eval()) - noise_entropy,
                       4 * aimed.estimates[0].standard_error));
  const double first = 0.25 * pdf(bm::normal{0, std::sqrt(2)}, 1.0);
  const double second = 0.75 * pdf(bm::normal{0, std::sqrt(6)}, 1.0);
  il::Planner planner{belief, reading, Actions{1}, {.samples = 16}};
  std::ignore = planner.choose(belief, rng);  // so that the update uses its predictions
  CHECK_THAT(planner.update(belief, 0, 1.0, rng).log_predictive,
             WithinAbs(std::log(first + second), 0.03));
  CHECK_THAT(belief.probabilities()[0], WithinAbs(first / (first + second), 0.015));

  using Latent = decltype(belief)::Latent;
  const Latent last = belief.points().back();
  CHECK(il::detail::from_bytes<Latent>(il::detail::to_bytes(last)) == last);
}

TEST_CASE("an outcome can rule out one model, but not all") {
  il::Rng rng{4};
  const auto reading = il::competing_likelihood(BoxNoise{0.1}, BoxNoise{0.5});
  const Belief point{il::Ensemble<double>({1.0}), rng};
  il::ModelBelief belief{point, point};
  CHECK_THROWS_WITH(belief.update(reading, 1.0, 2.0, rng), mentions("impossible"));
  CHECK(belief.probabilities() == pair(0.5, 0.5));
  belief.update(reading, 1.0, 1.3, rng);
  belief.update(reading, 1.0, 1.0, rng);
  CHECK(belief.probabilities() == pair(0, 1));
  CHECK(belief.sample(rng).index() == 1);
  CHECK_THROWS_WITH(il::ModelBelief(point, belief.model<1>()), mentions("same number"));
}

TEST_CASE("a model that only its particles rule out leaves the belief degenerate") {
  il::Rng rng{4};
  const Belief sampled{bm::uniform{}, rng, few(50)};
  il::ModelBelief belief{sampled, sampled};
  const auto reading = il::competing_likelihood(BoxNoise{1e-12}, BoxNoise{5});
  CHECK(belief.update(reading, 1.0, 0.3, rng).degenerate);
}

}  // namespace planning_tests
