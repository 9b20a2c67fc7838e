#include "regression/oracle.hpp"

namespace infolith::test {

TEST_CASE("A precision is taken as a number, a vector, a matrix or a covariance") {
  const Simulated data = simulate(1, 20, 5, 2);
  const auto fit = [&](const PriorPrecision& prior) {
    return sparse_regression(data.x, data.y, fixed(3, Search::swaps, prior));
  };
  const VectorXd twos = VectorXd::Constant(5, 2);
  require_same_model(fit(twos), fit(2));
  require_same_model(fit(twos.asDiagonal()), fit(2));
  const MatrixXd dense = random_precision(1, 5);
  require_same_model(fit(PriorPrecision::from_covariance(Oracle::inverse(dense))), fit(dense));
  require_same_model(fit(PriorPrecision{dense}.with_strength(3)), fit(MatrixXd(3 * dense)));
  require_same_model(fit(*PriorPrecision{dense}.shape()), fit(dense));
}

TEST_CASE("A precision must be symmetric up to rounding, and positive semidefinite") {
  const auto prior = [](double upper, double lower, double corner = 2) {
    return PriorPrecision{(MatrixXd(2, 2) << 2, upper, lower, corner).finished()};
  };
  CHECK(prior(1, 1 + 2e-16).strength() == 1.0);
  CHECK_NOTHROW(prior(-2, -2));
  CHECK_THROWS_WITH(prior(1, 0), mentions("symmetric"));
  CHECK_THROWS_WITH(prior(3, 3), mentions("semidefinite"));
  CHECK_THROWS_WITH(prior(0, 0, 0), mentions("diagonal"));
  CHECK_THROWS_WITH(prior(std::nan(""), 1), mentions("NaN in row 0, column 1"));
  CHECK_THROWS_WITH(PriorPrecision{MatrixXd(MatrixXd::Ones(2, 3))}, mentions("square"));
  CHECK_THROWS_WITH(PriorPrecision{-1.0}, mentions("prior_precision"));
  const MatrixXd indefinite = 1.9 * MatrixXd::Identity(3, 3) - MatrixXd::Constant(3, 3, 0.9);
  CHECK_THROWS_WITH(PriorPrecision{indefinite}, mentions("semidefinite"));
  CHECK_THROWS_WITH(PriorPrecision::from_covariance(indefinite), mentions("positive definite"));
}

TEST_CASE("Graph priors are Laplacians") {
  const auto matrix = [](const PriorPrecision& prior) { return MatrixXd(*prior.shape()); };
  const GraphPriorOptions plain{.normalised = false, .ridge = 0.5};
  MatrixXd expected(3, 3);
  expected << 1.5, -1, 0, -1, 2.5, -1, 0, -1, 1.5;
  CHECK(matrix(chain_prior(3, plain)) == expected);
  CHECK(matrix(graph_prior(3, {{1, 0}, {1, 2, 0.25}, {2, 1, 0.75}}, plain)) == expected);
  const double edge = -std::sqrt(0.5);
  expected << 1.01, edge, 0, edge, 1.01, edge, 0, edge, 1.01;
  CHECK(relative_distance(matrix(chain_prior(3)), expected) < 1e-15);
  CHECK_FALSE(chain_prior(3).strength());

  // The grid's cells are 0 1 .
  //                      2 3 4
  const MatrixXd masked = matrix(graph_prior(5, {{0, 1}, {0, 2}, {1, 3}, {2, 3}, {3, 4}}));
  CHECK(matrix(grid_prior({2, 3}, {true, true, false, true, true, true})) == masked);
  MatrixXd cells(5, 3);
  cells << -4, 0, 7, -4, 1, 7, -3, 0, 7, -3, 1, 7, -3, 2, 7;
  CHECK(matrix(voxel_prior(cells)) == masked);
  CHECK(grid_prior({2, 3, 4}).shape()->nonZeros() == 24 + 2 * (12 + 16 + 18));

  CHECK_THROWS_WITH(graph_prior(2, {{0, 2}}), mentions("second column"));
  CHECK_THROWS_WITH(graph_prior(2, {{1, 1}}), mentions("itself"));
  CHECK_THROWS_WITH(grid_prior({2, 2}, {true}), mentions("mask"));
  CHECK_THROWS_WITH(grid_prior({Index{1} << 40, Index{1} << 40}), mentions("2^28"));
  CHECK_THROWS_WITH(voxel_prior(MatrixXd(0.5 * cells)), mentions("whole numbers"));
  CHECK_THROWS_WITH(voxel_prior(MatrixXd(0 * cells)), mentions("same coordinates"));
}

TEST_CASE("A chain prior finds a run of like effects better than the identity") {
  Index lead = 0;
  for (std::uint64_t seed = 0; seed < 6; ++seed) {
    Simulated data = simulate(seed, 60, 200, 0);
    data.y += data.x.middleCols(100, 20).rowwise().sum();
    const auto hits = [&](const PriorPrecision& prior) {
      const Columns found =
          sparse_regression(data.x, data.y,
                            {.support_size = 20, .prior_precision = prior, .folds = 5})
              .support;
      return std::count_if(found.begin(), found.end(),
                           [](Index column) { return column / 20 == 5; });
    };
    lead += hits(chain_prior(200)) - hits({});
  }
  CHECK(lead > 6);
}

}  // namespace infolith::test
