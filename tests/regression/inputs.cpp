#include "regression/oracle.hpp"

namespace infolith::test {

TEST_CASE("Every storage of X gives the same fit") {
  const auto [rows, columns] =
      GENERATE(std::pair<Index, Index>{2101, 70}, std::pair<Index, Index>{131, 2100},
               std::pair<Index, Index>{30, 5});
  Simulated data = simulate(1, rows, columns, 3, 0.5);
  data.x.col(0).array() += GENERATE(0.0, 1e4);
  const Eigen::MatrixXf single = data.x.cast<float>();
  const MatrixXd x = single.cast<double>();
  const RegressionFit expected = sparse_regression(x, data.y, fixed(4));
  require_same_model(sparse_regression(single, data.y, fixed(4)), expected);
  require_same_model(sparse_regression(single.cast<double>(), data.y, fixed(4)), expected);
  const MatrixXd transposed = x.transpose();
  require_same_model(sparse_regression(transposed.transpose(), data.y.transpose(), fixed(4)),
                     expected);
  MatrixXd padded = MatrixXd::Constant(rows + 3, columns + 2, std::nan(""));
  padded.block(1, 1, rows, columns) = x;
  require_same_model(sparse_regression(padded.block(1, 1, rows, columns), data.y, fixed(4)),
                     expected);
  require_same_model(sparse_regression(local_columns(x), data.y, fixed(4)), expected);
  CHECK_THAT(expected.predict(x.row(2))(0),
             WithinRel(expected.intercept + x.row(2).dot(expected.coefficients), 1e-9));
}

TEST_CASE("Sparse X gives the fit of its dense copy") {
  Simulated data = simulate(2, 50, 90, 0, 0, 0.3);
  data.x = (data.x.array().abs() > 1.5).select(data.x, 0);
  data.x.col(1).setConstant(0.1);
  data.x.col(2).setZero();
  data.x.col(3) = 1e6 + simulate(3, 50, 1, 0).y.array();
  data.y += data.x.col(3) + data.x.col(10) - data.x.col(20);
  Eigen::SparseMatrix<double> sparse = data.x.sparseView();
  const RegressionFit fit = sparse_regression(sparse, data.y);
  require_same_model(fit, sparse_regression(data.x, data.y), 1e-7);
  CHECK(fit.constant_columns == sparse_regression(data.x, data.y, fixed(0)).constant_columns);
  CHECK(fit.predict(sparse) == fit.predict(data.x));
  sparse.insert(7, 2) = std::nan("");
  CHECK_THROWS_WITH(sparse_regression(sparse, data.y), mentions("row 7, column 2"));
}

TEST_CASE("Whole-number weights equal repeated rows") {
  const Index columns = GENERATE(6, 130);
  Simulated data = simulate(4, 30, columns, 2);
  VectorXd weights(30);
  Columns repeated;
  for (Index row = 0; row < 30; ++row) {
    weights(row) = static_cast<double>(row % 4);
    repeated.insert(repeated.end(), detail::to_size(row % 4), row);
  }
  data.x(0, 0) = data.y(4) = 1e12;
  const MatrixXd x = data.x(repeated, detail::indices_of({0, columns}));
  RegressionOptions options = fixed(4, Search::swaps);
  const RegressionFit expected = sparse_regression(x, VectorXd(data.y(repeated)), options);
  options.weights = weights;
  require_same_model(sparse_regression(data.x, data.y, options), expected);
  require_same_model(sparse_regression(data.x, data.y, {.weights = 1000 * weights}),
                     sparse_regression(data.x, data.y, {.weights = weights}), 1e-7);
}

TEST_CASE("Forced columns enter first and forbidden ones never") {
  const Simulated data = simulate(5, 60, 80, 4);
  RegressionOptions options = fixed(5);
  options.forced = {7, 3, 7};
  CHECK(order_of(sparse_regression(data.x, data.y, options)) == oracle_of(data).greedy(5, {7, 3}));
  const Columns order = order_of(sparse_regression(
      data.x, data.y, {.search = Search::swaps, .forced = {7}, .forbidden = {20}}));
  CHECK(order.front() == 7);
  CHECK(std::count(order.begin(), order.end(), 20) == 0);
  CHECK(std::count(order.begin(), order.end(), 40) == 1);
}

TEST_CASE("Several responses share the support with the greatest summed J") {
  const Index columns = GENERATE(8, 100);
  const Simulated first = simulate(6, 50, columns, 2);
  const Simulated second{first.x, 3 * first.x.col(5) + simulate(7, 50, 1, 0).y, {}};
  MatrixXd y(50, 2);
  y << first.y, second.y;
  const MultiResponseFit fit = multi_response_regression(first.x, y, fixed(3, Search::swaps));
  REQUIRE(fit.support == sorted({0, 5, columns / 2}));
  CHECK(relative_distance(fit.responses[1].coefficients(fit.support),
                          oracle_of(second).coefficients(fit.support)) < 1e-10);
  CHECK_THAT(fit.responses[0].objective, WithinAbs(oracle_of(first).objective(fit.support), 1e-8));
  CHECK(fit.predict(first.x).col(1) == fit.responses[1].predict(first.x));

  const MultiResponseFit tuned = multi_response_regression(first.x, y);
  CHECK(std::includes(tuned.support.begin(), tuned.support.end(), fit.support.begin(),
                      fit.support.end()));
  y.col(1) *= 1e-8;
  require_same_model(multi_response_regression(first.x, y).responses[0], tuned.responses[0], 1e-7);
}

TEST_CASE("Cross-products in chunks give the fit of the whole table") {
  Simulated data = simulate(8, 90, 12, 3, 0.6);
  data.x.col(0).array() += 1e6;
  data.x.col(1).setConstant(0.3);
  data.x.col(2) = -2 * data.x.col(3);
  const VectorXd weights = VectorXd::LinSpaced(90, 0, 2);
  CrossProducts whole{12};
  std::vector<CrossProducts> parts(3, whole);
  Columns labels;
  for (Index chunk = 0; chunk < 9; ++chunk) {
    const MatrixXd x = data.x.middleRows(10 * chunk, 10);
    const VectorXd y = data.y.segment(10 * chunk, 10);
    whole.add(x, y, weights.segment(10 * chunk, 10));
    detail::at(parts, chunk % 3).add(x, y, weights.segment(10 * chunk, 10));
    labels.insert(labels.end(), 10, chunk % 3);
  }
  CHECK(whole.rows() == 89);
  const RegressionFit fit = sparse_regression(whole);
  require_same_model(
      fit, sparse_regression(data.x, data.y, {.weights = weights, .size_rule = SizeRule::evidence}),
      1e-7);
  CHECK((fit.constant_columns == Columns{1} && fit.duplicate_columns.size() == 1));
  require_same_model(sparse_regression(parts),
                     sparse_regression(data.x, data.y, {.weights = weights, .row_groups = labels}),
                     1e-7);

  data.x(4, 4) = std::nan("");
  CHECK_THROWS_WITH(whole.add(data.x, data.y), mentions("row 4, column 4"));
  CHECK_THROWS_WITH(whole.add(CrossProducts{3}), mentions("12"));
  CHECK_THROWS_WITH(sparse_regression(whole, {.folds = 3}), mentions("each fold"));
  CHECK_THROWS_WITH(sparse_regression(CrossProducts{2}), mentions("rows"));
  CHECK_THROWS_WITH(CrossProducts{1'000'000}, mentions("20000"));
  CHECK(sparse_regression(whole).coefficients == fit.coefficients);
}

TEST_CASE("Cross-products may be summed elsewhere") {
  const Simulated data = simulate(9, 40, 6, 2);
  MatrixXd both(40, 7);
  both << data.x, data.y;
  const MatrixXd products = both.transpose().lazyProduct(both);
  const VectorXd sums = both.colwise().sum();
  RegressionOptions options = fixed(3);
  options.intercept = GENERATE(true, false);
  require_same_model(sparse_regression(CrossProducts::from_sums(products, sums, 40), options),
                     sparse_regression(data.x, data.y, options));
  CHECK(
      multi_response_regression(CrossProducts::from_sums(products, sums, 40, 2)).responses.size() ==
      2);
  CHECK_THROWS_WITH(CrossProducts::from_sums(products, 100 * sums, 40),
                    mentions("negative variance"));
}

TEST_CASE("A regression gives the same bits on 1, 2 and 7 threads") {
  const auto [rows, columns] =
      GENERATE(std::pair<Index, Index>{1100, 70}, std::pair<Index, Index>{30, 4200});
  const Simulated data = simulate(10, rows, columns, 2, 0.5, 0.3);
  const auto fit = [&](Index threads) {
    return sparse_regression(data.x, data.y,
                             {.search = Search::swaps,
                              .max_support_size = 8,
                              .folds = 3,
                              .executor = Executor::threads(threads)});
  };
  const RegressionFit serial = fit(1);
  for (const Index threads : {2, 7}) {
    const RegressionFit threaded = fit(threads);
    require_same_model(threaded, serial, 0);
    CHECK(threaded.validation_error == serial.validation_error);
  }
}

TEST_CASE("Every stage of a regression can be cancelled") {
  const Simulated data = simulate(11, 40, 14, 3, 0.5, 3);
  const std::string stage = GENERATE("cross-validation", "greedy search", "swaps", "exact search");
  const auto until_stage = [&](const Progress& progress) { return progress.stage != stage; };
  CHECK_THROWS_AS(sparse_regression(data.x, data.y,
                                    {.support_size = 5,
                                     .search = Search::exact,
                                     .node_budget = 100,
                                     .progress = until_stage}),
                  Cancelled);
}

}  // namespace infolith::test
