// Does memory fade as a power law or exponentially? Each step picks the lag after which to test
// recall (Cavagnaro et al. 2010; Zheng, Pacheco and Fisher 2018).

#include <cmath>

#include <boost/math/distributions/beta.hpp>

#include <infolith/planning.hpp>

#include "support/experiment.hpp"

namespace {

namespace il = infolith;
using Beta = boost::math::beta_distribution<>;
using il::Index;
using Parameters = Eigen::Vector2d;  // the recall at lag 0, and the rate of forgetting
using Truth = std::variant<Parameters, Parameters>;

auto power_prior() { return il::independent_prior(Beta{2, 1}, Beta{1, 4}); }
auto exponential_prior() { return il::independent_prior(Beta{2, 1}, Beta{1, 80}); }

const auto recall =
    il::competing_likelihood(il::bernoulli_likelihood([](const Parameters& x, double lag) {
                               return x[0] * std::pow(lag + 1, -x[1]);
                             }),
                             il::bernoulli_likelihood([](const Parameters& x, double lag) {
                               return x[0] * std::exp(-x[1] * lag);
                             }));

Eigen::VectorXd all_lags() { return Eigen::VectorXd::LinSpaced(101, 0, 100); }

auto first_belief(const il::BeliefOptions& options, il::Rng& rng) {
  return il::ModelBelief{il::ParticleBelief{power_prior(), rng, options},
                         il::ParticleBelief{exponential_prior(), rng, options}};
}

/// A simulated participant, who follows one of the models.
struct Participant {
  Truth truth;
  il::Rng rng;

  Participant(Index model, il::Rng& engine)
      : truth(model == 0 ? Truth(std::in_place_index<0>, power_prior().sample(engine))
                         : Truth(std::in_place_index<1>, exponential_prior().sample(engine))),
        rng(engine()) {}

  Index recalls(double lag) { return recall.sample(truth, lag, rng); }
};

/// Each loop returns the probability of the true model after every step.
Eigen::ArrayXd planned(const il::BeliefOptions& options, Index model, Index steps, il::Rng rng) {
  Participant participant(model, rng);
  auto belief = first_belief(options, rng);
  il::Planner planner{belief, recall, all_lags()};
  Eigen::ArrayXd right(steps);
  for (double& probability : right) {
    const Index lag = planner.choose(il::about_model(belief), rng).index;
    planner.update(belief, lag, participant.recalls(planner.action(lag)), rng);
    probability = belief.probabilities()[model];
  }
  return right;
}

Eigen::ArrayXd paper(Index model, Index steps, il::Rng rng) {
  Participant participant(model, rng);
  auto outer = first_belief({.particles = 125, .tempering = false}, rng);
  auto inner = first_belief({.particles = 125, .tempering = false}, rng);
  const Eigen::VectorXd lags = all_lags();
  Eigen::ArrayXd right(steps);
  for (double& probability : right) {
    const double lag = lags[il::nested_best_action(il::about_model(outer), il::about_model(inner),
                                                   recall, lags, rng)
                                .index];
    const Index recalled = participant.recalls(lag);
    outer.update(recall, lag, recalled, rng);
    inner.update(recall, lag, recalled, rng);
    probability = (outer.probabilities()[model] + inner.probabilities()[model]) / 2;
  }
  return right;
}

Eigen::ArrayXd random_lags(Index model, Index steps, il::Rng rng) {
  Participant participant(model, rng);
  auto belief = first_belief({.particles = 250}, rng);
  Eigen::ArrayXd right(steps);
  for (double& probability : right) {
    const auto lag = static_cast<double>(rng.below(101));
    belief.update(recall, lag, participant.recalls(lag), rng);
    probability = belief.probabilities()[model];
  }
  return right;
}

/// Every planner on participants who follow `model`.
programs::Comparison compare(const programs::Experiment& experiment, Index model,
                             const char* name) {
  const il::BeliefOptions ours{.particles = 250};
  const il::BeliefOptions plain{
      .particles = 250, .tempering = false, .move_steps = 1, .resampler = il::multinomial_resample};
  return {name, fmt::format("Probability of the true {} model: median (quartiles)", name),
          experiment.run({{"infolith", std::bind_front(planned, ours, model)},
                          {"paper", std::bind_front(paper, model)},
                          {"plain SMC", std::bind_front(planned, plain, model)},
                          {"random", std::bind_front(random_lags, model)}})[0]};
}

std::string quartiles(const programs::Curves& curves, Index step) {
  return fmt::format("{:.2f} ({:.2f}-{:.2f})", curves.quantile(0.5)[step],
                     curves.quantile(0.25)[step], curves.quantile(0.75)[step]);
}

}  // namespace

int main(int argc, char** argv) {
  return programs::run([&] {
    const programs::Experiment experiment(
        argc, argv, "Tells two models of memory apart by choosing when to test recall.", {10, 50},
        {500, 100});
    experiment.print({compare(experiment, 0, "power"), compare(experiment, 1, "exponential")},
                     quartiles);
  });
}
