// Each call is a mistake that must not compile. See check.cmake.

#include <infolith/information/nested_information.hpp>

namespace il = infolith;

struct MutablePrior {
  double sample(il::Rng& rng);
};

struct NoSample {
  double log_density(double y, double x, double action) const;
};

struct MisspeltDensity {
  double sample(double x, double action, il::Rng& rng) const;
  double logdensity(double y, double x, double action) const;
};

void misuse(il::Rng& rng) {
  const auto prior = [](il::Rng& engine) { return engine.normal(); };
  const auto sensor = il::gaussian_likelihood([](double x, double) { return x; }, 1.0);
  const auto lazy = [](double x, double) { return x * Eigen::Vector2d::Ones(); };
  const auto one_argument = [](double x) { return x; };

  // error: the prior needs a const member sample
  (void)il::nested_information(MutablePrior{}, sensor, 1.0, rng);
  // error: the likelihood needs a const member sample
  (void)il::nested_information(prior, NoSample{}, 1.0, rng);
  // error: the likelihood needs a const member log_density
  (void)il::nested_information(prior, MisspeltDensity{}, 1.0, rng);
  // error: the model returns an Eigen expression, add .eval
  (void)il::nested_information(prior, il::gaussian_likelihood(lazy, 1.0), 1.0, rng);
  // error: the model needs a const operator
  (void)il::nested_information(prior, il::gaussian_likelihood(one_argument, 1.0), 1.0, rng);
}
