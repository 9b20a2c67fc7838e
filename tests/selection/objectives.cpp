#include <Eigen/LU>

#include "selection/problems.hpp"

namespace infolith::test {

using RowMatrix = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

AnyObjective dense_log_determinant(const Eigen::MatrixXd& matrix, double factor = 1) {
  return [=](Subset items) {
    const Indices rows(items.begin(), items.end());
    return items.empty() ? 0 : factor * std::log(Eigen::MatrixXd(matrix(rows, rows)).determinant());
  };
}

template <class Objective>
void check_against(const Objective& objective, const AnyObjective& direct, double tolerance) {
  Indices groups;
  for (Index item = 0; item < objective.item_count(); ++item) {
    groups.push_back(item % 7);
  }
  for (const SelectionOptions& options : {SelectionOptions{.count = 7},
                                          {.count = 3, .groups = groups},
                                          {.count = 4, .swaps = true}}) {
    const Selection fast = greedy_select(objective, objective.item_count(), options);
    const Selection slow = greedy_select(direct, objective.item_count(), options);
    CHECK(fast.items == slow.items);
    CHECK_THAT(fast.value, WithinRel(slow.value, tolerance));
    CHECK(fast.upper_bound.has_value() == objective.monotone());
  }
}

TEST_CASE("facility location equals its definition, however the matrix is stored") {
  Rng rng{9};
  const Eigen::MatrixXd similarity = detail::normal_matrix(600, 20, rng);
  const AnyObjective direct = [&](Subset items) {
    Eigen::VectorXd served = Eigen::VectorXd::Zero(600);
    for (const Index item : items) {
      served = served.cwiseMax(similarity.col(item));
    }
    return served.sum();
  };
  const Eigen::MatrixXd transposed = similarity.transpose();
  check_against(FacilityLocation(similarity), direct, 1e-12);
  check_against(FacilityLocation(transposed.transpose()), direct, 1e-12);
  check_against(FacilityLocation(RowMatrix(similarity)), direct, 1e-12);
  check_against(FacilityLocation(similarity.cast<float>()), direct, 1e-6);
}

TEST_CASE("facility location gives the same bits on any number of threads") {
  Rng rng{10};
  const Eigen::MatrixXd similarity = detail::normal_matrix(999, 300, rng);
  const auto on = [&](Index threads) {
    return greedy_select(FacilityLocation(similarity, {Executor::threads(threads)}), 300,
                         {.count = 9});
  };
  CHECK(on(1).upper_bound == on(2).upper_bound);
  CHECK(on(1).gains == on(7).gains);
}

TEST_CASE("log-determinant and sensor information equal dense determinants") {
  Rng rng{11};
  const Eigen::MatrixXd factor = detail::normal_matrix(20, 12, rng);
  const Eigen::MatrixXd kernel = factor.lazyProduct(factor.transpose());
  const Eigen::MatrixXd identity = Eigen::MatrixXd::Identity(20, 20);
  check_against(LogDeterminant(kernel), dense_log_determinant(kernel + identity), 1e-10);
  check_against(LogDeterminant::from_factor(RowMatrix(factor), {.ridge = 0}),
                dense_log_determinant(kernel), 1e-10);
  check_against(LogDeterminant(kernel.cast<float>()), dense_log_determinant(kernel + identity),
                1e-5);

  const Eigen::VectorXd noise = Eigen::VectorXd::LinSpaced(20, 0.5, 3);
  const Eigen::MatrixXd whitened = kernel.cwiseQuotient(noise.lazyProduct(noise.transpose()));
  check_against(GaussianSensorInformation(kernel, noise),
                dense_log_determinant(whitened + identity, 0.5), 1e-10);
  check_against(GaussianSensorInformation::from_factor(factor, 2),
                dense_log_determinant(kernel / 4 + identity, 0.5), 1e-10);
}

TEST_CASE("a kernel of low rank gives as many items as it has rank, or little more information") {
  Rng rng{12};
  const Eigen::MatrixXd factor = detail::normal_matrix(30, 3, rng);
  CHECK(greedy_select(LogDeterminant::from_factor(factor, {.ridge = 0}), 30, {.count = 9})
            .items.size() == 3);
  const Selection sharp =
      greedy_select(GaussianSensorInformation::from_factor(factor, 1e-12), 30, {.count = 9});
  CHECK(sharp.items.size() == 9);
  CHECK(sharp.gains[2] > 25);
  CHECK(sharp.gains[3] < 1);
}

TEST_CASE("faulty matrices are named") {
  const auto choose = [](const Eigen::MatrixXd& kernel) {
    return greedy_select(LogDeterminant(kernel), kernel.rows(), {.count = 2});
  };
  CHECK_THROWS_WITH(choose(Eigen::MatrixXd::Ones(2, 3)), mentions("square"));
  CHECK_THROWS_WITH(choose(Eigen::MatrixXd{{1, 5}, {5, 1}}), mentions("positive semidefinite"));
  CHECK_THROWS_WITH(choose(Eigen::MatrixXd{{1, 0.5}, {0, 1}}), mentions("symmetric"));
  CHECK_THROWS_WITH(choose(Eigen::MatrixXd{{1, NAN}, {NAN, 1}}), mentions("items 1 and 0"));
  CHECK_THROWS_WITH(FacilityLocation(RowMatrix{{1, 2}, {NAN, 1}}), mentions("row 1, column 0"));
  CHECK_THROWS_WITH(FacilityLocation(Eigen::MatrixXd{{1, INFINITY}, {0, 1}}),
                    mentions("row 0, column 1"));
  const Eigen::MatrixXd ones = Eigen::MatrixXd::Ones(2, 2);
  CHECK_THROWS_WITH(GaussianSensorInformation(ones, 0.0), mentions("noise must be positive"));
  CHECK_THROWS_WITH(greedy_select(LogDeterminant(ones), 3), mentions("has 2 items"));
}

}  // namespace infolith::test
