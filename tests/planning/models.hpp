#pragma once

// The few model types that all planning tests share, to keep the compile time down.

#include <cmath>
#include <functional>
#include <vector>

#include <boost/math/distributions/beta.hpp>
#include <boost/math/distributions/normal.hpp>
#include <boost/math/distributions/uniform.hpp>

#include <infolith/planning.hpp>

#include "support/statistics.hpp"

namespace planning_tests {

namespace il = infolith;
namespace bm = boost::math;
using Eigen::VectorXd;
using il::Index;
using il::test::allowed_misses;
using il::test::check_mean;
using il::test::collect;
using il::test::mentions;
using il::test::WithinAbs;
using il::test::WithinRel;

using Curve = std::function<double(double x, double action)>;
using Belief = il::ParticleBelief<double>;
using VectorBelief = il::ParticleBelief<VectorXd>;
using Actions = std::vector<double>;

inline const double infinity = std::numeric_limits<double>::infinity();
inline const Curve product = [](double x, double action) { return x * action; };

inline auto sensor(double noise, Curve curve = product) {
  return il::gaussian_likelihood(std::move(curve), noise);
}

inline auto coin(Curve curve = product) { return il::bernoulli_likelihood(std::move(curve)); }

/// Reads the latent vector's dot product with the action.
inline auto projector(double noise) {
  return il::gaussian_likelihood([](const VectorXd& x, const VectorXd& a) { return x.dot(a); },
                                 noise);
}

using Surface = std::function<double(const VectorXd& x, const VectorXd& action)>;

/// Reads any function of the latent vector and the action; by default their dot product.
inline auto reader(
    double noise, Surface surface = [](auto& x, auto& a) { return x.dot(a); }) {
  return il::gaussian_likelihood(std::move(surface), noise);
}

/// Any prior over vectors that has a density.
struct AnyPrior {
  std::function<VectorXd(il::Rng&)> sample;
  std::function<double(const VectorXd&)> log_density;
};

/// A likelihood with the two required members alone: x times the action, plus uniform noise.
struct BoxNoise {
  double half_width = 0.1;

  [[nodiscard]] double sample(double x, double action, il::Rng& rng) const {
    return x * action + half_width * (2 * rng.uniform() - 1);
  }
  [[nodiscard]] double log_density(double y, double x, double action) const {
    if (x < 0) {
      return std::nan("");
    }
    return std::abs(y - x * action) <= half_width ? -std::log(2 * half_width) : -infinity;
  }
};

/// The same with normal noise.
struct PlainNormal {
  [[nodiscard]] static double sample(double x, double action, il::Rng& rng) {
    return x * action + rng.normal();
  }
  [[nodiscard]] static double log_density(double y, double x, double action) {
    return -0.5 * ((y - x * action) * (y - x * action) + il::detail::log_two_pi);
  }
};

/// An action from 0 to 1 splits its effort between reading x times a charge, and adding to that.
inline auto capacitor() {
  const auto read = [](double x, double effort, double charge) {
    return x * charge * (1 - effort);
  };
  return il::with_state(il::gaussian_likelihood(read, 1.0), 0.5,
                        [](double charge, double effort, double) { return charge + effort; });
}

/// Of those efforts in turn, about a standard normal x.
inline double capacitor_information(const Actions& efforts) {
  double charge = 0.5;
  double precision = 1;
  for (const double effort : efforts) {
    precision += std::pow(charge * (1 - effort), 2);
    charge += effort;
  }
  return 0.5 * std::log(precision);
}

inline il::MultivariateNormal normal_prior(const VectorXd& deviations) {
  return {VectorXd::Zero(deviations.size()), Eigen::MatrixXd(deviations.cwiseAbs2().asDiagonal())};
}

inline VectorXd pair(double first, double second) { return Eigen::Vector2d(first, second); }

/// Of a normal signal in normal noise, given the ratio of their standard deviations.
inline double normal_information(double ratio) { return 0.5 * std::log1p(ratio * ratio); }

inline double binary_entropy(double p) {
  return il::detail::entropy_term(p) + il::detail::entropy_term(1 - p);
}

inline il::BeliefOptions few(Index particles) {
  return {.particles = particles, .executor = il::Executor::serial()};
}

inline const il::ChoiceOptions serially{.executor = il::Executor::serial()};

}  // namespace planning_tests
