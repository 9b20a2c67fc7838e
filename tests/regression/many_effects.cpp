// Many effects on few rows, where each looks like noise beside the others.

#include "regression/oracle.hpp"

namespace infolith::test {

TEST_CASE("Many like effects are found on few rows, also beside two strong ones") {
  const auto [rows, columns, seeds] =
      GENERATE(table<Index, Index, std::uint64_t>({{40, 20, 12}, {60, 30, 6}, {160, 120, 1}}));
  CAPTURE(rows, columns);
  double error = 0;
  double least_squares_error = 0;
  for (std::uint64_t seed = 0; seed < seeds; ++seed) {
    Rng rng{seed};
    const MatrixXd x = detail::normal_matrix(rows, columns, rng);
    VectorXd effects = VectorXd::Ones(columns);
    effects.head(2) << 10, -8;
    const VectorXd y = x.lazyProduct(effects) + detail::normal_vector(rows, rng);
    const MatrixXd centred = x.rowwise() - x.colwise().mean();
    const VectorXd plain = MatrixXd(centred.transpose().lazyProduct(centred))
                               .ldlt()
                               .solve(VectorXd(centred.transpose().lazyProduct(y)));
    error += 1 + (sparse_regression(x, y).coefficients - effects).squaredNorm();
    least_squares_error += 1 + (plain - effects).squaredNorm();
  }
  // These are errors on new rows. Without the like effects ours would be about ten times as large.
  CHECK(error < 1.5 * least_squares_error);
}

TEST_CASE("The sizes tried reach many like effects under any rule, and for several responses") {
  Rng rng{1};
  const MatrixXd x = detail::normal_matrix(200, 150, rng);
  const MatrixXd y = x.rowwise().sum().replicate(1, 2) + detail::normal_matrix(200, 2, rng);
  CHECK(sparse_regression(x, y.col(0), {.size_rule = SizeRule::one_standard_error}).support.size() >
        140);
  CHECK(multi_response_regression(x, y).responses.front().support.size() > 140);
}

TEST_CASE("Many strong effects that hide each other are not taken for noise") {
  Index found = 0;
  for (std::uint64_t seed = 0; seed < 60; ++seed) {
    const Simulated data = simulate(seed, 100, 1000, 11, 0, 0.5);
    const RegressionFit fit = sparse_regression(data.x, data.y, {.size_rule = SizeRule::evidence});
    found += (fit.coefficients(data.support).array() != 0).all() ? 1 : 0;
  }
  // Each is three standard errors at first. A greedy search finds them all in over 95% of tables.
  CHECK(static_cast<double>(found) >= 57 - 3 * std::sqrt(60 * 0.95 * 0.05));
}

TEST_CASE("Folds whose searches miss some of many effects do not set the noise or the size") {
  constexpr Index size = 20;
  const bool is_given = GENERATE(true, false);
  Index false_columns = 0;
  for (std::uint64_t seed = 0; seed < 16; ++seed) {
    Rng rng{seed};
    const MatrixXd x = (detail::normal_matrix(150, 300, rng).array() > 0.5).cast<double>();
    const VectorXd weights =
        detail::filled_vector(150, [&](Index) { return std::pow(10, rng.uniform()); });
    const VectorXd y = 4 * x.leftCols(size).rowwise().sum() +
                       detail::normal_vector(150, rng).cwiseQuotient(weights.cwiseSqrt());
    const RegressionFit fit = sparse_regression(
        x, y, {.support_size = is_given ? std::optional(size) : std::nullopt, .weights = weights});
    CAPTURE(seed, is_given);
    CHECK((fit.coefficients.head(size).array() > 0).all());
    CHECK_THAT(fit.noise_variance, WithinAbs(1, 4 * std::sqrt(2.0 / (150 - size - 1))));
    false_columns += std::ssize(fit.support) - size;
  }
  CHECK(false_columns <= 16);
}

TEST_CASE("Many effects on few rows are fitted as well whatever is given") {
  static constexpr double variance = 0.09;
  struct Case {
    Index rows = 0;
    Index columns = 0;
    double weight_spread = 0;
    RegressionOptions options;
  };
  auto [rows, columns, weight_spread, options] = GENERATE(
      Case{100, 200, 1, {.support_size = 15}}, Case{100, 200, 1, {.noise_variance = variance}},
      Case{80, 200, 0, {.support_size = 17, .prior_precision = 1.0}},
      Case{42, 28, 0, {.support_size = 16}});
  const auto spare_rows = static_cast<double>(rows - 17);
  for (std::uint64_t seed = 0; seed < 6; ++seed) {
    Rng rng{seed};
    const MatrixXd x = detail::normal_matrix(rows, columns, rng);
    options.weights = (weight_spread * detail::normal_vector(rows, rng)).array().exp();
    const VectorXd noise =
        detail::normal_vector(rows, rng).cwiseQuotient(options.weights.cwiseSqrt());
    const VectorXd y = x.leftCols(15).rowwise().sum() + std::sqrt(variance) * noise;
    const RegressionFit fit = sparse_regression(x, y, options);
    CAPTURE(seed, rows, columns, weight_spread);
    CHECK((fit.coefficients.head(15).array() - 1).abs().maxCoeff() <
          5 * std::sqrt(variance / spare_rows));
    CHECK(std::abs(std::log(fit.noise_variance / variance)) < 5 * std::sqrt(2 / spare_rows));
  }
}

TEST_CASE("Like effects that lead a greedy path astray are found on a wide table") {
  static constexpr Index size = 25;
  const RegressionOptions options =
      GENERATE(RegressionOptions{}, RegressionOptions{.size_rule = SizeRule::evidence},
               RegressionOptions{.support_size = size});
  Index missed = 0;
  for (Index run = 0; run < 60; ++run) {
    Rng rng = Rng::stream(11, run);
    const MatrixXd x = detail::normal_matrix(160, 1200, rng);
    VectorXd effects = VectorXd::Ones(size);
    effects.head(2).setConstant(run % 2 == 0 ? 1 : 7);
    const VectorXd y = x.leftCols(size).lazyProduct(effects) + detail::normal_vector(160, rng) / 2;
    missed += (sparse_regression(x, y, options).coefficients.head(size).array() > 0).all() ? 0 : 1;
  }
  // A least-squares path misses them in a tenth of the tables, and a shrunken one in under 1%. At
  // that rate 4 of 60 has odds of 0.003.
  CHECK(missed < 4);
}

}  // namespace infolith::test
