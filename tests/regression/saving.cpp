#include <fstream>
#include <sstream>

#include "regression/likelihoods.hpp"

namespace infolith::test {
namespace {

template <class Fit>
std::string saved(const Fit& fit) {
  std::ostringstream stream;
  save_fit(stream, fit);
  return stream.str();
}

template <class Fit>
Fit loaded(const std::string& bytes) {
  std::istringstream stream(bytes);
  return load_fit<Fit>(stream);
}

}  // namespace

TEST_CASE("Every kind of fit comes back from a stream as it was") {
  const Outcomes data = simulate(Family::cox, 1, 40, 6, 2, 1);
  const auto check = [&]<class Fit>(const Fit& fit) {
    const Fit copy = loaded<Fit>(saved(fit));
    CHECK((copy.predict(data.x) == fit.predict(data.x) && saved(copy) == saved(fit)));
    if constexpr (requires { predictive_intervals(fit, data.x); }) {
      CHECK(predictive_intervals(copy, data.x).upper == predictive_intervals(fit, data.x).upper);
    }
  };
  Rng rng{1};
  check(sparse_regression(data.x, data.y));
  check(multi_response_regression(data.x, data.x.leftCols(2)));
  check(logistic_regression(data.x, data.event, {.support_size = 1}));
  check(multinomial_regression(data.x, data.event, {.support_size = 1}));
  check(poisson_regression(data.x, data.y));
  check(cox_regression(data.x, data.y, data.event));
  check(support_posterior(data.x, data.y, rng));
}

TEST_CASE("A fit that is damaged or of another kind is refused") {
  const Simulated data = simulate(2, 20, 3, 1);
  std::string bytes = saved(sparse_regression(data.x, data.y));
  CHECK_THROWS_WITH(loaded<CoxFit>(bytes), mentions("linear") && mentions("cox"));
  CHECK_THROWS_AS(loaded<RegressionFit>(bytes.substr(0, bytes.size() - 1)), std::invalid_argument);
  bytes[60] ^= 1;
  CHECK_THROWS_AS(loaded<RegressionFit>(bytes), std::invalid_argument);
}

// The file holds one fit of each kind, for these rows, with a flat prior on the one column.
TEST_CASE("Fits of version 1 keep opening") {
  const MatrixXd x = Eigen::Vector<double, 6>(0, 0, 0, 1, 1, 1);
  std::ifstream file(INFOLITH_TEST_DATA "/regression/version_1.fits", std::ios::binary);
  // y = 1, 2, 3, 4, 6, 8, and the classes are 0, 0, 1, 0, 1, 1.
  CHECK_THAT(load_fit<RegressionFit>(file).predict(x)(5), WithinRel(6, 1e-6));
  CHECK_THAT(load_fit<MultiResponseFit>(file).predict(x)(0, 0), WithinRel(2, 1e-6));
  CHECK_THAT(load_fit<LogisticFit>(file).predict(x)(5), WithinRel(2.0 / 3, 1e-6));
  CHECK_THAT(load_fit<MultinomialFit>(file).predict(x)(5, 0), WithinRel(1.0 / 3, 1e-6));
  CHECK_THAT(load_fit<PoissonFit>(file).coefficients(0), WithinRel(std::log(3.0), 1e-6));
  CHECK(load_fit<CoxFit>(file).baselines.at(0).times == std::vector<double>{3, 6, 8});
  const auto posterior = load_fit<SupportPosterior>(file);
  CHECK_THAT(posterior.predict(x)(5), WithinRel(6, 1e-6));
  CHECK(credible_intervals(posterior).lower(0) < 4);
}

}  // namespace infolith::test
