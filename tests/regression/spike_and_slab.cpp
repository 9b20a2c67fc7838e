#include "regression/oracle.hpp"

namespace infolith::test {

TEST_CASE("On orthogonal columns the mean field is the exact posterior") {
  MatrixXd x(16, 6);
  for (unsigned row = 0; row < 16; ++row) {
    for (unsigned column = 0; column < 6; ++column) {
      x(row, column) = std::popcount(row & (column + 1)) % 2 == 0 ? 5 : -1;
    }
  }
  const VectorXd y = simulate(1, 16, 1, 0).y + 0.3 * x.col(2) - 0.2 * x.col(4);
  const SpikeAndSlabFit fit =
      spike_and_slab(x, y, {.prior_inclusion = 0.2, .slab_variance = 0.5, .noise_variance = 1.5});
  const Oracle oracle{x, y, 1.5, 2 * MatrixXd::Identity(6, 6)};
  CHECK(fit.converged);
  for (Index column = 0; column < 6; ++column) {
    const double odds = std::exp(oracle.log_evidence({column}) - oracle.log_evidence({})) / 4;
    CHECK_THAT(fit.inclusion_probabilities(column), WithinRel(odds / (1 + odds), 1e-9));
    CHECK_THAT(fit.slab_means(column), WithinRel(oracle.coefficients({column})(0), 1e-9));
    CHECK_THAT(fit.slab_deviations(column),
               WithinRel(std::sqrt(oracle.covariance({column})(0, 0)), 1e-9));
    CHECK_THAT(fit.coefficients(column),
               WithinRel(fit.slab_means(column) * odds / (1 + odds), 1e-9));
  }
}

TEST_CASE("Spike and slab estimates its hyperparameters, and projects by sorting") {
  Simulated data = simulate(2, 200, 300, 5, 0.3, 0.5);
  data.x.col(1).setOnes();
  const SpikeAndSlabFit fit = spike_and_slab(data.x, data.y);
  CHECK((fit.converged && fit.inclusion_probabilities(1) == 0));
  CHECK_THAT(fit.noise_variance, WithinRel(0.25, 4 * std::sqrt(2.0 / 200)));
  CHECK(fit.thresholded().support == data.support);
  CHECK(fit.projected(1000).support == fit.support);
  Columns ranked = fit.support;
  std::sort(ranked.begin(), ranked.end(),
            [&](Index left, Index right) { return fit.log_odds(left) > fit.log_odds(right); });
  for (const Index size : {0, 3, 9}) {
    const SparseModel model = fit.projected(size);
    CHECK(model.support == sorted({ranked.begin(), ranked.begin() + size}));
    CHECK(model.coefficients(model.support) == fit.coefficients(model.support));
    CHECK_THAT(model.predict(data.x).mean(), WithinAbs(data.y.mean(), 1e-10));
  }
  CHECK(relative_distance(spike_and_slab(data.x, VectorXd(1e6 * data.y)).coefficients,
                          1e6 * fit.coefficients) < 1e-8);
  CHECK_FALSE(spike_and_slab(data.x, data.y, {.max_sweeps = 1}).converged);
  CHECK_THROWS_WITH(spike_and_slab(data.x, data.y, {.prior_inclusion = 1.0}),
                    mentions("prior_inclusion"));
  const Simulated noise = simulate(3, 100, 300, 0);
  CHECK(spike_and_slab(noise.x, noise.y).inclusion_probabilities.sum() < 3);
}

}  // namespace infolith::test
