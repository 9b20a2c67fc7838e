#include <Eigen/LU>

#include "regression/enumeration.hpp"
#include "regression/likelihoods.hpp"

namespace infolith::test {
namespace {

const std::vector<Family> families{Family::logistic, Family::poisson, Family::cox};

}  // namespace

TEST_CASE("Under a flat prior a fit is the peak of the textbook likelihood, with its curvature") {
  const Outcomes data = simulate(GENERATE(from_range(families)), 1, 50, 3, 2, 0.7);
  RegressionOptions options{.support_size = 3, .prior_precision = 1e-10};
  if (data.family == Family::poisson) {
    options.noise_variance = 1;
  }
  const OutcomeFit fit = data.fit(data.x, options);
  const Index count = data.family == Family::cox ? 3 : 4;
  MatrixXd design(50, 4);
  design << data.x, VectorXd::Ones(50);
  const VectorXd peak = fit.linear_predictor(data.x);
  constexpr double step = 1e-4;
  const auto moved = [&](Index first, double along, Index second, double across) {
    return data.log_likelihood(peak +
                               step * (along * design.col(first) + across * design.col(second)));
  };
  CHECK_THAT(fit.log_likelihood, WithinAbs(data.log_likelihood(peak), 1e-9));
  MatrixXd information(count, count);
  for (Index i = 0; i < count; ++i) {
    CHECK_THAT((moved(i, 1, i, 0) - moved(i, -1, i, 0)) / (2 * step), WithinAbs(0, 1e-5));
    for (Index j = 0; j < count; ++j) {
      information(i, j) =
          (moved(i, 1, j, -1) + moved(i, -1, j, 1) - moved(i, 1, j, 1) - moved(i, -1, j, -1)) /
          (4 * step * step);
    }
  }
  const MatrixXd covariance = information.inverse();
  CHECK(relative_distance(fit.covariance, covariance.topLeftCorner(3, 3)) < 1e-4);
  CHECK((fit.converged && !fit.separated && fit.path.size() == 3));
  if (data.family == Family::logistic) {
    const RegressionIntervals first = predictive_intervals(LogisticFit{fit}, data.x.topRows(1));
    const double width =
        1.959964 * std::sqrt(design.row(0).dot(covariance * design.row(0).transpose()));
    CHECK_THAT(first.upper(0), WithinRel(1 / (1 + std::exp(-peak(0) - width)), 1e-4));
  }
}

TEST_CASE("Every outcome finds clear effects by itself, on any storage and threads") {
  const Outcomes data = simulate(GENERATE(from_range(families)), 2, 300, 150, 3, 1);
  const OutcomeFit fit = data.fit(data.x, {.executor = Executor::serial()});
  CHECK(std::includes(fit.support.begin(), fit.support.end(), data.support.begin(),
                      data.support.end()));
  CHECK(fit.support.size() <= 4);
  CHECK(data.fit(data.x, {.support_size = 3}).support == data.support);
  const OutcomeFit validated = data.fit(data.x, {.folds = 3, .executor = Executor::serial()});
  CHECK(validated.coefficients ==
        data.fit(data.x, {.folds = 3, .executor = Executor::threads(3)}).coefficients);
  const Eigen::SparseMatrix<double> sparse = data.x.sparseView();
  CHECK(relative_distance(data.fit(sparse, {.folds = 3}).coefficients, validated.coefficients) <
        1e-7);
  Columns groups = detail::indices_of({0, 150});
  groups[1] = 0;
  CHECK(data.fit(data.x, {.support_size = 3,
                          .prior_precision = chain_prior(150),
                          .forced = {9},
                          .forbidden = {50},
                          .groups = groups})
            .support == Columns{0, 1, 9, 100});
}

TEST_CASE("Every outcome is silent on noise, and counts are so when overdispersed") {
  const Family family = GENERATE(from_range(families));
  Index silent = 0;
  for (std::uint64_t seed = 0; seed < 30; ++seed) {
    Outcomes noise = simulate(family, seed, 80, 40, 0, 0);
    Rng rng{seed};
    for (Index row = 0; family == Family::poisson && row < 80; ++row) {
      noise.y(row) = poisson_count(-15 * std::log(rng.uniform()), rng);
    }
    silent += noise.fit(noise.x, {}).support.empty();
  }
  // Nine in ten, less two standard errors.
  CHECK(static_cast<double>(silent) >= 27 - 2 * std::sqrt(30 * 0.9 * 0.1));
}

TEST_CASE("A weight counts a row so many times, and a share stands for its trials") {
  const Outcomes data = simulate(GENERATE(Family::logistic, Family::poisson), 3, 40, 4, 2, 0.7);
  Columns rows = detail::indices_of({1, 39});
  rows.insert(rows.end(), {1, 1, 2});
  VectorXd weights = VectorXd::Ones(40);
  weights.head(3) << 0, 3, 2;
  Outcomes repeated = data;
  repeated.x = data.x(rows, detail::indices_of({0, 4}));
  repeated.y = data.y(rows);
  RegressionOptions options{.support_size = 2, .prior_precision = 2.0};
  options.noise_variance = data.family == Family::poisson ? std::optional(1.0) : std::nullopt;
  const OutcomeFit expected = repeated.fit(repeated.x, options);
  options.weights = weights;
  CHECK(relative_distance(data.fit(data.x, options).covariance, expected.covariance) < 1e-8);

  const LogisticFit shares = logistic_regression(
      Eigen::Vector2d(0, 1), Eigen::Vector2d(0.2, 0.75),
      {.support_size = 1, .prior_precision = 1e-10, .weights = Eigen::Vector2d(10, 20)});
  CHECK_THAT(shares.coefficients(0), WithinRel(std::log(12.0), 1e-8));
  CHECK_THAT(shares.covariance(0, 0), WithinRel(1 / 2.0 + 1 / 8.0 + 1 / 15.0 + 1 / 5.0, 1e-7));
}

TEST_CASE("Without columns the baseline is Nelson and Aalen's, stratum by stratum") {
  const std::vector<double> time{1, 2, 2, 3, 5, 4, 6};
  const std::vector<int> event{1, 1, 1, 0, 1, 1, 0};
  const MatrixXd x = VectorXd::LinSpaced(7, 0, 1);
  const CoxFit fit =
      cox_regression(x, time, event, {.support_size = 0, .strata = {3, 3, 3, 3, 3, -1, -1}});
  REQUIRE(fit.baselines.size() == 2);
  CHECK(fit.baselines[1].times == std::vector<double>{1, 2, 5});
  const MatrixXd survival = fit.survival(x.topRows(2), {0.5, 2, 9}, {3, -1});
  CHECK(survival(0, 0) == 1);
  CHECK_THAT(survival(0, 1), WithinRel(std::exp(-1 / 5.0 - 1 / 4.0 - 1 / 3.0), 1e-12));
  CHECK_THAT(survival(1, 2), WithinRel(std::exp(-0.5), 1e-12));
  CHECK_THROWS_WITH(fit.survival(x.topRows(1), {1}, {0}), mentions("not fitted"));
  CHECK_THROWS_WITH(fit.survival(x, {1}), mentions("strata"));

  // At the peak, the expected events add up to those that came.
  const Outcomes data = simulate(Family::cox, 5, 60, 2, 2, 1);
  const VectorXd distinct = data.y + VectorXd::LinSpaced(60, 0, 0.5);
  const CoxFit full = cox_regression(data.x, distinct, data.event, {.support_size = 2});
  const MatrixXd curves = full.survival(data.x, {distinct.begin(), distinct.end()});
  CHECK_THAT(-curves.diagonal().array().log().sum(), WithinRel(data.event.sum(), 1e-9));
}

TEST_CASE("Separation gives finite coefficients and a flag") {
  const MatrixXd x = VectorXd::LinSpaced(20, -1, 1);
  const VectorXd y = (x.array() > 0).cast<double>();
  for (const RegressionOptions& options :
       {RegressionOptions{}, RegressionOptions{.support_size = 1, .prior_precision = 1e-12}}) {
    const LogisticFit fit = logistic_regression(x, y, options);
    CHECK((fit.separated && fit.coefficients.allFinite() && fit.covariance.allFinite()));
    CHECK((fit.predict(x) - y).cwiseAbs().maxCoeff() < 0.5);
  }
  CHECK(poisson_regression(y, VectorXd(3 * y), {.support_size = 1}).separated);
  CHECK(cox_regression(x, VectorXd(x.array() + 2), VectorXd::Ones(20), {.support_size = 1})
            .separated);
}

TEST_CASE("A skewed column keeps its effect, and is not taken for separation") {
  Rng rng{10};
  MatrixXd x = detail::normal_matrix(300, 5, rng);
  x.col(0) = (3 * x.col(0)).array().exp();
  const VectorXd y = detail::filled_vector(300, [&](Index row) {
    return rng.uniform() < 1 / (1 + std::exp(1 - x(row, 0) / 2)) ? 1.0 : 0.0;
  });
  const LogisticFit fit = logistic_regression(x, y);
  REQUIRE((fit.support == Columns{0} && !fit.separated));
  const double error = std::sqrt(fit.unshrunk_covariance(0, 0));
  CHECK_THAT(fit.coefficients(0), WithinAbs(0.5, 4 * error));
  CHECK_THAT(support_posterior(x, y, rng, {.family = Family::logistic}).coefficients(0),
             WithinAbs(0.5, 4 * error));
}

TEST_CASE("Several classes share a support, and two of them are the logistic model") {
  const Outcomes two = simulate(Family::logistic, 6, 80, 3, 2, 1);
  const RegressionOptions flat{.support_size = 3, .prior_precision = 1e-7};
  const MultinomialFit pair = multinomial_regression(two.x, two.y, flat);
  const LogisticFit expected = logistic_regression(two.x, two.y, flat);
  CHECK(relative_distance(pair.predict(two.x).col(1), expected.predict(two.x)) < 1e-6);
  CHECK(relative_distance(4 * pair.classes[1].covariance, expected.covariance) < 1e-5);

  Rng rng{6};
  const MatrixXd x = detail::normal_matrix(240, 30, rng);
  const VectorXd y = detail::filled_vector(240, [&](Index row) {
    const double first = std::exp(2 * x(row, 4));
    const double second = std::exp(2 * x(row, 17));
    const double draw = rng.uniform() * (first + second + 1);
    return draw < first ? -1.0 : draw < first + second ? 2.5 : 9.0;
  });
  const MultinomialFit fit = multinomial_regression(x, y, {.folds = 4});
  CHECK((fit.support == Columns{4, 17} && fit.labels == std::vector<double>{-1, 2.5, 9}));
  CHECK_THAT(fit.predict(x).col(2).sum(), WithinRel((y.array() == 9).cast<double>().sum(), 1e-7));
  CHECK_THROWS_WITH(multinomial_regression(x, x.col(0)), mentions("2 to 20 classes"));
}

TEST_CASE("The posterior over supports is that of Laplace's evidence for each") {
  const Outcomes data = simulate(GENERATE(from_range(families)), 7, 50, 5, 2, 0.5);
  const auto dispersion = data.family == Family::poisson ? std::optional(1.5) : std::nullopt;
  Enumeration all{5};
  for (const Columns& support : subsets_of(5)) {
    const OutcomeFit fit = data.fit(data.x, {.support_size = std::ssize(support),
                                             .noise_variance = dispersion,
                                             .prior_precision = 2.0,
                                             .forced = support});
    all.add(support, fit.log_evidence + log_prior_of(support, 5));
  }
  Rng rng{7};
  const SupportPosterior found = support_posterior(data.x, data.y, rng,
                                                   {.noise_variance = dispersion,
                                                    .prior_precision = 2.0,
                                                    .tolerance = 0.01,
                                                    .family = data.family,
                                                    .event = data.event,
                                                    .strata = data.strata});
  all.check_probabilities(found);
  CHECK(found.approximate);
}

TEST_CASE("Laplace's evidence for one column is close to its integral") {
  Outcomes data = simulate(Family::logistic, 8, 200, 1, 1, 0.5);
  const RegressionOptions options{
      .support_size = 1, .prior_precision = 4.0, .intercept = false, .standardise = false};
  double integral = 0;
  for (int step = -300; step <= 300; ++step) {
    const double slope = step / 100.0;
    integral += 0.01 * std::exp(data.log_likelihood(slope * data.x) - 2 * slope * slope) *
                std::sqrt(2 / std::numbers::pi);
  }
  // The approximation errs by about 1 / rows.
  CHECK_THAT(data.fit(data.x, options).log_evidence, WithinAbs(std::log(integral), 2.0 / 200));
}

TEST_CASE("The posterior of a wide logistic table lists its effects, and predicts probabilities") {
  const Outcomes data = simulate(Family::logistic, 9, 200, 200, 3, 1.5);
  Rng rng{9};
  const SupportPosterior found =
      support_posterior(data.x, data.y, rng, {.family = Family::logistic});
  CHECK((found.converged && found.discoveries(0.05) == data.support));
  const RegressionIntervals chances = predictive_intervals(found, data.x);
  CHECK((chances.value == found.predict(data.x) && chances.lower.minCoeff() > 0 &&
         chances.upper.maxCoeff() < 1));
  CHECK_THAT(chances.value.mean(), WithinAbs(data.y.mean(), 0.01));
}

TEST_CASE("The outcomes name what is wrong") {
  const MatrixXd x = VectorXd::LinSpaced(4, 0, 1);
  using Y = std::vector<double>;
  CHECK_THROWS_WITH(logistic_regression(x, Y{1, 1, 1, 1}), mentions("both classes"));
  CHECK_THROWS_WITH(logistic_regression(x, Y{0, 1, 2, 1}),
                    mentions("row 2") && mentions("multinomial"));
  CHECK_THROWS_WITH(logistic_regression(x, Y{0, 1}), mentions("as many rows"));
  CHECK_THROWS_WITH(logistic_regression(x, Y{0, 1, 0, 1}, {.search = Search::exact}),
                    mentions("exact"));
  CHECK_THROWS_WITH(poisson_regression(x, Y{0, -1, 2, 1}),
                    mentions("negative") && mentions("row 1"));
  CHECK_THROWS_WITH(poisson_regression(x, Y{0, 0, 0, 0}), mentions("above 0"));
  CHECK_THROWS_WITH(poisson_regression(x, Y{0, 1, 0, 0}, {.offsets = VectorXd::Ones(2)}),
                    mentions("offsets"));
  CHECK_THROWS_WITH(cox_regression(x, Y{1, 2, 3, 4}, Y{0, 0, 0, 0}), mentions("censored"));
  CHECK_THROWS_WITH(cox_regression(x, Y{1, -2, 3, 4}, Y{1, 0, 0, 0}), mentions("negative"));
  CHECK_THROWS_WITH(cox_regression(x, Y{1, 2, 3, 4}, Y{1, 2, 1, 1}),
                    mentions("event") && mentions("row 1"));
  CHECK_THROWS_WITH(sparse_regression(x, Y{1, 2, 3, 4}, {.strata = {0, 0, 1, 1}}), mentions("Cox"));
}

}  // namespace infolith::test
