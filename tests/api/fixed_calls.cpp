// The calls that must compile, and mean the same, in every release.

#include <numeric>
#include <string>
#include <vector>

#include <boost/math/distributions/uniform.hpp>

#include <infolith/infolith.hpp>

#include "support/catch.hpp"

namespace il = infolith;
using il::test::WithinAbs;

namespace {

/// Neither default-constructible nor a number, as a user's latent may be.
struct Gain {
  explicit Gain(double size) : value(size) {}
  double value;
};

struct Custom {
  [[nodiscard]] double sample(const Gain& x, const std::string& action, il::Rng& rng) const {
    return x.value * std::stod(action) + rng.normal();
  }
  [[nodiscard]] double log_density(double y, const Gain& x, const std::string& action) const {
    return -0.5 * std::pow(y - x.value * std::stod(action), 2);
  }
};

}  // namespace

TEST_CASE("the robust mean's calls") {
  const std::vector<double> values{1, 2, 3, 4, 100};
  CHECK_THAT(il::catoni_root(values, 1.0), WithinAbs(5.567258954016, 1e-10));
  const auto mean = il::robust_mean(values, {.confidence = 0.99});
  CHECK((mean.lower < mean.value && mean.value < mean.upper && !mean.guaranteed));
}

TEST_CASE("the calls of information and planning") {
  il::Rng rng{42};
  boost::math::uniform_distribution<> prior{0, 1};
  auto sensor = il::gaussian_likelihood([](double x, double d) { return x * d; }, 0.01);
  auto coin = il::bernoulli_likelihood([](double x, double d) { return x * d; });

  auto fixed = il::nested_information(prior, sensor, 0.2, rng, {.outer = 400, .inner = 400});
  auto exact = il::mutual_information(prior, sensor, 0.2, rng, {.tolerance = 0.01});
  CHECK(exact.converged);
  CHECK(fixed.contrastive < fixed.nested);
  CHECK_THAT(fixed.value, WithinAbs(exact.value, 0.03 + 4 * fixed.standard_error));

  const std::vector<double> actions{0.01, 1.0};
  il::ParticleBelief<double> belief{prior, rng, {.particles = 500}};
  auto choice = il::best_action(belief, sensor, actions, rng);
  CHECK((choice.index == 1 && choice.probability_best > 0.9));
  belief.update(sensor, actions[static_cast<std::size_t>(choice.index)], 0.3, rng);
  belief.update(coin, 1.0, true, rng);
  CHECK_THAT(belief.mean(), WithinAbs(0.3, 0.01));
  CHECK(belief.log_evidence() < 0);
}

TEST_CASE("latents and actions of the user's own types") {
  il::Rng rng{42};
  const auto prior = [](il::Rng& engine) { return Gain{engine.normal()}; };
  const auto result =
      il::mutual_information(prior, Custom{}, std::string("1"), rng, {.tolerance = 0.3});
  CHECK_THAT(result.value, WithinAbs(0.5 * std::log(2), 0.3));
}

TEST_CASE("the calls of selection and regression") {
  const auto objective = [](std::span<const Eigen::Index> items) {
    return static_cast<double>(std::accumulate(items.begin(), items.end(), Eigen::Index{0}));
  };
  auto picked = il::greedy_select(objective, 9, {.count = 2});
  CHECK((picked.items == std::vector<Eigen::Index>{8, 7} && picked.value == 15 &&
         !picked.upper_bound));

  il::Rng rng{42};
  const Eigen::MatrixXd X = Eigen::MatrixXd::NullaryExpr(30, 6, [&] { return rng.normal(); });
  const Eigen::VectorXd y = 2 * X.col(4).array() + 1;
  auto tuned = il::sparse_regression(X, y);
  CHECK(tuned.support == std::vector<Eigen::Index>{4});
  CHECK_THAT(tuned.coefficients[4], WithinAbs(2, 0.01));
  CHECK_THAT(tuned.intercept, WithinAbs(1, 0.01));
  auto fit = il::sparse_regression(X, y,
                                   {.support_size = 1,
                                    .noise_variance = 1.0,
                                    .prior_precision = 1.0,
                                    .search = il::Search::greedy});
  CHECK((fit.predict(X) - y).norm() < 0.05 * y.norm());
}

TEST_CASE("the calls of the posterior over supports and of other outcomes") {
  il::Rng rng{42};
  const Eigen::MatrixXd X = Eigen::MatrixXd::NullaryExpr(80, 5, [&] { return rng.normal(); });
  const Eigen::VectorXd y =
      2 * X.col(4) + Eigen::VectorXd::NullaryExpr(80, [&] { return rng.normal(); });
  const std::vector<Eigen::Index> last{4};
  auto posterior = il::support_posterior(X, y, rng);
  CHECK((posterior.converged && posterior.inclusion_probabilities[4] > 0.99 &&
         posterior.discoveries(0.1) == last));
  CHECK((posterior.credible_sets.at(0).columns == last &&
         posterior.credible_sets[0].probability > 0.95));
  CHECK((posterior.predict(X) - X * posterior.coefficients)
            .array()
            .isApproxToConstant(posterior.intercept));

  const Eigen::VectorXd yes = (y.array() > 0).cast<double>();
  const Eigen::VectorXd counts = (y / 2).array().exp().round();
  const Eigen::VectorXd time = (-y).array().exp();
  const std::vector<int> event(80, 1);
  auto odds = il::logistic_regression(X, yes, {.support_size = 1, .prior_precision = 1.0});
  auto rates = il::poisson_regression(X, counts, {.support_size = 1, .prior_precision = 1.0});
  auto risks = il::cox_regression(X, time, event, {.support_size = 1, .prior_precision = 1.0});
  CHECK((odds.support == last && odds.coefficients[4] > 0 && odds.predict(X).maxCoeff() < 1));
  CHECK((rates.support == last && rates.coefficients[4] > 0 && rates.predict(X).minCoeff() > 0));
  CHECK((risks.support == last && risks.coefficients[4] > 0 && risks.predict(X).size() == 80));
}
