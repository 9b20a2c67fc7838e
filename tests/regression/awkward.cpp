#include "regression/oracle.hpp"

namespace infolith::test {
namespace {

const VectorXd line_x = VectorXd::LinSpaced(6, 1, 6);
const VectorXd line_y = (VectorXd(6) << 2.1, 3.9, 6.2, 7.8, 10.1, 11.9).finished();
constexpr double line_slope = 1.97714286;

MatrixXd side_by_side(const std::vector<VectorXd>& columns) {
  MatrixXd x(columns.front().size(), std::ssize(columns));
  for (Index column = 0; column < x.cols(); ++column) {
    x.col(column) = detail::at(columns, column);
  }
  return x;
}

}  // namespace

TEST_CASE("A constant column is left out and reported") {
  const Index size = GENERATE(1, 2);
  const double level = GENERATE(5.0, 0.1, 0.0);
  const MatrixXd x = side_by_side({line_x, VectorXd::Constant(6, level)});
  const RegressionFit fit = sparse_regression(x, line_y, {.support_size = size});
  CHECK(fit.support == Columns{0});
  CHECK(fit.constant_columns == Columns{1});
  CHECK(fit.size_was_cut == (size == 2));
  CHECK(fit.coefficients(1) == 0);
  CHECK_THAT(fit.coefficients(0), WithinAbs(line_slope, 0.01));
  CHECK(fit.predictive_variance(x).allFinite());
}

TEST_CASE("Duplicate columns are reported and give sensible predictions") {
  const MatrixXd x = side_by_side({line_x, line_x, 2 * line_x});
  const Search search = GENERATE(Search::greedy, Search::swaps, Search::exact);
  for (const RegressionOptions& options :
       {RegressionOptions{.support_size = 3, .search = search}, fixed(3, search, 1e-20)}) {
    const RegressionFit fit = sparse_regression(x, line_y, options);
    CHECK(fit.support.size() == 3);
    CHECK((fit.predict(x) - line_y).cwiseAbs().maxCoeff() < 0.25);
    REQUIRE(fit.duplicate_columns.size() == 2);
    CHECK((fit.duplicate_columns[1].column == 2 && fit.duplicate_columns[1].original == 0));
  }
}

TEST_CASE("A copy is not chosen ahead of a weak signal") {
  Simulated data = simulate(1, 50, 4, 1);
  data.y += 0.2 * data.x.col(3);
  data.x.col(1) = 7 - 3 * data.x.col(0).array();
  RegressionOptions options = fixed(3, Search::greedy, 1e-6);
  CHECK(sparse_regression(data.x, data.y, options).support == Columns{0, 2, 3});
  options.forced = {1};
  CHECK(sparse_regression(data.x, data.y, options).support == Columns{1, 2, 3});
}

TEST_CASE("A size beyond the columns is cut") {
  const RegressionFit fit =
      sparse_regression(MatrixXd(line_x), line_y, fixed(2, Search::exact, 1e-12));
  CHECK((fit.support == Columns{0} && fit.size_was_cut));
  CHECK_THAT(fit.coefficients(0), WithinAbs(line_slope, 1e-8));
}

TEST_CASE("The automatic fit does not depend on the units of y or of a column") {
  const Index columns = GENERATE(6, 120);
  Simulated data = simulate(2, 24, columns, 2, 0.3, 0.5);
  data.x.col(0) = (64 * data.x.col(0)).array().round() / 64;
  const RegressionFit fit = sparse_regression(data.x, data.y);
  for (const double factor : {1e6, 1e-9, 1e200, 1e-200}) {
    const RegressionFit scaled = sparse_regression(data.x, VectorXd(factor * data.y));
    CHECK(scaled.support == fit.support);
    CHECK(relative_distance(scaled.coefficients / factor, fit.coefficients) < 1e-8);
    const RegressionFit stretched = sparse_regression(MatrixXd(factor * data.x), data.y);
    CHECK(relative_distance(stretched.coefficients * factor, fit.coefficients) < 1e-8);
  }
  data.x.col(0).array() += 1e9;
  CHECK(relative_distance(sparse_regression(data.x, data.y).coefficients, fit.coefficients) < 1e-6);
}

TEST_CASE("A constant response gives the empty support") {
  const MatrixXd x = side_by_side({line_x, line_x.cwiseAbs2()});
  const VectorXd y = VectorXd::Constant(6, 3);
  for (const RegressionOptions& options :
       {RegressionOptions{}, fixed(1, Search::exact), RegressionOptions{.prior_precision = 1.0}}) {
    const RegressionFit fit = sparse_regression(x, y, options);
    CHECK((fit.support.empty() && fit.intercept == 3 && fit.coefficients.isZero(0)));
    CHECK(fit.predict(x) == y);
    CHECK(fit.predictive_variance(x).allFinite());
  }
  CHECK(spike_and_slab(x, y).projected(1).predict(x) == y);
}

TEST_CASE("An exact fit takes no further column") {
  const SizeRule rule = GENERATE(SizeRule::least_error, SizeRule::one_standard_error,
                                 SizeRule::evidence, SizeRule::threshold);
  const RegressionFit fit =
      sparse_regression(side_by_side({line_x, line_x.cwiseAbs2()}), line_x, {.size_rule = rule});
  CHECK(fit.support == Columns{0});
  CHECK_THAT(fit.coefficients(0), WithinAbs(1, 1e-8));
  const Simulated data = simulate(3, 60, 150, 4, 0, 0);
  CHECK(sparse_regression(data.x, data.y, {.size_rule = rule}).support == data.support);
}

TEST_CASE("A tie goes to the lower index") {
  const MatrixXd x = side_by_side({Eigen::Vector4d(1, -1, 0, 0), Eigen::Vector4d(0, 0, 1, -1)});
  const VectorXd y = x.col(0) + x.col(1);
  const Search search = GENERATE(Search::greedy, Search::swaps, Search::exact);
  CHECK(sparse_regression(x, y, fixed(1, search)).support == Columns{0});
  CHECK(sparse_regression(x, y, {.support_size = 1, .search = search}).support == Columns{0});
  CHECK(order_of(sparse_regression(x, y, {.search = search})) == Columns{0, 1});
}

TEST_CASE("Tables with next to nothing in them give the mean") {
  for (const auto& [rows, columns] : {std::pair<Index, Index>{1, 3}, {2, 3}, {2, 200}, {5, 0}}) {
    const Simulated data = simulate(4, rows, columns, 0);
    const RegressionFit fit = sparse_regression(data.x, data.y);
    CHECK(fit.support.empty());
    CHECK_THAT(fit.intercept, WithinRel(data.y.mean(), 1e-12));
    CHECK(sparse_regression(data.x, data.y, {.support_size = 2}).predict(data.x).allFinite());
    CHECK(spike_and_slab(data.x, data.y).predict(data.x).allFinite());
  }
}

TEST_CASE("A value that is not finite is named by row and column") {
  const double bad = GENERATE(std::nan(""), detail::infinity, -detail::infinity);
  const Index row = GENERATE(0, 5, 12);
  const Simulated data = simulate(5, 13, 70, 2);
  Simulated spoilt = data;
  spoilt.x(row, 41) = spoilt.y(row) = bad;
  const std::string place = "in row " + std::to_string(row);
  CHECK_THROWS_WITH(sparse_regression(spoilt.x, data.y), mentions(place + ", column 41"));
  CHECK_THROWS_WITH(sparse_regression(data.x, spoilt.y),
                    mentions("y must be finite") && mentions(place));
  CHECK_THROWS_WITH(sparse_regression(data.x, data.y, {.weights = spoilt.y}), mentions(place));
  CHECK_THROWS_WITH(sparse_regression(data.x, data.y, fixed(1)).predict(spoilt.x),
                    mentions(place + ", column 41"));
}

TEST_CASE("Misuse is refused with the argument's name") {
  const Simulated data = simulate(6, 6, 3, 1);
  const std::vector<std::pair<RegressionOptions, std::string>> cases{
      {{.support_size = -1}, "support_size"},
      {{.noise_variance = 0.0}, "noise_variance"},
      {{.noise_variance = 1e-300}, "noise_variance"},
      {{.prior_precision = chain_prior(4)}, "prior_precision must be 3 x 3"},
      {{.weights = VectorXd::Ones(5)}, "weights"},
      {{.weights = VectorXd::Zero(6)}, "weights"},
      {{.forced = {3}}, "forced"},
      {{.forbidden = {-1}}, "forbidden"},
      {{.forced = {1}, .forbidden = {1}}, "forced and forbidden"},
      {{.support_size = 1, .forced = {0, 1}}, "2 forced"},
      {{.groups = {0, 1}}, "groups"},
      {{.folds = 1}, "folds"},
      {{.folds = 7}, "folds"},
      {{.row_groups = {0, 1}}, "row_groups"},
      {{.row_groups = Columns(6, 1)}, "row_groups"},
      {{.node_budget = -1}, "node_budget"}};
  for (const auto& misuse : cases) {
    CHECK_THROWS_WITH(sparse_regression(data.x, data.y, misuse.first),
                      mentions("sparse_regression") && mentions(misuse.second));
  }
  CHECK_THROWS_AS(sparse_regression(data.x, VectorXd(data.y.head(5))), std::invalid_argument);
  CHECK_THROWS_WITH(sparse_regression(data.x, data.x), mentions("must be a vector"));
  CHECK_THROWS_WITH(sparse_regression(MatrixXd(0, 3), VectorXd()), mentions("rows"));
  CHECK_THROWS_WITH(sparse_regression(data.x, data.y).predict(MatrixXd(1, 2)),
                    mentions("3 columns"));
  const Simulated wide = simulate(6, 5, 5001, 1);
  CHECK_THROWS_WITH(sparse_regression(wide.x, wide.y, fixed(2, Search::exact)), mentions("5000"));
}

}  // namespace infolith::test
