#include <infolith/regression.hpp>

#include "mpi/world.hpp"
#include "support/catch.hpp"

namespace infolith::test {

TEST_CASE("a regression has the serial run's bits, with folds or columns spread over the ranks") {
  // Two columns leave one of three ranks with none, and 150 are too many for a stored Gram matrix.
  const Index columns = GENERATE(2, 150);
  Rng rng{1};
  Eigen::MatrixXd x = detail::normal_matrix(21, columns, rng);
  x.col(1).array() += 1e3;
  const Eigen::VectorXd y = x.col(0) - x.col(columns - 1) + 0.3 * detail::normal_vector(21, rng);
  const auto own_columns = [&] {
    const Index begin = columns * world().rank / world().size;
    return Eigen::MatrixXd(
        x.middleCols(begin, columns * (world().rank + 1) / world().size - begin));
  };
  RegressionOptions options{
      .search = Search::swaps, .max_support_size = 5, .folds = 3, .executor = Executor::serial()};
  const RegressionFit serial = sparse_regression(x, y, options);
  options.executor = world().executor;
  for (const RegressionFit& fit : {sparse_regression(x, y, options),
                                   sparse_regression(local_columns(own_columns()), y, options)}) {
    REQUIRE(fit.support == serial.support);
    CHECK(fit.coefficients == serial.coefficients);
    CHECK(fit.covariance == serial.covariance);
    CHECK(fit.validation_error == serial.validation_error);
  }

  const auto posterior_on = [&](const auto& table, const Executor& executor) {
    Rng own{2};
    return support_posterior(table, y, own, {.max_rounds = 8, .executor = executor}).coefficients;
  };
  const Eigen::VectorXd means = posterior_on(x, Executor::serial());
  CHECK(posterior_on(x, world().executor) == means);
  CHECK(posterior_on(local_columns(own_columns()), world().executor) == means);
  const Eigen::VectorXd classes = (y.array() > y.mean()).cast<double>();
  CHECK(logistic_regression(local_columns(own_columns()), classes, options).coefficients ==
        logistic_regression(x, classes, options).coefficients);

  options.progress = [](const Progress&) { return world().rank + 1 < world().size; };
  CHECK_THROWS_AS(sparse_regression(local_columns(own_columns()), y, options), Cancelled);
  x(4, columns - 1) = std::nan("");
  CHECK_THROWS_WITH(sparse_regression(local_columns(own_columns()), y, options),
                    mentions("row 4, column " + std::to_string(columns - 1)));
}

}  // namespace infolith::test
