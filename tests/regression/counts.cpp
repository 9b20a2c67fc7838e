// Counts: their exposures, and their dispersion.

#include "regression/likelihoods.hpp"

namespace infolith::test {
namespace {

/// Checks that `succeeds` on nine in ten tables of normal columns, less three standard errors.
void check_nine_in_ten(Index rows, Index columns,
                       const std::function<bool(const MatrixXd&, Rng&)>& succeeds) {
  Index found = 0;
  for (std::uint64_t seed = 0; seed < 10; ++seed) {
    Rng rng{seed};
    found += succeeds(detail::normal_matrix(rows, columns, rng), rng) ? 1 : 0;
  }
  CHECK(static_cast<double>(found) >= 9 - 3 * std::sqrt(10 * 0.9 * 0.1));
}

}  // namespace

TEST_CASE("Many strong effects on counts are not taken for dispersion") {
  // Each effect is over 10 standard errors, so only a false column spoils a table.
  check_nine_in_ten(200, 600, [](const MatrixXd& x, Rng& rng) {
    constexpr Index size = 15;
    const VectorXd y = x.leftCols(size).rowwise().sum().unaryExpr(
        [&](double sum) { return poisson_count(std::exp(3 + 0.2 * sum), rng); });
    const PoissonFit fit = poisson_regression(x, y);
    const SupportPosterior posterior = support_posterior(x, y, rng, {.family = Family::poisson});
    // Without the columns the dispersion is about 20. With them it is 1, give or take 0.1.
    return fit.support == detail::indices_of({0, size}) && fit.noise_variance < 1.4 &&
           posterior.inclusion_probabilities.head(size).minCoeff() > 0.95;
  });
}

TEST_CASE("Like effects on counts that lead a greedy path astray are mostly found") {
  constexpr Index size = 13;
  constexpr Index runs = 80;
  double missed = 0;
  for (Index run = 0; run < runs; ++run) {
    Rng rng = Rng::stream(12, run);
    const MatrixXd x = detail::normal_matrix(100, 1000, rng);
    const VectorXd y = x.leftCols(size).rowwise().sum().unaryExpr(
        [&](double sum) { return poisson_count(std::exp(3 + 0.3 * sum), rng); });
    missed += (poisson_regression(x, y).coefficients.head(size).array() > 0).all() ? 0 : 1;
  }
  // Greedy paths miss them in a third of the tables, and a shrunken one in a tenth.
  CHECK(missed <= 0.1 * runs + 3 * std::sqrt(runs * 0.1 * 0.9));
}

TEST_CASE("A given size never loses the effects that the default finds") {
  constexpr Index size = 12;
  const Index given = GENERATE(as<Index>{}, 12, 17);
  Index compared = 0;
  for (std::uint64_t seed = 0; seed < 12; ++seed) {
    Rng rng{seed};
    const MatrixXd x = detail::normal_matrix(100, 1000, rng);
    const VectorXd y = x.leftCols(size).rowwise().sum().unaryExpr(
        [&](double sum) { return poisson_count(std::exp(3 + 0.3 * sum), rng); });
    if (poisson_regression(x, y).support == detail::indices_of({0, size})) {
      ++compared;
      const PoissonFit fit = poisson_regression(x, y, {.support_size = given});
      CAPTURE(seed, given);
      CHECK(std::ssize(fit.support) == given);
      CHECK((fit.coefficients.head(size).array() > 0).all());
      CHECK(fit.noise_variance < 1 + 4 * std::sqrt(2.0 / (100 - size - 1)));
    }
  }
  CHECK(compared >= 6);
}

TEST_CASE("A few huge counts do not hide the effects behind them") {
  // On the logarithms each effect is over 10 standard errors.
  check_nine_in_ten(120, 200, [](const MatrixXd& x, Rng& rng) {
    constexpr Index size = 8;
    const VectorXd y = detail::filled_vector(x.rows(), [&](Index row) {
      return poisson_count(std::exp(2 + 0.8 * x.row(row).head(size).sum() + 0.3 * rng.normal()),
                           rng);
    });
    return (poisson_regression(x, y).coefficients.head(size).array() > 0).all();
  });
}

TEST_CASE("Rates that are weighted by their exposures are counts with offsets") {
  Rng rng{5};
  const MatrixXd x = detail::normal_matrix(200, 6, rng);
  const VectorXd years = VectorXd::LinSpaced(200, 1, 100);
  const VectorXd counts = detail::filled_vector(200, [&](Index row) {
    return poisson_count(years(row) * std::exp(x(row, 2) / 2 + rng.normal() / 2), rng);
  });
  // The prior is flat, since it is on columns that the weights standardise.
  const RegressionOptions flat{.support_size = 1, .prior_precision = 1e-9};
  RegressionOptions options = flat;
  options.offsets = years.array().log();
  const PoissonFit counted = poisson_regression(x, counts, options);
  options = flat;
  options.weights = years;
  const PoissonFit rated = poisson_regression(x, counts.cwiseQuotient(years).eval(), options);
  CHECK(counted.noise_variance > 5);
  CHECK_THAT(rated.noise_variance, WithinRel(counted.noise_variance, 1e-3));
  CHECK(relative_distance(rated.coefficients, counted.coefficients) < 1e-6);
  CHECK(relative_distance(rated.unshrunk_covariance, counted.unshrunk_covariance) < 1e-3);
}

TEST_CASE("Offsets are exposures, and the interval of a count allows for its dispersion") {
  Rng rng{4};
  const MatrixXd x = detail::normal_matrix(1500, 2, rng);
  const VectorXd offsets = detail::normal_vector(1500, rng) / 2;
  // Counts that come in threes have three times the variance.
  const VectorXd y = detail::filled_vector(1500, [&](Index row) {
    return 3 * poisson_count(std::exp(2 + x(row, 1) / 2 + offsets(row)), rng);
  });
  const PoissonFit fit = poisson_regression(x, y, {.offsets = offsets});
  REQUIRE(fit.support == Columns{1});
  CHECK_THAT(fit.coefficients(1), WithinAbs(0.5, 4 * std::sqrt(fit.covariance(0, 0))));
  CHECK_THAT(fit.noise_variance, WithinRel(3, 4 * std::sqrt(4.0 / 1500)));
  CHECK_THAT(fit.predict(x, offsets).sum(), WithinRel(y.sum(), 1e-9));
  const RegressionIntervals next =
      predictive_intervals(fit, x, {.confidence = 0.8, .offsets = offsets});
  const double inside =
      (next.lower.array() < y.array() && y.array() < next.upper.array()).cast<double>().mean();
  const double covered =
      (next.lower.array() <= y.array() && y.array() <= next.upper.array()).cast<double>().mean();
  const double error = std::sqrt(0.8 * 0.2 / 1500);
  CHECK((inside < 0.8 + 4 * error && covered > 0.8 - 4 * error && next.lower.minCoeff() >= 0));
}

TEST_CASE("Intervals cover when the variance of a count grows as the square of its mean") {
  constexpr int repeats = 100;
  int covered = 0;
  Rng rng{11};
  for (int repeat = 0; repeat < repeats; ++repeat) {
    const MatrixXd x = detail::normal_matrix(400, 1, rng);
    const VectorXd y = detail::filled_vector(400, [&](Index row) {
      return std::floor(-std::exp(5 + 0.7 * x(row)) * std::log(rng.uniform()));
    });
    const RegressionIntervals slope =
        credible_intervals(poisson_regression(x, y, {.size_rule = SizeRule::evidence}));
    covered += slope.lower(0) < 0.7 && 0.7 < slope.upper(0) ? 1 : 0;
  }
  CHECK(covered >= 95 - 3 * std::sqrt(repeats * 0.95 * 0.05));
}

}  // namespace infolith::test
