// When the default fit trusts the evidence, and when it cross-validates.

#include "regression/oracle.hpp"

namespace infolith::test {

namespace {

/// Options that set `ran` once cross-validation starts.
RegressionOptions watching_for_folds(bool& ran) {
  return {.progress = [&ran](const Progress& progress) {
    ran |= progress.stage == "cross-validation";
    return true;
  }};
}

/// The fit, unless it would have to cross-validate.
std::optional<RegressionFit> fit_without_folds(const MatrixXd& x, const VectorXd& y,
                                               RegressionOptions options = {}) {
  options.progress = [](const Progress& progress) { return progress.stage != "cross-validation"; };
  try {
    return sparse_regression(x, y, options);
  } catch (const Cancelled&) {
    return std::nullopt;
  }
}

double error_of_mean(const Eigen::ArrayXd& values) {
  return std::sqrt((values - values.mean()).square().mean() /
                   static_cast<double>(values.size() - 1));
}

}  // namespace

TEST_CASE("Decisive evidence needs no folds, unless they are asked for") {
  const Simulated data = simulate(1, 100, 400, 3, 0, 0.3);
  bool validated = false;
  RegressionOptions options = watching_for_folds(validated);
  const RegressionFit quick = sparse_regression(data.x, data.y, options);
  CHECK((quick.support == data.support && !validated));
  // An estimate of a variance from 96 degrees of freedom.
  CHECK_THAT(quick.validation_error.value_or(0), WithinRel(0.09, 4 * std::sqrt(2.0 / 96)));
  options.folds = 5;
  std::ignore = sparse_regression(data.x, data.y, options);
  CHECK(validated);
}

TEST_CASE("Beside strong effects, what the other columns explain by chance calls for no folds") {
  const double correlation = GENERATE(0.0, 0.5, 0.9);
  Index validated = 0;
  for (std::uint64_t seed = 0; seed < 100; ++seed) {
    const Simulated data = simulate(seed, 100, 300, 2, correlation, 0.3);
    bool folds = false;
    CHECK(sparse_regression(data.x, data.y, watching_for_folds(folds)).support.size() >= 2);
    validated += folds ? 1 : 0;
  }
  // Their excess passes three standard errors in under 1% of runs; 5 of 100 has odds of 0.003.
  CHECK(validated < 5);
}

TEST_CASE("Among very many columns, a prior that is a little off calls for no folds") {
  Index validated = 0;
  for (std::uint64_t seed = 0; seed < 16; ++seed) {
    Rng rng{seed};
    const MatrixXd x = detail::normal_matrix(200, 8000, rng);
    // The best strength passes through the gaps between those that are tried.
    const double noise = 0.1 * std::pow(1.15, seed);
    const VectorXd y = x.leftCols(15).rowwise().sum() + noise * detail::normal_vector(200, rng);
    bool folds = false;
    CHECK(sparse_regression(x, y, watching_for_folds(folds)).support.size() >= 15);
    validated += folds ? 1 : 0;
  }
  // At under 1% a run, 2 of 16 has odds of 0.01.
  CHECK(validated < 2);
}

TEST_CASE("A size beyond the true one needs folds only where they could predict better") {
  constexpr Index runs = 12;
  Eigen::ArrayXd losses(runs);     // against cross-validation, as a share of its error
  Eigen::ArrayXd misjudged(runs);  // the logarithm of a ratio of errors
  for (Index run = 0; run < runs; ++run) {
    Rng rng = Rng::stream(9, run);
    const MatrixXd x = detail::normal_matrix(400, 500, rng);
    VectorXd effects = VectorXd::Zero(500);
    effects.head(5).setConstant(1.5);
    const VectorXd noise = detail::normal_vector(400, rng);
    const VectorXd y = x.lazyProduct(effects) + noise;
    const auto error_of = [&](const RegressionFit& fit) {
      return 1 + (fit.coefficients - effects).squaredNorm() + fit.intercept * fit.intercept;
    };
    bool folds = false;
    RegressionOptions options = watching_for_folds(folds);
    options.support_size = 16;
    const RegressionFit fit = sparse_regression(x, y, options);
    CHECK((fit.support.size() == 16 && !folds));
    losses(run) =
        error_of(fit) / error_of(sparse_regression(x, y, {.support_size = 16, .folds = 5})) - 1;
    misjudged(run) = std::log(fit.validation_error.value_or(0) / error_of(fit));

    const bool is_faint = run % 2 == 0;
    options.support_size = is_faint ? 25 : 60;
    std::ignore = sparse_regression(x, is_faint ? VectorXd(y + 3 * noise) : y, options);
    CHECK(folds);
  }
  CHECK(losses.mean() < 0.01 + 3 * error_of_mean(losses));
  CHECK(std::abs(misjudged.mean()) < 3 * error_of_mean(misjudged));
}

TEST_CASE("Neither a faint effect nor an early false column calls for folds") {
  const bool has_decoy = GENERATE(false, true);
  Index validated = 0;
  for (std::uint64_t seed = 0; seed < 20; ++seed) {
    Rng rng{seed};
    MatrixXd x = detail::normal_matrix(150, 400, rng);
    const VectorXd clear = x.leftCols(6).rowwise().sum();
    VectorXd y = clear + detail::normal_vector(150, rng) / 2;
    if (has_decoy) {
      x.col(6) += clear / 2;  // the greedy search takes it first
    } else {
      y += 0.17 * x.col(6);  // about four standard errors
    }
    bool folds = false;
    const RegressionFit fit = sparse_regression(x, y, watching_for_folds(folds));
    validated += folds ? 1 : 0;
    CHECK(fit.coefficients.head(6).minCoeff() > 1 - 5 * 0.5 / std::sqrt(150.0));
  }
  // The other columns pass 1.5 standard errors by chance in 7% of runs; 6 of 20 has odds of 0.002.
  CHECK(validated < 6);
}

TEST_CASE("A wide table with faint effects needs no folds, and predicts as well without them") {
  constexpr Index runs = 30;
  const VectorXd effects = VectorXd::LinSpaced(5, 0.2, 1);  // 2 to 10 standard errors
  Eigen::ArrayXd losses(runs);                              // against cross-validation
  Eigen::ArrayXd misjudged(runs);                           // the logarithm of a ratio of errors
  Index validated = 0;
  for (Index run = 0; run < runs; ++run) {
    Rng rng = Rng::stream(8, run);
    const MatrixXd x = detail::normal_matrix(100, 250, rng);
    const VectorXd y = x.leftCols(5).lazyProduct(effects) + detail::normal_vector(100, rng);
    const auto excess_error = [&](const RegressionFit& fit) {
      return (fit.coefficients.head(5) - effects).squaredNorm() +
             fit.coefficients.tail(245).squaredNorm() + fit.intercept * fit.intercept;
    };
    bool folds = false;
    const RegressionFit fit = sparse_regression(x, y, watching_for_folds(folds));
    validated += folds ? 1 : 0;
    losses(run) = excess_error(fit) - excess_error(sparse_regression(x, y, {.folds = 10}));
    misjudged(run) = std::log(fit.validation_error.value_or(0) / (1 + excess_error(fit)));
  }
  CHECK(validated < runs / 2);
  CHECK(losses.mean() < 3 * error_of_mean(losses));
  CHECK(std::abs(misjudged.mean()) < 3 * error_of_mean(misjudged));
}

TEST_CASE("Effects that come in runs of like columns call for folds") {
  constexpr Index rows = 200;
  constexpr Index columns = 2000;
  constexpr double correlation = 0.5;
  Index validated = 0;
  for (Index run = 0; run < 20; ++run) {
    Rng rng = Rng::stream(10, run);
    MatrixXd x = detail::normal_matrix(rows, columns, rng);
    for (Index column = 1; column < columns; ++column) {
      x.col(column) = correlation * x.col(column - 1) +
                      std::sqrt(1 - correlation * correlation) * x.col(column);
    }
    VectorXd y = detail::normal_vector(rows, rng);
    for (const Index start : {100, 700, 1300}) {
      y += 0.2 * x.middleCols(start, 10).rowwise().sum();
    }
    validated += fit_without_folds(x, y) ? 0 : 1;
  }
  // The runs go unnoticed in under 3% of tables; 4 of 20 has odds of 0.003.
  CHECK(validated > 16);
}

TEST_CASE("False columns that reach a given noise, or measure a common factor, call for folds") {
  struct Case {
    Index rows = 0;
    Index size = 0;
    double correlation = 0;  ///< Of any two columns.
    double noise = 0;
    bool is_given = false;
  };
  const auto [rows, size, correlation, noise, is_given] =
      GENERATE(Case{50, 8, 0, 0.1, true}, Case{100, 14, 0.5, 0.3, false});
  const RegressionOptions options{.noise_variance =
                                      is_given ? std::optional(noise * noise) : std::nullopt};
  Index trusted = 0;
  Index too_hopeful = 0;
  for (Index run = 0; run < 100; ++run) {
    Rng rng = Rng::stream(13, run);
    MatrixXd x = std::sqrt(1 - correlation) * detail::normal_matrix(rows, 10 * rows, rng);
    x.colwise() += std::sqrt(correlation) * detail::normal_vector(rows, rng);
    const VectorXd y = x.leftCols(size).rowwise().sum() + noise * detail::normal_vector(rows, rng);
    if (const std::optional<RegressionFit> fit = fit_without_folds(x, y, options)) {
      VectorXd misses = fit->coefficients;
      misses.head(size).array() -= 1;
      const double error = noise * noise + (1 - correlation) * misses.squaredNorm() +
                           correlation * std::pow(misses.sum(), 2);
      ++trusted;
      too_hopeful += error > 3 * fit->validation_error.value_or(0) ? 1 : 0;
    }
  }
  CAPTURE(rows);
  CHECK(trusted > 20);
  // Without these checks it is a tenth of the tables. At under 1%, 5 of 100 has odds of 0.003.
  CHECK(too_hopeful < 5);
}

TEST_CASE("Folds judge rare classes in a wide table, and responses that share their noise") {
  Rng rng{9};
  const auto was_validated = [](const RegressionFit& fit) {
    return fit.tuning.front().standard_errors.maxCoeff() > 0;
  };
  const MatrixXd x = detail::normal_matrix(100, 300, rng);
  const VectorXd y = 3 * x.leftCols(3).rowwise().sum() + detail::normal_vector(100, rng);
  CHECK(was_validated(multi_response_regression(x, y.replicate(1, 2).eval()).responses.front()));
  MatrixXd rare = (x.array() > 1.9).cast<double>();
  rare.col(0) = VectorXd::Unit(100, 0) + VectorXd::Unit(100, 1);
  const VectorXd marked = 20 * rare.col(0) + detail::normal_vector(100, rng);
  CHECK(was_validated(sparse_regression(rare, marked)));

  // In this table a column of one row joins the support only when the greedy path is weeded.
  rng = Rng{98};
  MatrixXd late = detail::normal_matrix(100, 300, rng);
  late.rightCols(100).setIdentity();
  std::ignore = detail::normal_vector(100, rng);
  const VectorXd shifted = late.leftCols(14).rowwise().sum() + 1.2 * late.col(200) +
                           0.3 * detail::normal_vector(100, rng);
  CHECK(was_validated(sparse_regression(late, shifted)));
}

}  // namespace infolith::test
