#include "projection/distributions.hpp"

namespace infolith::test {

/// The projection of weighted rows, whose entries are the statistics.
auto match_rows(const MatrixXd& rows, const VectorXd& weights, const VectorXd& target,
                const MomentOptions& options = {}) {
  const ProbabilityTable p({rows.rows()}, weights);
  return match_moments(
      p, [&](const Cell& x) -> VectorXd { return rows.row(x[0]); }, target, options);
}

double length(const VectorXd& x, Norm norm) {
  return norm == Norm::max   ? x.cwiseAbs().maxCoeff()
         : norm == Norm::sum ? x.cwiseAbs().sum()
                             : x.norm();
}

TEST_CASE("Jaynes's die with mean 4.5") {
  const Ensemble<double> die({1, 2, 3, 4, 5, 6});
  const auto face = [](double x) { return x; };
  const auto loaded = match_moments(die, face, 4.5);
  const VectorXd expected{{0.05435, 0.07877, 0.11416, 0.16545, 0.23977, 0.34749}};
  CHECK(distance(loaded.distribution.value().weights(), expected) < 1e-5);
  CHECK_THAT(loaded.multipliers[0], WithinAbs(0.37105, 1e-5));
  CHECK_THAT(match_moments(die, face, 5, {.radius = 0.5}).cost, WithinAbs(loaded.cost, 1e-9));
  CHECK(match_moments(die, face, 4, {.radius = 0.6}).cost < 1e-15);
  CHECK_THAT(match_moments(die, face, 6).cost, WithinAbs(std::log(6), 1e-8));
  CHECK(match_moments(die, face, 6 + 1e-12).status == MomentStatus::solved);
  CHECK(match_moments(die, face, 6.000001).status == MomentStatus::infeasible);
  CHECK(!match_moments(die, face, 7, {.radius = 0.5}).distribution);
  CHECK(match_moments(die, face, 5.9, {.max_iterations = 1}).status == MomentStatus::not_converged);
  CHECK_THROWS_WITH(match_moments(die, face, {1, 2}), mentions("2 entries"));
  CHECK_THROWS_AS(match_moments(
                      die, [](double x) { return std::log(x - 2); }, 1),
                  std::domain_error);
}

TEST_CASE("no feasible distribution is nearer than the projection, under any norm") {
  Rng rng{7};
  for (int trial = 0; trial < 600; ++trial) {
    CAPTURE(trial);
    const Index count = 2 + rng.below(30);
    MatrixXd rows = detail::normal_matrix(count, 1 + rng.below(5), rng);
    rows.col(0) = trial % 5 == 0 ? VectorXd(2 * rows.rightCols(1)) : VectorXd(rows.col(0));
    rows.array().rowwise() *= random_weights(rows.cols(), rng).transpose().array();
    const ProbabilityTable p({count}, random_weights(count, rng).array().pow(1 + trial % 7));
    const ProbabilityTable rival({count}, random_weights(count, rng));
    const MomentOptions options{.radius = trial % 4 == 3 ? 0 : 0.3 * rng.uniform(),
                                .norm = static_cast<Norm>(trial % 4 % 3)};
    const VectorXd slack = detail::normal_vector(rows.cols(), rng);
    const VectorXd target =
        rows.transpose() * rival.weights() + options.radius * slack / length(slack, options.norm);

    const auto result = match_rows(rows, p.weights(), target, options);
    REQUIRE(result.status == MomentStatus::solved);
    const VectorXd& q = result.distribution->weights();
    const double size = rows.cwiseAbs().maxCoeff();
    REQUIRE(distance(rows.transpose() * q, result.moments) < 1e-12 * size);
    REQUIRE(length(result.moments - target, options.norm) <= options.radius + 1e-8 * size);
    REQUIRE_THAT(kl_divergence(*result.distribution, p), WithinAbs(result.cost, 1e-7));
    // Every mixture with a feasible rival is feasible; small shares test the optimum closely.
    for (const double share : {1.0, 0.1, 1e-3}) {
      const ProbabilityTable mixture({count}, (1 - share) * q + share * rival.weights());
      REQUIRE(kl_divergence(mixture, p) >= result.cost - 1e-7);
    }
  }
}

TEST_CASE("a target on a face is a restriction, and one beyond it is infeasible") {
  Rng rng{8};
  for (int trial = 0; trial < 200; ++trial) {
    CAPTURE(trial);
    MatrixXd rows = detail::normal_matrix(20, 3, rng);
    rows.col(0) = rows.col(0).cwiseAbs();
    rows.col(0).head(8).setZero();
    const VectorXd weights = random_weights(20, rng);
    const VectorXd face = weights.head(8) / weights.head(8).sum();
    VectorXd target = rows.topRows(8).transpose() * face;
    const MatrixXd mixing = detail::normal_matrix(3, 3, rng) + 4 * MatrixXd::Identity(3, 3);
    const MatrixXd mixed = rows.lazyProduct(mixing.transpose());
    const auto on = match_rows(mixed, weights, mixing * target);
    REQUIRE(on.status == MomentStatus::solved);
    REQUIRE(distance(on.distribution->weights().head(8), face) < 1e-6);

    target[0] = -std::pow(10, -trial % 5);
    const MomentOptions options{.radius = trial % 2 == 0 ? 0 : -target[0] / 100,
                                .norm = static_cast<Norm>(trial % 3)};
    const auto beyond = match_rows(mixed, weights, mixing * target, options);
    REQUIRE(beyond.status == MomentStatus::infeasible);
    REQUIRE((mixed * beyond.multipliers).maxCoeff() < beyond.multipliers.dot(mixing * target));
  }
}

TEST_CASE("moments may be huge, tiny, constant, or carried by a rare point") {
  const MatrixXd rows{{1e9, 0, 0.3}, {1e9 + 1, 1e-12, 0.3}, {1e9, 2e-12, 0.3}};
  const auto result = match_rows(rows, Eigen::Vector3d(1, 1e-200, 1),
                                 Eigen::Vector3d(1e9 + 0.5, 0.7e-12, 0.1 + 0.2));
  CHECK(distance(result.distribution.value().weights(), Eigen::Vector3d(0.4, 0.5, 0.1)) < 1e-6);
  CHECK(match_rows(rows, Eigen::Vector3d(1, 0, 1), Eigen::Vector3d(1e9 + 0.5, 1e-12, 0.3)).status ==
        MomentStatus::infeasible);
}

TEST_CASE("a far point does not loosen the tolerance") {
  const double far = GENERATE(1e3, 1e5, -1e5, 1e8);
  const Ensemble<double> points({0, 1, 2, 3, far});
  const auto powers = [](double x) { return Eigen::Vector2d(x, x * x); };
  CAPTURE(far);
  CHECK(match_moments(points, powers, {1, -1}).status == MomentStatus::infeasible);
  for (const double square : {1.5, 4.0}) {  // the second needs some of the far point
    const auto result = match_moments(points, powers, {1, square});
    REQUIRE(result.status == MomentStatus::solved);
    const VectorXd& q = result.distribution->weights();
    CHECK_THAT(q[1] + 4 * q[2] + 9 * q[3] + far * far * q[4], WithinAbs(square, 1e-7));
    CHECK_THAT(q[1] + 2 * q[2] + 3 * q[3] + far * q[4], WithinAbs(1, 1e-7));
  }
}

TEST_CASE("linear constraints move a Gaussian's mean as the closed form says") {
  Rng rng{9};
  for (int trial = 0; trial < 30; ++trial) {
    const VectorXd mean = detail::normal_vector(5, rng);
    const MatrixXd covariance = random_definite(5, rng);
    const MatrixXd rows = detail::normal_matrix(2, 5, rng);
    const VectorXd target = 5 * detail::normal_vector(2, rng);
    const MatrixXd across = covariance.lazyProduct(rows.transpose());
    const MatrixXd spread = rows.lazyProduct(across);
    const VectorXd expected =
        mean + across * VectorXd(MatrixXd(spread.inverse()) * VectorXd(target - rows * mean));
    MatrixXd redundant(3, 5);
    redundant << rows, rows.row(0) + rows.row(1);
    for (const Gaussian& p : all_forms(mean, covariance)) {
      const auto exact = match_mean(p, rows, target);
      REQUIRE(distance(exact.distribution.value().mean(), expected) < 1e-8);
      REQUIRE_THAT(exact.cost, WithinAbs(kl_divergence(*exact.distribution, p), 1e-9));
      VectorXd three{{target[0], target[1], target.sum()}};
      REQUIRE(distance(match_mean(p, redundant, three).distribution.value().mean(), expected) <
              1e-8);
      three[2] += 0.3;
      REQUIRE(match_mean(p, redundant, three).status == MomentStatus::infeasible);
      REQUIRE(match_mean(p, redundant, three, {.radius = 0.09, .norm = Norm::max}).status ==
              MomentStatus::infeasible);
      const auto loose = match_mean(p, redundant, three, {.radius = 0.11, .norm = Norm::max});
      REQUIRE(distance(redundant * loose.distribution.value().mean(), three) < 0.11 + 1e-7);
    }
  }
}

}  // namespace infolith::test
