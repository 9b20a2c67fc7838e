#include "regression/oracle.hpp"
#include "support/shared_data.hpp"

namespace infolith::test {

TEST_CASE("J, the evidence and the posterior equal a dense computation") {
  const auto [rows, columns] =
      GENERATE(std::pair<Index, Index>{41, 9}, std::pair<Index, Index>{23, 101});
  const bool intercept = GENERATE(true, false);
  const bool standardise = GENERATE(true, false);
  const Simulated data = simulate(1, rows, columns, 3, 0.6);
  const MatrixXd prior = random_precision(2, columns) / 10;
  const Oracle oracle{data.x, data.y, 0.7, prior, intercept, standardise};
  const RegressionFit fit = sparse_regression(data.x, data.y,
                                              {.support_size = 6,
                                               .noise_variance = 0.7,
                                               .prior_precision = prior,
                                               .search = Search::greedy,
                                               .intercept = intercept,
                                               .standardise = standardise});
  REQUIRE(order_of(fit) == oracle.greedy(6));
  CHECK(fit.support == sorted(order_of(fit)));
  CHECK(relative_distance(fit.coefficients(fit.support), oracle.coefficients(fit.support)) < 1e-10);
  CHECK(relative_distance(fit.covariance, oracle.covariance(fit.support)) < 1e-10);
  CHECK_THAT(fit.objective, WithinAbs(oracle.objective(fit.support), 1e-8));
  CHECK_THAT(fit.log_evidence, WithinAbs(oracle.log_evidence(fit.support), 1e-8));
  CHECK_THAT(intercept ? (data.y - fit.predict(data.x)).mean() : fit.intercept,
             WithinAbs(0, 1e-11));
  Columns so_far;
  for (const PathStep& step : fit.path) {
    so_far.push_back(step.columns.at(0));
    CHECK(relative_distance(step.coefficients, oracle.coefficients(so_far)) < 1e-10);
    CHECK_THAT(step.objective, WithinAbs(oracle.objective(so_far), 1e-8));
  }
}

TEST_CASE("The size may exceed the number of rows") {
  const Simulated data = simulate(3, 10, 70, 3, 0.5);
  CHECK(order_of(sparse_regression(data.x, data.y, fixed(18))) == oracle_of(data).greedy(18));
  for (const Search search : {Search::greedy, Search::swaps}) {
    const RegressionFit flat = sparse_regression(data.x, data.y, fixed(60, search, 1e-30));
    CHECK(flat.support.size() == 60);
    CHECK(relative_distance(flat.predict(data.x), data.y) < 1e-6);
  }
}

TEST_CASE("Forecast columns do not change the greedy path of a wide, correlated table") {
  const Simulated data = simulate(4, 40, 7000, 6, 0.95, 0.1);
  const RegressionFit fit = sparse_regression(data.x, data.y, fixed(12, Search::greedy, 3.0));
  // The dual form needs only the rows' precision matrix.
  MatrixXd z = data.x.rowwise() - data.x.colwise().mean();
  for (Index column = 0; column < z.cols(); ++column) {
    z.col(column) *= std::sqrt(40.0) / z.col(column).norm();
  }
  MatrixXd precision = MatrixXd::Identity(40, 40);
  Columns open = detail::indices_of({0, z.cols()});
  for (const Index chosen : order_of(fit)) {
    const VectorXd pull = precision * (data.y.array() - data.y.mean()).matrix();
    const auto gain = [&](Index column) {
      const double pivot = 3 + z.col(column).dot(precision * z.col(column));
      return std::pow(z.col(column).dot(pull), 2) / pivot - std::log(pivot);
    };

    const double own = gain(chosen);
    CHECK(std::none_of(open.begin(), open.end(),
                       [&](Index column) { return gain(column) > own + 1e-9; }));
    const VectorXd pushed = precision * z.col(chosen);
    precision -= pushed.lazyProduct(pushed.transpose()) / (3 + z.col(chosen).dot(pushed));
    std::erase(open, chosen);
  }
}

TEST_CASE(
    "Greedy misses the best pair of a J that is not submodular, and the exact search has it") {
  MatrixXd prior(3, 3);
  prior << 0.96, -0.95, 0, -0.95, 0.96, 0, 0, 0, 0.96;
  const MatrixXd x = 0.2 * MatrixXd::Identity(3, 3);
  const std::vector<double> y{5, 5, 7.5};
  RegressionOptions options = fixed(2, Search::greedy, prior);
  options.intercept = options.standardise = false;
  CHECK_THAT(sparse_regression(x, y, options).objective, WithinAbs(3.4628770664, 1e-9));
  options.search = Search::exact;
  CHECK_THAT(sparse_regression(x, y, options).objective, WithinAbs(23.0018285169, 1e-9));
}

TEST_CASE("After swaps no single exchange raises J") {
  int improved = 0;
  for (std::uint64_t seed = 0; seed < 8; ++seed) {
    const Index columns = seed % 2 == 0 ? 24 : 90;
    const Index size = seed < 2 ? 15 : 5;
    const Simulated data = simulate(seed, 20, columns, 6, 0.85);
    const MatrixXd prior = random_precision(seed, columns) / static_cast<double>(columns);
    const Oracle oracle{data.x, data.y, 1, prior};
    const RegressionFit fit = sparse_regression(data.x, data.y, fixed(size, Search::swaps, prior));
    CHECK_THAT(fit.objective, WithinAbs(oracle.objective(fit.support), 1e-8));
    CHECK(relative_distance(fit.covariance, oracle.covariance(fit.support)) < 1e-9);
    CHECK_FALSE(fit.proven_optimal);
    for (const Index out : fit.support) {
      Columns rest = fit.support;
      std::erase(rest, out);
      CHECK(oracle.best_addition(rest) == out);
    }
    improved += fit.objective > oracle.objective(oracle.greedy(size)) + 1e-6 ? 1 : 0;
  }
  CHECK(improved > 0);
}

TEST_CASE("The exact search equals enumeration under any prior") {
  int beyond_swaps = 0;
  for (std::uint64_t seed = 0; seed < 90; ++seed) {
    const Simulated data = simulate(seed, seed % 2 == 0 ? 8 : 30, 11, 4, 0.8, 2);
    const std::array<MatrixXd, 3> priors{1e-3 * MatrixXd::Identity(11, 11),
                                         random_precision(seed, 11),
                                         MatrixXd(*chain_prior(11).shape())};
    const MatrixXd& prior = priors.at(seed % 3);
    const auto size = static_cast<Index>(1 + seed % 7);
    RegressionOptions options = fixed(size, Search::exact, prior);
    options.forced = seed % 5 == 0 ? Columns{9} : Columns{};
    const RegressionFit fit = sparse_regression(data.x, data.y, options);
    const double best = Oracle{data.x, data.y, 1, prior}.best(size, seed % 5 == 0 ? 1U << 9U : 0U);
    CHECK_THAT(fit.objective, WithinAbs(best, 1e-7));
    CHECK((fit.proven_optimal && fit.gap == 0.0));

    options.node_budget = static_cast<Index>(seed % 4);
    const RegressionFit cut = sparse_regression(data.x, data.y, options);
    CHECK(cut.nodes <= *options.node_budget);
    CHECK(cut.objective + cut.gap.value() >= best - 1e-7);
    CHECK(cut.proven_optimal == (cut.gap == 0.0));
    beyond_swaps += cut.objective < best - 1e-6 ? 1 : 0;
  }
  CHECK(beyond_swaps > 0);
}

TEST_CASE("Eight real effects among 40 columns are proven best within the default budget") {
  for (const double noise : {1.0, 3.0}) {
    const Simulated data = simulate(5, 100, 40, 8, 0.5, noise);
    const RegressionFit fit =
        sparse_regression(data.x, data.y, {.support_size = 8, .search = Search::exact});
    CHECK(fit.proven_optimal);
    CHECK((noise > 1 || fit.support == data.support));
  }
}

TEST_CASE("A group enters whole, and the searches over groups agree with enumeration") {
  const Columns labels{7, 7, -1, 3, 3, 3, 9, 7, 4, 4};
  const std::vector<Columns> groups{{0, 1, 7}, {2}, {3, 4, 5}, {6}, {8, 9}};
  for (std::uint64_t seed = 0; seed < 30; ++seed) {
    const Simulated data = simulate(seed, 16, 10, 5, 0.85, 0.7);
    const Oracle oracle = oracle_of(data);
    const auto evidence = [&](const Columns& first, const Columns& second) {
      Columns both = first;
      both.insert(both.end(), second.begin(), second.end());
      return oracle.log_evidence(both);
    };
    const auto best_beside = [&](const Columns& held) {
      double best = -detail::infinity;
      for (const Columns& group : groups) {
        best = group == held ? best : std::max(best, evidence(held, group));
      }
      return best;
    };
    const auto fit = [&](Search search) {
      RegressionOptions options = fixed(2, search);
      options.groups = labels;
      return sparse_regression(data.x, data.y, options);
    };
    const RegressionFit greedy = fit(Search::greedy);
    CHECK_THAT(greedy.path[0].log_evidence, WithinAbs(best_beside({}), 1e-8));
    CHECK_THAT(greedy.log_evidence, WithinAbs(best_beside(greedy.path[0].columns), 1e-8));
    const RegressionFit swapped = fit(Search::swaps);
    for (const PathStep& step : swapped.path) {
      CHECK_THAT(swapped.log_evidence, WithinAbs(best_beside(step.columns), 1e-8));
    }
    double best = -detail::infinity;
    for (const Columns& group : groups) {
      best = std::max(best, best_beside(group));
    }
    CHECK_THAT(fit(Search::exact).log_evidence, WithinAbs(best, 1e-8));
  }
}

TEST_CASE("In the least-squares limit the searches give the forward and best subsets of Hitters") {
  const auto table = shared_table("data/hitters.csv");
  const auto subsets = shared_table("reference/hitters_subsets.csv");
  if (!table || !subsets) {
    return;
  }
  const MatrixXd numbers = table->numbers();
  const MatrixXd x = numbers.leftCols(19);
  const VectorXd y = numbers.col(table->column("Salary"));
  for (const std::vector<std::string>& row : subsets->rows) {
    Columns expected;
    std::istringstream names(row[2]);
    for (std::string name; names >> name;) {
      expected.push_back(table->column(name));
    }
    const bool best = row[0] == "best";
    const RegressionFit fit = sparse_regression(x, y,
                                                {.support_size = std::stol(row[1]),
                                                 .noise_variance = 1e-6,
                                                 .prior_precision = 1e-6,
                                                 .search = best ? Search::exact : Search::greedy});
    CHECK((best ? fit.support : order_of(fit)) == expected);
    CHECK(fit.proven_optimal == best);
    CHECK_THAT((y - fit.predict(x)).squaredNorm(), WithinRel(std::stod(row[3]), 1e-9));
  }
}

}  // namespace infolith::test
