#include "regression/oracle.hpp"

namespace infolith::test {

TEST_CASE("The default and the evidence are silent on noise") {
  using Case = std::tuple<Index, Index, double>;
  const auto [rows, columns, correlation] =
      GENERATE(Case{100, 8, 0}, Case{60, 300, 0}, Case{60, 150, 0.9});
  const SizeRule rule = GENERATE(SizeRule::least_error, SizeRule::evidence);
  Index silent = 0;
  for (std::uint64_t seed = 0; seed < 40; ++seed) {
    const Simulated noise = simulate(seed, rows, columns, 0, correlation);
    silent += sparse_regression(noise.x, noise.y, {.size_rule = rule}).support.empty();
  }
  CHECK(silent >= 36);
}

TEST_CASE("Faint effects that show only together are not taken for noise") {
  Index silent = 0;
  for (std::uint64_t seed = 0; seed < 40; ++seed) {
    Rng rng{seed};
    const MatrixXd x = detail::normal_matrix(144, 8, rng);
    const VectorXd y = x.leftCols(6).rowwise().sum() / 6 + detail::normal_vector(144, rng);
    silent += sparse_regression(x, y).support.empty();
  }
  // Each is two standard errors, and an F test at 2.5% misses them in a tenth of the runs.
  CHECK(static_cast<double>(silent) <= 4 + 3 * std::sqrt(40 * 0.1 * 0.9));
}

TEST_CASE("The unshrunk fit is least squares on the support, and the intervals reach as far") {
  const Simulated data = simulate(2, 50, 30, 6, 0.9, 2);
  const RegressionFit fit = sparse_regression(data.x, data.y, {.support_size = 8});
  const Oracle flat{data.x, data.y, fit.noise_variance, MatrixXd::Zero(30, 30)};
  CHECK(relative_distance(fit.unshrunk.coefficients(fit.support), flat.coefficients(fit.support)) <
        1e-6);
  CHECK(relative_distance(fit.unshrunk_covariance, flat.covariance(fit.support)) < 1e-6);
  CHECK_THAT(fit.unshrunk.predict(data.x).mean(), WithinAbs(data.y.mean(), 1e-9));
  const RegressionIntervals intervals = credible_intervals(fit);
  const VectorXd reach =
      flat.coefficients(fit.support) + 1.96 * flat.covariance(fit.support).diagonal().cwiseSqrt();
  CHECK((intervals.upper.array() >= reach.array()).all());
  MatrixXd first = MatrixXd::Zero(1, 30);
  first(0, fit.support[0]) = -2;
  CHECK_THAT(credible_intervals(fit, first).lower(0), WithinRel(-2 * intervals.upper(0), 1e-12));
}

TEST_CASE("One row of great weight does not inflate the noise") {
  const MatrixXd x = VectorXd::LinSpaced(9, 0, 8);
  const std::vector<double> y{0, 2.1, 3.9, 6.2, 7.8, 10.1, 11.9, 14.1, 15.9};
  VectorXd weights = VectorXd::Ones(9);
  weights(0) = 1e6;
  const RegressionFit fit = sparse_regression(x, y, {.weights = weights});
  // Weighted least squares, by hand.
  CHECK_THAT(std::sqrt(fit.noise_variance), WithinAbs(0.141, 0.001));
  CHECK_THAT(credible_intervals(fit).lower(0), WithinAbs(1.974, 0.001));
  CHECK_THAT(credible_intervals(fit).upper(0), WithinAbs(2.021, 0.001));
  CHECK(sparse_regression(x, y, {.weights = weights, .folds = 3}).noise_variance < 0.25);
}

TEST_CASE("Sums whose digits have cancelled are refused, and constant columns are not") {
  const Simulated data = simulate(3, 200, 3, 1);
  const auto sums_of = [](const MatrixXd& table) {
    return CrossProducts::from_sums(table.transpose().lazyProduct(table), table.colwise().sum(),
                                    200);
  };
  MatrixXd table(200, 4);
  table << data.x, data.y;
  CHECK_THROWS_WITH(sums_of(table.array() + GENERATE(1e8, 1e9, 1e12)),
                    mentions("cancelled") || mentions("negative variance"));
  table.col(2).setConstant(std::numbers::pi);
  CHECK(sparse_regression(sums_of(table)).constant_columns == Columns{2});
  table.col(0).array() += 1e9;
  CHECK_THROWS_WITH(sums_of(table), mentions("column 0") && mentions("cancelled"));
}

namespace {

/// The default fit and the posterior both find `wanted` and no more.
void check_found(const MatrixXd& x, const VectorXd& y, const Columns& wanted, Rng& rng) {
  CHECK(sparse_regression(x, y).support == wanted);
  const VectorXd probabilities = support_posterior(x, y, rng).inclusion_probabilities;
  CHECK(probabilities(wanted).minCoeff() > 0.99);
  CHECK((probabilities.array() > 0.9).count() == std::ssize(wanted));
}

}  // namespace

TEST_CASE("A noisy total does not hide its causes") {
  Rng rng{4};
  MatrixXd x = detail::normal_matrix(150, GENERATE(11, 60), rng);
  const VectorXd total = x.leftCols(10).rowwise().sum();
  x.col(10) = total + 0.5 * x.col(10);
  check_found(x, total + 0.1 * detail::normal_vector(150, rng), detail::indices_of({0, 10}), rng);
}

TEST_CASE("Columns that matter only together are found in a narrow table") {
  Rng rng{5};
  MatrixXd x = detail::normal_matrix(300, GENERATE(20, 100), rng);
  const VectorXd hidden = x.col(2);
  x.col(2) = x.col(0) + x.col(1) + 0.02 * hidden;
  const VectorXd y = hidden + 0.3 * detail::normal_vector(300, rng);
  check_found(x, y, {0, 1, 2}, rng);
  const VectorXd signs = (y.array() > 0).cast<double>();
  CHECK(logistic_regression(x, signs).support == Columns{0, 1, 2});
}

TEST_CASE("Columns that matter only together are found among hundreds") {
  Rng rng{GENERATE(1U, 2U, 3U)};
  MatrixXd x = detail::normal_matrix(1000, 300, rng);
  const MatrixXd hidden = x.middleCols(5, 5);
  x.middleCols(5, 5) = x.leftCols(5) + 0.05 * hidden;
  const VectorXd y = hidden.rowwise().sum() + 0.3 * detail::normal_vector(1000, rng);
  for (const RegressionOptions& options :
       {RegressionOptions{}, {.support_size = 10}, {.size_rule = SizeRule::evidence}}) {
    CHECK(sparse_regression(x, y, options).support == detail::indices_of({0, 10}));
  }
}

TEST_CASE("One huge effect does not hide clear ones") {
  Rng rng{6};
  const MatrixXd x = detail::normal_matrix(200, GENERATE(10, 400), rng);
  const VectorXd rest = x.col(1) - x.col(2) + detail::normal_vector(200, rng);
  check_found(x, GENERATE(1e4, 1e5, 1e6) * x.col(0) + rest, {0, 1, 2}, rng);
}

TEST_CASE("A flat prior gives the noise of least squares on nearly collinear powers") {
  Rng rng{7};
  const Eigen::ArrayXd year = Eigen::ArrayXd::LinSpaced(40, 1980, 2019);
  MatrixXd x(40, 3);
  x << year, year.square(), year.cube();
  const VectorXd y = VectorXd(0.01 * (year - 2000).cube()) + detail::normal_vector(40, rng);
  const RegressionFit fit = sparse_regression(x, y, {.support_size = 3, .prior_precision = 1e-30});
  // An estimate of a variance from 36 degrees of freedom.
  CHECK_THAT(fit.noise_variance, WithinAbs(1, 4 * std::sqrt(2.0 / 36)));
}

}  // namespace infolith::test
