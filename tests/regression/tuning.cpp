#include <boost/math/distributions/students_t.hpp>

#include "regression/oracle.hpp"

namespace infolith::test {

TEST_CASE("Cross-validated errors equal those of refitting each fold") {
  const Index columns = GENERATE(10, 200);
  const bool intercept = GENERATE(true, false);
  const Simulated data = simulate(1, 36, columns, 3, 0.5);
  const Columns all = detail::indices_of({0, columns});
  Columns labels = detail::indices_of({0, 36});
  for (Index& label : labels) {
    label %= 3;
  }
  RegressionOptions options{.noise_variance = 1.0,
                            .intercept = intercept,
                            .standardise = GENERATE(true, false),
                            .max_support_size = 5,
                            .row_groups = labels};
  const RegressionFit fit = sparse_regression(data.x, data.y, options);
  const double variance = (data.y.array() - (intercept ? data.y.mean() : 0.0)).square().mean();
  options.row_groups.clear();
  options.search = Search::greedy;
  for (const TuningCurve& curve : fit.tuning) {
    options.prior_precision = curve.penalty;
    options.support_size = 4;
    Eigen::Array3d errors;
    for (Index fold = 0; fold < 3; ++fold) {
      Columns training = detail::indices_of({0, 36});
      std::erase_if(training, [&](Index row) { return row % 3 == fold; });
      const RegressionFit refit =
          sparse_regression(MatrixXd(data.x(training, all)), VectorXd(data.y(training)), options);
      VectorXd residuals = data.y - refit.predict(data.x);
      residuals(training).setZero();
      errors(fold) = residuals.squaredNorm() / 12 / variance;
    }
    CHECK_THAT(curve.scores(4), WithinRel(errors.mean(), 1e-8));
    CHECK_THAT(curve.standard_errors(4),
               WithinRel(std::sqrt((errors - errors.mean()).square().sum() / 6), 1e-7));
  }
}

TEST_CASE("Every rule finds clear effects, beyond the first range of sizes too") {
  const SizeRule rule = GENERATE(SizeRule::least_error, SizeRule::one_standard_error,
                                 SizeRule::evidence, SizeRule::threshold);
  const Simulated data = simulate(2, 600, 90, 45, 0, 0.3);
  const RegressionFit fit =
      sparse_regression(data.x, data.y, {.size_rule = rule, .threshold = 3, .folds = 5});
  CHECK(std::includes(fit.support.begin(), fit.support.end(), data.support.begin(),
                      data.support.end()));
  CHECK(fit.support.size() <= (rule == SizeRule::least_error ? 50 : 46));
  CHECK_FALSE(fit.size_at_limit);
  // The estimate of a variance has a relative standard error of sqrt(2 / 555).
  CHECK_THAT(fit.noise_variance, WithinRel(0.09, 4 * std::sqrt(2.0 / 555)));
  const RegressionFit cut =
      sparse_regression(data.x, data.y, {.size_rule = rule, .max_support_size = 40, .folds = 5});
  CHECK((cut.support.size() == 40 && cut.size_at_limit));
}

TEST_CASE("One standard error takes the least size that is within it") {
  const Simulated data = simulate(3, 60, 30, 10, 0.5, 2.5);
  const RegressionFit fit =
      sparse_regression(data.x, data.y, {.size_rule = SizeRule::one_standard_error});
  double lowest = detail::infinity;
  double allowed = 0;
  for (const TuningCurve& curve : fit.tuning) {
    if (Index size = 0; curve.scores.minCoeff(&size) < lowest) {
      lowest = curve.scores(size);
      allowed = lowest + curve.standard_errors(size);
    }
  }
  Index least = 30;
  for (const TuningCurve& curve : fit.tuning) {
    const auto within = [&](double score) { return score < allowed; };
    const auto found = std::find_if(curve.scores.begin(), curve.scores.end(), within);
    least = found == curve.scores.end() ? least : std::min(least, found - curve.scores.begin());
  }
  CHECK(std::ssize(fit.support) == least);
  CHECK(fit.support.size() < sparse_regression(data.x, data.y).support.size());
}

TEST_CASE("The evidence and threshold rules follow the dense evidence") {
  for (std::uint64_t seed = 0; seed < 10; ++seed) {
    const Simulated data = simulate(seed, 25, 12, 4, 0.7);
    const MatrixXd prior = random_precision(seed, 12) / 8;
    const Oracle oracle{data.x, data.y, 1, prior};
    const Columns order = oracle.greedy(12);
    VectorXd evidence(13);
    VectorXd with_prior(13);
    for (Index size = 0; size <= 12; ++size) {
      const auto k = static_cast<double>(size);
      evidence(size) = oracle.log_evidence(Columns(order.begin(), order.begin() + size));
      with_prior(size) = evidence(size) + std::lgamma(k + 1) + std::lgamma(24 - k);
    }
    RegressionOptions options{.noise_variance = 1.0,
                              .prior_precision = prior,
                              .size_rule = SizeRule::evidence,
                              .threshold = 1.5};
    CHECK(with_prior(std::ssize(sparse_regression(data.x, data.y, options).support)) ==
          with_prior.maxCoeff());
    options.size_rule = SizeRule::threshold;
    const auto stop =
        std::adjacent_find(evidence.begin(), evidence.end(),
                           [](double before, double after) { return after - before < 1.5; });
    CHECK(std::ssize(sparse_regression(data.x, data.y, options).support) ==
          stop - evidence.begin());
  }
}

TEST_CASE("Whatever was chosen, the result is the posterior under the values it reports") {
  const Simulated data = simulate(4, 200, 15, 3, 0.5, 2);
  for (const RegressionOptions& options :
       {RegressionOptions{}, RegressionOptions{.support_size = 5},
        RegressionOptions{.noise_variance = 4.0}, RegressionOptions{.prior_precision = 0.5}}) {
    const RegressionFit fit = sparse_regression(data.x, data.y, options);
    const Oracle oracle{data.x, data.y, fit.noise_variance,
                        fit.prior_strength * MatrixXd::Identity(15, 15)};
    CHECK(relative_distance(fit.coefficients(fit.support), oracle.coefficients(fit.support)) <
          1e-10);
    CHECK(relative_distance(fit.covariance, oracle.covariance(fit.support)) < 1e-10);
    CHECK_THAT(fit.noise_variance, WithinRel(4.0, 4 * std::sqrt(2.0 / 200)));
  }
}

TEST_CASE("Intervals on a forced support are those of least squares") {
  const MatrixXd x = VectorXd::LinSpaced(6, 1, 6);
  const std::vector<double> y{2.1, 3.9, 6.2, 7.8, 10.1, 11.9};
  RegressionOptions options{.noise_variance = 4.0, .prior_precision = 1e-12, .forced = {0}};
  const RegressionFit known = sparse_regression(x, y, options);
  const RegressionIntervals slope = credible_intervals(known, {.confidence = 0.9});
  CHECK_THAT(slope.upper(0) - slope.value(0), WithinRel(1.6448536270 * 2 / std::sqrt(17.5), 1e-9));
  const RegressionIntervals next = predictive_intervals(known, x);
  CHECK_THAT(next.value(0) - next.lower(0),
             WithinRel(1.9599639845 * 2 * std::sqrt(1 + 1.0 / 6 + 6.25 / 17.5), 1e-9));

  options.noise_variance.reset();
  options.size_rule = SizeRule::evidence;
  const RegressionFit estimated = sparse_regression(x, y, options);
  CHECK_THAT(estimated.noise_variance, WithinRel(0.11085714 / 4, 1e-3));
  const RegressionIntervals wider = credible_intervals(estimated);
  CHECK_THAT(wider.upper(0) - wider.value(0),
             WithinRel(2.7764451 * std::sqrt(0.11085714 / 4 / 17.5), 1e-3));
  CHECK_THROWS_WITH(credible_intervals(known, {.confidence = 1}), mentions("confidence"));
}

TEST_CASE("Intervals take Boost's quantile of Student's t, at any degrees of freedom") {
  RegressionFit fit{{{0}, VectorXd::Zero(1)}, Eigen::MatrixXd::Ones(1, 1)};
  fit.degrees_of_freedom = GENERATE(1.0, 2.5, 9.0, 30.0, 1e3, 1e9, detail::infinity);
  const double confidence = GENERATE(0.01, 0.5, 0.95, 1 - 1e-6, 1 - 1e-15);
  const boost::math::students_t errors(fit.degrees_of_freedom);
  CHECK_THAT(credible_intervals(fit, {confidence}).lower(0),
             WithinRel(quantile(errors, (1 - confidence) / 2), 1e-11));
}

TEST_CASE("Automatic predictive intervals cover new rows although the support was searched for") {
  constexpr Index repeats = 20;
  VectorXd coverage(repeats);
  for (Index seed = 0; seed < repeats; ++seed) {
    const Simulated data = simulate(static_cast<std::uint64_t>(seed), 260, 130, 8, 0.5, 1.5);
    const RegressionFit fit = sparse_regression(data.x.topRows(60), data.y.head(60), {.folds = 5});
    const RegressionIntervals next =
        predictive_intervals(fit, data.x.bottomRows(200), {.confidence = 0.9});
    const auto y = data.y.tail(200).array();
    coverage(seed) =
        static_cast<double>((next.lower.array() < y && y < next.upper.array()).count()) / 200;
  }
  const double standard_error =
      std::sqrt((coverage.array() - coverage.mean()).square().mean() / (repeats - 1));
  CHECK_THAT(coverage.mean(), WithinAbs(0.9, 4 * standard_error));
}

TEST_CASE("The evidence alone finds many like effects") {
  using Case = std::tuple<Index, Index, Index>;
  const auto [rows, columns, effects] = GENERATE(Case{150, 100, 70}, Case{600, 300, 200});
  Rng rng{GENERATE(1U, 2U)};
  const MatrixXd x = detail::normal_matrix(rows, columns, rng);
  const VectorXd y = x.leftCols(effects).rowwise().sum() + 0.3 * detail::normal_vector(rows, rng);
  CrossProducts sums{columns};
  sums.add(x, y);
  const RegressionFit fit = sparse_regression(sums);
  CHECK((fit.coefficients.head(effects).array() > 0.5).all());
  // An estimate of a variance from the rows that the effects leave.
  CHECK_THAT(fit.noise_variance / 0.09,
             WithinAbs(1, 4 * std::sqrt(2 / static_cast<double>(rows - effects))));
}

TEST_CASE("The validation error holds for a given size near the number of rows") {
  constexpr Index tables = 6;
  double log_ratio = 0;
  for (std::uint64_t seed = 0; seed < tables; ++seed) {
    Rng rng{seed};
    const MatrixXd x = detail::normal_matrix(60, 300, rng);
    const VectorXd y = x.leftCols(3).rowwise().sum() + 0.1 * detail::normal_vector(60, rng);
    const RegressionFit fit = sparse_regression(x, y, {.support_size = 50});
    VectorXd miss = fit.coefficients;
    miss.head(3).array() -= 1;
    const double error = 0.01 + miss.squaredNorm() + fit.intercept * fit.intercept;
    log_ratio += std::log(fit.validation_error.value_or(0) / error) / tables;
  }
  // Each error is a mean of 60 squares, and is compared with that of one fit on as many rows.
  CHECK_THAT(log_ratio, WithinAbs(0, 4 * std::sqrt(2 * 2.0 / 60 / tables)));
}

}  // namespace infolith::test
