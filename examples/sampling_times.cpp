// A fixed design: when should six blood samples be taken to learn a drug's kinetics?

#include <cmath>
#include <cstdio>

#include <boost/math/distributions/lognormal.hpp>

#include <infolith/planning.hpp>

namespace il = infolith;

int main() {
  // The rates of absorption and elimination, per hour, and the volume in litres.
  using boost::math::lognormal;
  const auto prior = il::independent_prior(
      lognormal{std::log(1), 0.2}, lognormal{std::log(0.1), 0.2}, lognormal{std::log(20), 0.2});
  const auto concentration = [](const Eigen::Vector3d& x, double hours) {
    return 400 / x[2] * x[0] / (x[0] - x[1]) * (std::exp(-x[1] * hours) - std::exp(-x[0] * hours));
  };
  const auto assay = il::gaussian_likelihood(
      concentration, [](double level) { return std::sqrt(0.1 + 0.01 * level * level); });

  // Within a day and half an hour apart or more. The last one is taken anyway.
  il::Rng rng{42};
  const auto plan = il::best_design_in_box(prior, assay, 0.0, 24.0, rng,
                                           {.count = 6, .min_spacing = 0.5, .fixed = {24.0}});

  for (const double hours : plan.actions) {
    std::printf("Take a sample after %5.2f hours\n", hours);
  }
  std::printf("Together they give %.2f nats, within [%.2f, %.2f]\n", plan.information, plan.lower,
              plan.upper);
}
