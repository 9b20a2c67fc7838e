// How often best_action is right, on problems whose answer is known. Prints one table: `racing` or
// `calibration`.

#include <algorithm>
#include <cstdio>
#include <string>
#include <vector>

#include <boost/math/distributions/uniform.hpp>

#include <infolith/model.hpp>
#include <infolith/planning/best_action.hpp>
#include <infolith/planning/particle_belief.hpp>

namespace {

namespace il = infolith;
using il::Index;
using Latent = Eigen::VectorXd;

/// Reads one coordinate of a uniform latent. The information rises with the gain alone.
struct Probe {
  Index coordinate = 0;
  double gain = 0;
};

struct Reading {
  double operator()(const Latent& x, const Probe& probe) const {
    return probe.gain * x[probe.coordinate];
  }
};

auto uniform_prior(Index size) {
  return il::independent_prior(std::vector<boost::math::uniform>(static_cast<std::size_t>(size)));
}

struct Problem {
  std::vector<Probe> probes;
  Index best = 0;

  /// The gains are lognormal, and the greatest is 1.
  Problem(Index count, Index coordinates, double spread, il::Rng& rng) {
    const Eigen::ArrayXd logs =
        Eigen::ArrayXd::NullaryExpr(count, [&] { return spread * rng.normal(); });
    const double greatest = logs.maxCoeff(&best);
    for (Index k = 0; k < count; ++k) {
      probes.push_back({k % coordinates, std::exp(logs[k] - greatest)});
    }
  }
};

/// Prints the mean evaluations and the rate of being right of `choose(problem, rng)`.
template <class Choose>
void print_rate(const char* method, Index coordinates, Index trials, const Choose& choose) {
  const auto trial = [&](Index k) {
    il::Rng rng = il::Rng::stream(1, k);
    const Problem problem(200, coordinates, 0.25, rng);
    const il::Choice choice = choose(problem, rng);
    return Eigen::Array2d(static_cast<double>(choice.evaluations),
                          choice.index == problem.best ? 1 : 0);
  };
  Eigen::Array2d mean = Eigen::Array2d::Zero();
  for (const Eigen::Array2d& result : il::Executor{}.map(trials, trial)) {
    mean += result / static_cast<double>(trials);
  }
  std::printf("%td,%s,%.0f,%.4f\n", coordinates, method, mean[0], mean[1]);
}

void racing(Index trials) {
  const auto sensor = il::gaussian_likelihood(Reading{}, 0.1);
  for (const Index coordinates : {1, 8}) {
    const auto prior = uniform_prior(coordinates);
    for (const Index samples : {64, 256, 1024}) {
      print_rate("equal", coordinates, trials, [&](const Problem& problem, il::Rng& rng) {
        il::Choice choice;
        double most = -1;
        for (Index k = 0; k < std::ssize(problem.probes); ++k) {
          const Probe& probe = problem.probes[static_cast<std::size_t>(k)];
          const il::Choice alone =
              il::best_action(prior, sensor, {probe}, rng, {.samples = samples, .race = false});
          choice.evaluations += alone.evaluations;
          if (alone.estimates[0].information > most) {
            most = alone.estimates[0].information;
            choice.index = k;
          }
        }
        return choice;
      });
    }
    for (const Index budget : {10'000, 20'000, 40'000, 0}) {
      const il::ChoiceOptions options{.max_evaluations =
                                          budget > 0 ? std::optional(budget) : std::nullopt};
      print_rate(budget > 0 ? "budget" : "default", coordinates, trials,
                 [&](const Problem& problem, il::Rng& rng) {
                   return il::best_action(prior, sensor, problem.probes, rng, options);
                 });
    }
  }
}

/// A line for each trial. Without a spread, all actions hold the same information.
template <class Likelihood>
void print_claims(const char* name, const Likelihood& likelihood, Index particles, Index trials) {
  const auto prior = uniform_prior(8);
  const auto trial = [&](Index k) {
    il::Rng rng = il::Rng::stream(2, k);
    const bool equal = k % 3 == 0;
    const Problem problem(equal ? 2 : 2 + rng.below(7), 8,
                          equal ? 0 : 0.01 * std::pow(20, rng.uniform()), rng);
    const il::ChoiceOptions options{.samples = 1024};
    const il::Choice choice =
        particles == 0 ? il::best_action(prior, likelihood, problem.probes, rng, options)
                       : il::best_action(il::ParticleBelief{prior, rng, {.particles = particles}},
                                         likelihood, problem.probes, rng, options);
    return Eigen::Array3d(equal ? 1 : 0, choice.probability_best,
                          choice.index == problem.best ? 1 : 0);
  };
  for (const Eigen::Array3d& result : il::Executor{}.map(trials, trial)) {
    std::printf("%s,%g,%g,%g\n", name, result[0], result[1], result[2]);
  }
}

void calibration(Index trials) {
  print_claims("Gaussian on a sampler", il::gaussian_likelihood(Reading{}, 0.1), 0, trials);
  print_claims("Gaussian on 200 particles", il::gaussian_likelihood(Reading{}, 0.1), 200, trials);
  print_claims("Sharp Gaussian on 500 particles", il::gaussian_likelihood(Reading{}, 0.005), 500,
               trials);
  print_claims("Bernoulli on 1000 particles", il::bernoulli_likelihood(Reading{}), 1000, trials);
}

}  // namespace

int main(int argc, char** argv) {
  const std::vector<std::string> words(argv + 1, argv + argc);
  (words.at(0) == "racing" ? racing : calibration)(std::stol(words.at(1)));
}
