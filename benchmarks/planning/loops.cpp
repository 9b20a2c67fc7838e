// Times the planning calls on a psychometric task. The arguments are a case and its size; it prints
// the seconds of one step and the peak memory in MB.

#include <chrono>
#include <cmath>
#include <cstdio>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include <boost/math/distributions/uniform.hpp>

#include <infolith/planning.hpp>

#include "support/arrays.hpp"
#include "support/memory.hpp"

namespace {

namespace il = infolith;
using il::Index;
using Parameters = Eigen::Vector2d;  // threshold and slope
using Belief = il::ParticleBelief<Parameters>;

struct Psychometric {
  double operator()(const Parameters& x, double stimulus) const {
    return 0.5 + 0.48 / (1 + std::exp(-x[1] * (stimulus - x[0])));
  }
};

auto prior() {
  return il::independent_prior(boost::math::uniform{-3, 3}, boost::math::uniform{0.5, 5});
}
auto answer() { return il::bernoulli_likelihood(Psychometric{}); }
auto rating() { return il::gaussian_likelihood(Psychometric{}, 0.05); }
Eigen::VectorXd stimuli(Index count) { return Eigen::VectorXd::LinSpaced(count, -4, 4); }

template <class Call>
double seconds_of(const Call& call) {
  const auto start = std::chrono::steady_clock::now();
  call();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

/// The fastest of as many calls as fit into 0.2 s.
template <class Call>
double least_seconds(const Call& call) {
  double least = seconds_of(call);
  for (double total = least; total < 0.2;) {
    const double next = seconds_of(call);
    least = std::min(least, next);
    total += next;
  }
  return least;
}

/// Runs the driver's participants, on its grid if `particles` is 0, and saves what happened.
double participants(Index particles) {
  const Eigen::MatrixXd truths = bench::load("truths");
  const Eigen::MatrixXd luck = bench::load("luck");
  const Eigen::MatrixXd grid = bench::load("grid");
  const std::vector<Parameters> points(grid.rowwise().begin(), grid.rowwise().end());
  Eigen::MatrixXd shown(luck.rows(), luck.cols());
  Eigen::MatrixXd means(truths.rows(), 2);
  il::Rng rng{1};
  const double seconds = seconds_of([&] {
    for (Index k = 0; k < truths.rows(); ++k) {
      Belief belief = particles > 0 ? Belief{prior(), rng, {.particles = particles}}
                                    : Belief{il::Ensemble(points), rng};
      il::Planner planner{belief, answer(), stimuli(101)};
      for (Index step = 0; step < luck.cols(); ++step) {
        const Index index = planner.choose(belief, rng).index;
        shown(k, step) = planner.action(index);
        const bool right = luck(k, step) < Psychometric{}(truths.row(k), shown(k, step));
        planner.update(belief, index, right, rng);
      }
      means.row(k) = belief.mean();
    }
  });
  bench::save("shown", shown);
  bench::save("means", means);
  return seconds / static_cast<double>(luck.size());
}

/// One step of a loop of `steps`, with random stimuli or planned ones.
double loop(Index particles, Index steps, bool planned) {
  il::Rng rng{1};
  Belief belief{prior(), rng, {.particles = particles}};
  il::Planner planner{belief, answer(), stimuli(101)};
  const double seconds = seconds_of([&] {
    for (Index step = 0; step < steps; ++step) {
      const Index index = planned ? planner.choose(belief, rng).index : rng.below(planner.size());
      planner.update(belief, index,
                     answer().sample(Parameters(1, 2), planner.action(index), rng) == 1, rng);
    }
  });
  return seconds / static_cast<double>(steps);
}

/// An update that moves nothing, by the library or as a user would write it.
double reweighting(Index particles, bool by_hand) {
  il::Rng rng{1};
  Belief belief{prior(),
                rng,
                {.particles = particles, .resample_below = 0, .executor = il::Executor::serial()}};
  Eigen::ArrayXd logs = belief.log_weights();
  Eigen::ArrayXd weights;
  return least_seconds([&] {
    if (!by_hand) {
      belief.update(answer(), 3.0, true, rng);
      return;
    }
    for (Index k = 0; k < particles; ++k) {
      logs[k] += std::log(Psychometric{}(belief.points()[static_cast<std::size_t>(k)], 3.0));
    }
    weights = (logs - logs.maxCoeff()).exp();
    logs -= logs.maxCoeff() + std::log(weights.sum());
    weights /= weights.sum();
  });
}

template <class Plan>
double planning(Index particles, const Plan& plan) {
  il::Rng rng{1};
  const Belief belief{prior(), rng, {.particles = particles}};
  return least_seconds([&] { std::ignore = plan(belief, rng); });
}

template <class Likelihood>
double choosing(const Likelihood& likelihood, Index particles, Index actions) {
  return planning(particles, [&](const Belief& belief, il::Rng& rng) {
    return il::best_action(belief, likelihood, stimuli(actions), rng);
  });
}

double box(Index samples) {
  return planning(samples, [&](const Belief& belief, il::Rng& rng) {
    return il::best_action_in_box(belief, rating(), -4.0, 4.0, rng, {.samples = samples});
  });
}

double batch(Index actions) {
  return planning(2000, [&](const Belief& belief, il::Rng& rng) {
    return il::best_batch(belief, rating(), stimuli(actions), rng, {.count = 3});
  });
}

/// Of 30 ratings at random ones of 20 stimuli, under a prior that has no density.
double policy(Index inner) {
  const auto draw = [known = prior()](il::Rng& rng) { return known.sample(rng); };
  const auto any = [all = stimuli(20)](const auto&, il::Rng& rng) { return all[rng.below(20)]; };
  return least_seconds([&] {
    il::Rng rng{1};
    std::ignore = il::policy_information<double>(
        draw, rating(), any, rng, {.steps = 30, .inner = inner, .belief = {.particles = 200}});
  });
}

}  // namespace

int main(int argc, char** argv) {
  const std::vector<std::string> words(argv + 1, argv + argc);
  const std::map<std::string, std::function<double(Index)>> cases{
      {"participants", participants},
      {"updates", [](Index size) { return loop(size, 100, false); }},
      {"history", [](Index size) { return loop(2000, size, false); }},
      {"planner", [](Index size) { return loop(size, 100, true); }},
      {"reweighting", [](Index size) { return reweighting(size, false); }},
      {"by_hand", [](Index size) { return reweighting(size, true); }},
      {"bernoulli", [](Index size) { return choosing(answer(), size, 100); }},
      {"gaussian", [](Index size) { return choosing(rating(), size, 100); }},
      {"actions", [](Index size) { return choosing(rating(), 2000, size); }},
      {"box", box},
      {"policy", policy},
      {"batch", batch}};
  const double seconds = cases.at(words.at(0))(std::stol(words.at(1)));
  std::printf("%g %g\n", seconds, bench::peak_megabytes());
}
