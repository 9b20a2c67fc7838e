// Beliefs against posteriors that are known exactly. Each check is on the mean over several seeds.

#include <boost/math/distributions/lognormal.hpp>
#include <boost/math/distributions/poisson.hpp>

#include "planning/seeds.hpp"

namespace planning_tests {

TEST_CASE("a beta posterior is followed over 200 updates") {
  const double truth = GENERATE(0.3, 0.999);
  check_unbiased(16, 0.25, [&](il::Rng& rng) {
    Belief belief{bm::beta_distribution<>{0.5, 0.5}, rng, few(600)};
    double heads = 0.5;
    double tails = 0.5;
    double log_evidence = 0;
    for (int step = 0; step < 200; ++step) {
      const bool head = rng.uniform() < truth;
      log_evidence += std::log((head ? heads : tails) / (heads + tails));
      ++(head ? heads : tails);
      belief.update(coin(), 1.0, static_cast<double>(head), rng);  // throws outside [0, 1]
    }
    CHECK(belief.quantile(1) < 1);  // the pole of the prior must attract no particle
    const bm::beta_distribution<> exact{heads, tails};
    return errors_of(belief, mean(exact), variance(exact), log_evidence);
  });
}

TEST_CASE("a normal posterior on scales from 1e-6 to 1e6 is followed over 200 updates") {
  const VectorXd scales = Eigen::Vector3d(1e-6, 1, 1e6);
  check_unbiased(12, 0.3, [&](il::Rng& rng) {
    VectorBelief belief{normal_prior(scales), rng, few(600)};
    const VectorXd truth = il::detail::normal_vector(3, rng);
    Eigen::Vector3d mean = Eigen::Vector3d::Zero();
    Eigen::Matrix3d covariance = Eigen::Matrix3d::Identity();
    double log_evidence = 0;
    for (int step = 0; step < 200; ++step) {
      const Eigen::Vector3d row(1, 1 + 0.1 * rng.normal(), rng.normal());
      const double y = row.dot(truth) + 0.5 * rng.normal();
      const Eigen::Vector3d gain = covariance * row;
      const double variance = row.dot(gain) + 0.25;
      log_evidence += std::log(pdf(bm::normal(row.dot(mean), std::sqrt(variance)), y));
      mean += gain * (y - row.dot(mean)) / variance;
      covariance -= gain * gain.transpose() / variance;
      belief.update(projector(0.5), row.cwiseQuotient(scales).eval(), y, rng);
    }
    const VectorXd spreads = covariance.diagonal().cwiseSqrt().cwiseProduct(scales);
    VectorXd errors(8);
    errors << (belief.mean() - mean.cwiseProduct(scales)).cwiseQuotient(spreads),
        belief.variance().cwiseQuotient(spreads.cwiseAbs2()) - VectorXd::Ones(3),
        (belief.covariance()(0, 1) - 1e-6 * covariance(0, 1)) / (spreads[0] * spreads[1]),
        belief.log_evidence() - log_evidence;
    return errors;
  });
}

TEST_CASE("one sharp observation is tempered") {
  check_unbiased(16, 0.3, [](il::Rng& rng) {
    Belief belief{bm::normal{}, rng, few(500)};
    const il::UpdateReport report = belief.update(sensor(1e-6), 1.0, 0.7, rng);
    CHECK(report.stages > 5);
    CHECK(!(report.degenerate || report.surprising));
    return errors_of(belief, 0.7, 1e-12, std::log(pdf(bm::normal{}, 0.7)));
  });
}

TEST_CASE("a parameter that spans orders of magnitude is moved on a log scale") {
  const Curve logarithm = [](double x, double) { return std::log(x); };
  check_unbiased(16, 0.2, [&](il::Rng& rng) {
    Belief belief{bm::lognormal{0, 10}, rng, few(500)};
    belief.update(sensor(2, logarithm), 0.0, -25.0, rng);
    const auto log_of = [](double x) { return std::log(x); };
    const double variance = 1 / (1 / 100.0 + 1 / 4.0);
    return pair((belief.mean(log_of) + 25 * variance / 4) / 2,
                belief.variance(log_of) / variance - 1);
  });
}

TEST_CASE("both modes of a posterior keep their weight") {
  const Curve square = [](double x, double) { return x * x; };
  check_unbiased(16, 0.06, [&](il::Rng& rng) {
    Belief belief{bm::normal{0.5, 1}, rng, few(500)};
    belief.update(sensor(0.01, square), 0.0, 1.0, rng);
    return pair(belief.mean([](double x) { return x > 0; }) - 1 / (1 + std::exp(-1)),
                belief.variance([](double x) { return std::abs(x); }) / 25e-6 / 4 - 0.25);
  });
}

TEST_CASE("a likelihood of 0 during tempering is a weight of 0") {
  check_unbiased(16, 0.5, [](il::Rng& rng) {
    Belief belief{bm::uniform{}, rng, few(500)};
    belief.update(BoxNoise{0.02}, 1.0, 0.5, rng);  // its density is NaN outside the prior
    CHECK(belief.quantile(0) >= 0.48);
    CHECK(belief.quantile(1) <= 0.52);
    belief.update(sensor(1e-4), 1.0, 0.51, rng);
    return pair((belief.mean() - 0.51) / 1e-4, std::exp(belief.log_evidence()) / 25 - 1);
  });
}

TEST_CASE("a discrete prior is moved on its whole numbers") {
  const bm::poisson prior{30};
  const Eigen::ArrayXd counts = Eigen::ArrayXd::LinSpaced(101, 0, 100);
  const Eigen::ArrayXd joint = counts.unaryExpr([&](double k) {
    return pdf(prior, k) * pdf(bm::normal{k, 0.8}, 49.3);
  });
  const double mean = (joint * counts).sum() / joint.sum();
  const double variance = (joint * (counts - mean).square()).sum() / joint.sum();
  check_unbiased(16, 0.3, [&](il::Rng& rng) {
    Belief belief{prior, rng, few(500)};
    belief.update(sensor(0.8), 1.0, 49.3, rng);
    CHECK(belief.mean([](double x) { return x - std::floor(x); }) == 0);
    return errors_of(belief, mean, variance, std::log(joint.sum()));
  });
}

TEST_CASE("the user's move and resampler are used") {
  const auto scale = [](double x, il::Rng& rng) {
    const double log_factor = 0.3 * rng.normal();
    return il::Proposed<double>{x * std::exp(log_factor), log_factor};
  };
  Index resamplings = 0;
  il::BeliefOptions options = few(300);
  options.resampler = [&](const VectorXd& weights, il::Rng& rng) {
    ++resamplings;
    return il::multinomial_resample(weights, rng);
  };
  check_unbiased(16, 0.3, [&](il::Rng& rng) {
    Belief belief{il::with_move(bm::uniform{}, il::metropolis_move(scale)), rng, options};
    for (int step = 0; step < 20; ++step) {
      belief.update(coin(), 1.0, step % 10 == 0 ? 1.0 : 0.0, rng);
    }
    const bm::beta_distribution<> exact{3, 19};
    return errors_of(belief, mean(exact), variance(exact), std::log(bm::beta(3.0, 19.0)));
  });
  CHECK(resamplings >= 16);
}

/// Which side of 0 a signal's prior is on; the signal itself is integrated out.
struct Side {
  double centre = 0;
  double sum = 0;
  double squares = 0;
  double count = 0;

  [[nodiscard]] double log_evidence() const {
    const double shifted = sum - count * centre;
    const double spread = squares - 2 * centre * sum + count * centre * centre;
    return -0.5 * (spread - shifted * shifted / (1 + count) + std::log1p(count));
  }
  [[nodiscard]] bm::normal next() const {
    return bm::normal{(centre + sum) / (1 + count), std::sqrt(1 + 1 / (1 + count))};
  }
};

struct SidePrior {
  [[nodiscard]] static Side sample(il::Rng& rng) { return {rng.uniform() < 0.5 ? -1.0 : 1.0}; }
  [[nodiscard]] static double log_density(const Side& /*side*/) { return std::log(0.5); }
};

struct SideReading {
  [[nodiscard]] static double sample(const Side& side, double /*action*/, il::Rng& rng) {
    return side.next().mean() + side.next().standard_deviation() * rng.normal();
  }
  [[nodiscard]] static double log_density(double y, const Side& side, double /*action*/) {
    return std::log(pdf(side.next(), y));
  }
  [[nodiscard]] static Side absorb(double y, const Side& side, double /*action*/) {
    return {side.centre, side.sum + y, side.squares + y * y, side.count + 1};
  }
};

TEST_CASE("a latent carries sufficient statistics") {
  const auto flip = [](Side side, il::Rng& rng) {
    side.centre *= rng.uniform() < 0.5 ? -1 : 1;
    return side;
  };
  il::BeliefOptions options = few(200);
  options.resample_below = 1;
  check_unbiased(16, 0.1, [&](il::Rng& rng) {
    il::ParticleBelief belief{il::with_move(SidePrior{}, il::metropolis_move(flip)), rng, options};
    for (const double y : {1.5, -0.5, 0.8, 0.2}) {
      belief.update(SideReading{}, 0.0, y, rng);
    }
    CHECK(belief.points().front().count == 4);
    return VectorXd::Constant(1, belief.mean(&Side::centre) - std::tanh(2.0 / 5));
  });
}

}  // namespace planning_tests
