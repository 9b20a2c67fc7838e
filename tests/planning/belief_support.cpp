// Priors whose draws lie on less than all of space, with densities that do not say so.

#include <numbers>

#include <boost/math/distributions/gamma.hpp>

#include "planning/seeds.hpp"

namespace planning_tests {

VectorXd simplex_draw(Index size, il::Rng& rng) {
  const VectorXd parts = collect(size, [&](Index) { return -std::log(rng.uniform()); });
  return parts / parts.sum();
}

double flat_density(const VectorXd& /*x*/) { return 0; }

bool has_density(const VectorBelief& belief) {
  return static_cast<bool>(il::detail::BeliefAccess::log_density(belief));
}

TEST_CASE("a prior over hundreds of decades gives the gamma posterior") {
  const double shape = GENERATE(0.01, 0.001);  // half of the second one's draws are 0
  const double mean = (5 + shape) / (1 + shape);
  const double log_evidence = std::lgamma(5 + shape) - std::lgamma(shape) - std::log(120.0) +
                              shape * std::log(shape) - (5 + shape) * std::log1p(shape);
  check_unbiased(12, 0.5, [&](il::Rng& rng) {
    Belief belief{bm::gamma_distribution<>{shape, 1 / shape}, rng, few(2000)};
    CHECK(!belief.update(il::poisson_likelihood(product), 1.0, 5.0, rng).degenerate);
    return errors_of(belief, mean, mean / (1 + shape), log_evidence);
  });
}

TEST_CASE("a belief stays on a simplex, and reaches the Dirichlet posterior") {
  const AnyPrior prior{[](il::Rng& rng) { return simplex_draw(3, rng); }, flat_density};
  const auto category =
      il::bernoulli_likelihood(Surface{[](auto& x, auto& a) { return x.dot(a); }});
  check_unbiased(60, 0.01, [&](il::Rng& rng) {
    VectorBelief belief{prior, rng, few(400)};
    for (int step = 0; step < 40; ++step) {
      belief.update(category, VectorXd::Unit(3, step % 4 == 0 ? 1 : 0).eval(), 1.0, rng);
    }
    CHECK(belief.quantile(1, [](const VectorXd& x) { return std::abs(x.sum() - 1); }) < 1e-14);
    CHECK(belief.quantile(0).minCoeff() >= 0);
    CHECK(!(belief.degenerate() || has_density(belief)));
    return (belief.mean() - Eigen::Vector3d(31, 11, 1) / 43).eval();
  });
}

TEST_CASE("a belief keeps an affine relation and a fixed coordinate") {
  const auto draw = [](il::Rng& rng) -> VectorXd {
    const double a = rng.normal();
    const double b = rng.normal();
    return Eigen::Vector4d(a, 3, b, 0.3 * a - 1.7 * b + 100.1);
  };
  const AnyPrior prior{draw, [](const VectorXd& x) { return -0.5 * x.head(3).squaredNorm(); }};
  check_unbiased(12, 0.2, [&](il::Rng& rng) {
    VectorBelief belief{prior, rng, few(400)};
    belief.update(reader(0.01), VectorXd::Unit(4, 0).eval(), 1.0, rng);
    const auto off = [](const VectorXd& x) {
      return std::abs(0.3 * x[0] - 1.7 * x[2] + 100.1 - x[3]) + std::abs(x[1] - 3);
    };
    CHECK(belief.quantile(1, off) < 1e-11);
    return pair((belief.mean()[0] - 1 / 1.0001) / 0.01, belief.variance()[2] - 1);
  });
}

TEST_CASE("a belief stays on a sphere, where each coordinate is uniform") {
  const auto draw = [](il::Rng& rng) -> VectorXd {
    return 2 * il::detail::normal_vector(3, rng).normalized();
  };
  check_unbiased(12, 0.2, [&](il::Rng& rng) {
    VectorBelief belief{AnyPrior{draw, flat_density}, rng, few(400)};
    const il::UpdateReport report =
        belief.update(reader(0.05), VectorXd::Unit(3, 2).eval(), 2.0, rng);
    CHECK((report.resamplings > 0 && !report.degenerate));
    CHECK(belief.quantile(1, [](const VectorXd& x) { return std::abs(x.norm() - 2); }) < 1e-14);
    // The posterior is half of a normal distribution.
    return pair((2 - belief.mean()[2]) / 0.05 - std::sqrt(2 / std::numbers::pi),
                belief.log_evidence() - std::log(0.125));
  });
}

TEST_CASE("discrete coordinates keep to their values") {
  const std::array<double, 3> doses{0.5, 1.25, 4};
  const auto draw = [&](il::Rng& rng) -> VectorXd {
    const double dose = il::detail::at(doses, rng.below(3));
    const double sign = rng.uniform() < 0.5 ? -1 : 1;
    return Eigen::Vector3d(dose, sign, rng.normal());
  };
  const AnyPrior prior{draw, [](const VectorXd& x) { return -0.5 * x[2] * x[2]; }};
  double total = 0;
  VectorXd exact = VectorXd::Zero(2);
  for (const double dose : doses) {
    for (const double sign : {-1, 1}) {
      const double mass = pdf(bm::normal{dose + sign, std::hypot(1, 0.01)}, 2.5);
      total += mass;
      exact += mass * pair(dose, sign);
    }
  }
  check_unbiased(12, 0.25, [&](il::Rng& rng) {
    VectorBelief belief{prior, rng, few(500)};
    belief.update(reader(0.01), VectorXd::Ones(3).eval(), 2.5, rng);
    const auto is_legal = [&](const VectorXd& x) {
      return std::count(doses.begin(), doses.end(), x[0]) == 1 && std::abs(x[1]) == 1;
    };
    CHECK(belief.quantile(0, is_legal) == 1);
    return (belief.mean().head(2) - exact / total).eval();
  });
}

TEST_CASE("a value with mass of its own keeps its share") {
  const auto draw = [](il::Rng& rng) {
    const double effect = rng.uniform() < 0.5 ? 0 : rng.normal();
    return pair(effect, rng.normal());
  };
  const AnyPrior prior{draw, [](const VectorXd& x) { return -0.5 * x.squaredNorm(); }};
  const double spike = pdf(bm::normal{0, std::sqrt(1.01)}, 1.0);
  const double slab = pdf(bm::normal{0, std::sqrt(2.01)}, 1.0);
  check_unbiased(12, 0.1, [&](il::Rng& rng) {
    VectorBelief belief{prior, rng, few(500)};
    belief.update(reader(0.1), pair(1, 1), 1.0, rng);
    const double share = belief.mean([](const VectorXd& x) { return x[0] == 0; });
    return VectorXd::Constant(1, share - spike / (spike + slab));
  });
}

TEST_CASE("on any other surface a belief only reweights, and says when that fails") {
  const std::vector<std::function<double(double)>> curves{[](double x) { return x * x; },
                                                          [](double x) { return std::sin(3 * x); },
                                                          [](double x) { return std::exp(x); }};
  for (const auto& curve : curves) {
    const auto draw = [&](il::Rng& rng) {
      const double x = rng.normal();
      return pair(x, curve(x));
    };
    il::Rng rng{1};
    VectorBelief belief{AnyPrior{draw, [](const VectorXd& x) { return -0.5 * x[0] * x[0]; }}, rng,
                        few(500)};
    const std::vector<VectorXd> points = belief.points();
    CHECK(belief.update(reader(1e-3), pair(1, 0), 0.5, rng).degenerate);
    CHECK((!belief.can_move() && !has_density(belief) && belief.points() == points));
  }
}

TEST_CASE("a derived coordinate is noticed among many others") {
  const auto prior_with = [](const std::function<double(const VectorXd&)>& derive, Index covered) {
    const auto draw = [=](il::Rng& rng) {
      VectorXd x = il::detail::normal_vector(8, rng);
      x[7] = derive(x);
      return x;
    };
    return AnyPrior{draw, [=](const VectorXd& x) { return -0.5 * x.head(covered).squaredNorm(); }};
  };
  const auto of_one = [](const VectorXd& x) { return std::tanh(x[2]); };
  const auto of_three = [](const VectorXd& x) { return std::exp(x[0]) * std::sin(x[1] + x[2]); };
  il::Rng rng{4};
  CHECK(!VectorBelief(prior_with(of_one, 8), rng, few(10)).can_move());
  CHECK(!VectorBelief(prior_with(of_three, 7), rng, few(10)).can_move());
}

TEST_CASE("a prior that is thin or heavy-tailed is not taken for a surface") {
  const auto banana = [](il::Rng& rng) {
    const double x = rng.normal();
    return pair(x, x * x + 1e-6 * rng.normal());
  };
  const auto banana_density = [](const VectorXd& x) {
    return -0.5 * (x[0] * x[0] + std::pow((x[1] - x[0] * x[0]) / 1e-6, 2));
  };
  const auto funnel = [](il::Rng& rng) -> VectorXd {
    const double scale = std::exp(40 * rng.normal());
    const VectorXd rest = scale * il::detail::normal_vector(2, rng);
    return Eigen::Vector3d(scale, rest[0], rest[1]);
  };
  const auto funnel_density = [](const VectorXd& x) {
    const double log_scale = std::log(x[0]);
    return x[0] > 0 ? -0.5 * (std::pow(log_scale / 40, 2) + (x.tail(2) / x[0]).squaredNorm()) -
                          3 * log_scale
                    : -infinity;
  };
  il::Rng rng{2};
  CHECK(has_density({AnyPrior{banana, banana_density}, rng, few(10)}));
  CHECK(has_density(
      {il::MultivariateNormal(pair(1e10, 1e8), Eigen::MatrixXd::Identity(2, 2)), rng, few(10)}));
  CHECK(has_density({AnyPrior{funnel, funnel_density}, rng, few(10)}));
}

TEST_CASE("rates whose scale has a vague gamma prior are not taken for a surface") {
  const double shape = GENERATE(0.05, 0.1, 0.2);
  const Index rates = GENERATE(2, 3, 10);
  CAPTURE(shape, rates);
  // The first coordinate is the rate of the others, which are exponential.
  const bm::gamma_distribution<> of_rate{shape};
  const auto draw = [=](il::Rng& rng) {
    VectorXd x(rates + 1);
    x[0] = quantile(of_rate, rng.uniform());
    for (double& value : x.tail(rates)) {
      value = -std::log(rng.uniform()) / x[0];
    }
    return x;
  };
  const auto density = [=](const VectorXd& x) {
    const double power = shape - 1 + static_cast<double>(rates);
    return x.minCoeff() > 0 ? power * std::log(x[0]) - x[0] * (1 + x.tail(rates).sum()) : -infinity;
  };
  il::Rng rng{2};
  CHECK(has_density({AnyPrior{draw, density}, rng, few(10)}));
}

TEST_CASE("a belief gives the engine its posterior density") {
  il::Rng rng{3};
  Belief belief{bm::uniform{}, rng, few(100)};
  belief.update(BoxNoise{1}, 1.0, 0.5, rng);  // its density is NaN below 0
  belief.update(sensor(0.1), 1.0, 0.5, rng);
  const Eigen::ArrayXd logs = il::detail::BeliefAccess::log_density(belief)(
      *il::detail::store(std::vector<double>{0.5, 0.7, -1}));
  CHECK_THAT(logs[0] - logs[1], WithinAbs(2, 1e-12));
  CHECK(logs[2] == -infinity);
  CHECK(!il::detail::BeliefAccess::log_density(Belief{bm::uniform{}, belief.state()}));
}

}  // namespace planning_tests
