// Beliefs under wide priors, whose posterior moves into a region where few particles had been.

#include <algorithm>
#include <numeric>

#include <boost/math/distributions/gamma.hpp>

#include <infolith/detail/belief/recount.hpp>
#include <infolith/detail/belief/survey.hpp>

#include "planning/seeds.hpp"

namespace planning_tests {

using infolith::test::log_normal;

/// The median of a positive quantity and the integral of its density, from `log_density` on a
/// logarithmic grid.
template <class LogDensity>
std::pair<double, double> median_and_log_mass(double least, double greatest,
                                              const LogDensity& log_density) {
  constexpr Index points = 2000;
  const double step = std::log(greatest / least) / points;
  const auto value = [&](Index k) {
    return least * std::exp((static_cast<double>(k) + 0.5) * step);
  };
  std::vector<double> sums;
  double sum = 0;
  for (Index k = 0; k < points; ++k) {
    sums.push_back(sum += step * value(k) * std::exp(log_density(value(k))));
  }
  return {value(std::lower_bound(sums.begin(), sums.end(), sum / 2) - sums.begin()), std::log(sum)};
}

/// Checks, over several seeds, the belief's chance that coordinate 1 lies below its true median,
/// and the evidence. Outcome k belongs to the action k.
template <class Likelihood>
void check_funnel(const AnyPrior& prior, const Likelihood& likelihood,
                  const std::vector<double>& outcomes, std::pair<double, double> truth) {
  check_unbiased(8, 0.3, [&](il::Rng& rng) -> VectorXd {
    VectorBelief belief{prior, rng, few(2000)};
    for (Index k = 0; k < std::ssize(outcomes); ++k) {
      belief.update(likelihood, k, il::detail::at(outcomes, k), rng);
    }
    CHECK(!belief.degenerate());
    const double below =
        belief.mean([&](const VectorXd& x) { return x[1] < truth.first ? 1.0 : 0.0; });
    // The first is scaled so that the spread allowed is that of 100 independent particles.
    return Eigen::Vector2d(6 * (below - 0.5), belief.log_evidence() - truth.second);
  });
}

TEST_CASE("an unknown noise is found far below its prior's range") {
  // The evidence does not depend on a constant in the prior's log density.
  const double constant = GENERATE(0.0, 7.0);
  const AnyPrior prior{[](il::Rng& rng) -> VectorXd {
                         return Eigen::Vector2d{1000 * rng.normal(), 100 * rng.uniform()};
                       },
                       [=](const VectorXd& x) {
                         return x[1] > 0 && x[1] < 100
                                    ? constant + log_normal(x[0], 1000) - std::log(100)
                                    : -il::detail::infinity;
                       }};
  const auto balance = il::gaussian_likelihood([](const VectorXd& x, Index) { return x[0]; },
                                               [](const VectorXd& x, Index) { return x[1]; });
  const std::vector<double> masses{9.81, 9.79, 9.83, 9.80, 9.78, 9.82};
  constexpr double mean = 9.805;
  // The prior is flat across the mean's posterior, a normal of deviation noise / √6.
  const auto of_noise = [&](double noise) {
    double sum = log_normal(mean, 1000) - std::log(100) - log_normal(0, noise / std::sqrt(6));
    for (const double mass : masses) {
      sum += log_normal(mass - mean, noise);
    }
    return sum;
  };
  check_funnel(prior, balance, masses, median_and_log_mass(1e-3, 100, of_noise));
}

TEST_CASE("a density's integral allows for the draws of a gamma prior that underflow") {
  // About half of the precisions are the least double, of which the density knows nothing.
  const auto prior =
      il::independent_prior(bm::normal{0, 1000}, bm::gamma_distribution<>{0.001, 1000});
  const il::detail::Source source =
      il::detail::planning_source<std::remove_const_t<decltype(prior)>>(il::detail::belief_update,
                                                                        prior);
  const il::detail::PriorSupport support = il::detail::PriorSurvey(source, 2).run();
  REQUIRE(support.free.back().has_atoms());
  il::Rng rng{1};
  const auto integral = il::detail::log_integral(source, support, {}, *source.draw(4096, rng), rng);
  CHECK(integral.error < 0.05);
  CHECK_THAT(integral.value, WithinAbs(0, 4 * integral.error));
}

TEST_CASE("groups may turn out to be alike, though their prior spread is vast") {
  constexpr double scale = 1000;
  constexpr double noise = 12;
  const std::vector<double> effects{21, 6, -4, 9, 0, 15};
  const auto groups = std::ssize(effects);
  // The latent is the common mean, the spread, and then each group's own mean.
  const AnyPrior prior{[=](il::Rng& rng) {
                         VectorXd x = il::detail::normal_vector(groups + 2, rng);
                         x[0] *= scale;
                         x[1] = scale * std::abs(x[1]);
                         x.tail(groups) = x[0] + x[1] * x.tail(groups).array();
                         return x;
                       },
                       [=](const VectorXd& x) {
                         double sum =
                             log_normal(x[0], scale) + log_normal(x[1], scale) + std::log(2);
                         for (Index k = 0; k < groups; ++k) {
                           sum += log_normal(x[2 + k] - x[0], std::abs(x[1]));
                         }
                         return x[1] > 0 ? sum : -il::detail::infinity;
                       }};
  const auto trial =
      il::gaussian_likelihood([](const VectorXd& x, Index k) { return x[2 + k]; }, noise);
  const double mean =
      std::accumulate(effects.begin(), effects.end(), 0.0) / static_cast<double>(groups);
  const auto of_spread = [&](double spread) {
    const double total = std::hypot(spread, noise);
    const double error = total / std::sqrt(groups);
    double sum = log_normal(spread, scale) + std::log(2) +
                 log_normal(mean, std::hypot(scale, error)) - log_normal(0, error);
    for (const double effect : effects) {
      sum += log_normal(effect - mean, total);
    }
    return sum;
  };
  check_funnel(prior, trial, effects, median_and_log_mass(1e-3, 5000, of_spread));
}

TEST_CASE("a curve that saturates is found at the tip of the ridge that its first readings leave") {
  constexpr double range = 1000;
  const AnyPrior prior{[=](il::Rng& rng) -> VectorXd {
                         return range * Eigen::Vector2d{rng.uniform(), rng.uniform()};
                       },
                       [](const VectorXd& x) {
                         return x.minCoeff() > 0 && x.maxCoeff() < range ? -2 * std::log(range)
                                                                         : -il::detail::infinity;
                       }};
  const std::vector<double> doses{0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 3};
  const std::vector<double> rates{0.02, 0.01, 0.06, 0.08, 0.21, 0.34, 0.49, 0.60};
  const auto rate = [=](const VectorXd& x, Index k) {
    return x[0] * il::detail::at(doses, k) / (x[1] + il::detail::at(doses, k));
  };
  const auto of_constant = [&](double constant) {
    const auto of_top = [&](double top) {
      const VectorXd x = Eigen::Vector2d(top, constant);
      double sum = -2 * std::log(range);
      for (Index k = 0; k < std::ssize(rates); ++k) {
        sum += log_normal(il::detail::at(rates, k) - rate(x, k), 0.02);
      }
      return sum;
    };
    return median_and_log_mass(0.1, range, of_top).second;
  };
  check_funnel(prior, il::gaussian_likelihood(rate, 0.02), rates,
               median_and_log_mass(0.1, range, of_constant));
}

}  // namespace planning_tests
