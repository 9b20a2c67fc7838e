#include "regression/enumeration.hpp"
#include "regression/likelihoods.hpp"

namespace infolith::test {

TEST_CASE("Non-negative least squares is the best of the subsets whose coefficients are positive") {
  for (std::uint64_t seed = 0; seed < 10; ++seed) {
    const Simulated data = simulate(seed, 20, 6, 3, 0.8);
    const Oracle oracle{data.x, data.y, 1, 1e-9 * MatrixXd::Identity(6, 6)};
    VectorXd best = VectorXd::Zero(6);
    const MatrixXd centred = data.x.rowwise() - data.x.colwise().mean();
    for (const Columns& support : subsets_of(6)) {
      VectorXd own = VectorXd::Zero(6);
      own(support) = oracle.coefficients(support);
      if (own.minCoeff() >= 0 &&
          (data.y - centred * own).norm() < (data.y - centred * best).norm()) {
        best = own;
      }
    }
    const RegressionFit fit = sparse_regression(
        data.x, data.y,
        {.support_size = 6, .noise_variance = 1.0, .prior_precision = 1e-9, .non_negative = true});
    CHECK((fit.coefficients - best).norm() < 1e-6);
    CHECK(std::ssize(fit.support) == (best.array() > 0).count());
    CHECK((credible_intervals(fit).lower.array() >= 0).all());
  }
}

TEST_CASE("Bounds that hold nothing back give the linear model's own fit") {
  const Simulated data = simulate(1, 40, 12, 3, 0.5);
  RegressionOptions options{.support_size = 4,
                            .noise_variance = 2.0,
                            .prior_precision = chain_prior(12).with_strength(3),
                            .weights = VectorXd::LinSpaced(40, 0, 5)};
  const RegressionFit free = sparse_regression(data.x, data.y, options);
  options.upper_bounds.setConstant(12, 100);
  const RegressionFit bounded = sparse_regression(data.x, data.y, options);
  REQUIRE(bounded.support == free.support);
  CHECK(relative_distance(bounded.predict(data.x), free.predict(data.x)) < 1e-9);
  CHECK(relative_distance(bounded.predictive_variance(data.x), free.predictive_variance(data.x)) <
        1e-9);
  CHECK_THAT(bounded.objective, WithinRel(free.objective, 1e-8));
  CHECK_THAT(bounded.log_evidence, WithinRel(free.log_evidence, 1e-8));
}

TEST_CASE("For every outcome, no move within the bounds raises the likelihood") {
  const Outcomes data =
      simulate(GENERATE(Family::logistic, Family::poisson, Family::cox), 2, 80, 4, 4, 1);
  const Eigen::Vector4d lower(-1, -0.1, 0, 0.2);
  const Eigen::Vector4d upper(0.1, 1, 9, 0.5);
  const OutcomeFit fit = data.fit(
      data.x,
      {.support_size = 4, .prior_precision = 1e-9, .lower_bounds = lower, .upper_bounds = upper});
  const VectorXd peak = fit.linear_predictor(data.x);
  for (Index column = 0; column < 4; ++column) {
    const double value = fit.coefficients(column);
    CHECK((lower(column) <= value && value <= upper(column)));
    for (const double step : {-1e-3, 1e-3}) {
      const double move = std::clamp(value + step, lower(column), upper(column)) - value;
      CHECK(data.log_likelihood(peak + move * data.x.col(column)) <= fit.log_likelihood + 1e-9);
    }
  }
}

TEST_CASE("A non-negative fit finds the positive effects by itself, even without noise") {
  const Simulated data = simulate(3, 120, 60, 4, 0, 0.3);
  const RegressionFit fit = sparse_regression(data.x, data.y, {.non_negative = true});
  CHECK((fit.coefficients.minCoeff() == 0 && fit.coefficients(0) > 0 && fit.coefficients(30) > 0));
  const VectorXd mixture = 2 * data.x.col(5) + 1e-3 * data.x.col(6);
  const RegressionFit exact = sparse_regression(data.x, mixture, {.non_negative = true});
  CHECK(
      (exact.support == Columns{5, 6} && relative_distance(exact.predict(data.x), mixture) < 1e-8));
  CHECK(sparse_regression(data.x, VectorXd::Ones(120), {.non_negative = true}).support.empty());
}

TEST_CASE("Bounds name what is wrong") {
  const Simulated data = simulate(4, 10, 2, 1);
  const auto under = [&](const RegressionOptions& options) {
    return sparse_regression(data.x, data.y, options);
  };
  CHECK_THROWS_WITH(under({.non_negative = true, .upper_bounds = Eigen::Vector2d(1, -1)}),
                    mentions("bounds of column 1"));
  CHECK_THROWS_WITH(under({.lower_bounds = Eigen::Vector2d(std::nan(""), 0)}),
                    mentions("column 0"));
  CHECK_THROWS_WITH(under({.lower_bounds = VectorXd::Zero(3)}), mentions("lower_bounds"));
  CrossProducts sums{2};
  sums.add(data.x, data.y);
  CHECK_THROWS_WITH(sparse_regression(sums, {.non_negative = true}), mentions("need the rows"));
}

TEST_CASE("Under bounds, many effects are not counted as noise") {
  Rng rng{1};
  const MatrixXd x = detail::normal_matrix(60, 80, rng);
  const VectorXd y = x.leftCols(12).rowwise().sum() + 0.3 * detail::normal_vector(60, rng);
  const RegressionFit fit = sparse_regression(x, y, {.non_negative = true});
  REQUIRE((fit.coefficients.head(12).array() > 0).all());
  // The variance of y is 12. The error on new rows is the noise and more.
  CHECK(fit.noise_variance <= fit.validation_error.value());
  CHECK(fit.noise_variance > 0.09 * (1 - 4 * std::sqrt(2.0 / 47)));
}

}  // namespace infolith::test
