#pragma once

// Models whose information is known. They use few distinct types, because each pair of a prior and
// a likelihood compiles every route anew.

#include <cmath>
#include <functional>
#include <numbers>
#include <span>

#include <infolith/model.hpp>

namespace infolith::test {

using ScalarModel = double (*)(double, double);
using VectorModel = Eigen::VectorXd (*)(const Eigen::VectorXd&, double);
using Sampler = double (*)(Rng&);

inline double scaled(double x, double action) { return x * action; }
inline Eigen::VectorXd scaled_vector(const Eigen::VectorXd& x, double action) { return x * action; }
inline double cubic(double x, double d) {
  return x * x * x * d * d + x * std::exp(-std::abs(0.2 - d));
}
inline double wave(double x, double action) { return std::sin(action * std::numbers::pi * x); }
inline double sigmoid(double x, double action) { return 1 / (1 + std::exp(action - x)); }
inline double halfway(double x, double action) { return (action + x) / 2; }

/// Any scalar prior with a density and a quantile function.
class AnyPrior {
 public:
  template <class Distribution>
  explicit AnyPrior(const Distribution& distribution) {
    const auto prior = as_prior(distribution);
    sample = [prior](Rng& rng) { return prior.sample(rng); };
    log_density = [prior](double x) { return prior.log_density(x); };
    from_uniforms = [prior](std::span<const double> u) { return prior.from_uniforms(u); };
  }

  std::function<double(Rng&)> sample;
  std::function<double(double)> log_density;
  std::function<double(std::span<const double>)> from_uniforms;
  [[nodiscard]] static Index uniform_count() { return 1; }
};

/// Shows a likelihood's two required members and hides the rest, as a user's own would.
class Custom {
 public:
  template <class L>
  explicit Custom(const L& likelihood)
      : sample([=](double x, double action, Rng& rng) {
          return static_cast<double>(likelihood.sample(x, action, rng));
        }),
        log_density([=](double y, double x, double action) {
          return likelihood.log_density(y, x, action);
        }) {}

  std::function<double(double, double, Rng&)> sample;
  std::function<double(double, double, double)> log_density;
};

inline MultivariateNormal standard_normal(Index size) {
  return {Eigen::VectorXd::Zero(size), Eigen::MatrixXd::Identity(size, size)};
}

/// log(k_a, k_e, V) of the one-compartment pharmacokinetic model.
inline MultivariateNormal drug_prior() {
  return {Eigen::Array3d(1, 0.1, 20).log(), 0.05 * Eigen::Matrix3d::Identity()};
}

/// Its concentration at 15 times that grow by a quarter from `first_time`.
inline Eigen::VectorXd concentration(const Eigen::VectorXd& logs, double first_time) {
  static const Eigen::Array<double, 16, 1> growth =
      Eigen::pow(1.25, Eigen::Array<double, 16, 1>::LinSpaced(0, 15));
  const double absorption = std::exp(logs[0]);
  const double elimination = std::exp(logs[1]);
  const Eigen::Array<double, 16, 1> curve =
      (-elimination * first_time * growth).exp() - (-absorption * first_time * growth).exp();
  return 400 * std::exp(-logs[2]) * absorption / (absorption - elimination) * curve.head(15);
}

inline double concentration_noise(double mean) { return std::sqrt(0.1 + 0.01 * mean * mean); }

/// One of two laws of forgetting, with its parameters.
struct Memory {
  bool exponential = false;
  double initial = 0;
  double decay = 0;

  static Memory draw(Rng& rng) {
    const bool exponential = rng.uniform() < 0.5;
    const double initial = std::sqrt(rng.uniform());  // Beta(2, 1); the decay is Beta(1, 80 or 4)
    return {exponential, initial, 1 - std::pow(rng.uniform(), exponential ? 1 / 80.0 : 1 / 4.0)};
  }

  static double recall(const Memory& x, double lag) {
    return x.initial * std::exp(-x.decay * (x.exponential ? lag : std::log1p(lag)));
  }
};

}  // namespace infolith::test
