#include <boost/math/distributions/normal.hpp>

#include <infolith/selection/check_objective.hpp>

#include "projection/distributions.hpp"

namespace infolith::test {

using SupportScore = std::function<double(std::span<const Index>)>;

template <class P>
SupportScore score_of(const P& p, const std::vector<double>& defaults = {}) {
  return [=](std::span<const Index> support) {
    return -restrict_to_coordinates(p, {support.begin(), support.end()}, defaults).cost;
  };
}

double best_score(const SupportScore& score, Index dimension, Index size) {
  double best = -detail::infinity;
  for (const Indices& support : all_supports(dimension, size)) {
    best = std::max(best, score(support));
  }
  return best;
}

TEST_CASE("sorting finds the best support of a product density") {
  Rng rng{10};
  for (int trial = 0; trial < 30; ++trial) {
    std::vector<boost::math::normal> factors;
    std::vector<double> defaults;
    for (int j = 0; j < 7; ++j) {
      factors.emplace_back(rng.normal(), std::exp(rng.normal()));
      defaults.push_back(rng.normal());
    }
    const SupportScore direct = [&](std::span<const Index> support) {
      double sum = 0;
      for (std::size_t j = 0; j < 7; ++j) {
        const double z = (defaults[j] - factors[j].mean()) / factors[j].scale();
        const bool held = std::count(support.begin(), support.end(), static_cast<Index>(j)) == 0;
        sum -= held ? 0.5 * (z * z + detail::log_two_pi) + std::log(factors[j].scale()) : 0;
      }
      return sum;
    };
    const Index size = rng.below(8);
    const auto found =
        sparse_projection(ProductDensity(factors), {.support_size = size, .defaults = defaults});
    REQUIRE(found.proven_optimal);
    REQUIRE_THAT(-found.cost, WithinAbs(best_score(direct, 7, size), 1e-9));
    REQUIRE_THAT(-found.cost, WithinAbs(direct(found.support), 1e-9));
  }
}

TEST_CASE("the incremental search on a Gaussian equals the search on its J") {
  Rng rng{11};
  for (int trial = 0; trial < 20; ++trial) {
    const std::vector<double> defaults{rng.normal()};
    for (const Gaussian& p : all_forms(detail::normal_vector(7, rng), random_definite(7, rng))) {
      SparseProjectionOptions options{.support_size = 4, .forced = {2}, .forbidden = {5}};
      options.swaps = trial % 2 == 0;
      const SparseSupport slow = sparse_projection(score_of(p, defaults), 7, options);
      options.defaults = defaults;
      const auto fast = sparse_projection(p, options);
      REQUIRE(fast.support == slow.support);
      REQUIRE_THAT(fast.cost, WithinAbs(slow.cost, 1e-9));
      REQUIRE(fast.distribution.sample(rng)[5] == defaults[0]);
      REQUIRE(!fast.proven_optimal);
    }
  }
}

TEST_CASE("a coordinate that is held away from its default joins the support") {
  const Gaussian p = Gaussian::from_covariance({5, 0.1, 4, 3}, MatrixXd(MatrixXd::Identity(4, 4)));
  const Gaussian held = condition(p, {0, 1}, {0, 0.1}).distribution;
  CHECK(sparse_projection(held, {.support_size = 2}).support == Indices{1, 2});
  CHECK(sparse_projection(held, {.support_size = 9}).support == Indices{1, 2, 3});
}

TEST_CASE("the best support is the posterior's, and is found in small tables") {
  Rng rng{12};
  for (int trial = 0; trial < 50; ++trial) {
    const ProbabilityTable prior = random_table(rng);
    const VectorXd joint = prior.weights().cwiseProduct(random_weights(36, rng));
    const ProbabilityTable posterior(prior.shape(), joint);
    // The evidence of the restricted prior, times the prior's probability of the support.
    const SupportScore evidence = [&](std::span<const Index> support) {
      const auto narrowed = restrict_to_coordinates(prior, {support.begin(), support.end()}, {1});
      const VectorXd likelihood = joint.cwiseQuotient(prior.weights());
      return std::log(narrowed.distribution.weights().dot(likelihood)) - narrowed.cost;
    };
    const auto found = sparse_projection(posterior, {.support_size = 2, .defaults = {1}});
    REQUIRE_THAT(evidence(found.support), WithinAbs(std::log(joint.sum()) - found.cost, 1e-12));
    REQUIRE_THAT(evidence(found.support), WithinAbs(best_score(evidence, 4, 2), 1e-12));
  }
}

TEST_CASE("samples whose coordinates move only together are still found") {
  const auto point = [](const Indices& away) {
    std::vector<double> x(12, 0.0);
    for (const Index j : away) {
      detail::at(x, j) = 1.5;
    }
    return x;
  };
  const Ensemble<std::vector<double>> p({point({9, 10, 11}), point({5, 6, 7}), point({0, 3, 8})},
                                        {5, 3, 2});
  const auto found = sparse_projection(p, {.support_size = 6});
  CHECK(found.support == Indices{5, 6, 7, 9, 10, 11});
  CHECK_THAT(found.cost, WithinAbs(-std::log(0.8), 1e-14));
  CHECK(sparse_projection(p, {.support_size = 3, .forbidden = {10}}).support == Indices{5, 6, 7});
  CHECK_THROWS_WITH(sparse_projection(p, {.support_size = 2}), mentions("probability 0"));
}

TEST_CASE("J of a table need not be submodular") {
  Rng rng{13};
  const SupportScore score = score_of(ProbabilityTable({2, 2}, {0.10, 0.01, 0.01, 0.88}));
  const SubmodularWitness witness = check_objective(score, 2, rng).not_submodular.value();
  CHECK_THAT(witness.gain_before, WithinAbs(0.0953, 1e-4));
  CHECK_THAT(witness.gain_before + witness.gain_after, WithinAbs(2.3026, 1e-4));
  for (const bool declared : {false, true}) {
    const Selection picked =
        greedy_select(score, 2, {.count = 2, .monotone = declared, .submodular = declared});
    CHECK(!picked.upper_bound);
    CHECK(!picked.guarantee);
  }
}

TEST_CASE("J of a Gaussian need not be submodular, and swaps mend what greedy misses") {
  Rng rng{14};
  const Gaussian p =
      Gaussian::from_natural({1, 1, 1.5}, MatrixXd{{1, -0.95, 0}, {-0.95, 1, 0}, {0, 0, 1}});
  const SupportScore score = score_of(p);
  CHECK(check_objective(score, 3, rng).not_submodular);
  for (const bool declared : {false, true}) {
    const Selection picked =
        greedy_select(score, 3, {.count = 2, .monotone = declared, .submodular = declared});
    CHECK(!picked.upper_bound);
    CHECK(!picked.guarantee);
  }
  const auto greedy = sparse_projection(p, {.support_size = 2, .swaps = false});
  CHECK(greedy.support == Indices{0, 2});
  CHECK_THAT(-greedy.cost - score({}), WithinAbs(3.4628770664, 1e-9));
  const auto swapped = sparse_projection(p, {.support_size = 2});
  CHECK(swapped.support == Indices{0, 1});
  CHECK_THAT(-swapped.cost - score({}), WithinAbs(23.0018285169, 1e-9));
}

}  // namespace infolith::test
