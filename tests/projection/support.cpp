#include "projection/distributions.hpp"

namespace infolith::test {

TEST_CASE("restriction is the nearest distribution on a set, at a cost of -log p(set)") {
  Rng rng{1};
  for (int trial = 0; trial < 50; ++trial) {
    const ProbabilityTable p = random_table(rng);
    const Index limit = 1 + rng.below(4);
    const auto inside = [&](const Cell& x) { return x[0] + x[1] + x[3] <= limit; };
    const VectorXd mask = VectorXd::NullaryExpr(36, [&](Index i) { return inside(p.cell(i)); });
    const auto projected = restrict_to(p, inside);
    REQUIRE_THAT(projected.cost, WithinAbs(-std::log(p.weights().dot(mask)), 1e-12));
    REQUIRE_THAT(kl_divergence(projected.distribution, p), WithinAbs(projected.cost, 1e-12));
    REQUIRE(inside(projected.distribution.sample(rng)));
    for (const double spread : {1.0, 0.1, 0.01}) {
      const VectorXd tilt = random_weights(36, rng).array().pow(spread);
      const ProbabilityTable rival(p.shape(), p.weights().cwiseProduct(mask).cwiseProduct(tilt));
      REQUIRE(kl_divergence(rival, p) >= projected.cost);
    }
  }
}

TEST_CASE("fixing coordinates of a table gives the conditional, in any order") {
  Rng rng{2};
  for (int trial = 0; trial < 30; ++trial) {
    const ProbabilityTable p = random_table(rng);
    const auto both = condition(p, {1, 2}, {2, 0});
    double marginal = 0;
    for (Index i = 0; i < 6; ++i) {
      marginal += p.probability({i / 3, 2, 0, i % 3});
    }
    REQUIRE_THAT(both.cost, WithinAbs(-std::log(marginal), 1e-12));
    REQUIRE_THAT(both.distribution.log_density({1, 2, 0, 1}),
                 WithinAbs(std::log(p.probability({1, 2, 0, 1}) / marginal), 1e-12));
    REQUIRE_THAT(both.distribution.marginal(1)[2], WithinAbs(1, 1e-12));

    const auto is_two = [](const Cell& x) { return x[1] == 2; };
    const auto first = restrict_to(p, is_two);
    const auto second = condition(first.distribution, {2}, {0});
    const auto reversed = restrict_to(condition(p, {2}, {0}).distribution, is_two);
    REQUIRE(distance(second.distribution.weights(), both.distribution.weights()) < 1e-14);
    REQUIRE(distance(reversed.distribution.weights(), both.distribution.weights()) < 1e-14);
    REQUIRE_THAT(first.cost + second.cost, WithinAbs(both.cost, 1e-12));
  }
}

TEST_CASE("projecting the prior and updating equals projecting the posterior") {
  Rng rng{3};
  for (int trial = 0; trial < 20; ++trial) {
    const ProbabilityTable prior = random_table(rng);
    const VectorXd likelihood = random_weights(36, rng);
    const auto update = [&](const ProbabilityTable& p) {
      return ProbabilityTable(p.shape(), p.weights().cwiseProduct(likelihood));
    };
    REQUIRE(distance(update(restrict_to_coordinates(prior, {1, 3}).distribution).weights(),
                     restrict_to_coordinates(update(prior), {1, 3}).distribution.weights()) <
            1e-14);

    const Indices support{0, 3};
    const MatrixXd precision = random_definite(5, rng);
    const MatrixXd gram = random_definite(5, rng);
    const VectorXd shift = detail::normal_vector(5, rng);
    const VectorXd data = detail::normal_vector(5, rng);
    const Gaussian narrowed =
        restrict_to_coordinates(Gaussian::from_natural(shift, precision), support).distribution;
    const MatrixXd narrow_precision = narrowed.covariance(support).inverse();
    const Gaussian early = Gaussian::from_natural(
        VectorXd(narrow_precision * VectorXd(narrowed.mean()(support)) + data(support)),
        MatrixXd(narrow_precision + gram(support, support)));
    const Gaussian late =
        restrict_to_coordinates(
            Gaussian::from_natural(VectorXd(shift + data), MatrixXd(precision + gram)), support)
            .distribution;
    REQUIRE(distance(late.mean()(support), early.mean()) < 1e-10);
    REQUIRE(distance(late.covariance(support), early.covariance()) < 1e-10);
  }
}

TEST_CASE("a weighted sample keeps its points") {
  const Ensemble<Eigen::Vector2d> p({{0, 1}, {0, 2}, {3, 1}}, {1, 3, 4});
  const auto given = condition(p, {0}, {0});
  CHECK(distance(given.distribution.weights(), Eigen::Vector3d(0.25, 0.75, 0)) < 1e-15);
  CHECK_THAT(given.cost, WithinAbs(std::log(2), 1e-15));
  CHECK(kl_divergence(p, given.distribution) == detail::infinity);
  CHECK_THROWS_WITH(condition(p, {0}, {7}), mentions("probability 0"));
  CHECK_THROWS_WITH(condition(p, {0, 0}, {0, 0}), mentions("listed twice"));
  CHECK_THROWS_WITH(kl_divergence(p, Ensemble<Eigen::Vector2d>({{0, 1}, {0, 2}, {9, 1}})),
                    mentions("differ at 2"));
  CHECK_THROWS_WITH(ProbabilityTable({Index{1} << 40, Index{1} << 40}, {1}), mentions("too many"));
}

TEST_CASE("every form of a Gaussian gives the textbook conditional, in any order") {
  Rng rng{4};
  const Indices kept{0, 2, 3};
  const Indices given{4, 1};
  for (int trial = 0; trial < 20; ++trial) {
    const VectorXd mean = detail::normal_vector(5, rng);
    const MatrixXd covariance = random_definite(5, rng);
    const VectorXd values = detail::normal_vector(2, rng);
    const MatrixXd marginal = covariance(given, given);
    const MatrixXd across = covariance(kept, given);
    const MatrixXd slope = across.lazyProduct(MatrixXd(marginal.inverse()));
    const VectorXd offset = values - mean(given);
    for (const Gaussian& p : all_forms(mean, covariance)) {
      const auto [q, cost] = condition(p, given, values);
      REQUIRE(q.free_coordinates() == kept);
      REQUIRE(distance(q.mean()(kept), mean(kept) + slope * offset) < 1e-10);
      REQUIRE(distance(q.covariance(kept),
                       covariance(kept, kept) - slope.lazyProduct(across.transpose())) < 1e-10);
      REQUIRE_THAT(cost, WithinAbs(-normal_log_density(offset, marginal), 1e-10));
      const VectorXd x = q.sample(rng);
      REQUIRE_THAT(q.log_density(x),
                   WithinAbs(normal_log_density(x - mean, covariance) + cost, 1e-9));
      REQUIRE(q.log_density(mean) == -detail::infinity);

      const auto first = condition(p, {1}, {values[1]});
      const auto second = condition(first.distribution, given, values);
      REQUIRE(kl_divergence(second.distribution, q) < 1e-10);
      REQUIRE_THAT(first.cost + second.cost, WithinAbs(cost, 1e-10));
      REQUIRE_THAT(restrict_to_coordinates(p, {}, x).cost, WithinAbs(-p.log_density(x), 1e-10));
      REQUIRE_THROWS_WITH(condition(q, {1}, {99}), mentions("already held"));
    }
  }
}

TEST_CASE("Gaussian draws have the right spread, and the divergence is their mean log ratio") {
  Rng rng{5};
  MatrixXd arrow = 2 * MatrixXd::Identity(4, 4);  // a sparse solver reorders this
  arrow.row(0) = arrow.col(0) = Eigen::Vector4d(3, 1, -1, 0.5);
  const MatrixXd covariance = arrow.inverse();
  const Gaussian p(MultivariateNormal(VectorXd::Zero(4), random_definite(4, rng)));
  std::vector<Gaussian> forms = all_forms(VectorXd::Ones(4), covariance);
  forms.push_back(
      Gaussian::from_precision({1, 1, 1, 1}, Eigen::SparseMatrix<double>(arrow.sparseView())));
  for (const Gaussian& q : forms) {
    constexpr double draws = 20'000;
    MatrixXd second = MatrixXd::Zero(4, 4);
    Eigen::ArrayXd ratios(static_cast<Index>(draws));
    for (double& ratio : ratios) {
      const VectorXd x = q.sample(rng);
      second += (x - q.mean()).lazyProduct((x - q.mean()).transpose()) / draws;
      ratio = q.log_density(x) - p.log_density(x);
    }
    CHECK(distance(second, covariance) < 4.5 * covariance.maxCoeff() * std::sqrt(2 / draws));
    const double error = std::sqrt((ratios - ratios.mean()).square().mean() / draws);
    CHECK_THAT(kl_divergence(q, p), WithinAbs(ratios.mean(), 4.5 * error));
  }
}

TEST_CASE("a Gaussian's matrix is checked") {
  const MatrixXd lopsided{{2, 1}, {0, 2}};
  CHECK_THROWS_WITH(Gaussian::from_covariance({0, 0}, MatrixXd{{1, 2}, {2, 1}}),
                    mentions("definite"));
  CHECK_THROWS_WITH(Gaussian::from_precision({0, 0}, lopsided), mentions("symmetric"));
  CHECK_THROWS_WITH(
      Gaussian::from_precision({0, 0}, Eigen::SparseMatrix<double>(lopsided.sparseView())),
      mentions("symmetric"));
  CHECK_THROWS_WITH(Gaussian::from_precision({0, 0, 0}, lopsided), mentions("3 x 3"));
}

}  // namespace infolith::test
