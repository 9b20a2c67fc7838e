#include <Eigen/SparseCore>

#include <infolith/detail/numeric/cholesky.hpp>

#include "regression/enumeration.hpp"

namespace infolith::test {
namespace {

constexpr double normal_noise = std::numeric_limits<double>::infinity();

/// The log evidence of y ~ N(0, σ² V) with σ² integrated out, for centred rows.
double marginal_of(const MatrixXd& v, const VectorXd& y) {
  const detail::Cholesky root{detail::Columns(v)};
  const auto free_rows = static_cast<double>(y.size() - 1);
  return -(root.log_determinant() + free_rows * std::log(root.whitened(y).squaredNorm())) / 2;
}

/// The log evidence up to a constant, but for the prior's determinant.
double weight_of(const Oracle& oracle, const Columns& support) {
  return oracle.objective(support) - static_cast<double>(support.size()) * detail::log_two_pi / 2;
}

}  // namespace

TEST_CASE("Probabilities and means are those of all 4096 supports of 12 columns") {
  const Simulated data = simulate(1, 40, 12, 4, 0.8, 1.6);
  const MatrixXd prior = random_precision(3, 12) / 8;
  const VectorXd weights = VectorXd::LinSpaced(12, 0.5, 3);
  const Oracle oracle{data.x, data.y, 2.5, prior};
  Enumeration all{12};
  for (const Columns& support : subsets_of(12)) {
    const double tilt = (weights(support) / weights.mean()).array().log().sum();
    const double occam = detail::Cholesky(prior(support, support)).log_determinant() / 2;
    all.add(support, weight_of(oracle, support) + occam + log_prior_of(support, 12) + tilt,
            oracle.coefficients(support));
  }
  Rng rng{1};
  const SupportPosterior found = support_posterior(data.x, data.y, rng,
                                                   {.noise_variance = 2.5,
                                                    .prior_precision = prior,
                                                    .inclusion_weights = weights,
                                                    .background = false,
                                                    .tolerance = 0.005});
  all.check_probabilities(found);
  // An error of a probability moves a mean by that share of the coefficient, which is below 2.
  CHECK((found.coefficients - all.means()).cwiseAbs().maxCoeff() < 4 * 0.005 * 2);
}

TEST_CASE("The defaults integrate over the noise, the penalty and the background") {
  const Simulated data = simulate(2, 16, 4, 2, 0.5, 1.2);
  MatrixXd z = data.x.rowwise() - data.x.colwise().mean();
  z = 4 * z.colwise().normalized();
  const VectorXd y = data.y.array() - data.y.mean();
  const MatrixXd kernel = z.lazyProduct(z.transpose());
  std::vector<std::pair<double, double>> levels{{0, 0}};  // 16 κ, and its prior
  for (const double level : {0.25, 0.5, 1.0, 2.0, 4.0}) {
    levels.emplace_back(level, std::exp(-5 * level));
    levels.front().second += 3 * levels.back().second;
  }
  Enumeration all{4};
  for (const Columns& support : subsets_of(4)) {
    const MatrixXd own = z(detail::indices_of({0, 16}), support);
    const MatrixXd slab = own.lazyProduct(own.transpose());
    for (int step = -20; step < 6; ++step) {
      const double penalty = std::exp(0.6 * step);
      for (const auto& [level, chance] : levels) {
        const MatrixXd v = MatrixXd::Identity(16, 16) + slab / penalty + level / 16 * kernel;
        all.add(support, marginal_of(v, y) + log_prior_of(support, 4) + std::log(chance) -
                             penalty / 2 - std::log1p(1 / penalty) / 2);
      }
    }
  }
  Rng rng{2};
  all.check_probabilities(support_posterior(data.x, data.y, rng, {.tolerance = 0.005}));
}

TEST_CASE("Windows on a wide table leave the posterior as it is") {
  const Simulated data = simulate(3, 30, 140, 1, 0.7, 1.5);
  const Oracle oracle{data.x, data.y, 2, MatrixXd::Identity(140, 140)};
  Enumeration all{140};
  const auto add = [&](const Columns& support) {
    all.add(support, weight_of(oracle, support) + log_prior_of(support, 140));
  };
  add({});
  for (Index first = 0; first < 140; ++first) {
    add({first});
    for (Index second = 0; second < first; ++second) {
      add({second, first});
    }
  }
  Rng rng{3};
  const SupportPosterior found = support_posterior(data.x, data.y, rng,
                                                   {.noise_variance = 2.0,
                                                    .prior_precision = 1.0,
                                                    .max_support_size = 2,
                                                    .background = false,
                                                    .tolerance = 0.005});
  all.check_probabilities(found);
  CHECK(found.size_at_limit);
}

TEST_CASE("Groups enter together, beside forced columns and without forbidden ones") {
  const Simulated data = simulate(4, 30, 9, 3, 0.4, 2);
  const Oracle oracle{data.x, data.y, 4, MatrixXd::Identity(9, 9)};
  const std::vector<Columns> units{{1, 2, 3}, {4, 6}, {5}, {7}};
  Enumeration all{9};
  for (const Columns& chosen : subsets_of(4)) {
    Columns support{0};
    for (const Index unit : chosen) {
      support.insert(support.end(), detail::at(units, unit).begin(), detail::at(units, unit).end());
    }
    all.add(support, oracle.log_evidence(support) + log_prior_of(chosen, 4));
  }
  Rng rng{4};
  const SupportPosterior found = support_posterior(data.x, data.y, rng,
                                                   {.noise_variance = 4.0,
                                                    .prior_precision = 1.0,
                                                    .forced = {0},
                                                    .forbidden = {8},
                                                    .groups = {0, 1, 1, 1, 2, 3, 2, 4, 5},
                                                    .background = false,
                                                    .tolerance = 0.005});
  all.check_probabilities(found);
  CHECK(found.discoveries(0.999) == Columns{1, 2, 3, 4, 5, 6, 7});
}

TEST_CASE("Near copies share the probability and form one set") {
  Simulated data = simulate(5, 100, 200, 2, 0, 0.5);
  data.x.col(7) = 3 * data.x.col(0) + GENERATE(0.0, 0.003) * data.x.col(7);
  Rng rng{5};
  const SupportPosterior found = support_posterior(data.x, data.y, rng);
  REQUIRE((found.converged && found.credible_sets.size() == 2));
  CHECK(found.credible_sets[0].columns == Columns{100});
  CHECK(found.credible_sets[1].columns == Columns{0, 7});
  CHECK_THAT(found.inclusion_probabilities(0), WithinAbs(0.5, 0.15));
  CHECK(found.discoveries(0.1) == Columns{100});
  const RegressionIntervals intervals = credible_intervals(found);
  CHECK((intervals.lower(0) <= 0 && intervals.lower(100) < found.coefficients(100) &&
         intervals.upper(100) < 0));
}

TEST_CASE("On a forced support the intervals are those of least squares") {
  const Simulated data = simulate(6, 12, 2, 2);
  const VectorXd weights = VectorXd::LinSpaced(12, 1, 3);
  const RegressionFit exact = sparse_regression(
      data.x, data.y,
      {.noise_variance = 1.0, .prior_precision = 1e-9, .weights = weights, .forced = {0, 1}});
  Rng rng{6};
  const SupportPosterior found = support_posterior(data.x, data.y, rng,
                                                   {.noise_variance = 1.0,
                                                    .prior_precision = 1e-9,
                                                    .weights = weights,
                                                    .forced = {0, 1},
                                                    .background = false});
  // The 97.5% quantile of 1536 normal draws has a standard error of 0.068 deviations.
  const auto compare = [](const RegressionIntervals& drawn, const RegressionIntervals& expected) {
    const VectorXd allowed = 4 * 0.068 * (expected.upper - expected.value) / 1.96;
    CHECK(relative_distance(drawn.value, expected.value) < 1e-8);
    CHECK(((drawn.lower - expected.lower).array().abs() < allowed.array()).all());
    CHECK(((drawn.upper - expected.upper).array().abs() < allowed.array()).all());
  };
  compare(credible_intervals(found), credible_intervals(exact));
  const MatrixXd difference = Eigen::RowVector2d(1, -1);
  compare(credible_intervals(found, difference), credible_intervals(exact, difference));
  const MatrixXd far = 3 * data.x.topRows(3);
  const RegressionIntervalOptions options{.weights = Eigen::Vector3d(1, 100, 0.1)};
  compare(predictive_intervals(found, far, options), predictive_intervals(exact, far, options));
  CHECK(std::isinf(credible_intervals(found, {.confidence = 1 - 1e-6}).upper(0)));
}

TEST_CASE("Predictive intervals cover new rows when many small effects lie beside the support") {
  constexpr Index repeats = 12;
  VectorXd coverage(repeats);
  Rng rng{7};
  for (Index seed = 0; seed < repeats; ++seed) {
    Simulated data = simulate(static_cast<std::uint64_t>(seed), 140, 60, 2, 0.6);
    data.y += data.x * detail::normal_vector(60, rng) / 6;
    const SupportPosterior found =
        support_posterior(data.x.topRows(40), data.y.head(40), rng, {.max_rounds = 32});
    const RegressionIntervals next = predictive_intervals(found, data.x.bottomRows(100), {0.9});
    const auto y = data.y.tail(100).array();
    coverage(seed) = (next.lower.array() < y && y < next.upper.array()).cast<double>().mean();
  }
  const double error =
      std::sqrt((coverage.array() - coverage.mean()).square().mean() / (repeats - 1));
  CHECK_THAT(coverage.mean(), WithinAbs(0.9, 4 * error));
}

TEST_CASE("Wild rows do not hide the effects") {
  Simulated data = simulate(8, 120, 40, 3, 0.3, 0.5);
  Rng rng{8};
  CHECK(support_posterior(data.x, data.y, rng).noise_degrees_of_freedom == normal_noise);
  for (Index row = 0; row < 120; row += 15) {
    data.y(row) += 1000;
  }
  const SupportPosterior found = support_posterior(data.x, data.y, rng);
  CHECK((found.noise_degrees_of_freedom == 4 && found.discoveries(0.05) == data.support));
  CHECK(support_posterior(data.x, data.y, rng, {.noise_degrees_of_freedom = normal_noise})
            .discoveries(0.05)
            .empty());
}

TEST_CASE("Threads, storage and cross-products do not change the posterior") {
  const Simulated data = simulate(9, GENERATE(25, 290), 140, 2, 0.8, 2);
  const auto run = [&](const auto& x, const Executor& executor) {
    Rng rng{9};
    return support_posterior(x, data.y, rng, {.executor = executor});
  };
  const SupportPosterior first = run(data.x, Executor::serial());
  CHECK(first.coefficients == run(data.x, Executor::threads(3)).coefficients);
  CrossProducts sums{140};
  sums.add(data.x, data.y);
  Rng rng{10};
  for (const SupportPosterior& other :
       {run(Eigen::SparseMatrix<double>(data.x.sparseView()), {}), support_posterior(sums, rng)}) {
    const Eigen::ArrayXd errors = first.standard_errors + other.standard_errors;
    CHECK(((first.inclusion_probabilities - other.inclusion_probabilities).array().abs() <=
           4 * errors + least_error)
              .all());
  }
}

TEST_CASE("The posterior is silent on noise, copes with an exact fit, and flags a short run") {
  Rng rng{11};
  Index silent = 0;
  for (std::uint64_t seed = 0; seed < 20; ++seed) {
    const Simulated noise = simulate(seed, 30, seed % 2 == 0 ? 4 : 50, 0);
    silent += support_posterior(noise.x, noise.y, rng, {.max_rounds = 32}).discoveries(0.1).empty();
  }
  CHECK(silent >= 18);
  Simulated data = simulate(12, 30, 20, 2, 0.5, 0);
  data.x.col(3).setOnes();
  const SupportPosterior exact = support_posterior(data.x, data.y, rng);
  CHECK((exact.discoveries(0.1) == data.support && exact.constant_columns == Columns{3}));
  CHECK(relative_distance(exact.predict(data.x), data.y) < 1e-6);
  CHECK(support_posterior(data.x, VectorXd::Ones(30), rng).discoveries(0.5).empty());
  CHECK_FALSE(support_posterior(data.x, data.y, rng, {.max_rounds = 5}).converged);
}

TEST_CASE("support_posterior names what is wrong") {
  const Simulated data = simulate(13, 20, 3, 1);
  Rng rng{13};
  const auto under = [&](const SupportPosteriorOptions& options) {
    return support_posterior(data.x, data.y, rng, options);
  };
  CHECK_THROWS_WITH(under({.inclusion_weights = VectorXd::Zero(3)}), mentions("forbidden"));
  CHECK_THROWS_WITH(under({.forbidden = {0, 1, 2}}), mentions("a column that varies"));
  CHECK_THROWS_WITH(under({.chains = 1}), mentions("chains"));
  CHECK_THROWS_WITH(under({.noise_degrees_of_freedom = 0.0}), mentions("at least 1"));
  CHECK_THROWS_WITH(under({.strata = {1}}), mentions("family"));
  CHECK_THROWS_AS(under({.progress = [](const Progress&) { return false; }}), Cancelled);
  CHECK_THROWS_WITH(under({}).discoveries(1), mentions("false_discovery_rate"));
  CHECK_THROWS_WITH(SupportPosterior{}.discoveries(0.1), mentions("support_posterior"));
}

}  // namespace infolith::test
