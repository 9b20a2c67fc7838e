// The eight tasks of task_models.hpp, all with default options. Arguments: a task's name, "random"
// or "ours", and the number of roll-outs. It prints one JSON object.

#include <chrono>
#include <cstdio>
#include <string>

#include <Eigen/LU>

#include "planning/task_models.hpp"

namespace il = infolith;

namespace {

template <class Task>
constexpr bool has_state =
    il::StatefulLikelihood<decltype(Task::likelihood), il::LatentOf<decltype(Task::prior)>,
                           typename Task::Action>;

double seconds() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

/// One rule for all tasks: the best next action, or with a state the first of the best plan.
template <class Task>
auto our_policy(const Task& task, il::Rng& rng) {
  if constexpr (has_state<Task>) {
    return [plan = il::LookAhead(task.prior, task.likelihood, task.lower, task.upper, rng,
                                 {.count = task.steps})](const auto& now, il::Rng& random) mutable {
      return plan.next(now.belief, now.likelihood, random);
    };
  } else {
    return [&task](const auto& now, il::Rng& random) {
      return il::best_action_in_box(now.belief, now.likelihood, task.lower, task.upper, random)
          .action;
    };
  }
}

/// Runs one experiment as a user's loop would, and shows `visit` each step before it is taken.
template <class Task, class Policy, class Visit>
void run_experiment(const Task& task, Policy policy, il::Rng& rng, const Visit& visit) {
  const auto truth = task.prior.sample(rng);
  struct {
    il::ParticleBelief<std::remove_const_t<decltype(truth)>> belief;
    decltype(Task::likelihood) likelihood;
  } now{{task.prior, rng}, task.likelihood};
  for (il::Index step = 0; step < task.steps; ++step) {
    const typename Task::Action action = policy(now, rng);
    visit(now.likelihood, truth, action);
    const auto outcome = now.likelihood.sample(truth, action, rng);
    now.belief.update(now.likelihood, action, outcome, rng);
    if constexpr (has_state<Task>) {
      now.likelihood.advance(action, outcome);
    }
  }
}

template <class Task, class Policy>
double seconds_a_step(const Task& task, const Policy& policy, il::Rng& rng) {
  constexpr double least_seconds = 5;
  const double start = seconds();
  double steps = 0;
  while (seconds() - start < least_seconds) {
    run_experiment(task, policy, rng, [&](const auto&...) { ++steps; });
  }
  return (seconds() - start) / steps;
}

/// log det(I + C sum F) / 2 along one experiment, with the Fisher information F of the parameters'
/// logarithms at the truth, and their prior covariance C.
template <class Task, class Policy>
double fisher_formula(const Task& task, const Policy& policy, il::Rng rng) {
  using Latent = il::LatentOf<decltype(Task::prior)>;
  using Square = Eigen::Matrix<double, Latent::RowsAtCompileTime, Latent::RowsAtCompileTime>;
  constexpr double step = 1e-6;
  Square sum = Square::Identity();
  run_experiment(
      task, policy, rng, [&](const auto& likelihood, const Latent& x, const auto& action) {
        const auto here = likelihood.predict(x, action);
        Eigen::Matrix<double, decltype(here)::RowsAtCompileTime, Latent::RowsAtCompileTime> slopes;
        for (il::Index k = 0; k < x.size(); ++k) {
          Latent moved = x;
          moved[k] *= std::exp(step * bench::log_deviation);
          slopes.col(k) = (likelihood.predict(moved, action) - here) / (step * bench::state_noise);
        }
        sum += slopes.transpose() * slopes;
      });
  return std::log(sum.determinant()) / 2;
}

template <class Task, class Policy>
void print_worth(const Task& task, const Policy& policy, il::Index rollouts, il::Rng& rng) {
  if constexpr (has_state<Task>) {
    const std::vector<double> terms = il::Executor{}.map(rollouts, [&, key = rng()](il::Index k) {
      return fisher_formula(task, policy, il::Rng::stream(key, k));
    });
    const auto all = Eigen::ArrayXd::Map(terms.data(), rollouts);
    std::printf(R"("method": "Fisher formula", "value": %.4f, "error": %.4f)", all.mean(),
                std::sqrt((all - all.mean()).square().mean() / static_cast<double>(rollouts - 1)));
  } else {
    const il::PolicyInformation worth = il::policy_information<typename Task::Action>(
        task.prior, task.likelihood, policy, rng, {.steps = task.steps, .rollouts = rollouts});
    std::printf(
        R"("method": "lower bound", "value": %.4f, "error": %.4f, "gap": %.4f, "degenerate": %td)",
        worth.value, worth.standard_error, worth.nested - worth.value, worth.degenerate);
  }
}

template <class Task>
void measure(const Task& task, bool at_random, il::Index rollouts) {
  il::Rng rng{1};
  std::printf("{");
  if (at_random) {
    print_worth(
        task, [&](const auto&, il::Rng& random) { return task.random_action(random); }, rollouts,
        rng);
  } else {
    const double start = seconds();
    const auto policy = our_policy(task, rng);
    std::printf(R"("planning": %.2f, )", seconds() - start);
    il::Rng timing{2};  // how much of it is used depends on the clock
    std::printf(R"("step": %.5f, )", seconds_a_step(task, policy, timing));
    print_worth(task, policy, rollouts, rng);
  }
  std::puts("}");
}

/// 15 sampling times of the pharmacokinetic model, fixed in advance.
void measure_design(il::Index seed) {
  const auto task = bench::pharmacokinetic();
  il::Rng rng{static_cast<std::uint64_t>(seed)};
  const double start = seconds();
  const auto design = il::best_design_in_box(task.prior, task.likelihood, task.lower, task.upper,
                                             rng, {.count = 15, .min_spacing = 0.25});
  const double taken = seconds() - start;
  const auto policy = [&](const auto& now, il::Rng&) {
    return design.actions[static_cast<std::size_t>(now.step)];
  };
  const il::PolicyInformation check = il::policy_information<double>(
      task.prior, task.likelihood, policy, rng, {.steps = 15, .rollouts = 2000});
  std::printf(
      R"({"seconds": %.2f, "value": %.4f, "lower": %.4f, "upper": %.4f, "check": %.4f, "check_error": %.4f, "times": [)",
      taken, design.information, design.lower, design.upper, check.value, check.standard_error);
  for (const double& time : design.actions) {
    std::printf("%s%.2f", &time == design.actions.data() ? "" : ", ", time);
  }
  std::puts("]}");
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 4) {
    std::fputs("Arguments: TASK random|ours ROLLOUTS, or times ours SEED\n", stderr);
    return 2;
  }
  const std::string name = argv[1];
  const auto run_if = [&](const char* own, const auto& task) {
    if (name == own) {
      measure(task, std::string(argv[2]) == "random", std::stol(argv[3]));
    }
  };
  run_if("location", bench::location_finding());
  run_if("ces", bench::elasticity_of_substitution());
  run_if("discounting", bench::discounting());
  run_if("pharmacokinetic", bench::pharmacokinetic());
  run_if("michaelis_menten", bench::michaelis_menten());
  run_if("pendulum", bench::pendulum());
  run_if("cart", bench::cart_and_pole());
  run_if("double_pendulum", bench::double_pendulum());
  if (name == "times") {
    measure_design(std::stol(argv[3]));
  }
}
