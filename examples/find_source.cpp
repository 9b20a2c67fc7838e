// An adaptive experiment: where should a detector go next to locate a source, and how many
// readings will that take?

#include <cmath>
#include <cstdio>

#include <boost/math/distributions/normal.hpp>

#include <infolith/planning.hpp>

namespace il = infolith;
using Place = Eigen::Vector2d;

int main() {
  const auto prior = il::independent_prior(boost::math::normal{}, boost::math::normal{});
  const auto intensity = [](const Place& source, const Place& place) {
    return 0.1 + 1 / (1e-4 + (place - source).squaredNorm());
  };
  const auto detector = il::lognormal_likelihood(intensity, 0.5);
  const auto best_place = [&](const il::ParticleBelief<Place>& belief, il::Rng& random) {
    return il::best_action_in_box(belief, detector, Place{-4, -4}, Place{4, 4}, random).action;
  };
  il::Rng rng{42};

  // Before the experiment: what is this policy worth after each reading?
  const auto policy = [&](const auto& now, il::Rng& random) {
    return best_place(now.belief, random);
  };
  const auto worth =
      il::policy_information<Place>(prior, detector, policy, rng, {.steps = 8, .rollouts = 40});

  // The experiment itself.
  const Place hidden{0.8, -1.3};
  il::ParticleBelief<Place> belief{prior, rng};
  for (const il::Information& expected : worth.by_step) {
    const Place place = best_place(belief, rng);
    const double reading = detector.sample(hidden, place, rng);  // your instrument goes here
    belief.update(detector, place, reading, rng);
    std::printf("Read %8.2f at (%5.2f, %5.2f); on average %.1f nats by now\n", reading, place[0],
                place[1], expected.value);
  }
  const Place mean = belief.mean();
  const Place error = belief.variance().cwiseSqrt();
  std::printf("The source is at (%.3f +- %.3f, %.3f +- %.3f)\n", mean[0], error[0], mean[1],
              error[1]);
}
