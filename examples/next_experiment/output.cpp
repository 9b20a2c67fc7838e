#include <algorithm>

#include <fmt/ranges.h>

#include "next_experiment/command_line.hpp"

namespace next_experiment {
namespace {

const std::string& candidate_name(const Problem& problem, Index candidate) {
  return at(problem.names, at(problem.candidates, candidate).column);
}

std::vector<std::string> advised_names(const Problem& problem, const Advice& advice) {
  return mapped(advice.batch ? advice.batch->indices : std::vector{advice.choice.index},
                [&](Index index) { return candidate_name(problem, index); });
}

double advised_information(const Advice& advice) {
  return advice.batch ? std::max(0.0, advice.batch->information)
                      : at(advice.choice.estimates, advice.choice.index).information;
}

bool is_saturated(const Advice& advice) {
  return advice.batch ? advice.batch->saturated : advice.choice.saturated;
}

Eigen::VectorXd target_probabilities(const Categories& target, const Advice& advice) {
  Eigen::VectorXd sums = Eigen::VectorXd::Zero(std::ssize(target.levels));
  for (Index row = 0; row < advice.probabilities.size(); ++row) {
    sums[at(target.codes, row)] += advice.probabilities[row];
  }
  return sums;
}

std::vector<Plot> plots_of(const Problem& problem, const Advice& advice) {
  const auto& estimates = advice.choice.estimates;
  Plot ranking{"measurements", "The most informative measurements",
               "Each taken alone, with two standard errors to either side. Where bars overlap, the "
               "choice matters little.",
               "", "nats"};
  const auto nats = [&](Index k) { return at(estimates, k).information; };
  for (const Index k : highest(indices_below(std::ssize(estimates)), nats, most_ranked)) {
    const double margin = 2 * at(estimates, k).standard_error;
    ranking.rank(candidate_name(problem, k), nats(k), {{nats(k) - margin, nats(k) + margin}});
  }
  Plot belief{"scenarios", "The likeliest scenarios", "Given the readings so far.", "",
              "probability"};
  for (const Index row :
       highest(indices_below(advice.probabilities.size()), advice.probabilities)) {
    belief.rank(fmt::format("line {}", at(problem.lines, row)), advice.probabilities[row]);
  }
  return problem.readings.empty() ? std::vector{ranking} : std::vector{ranking, belief};
}

Json advice_json(const Problem& problem, const Advice& advice) {
  std::vector<Json> candidates;
  for (const infolith::ActionEstimate& estimate : advice.choice.estimates) {
    candidates.push_back(Json::object({{"name", candidate_name(problem, std::ssize(candidates))},
                                       {"information", estimate.information},
                                       {"standard_error", estimate.standard_error}}));
  }
  std::vector<Json::Member> members{
      {"next", advised_names(problem, advice)},
      {"information", advised_information(advice)},
      {"probability_best", advice.batch ? Json() : Json(advice.choice.probability_best)},
      {"upper_bound", advice.batch ? Json(advice.batch->upper_bound) : Json()},
      {"readings", std::ssize(problem.readings)},
      {"effective_scenarios", 1 / advice.probabilities.squaredNorm()},
      {"saturated", is_saturated(advice)},
      {"candidates", candidates},
      {"probabilities", advice.probabilities},
      {"plots", json_of(plots_of(problem, advice))}};
  if (problem.targets) {
    const Categories& first = problem.targets->first;
    members.emplace_back("target",
                         Json::object({{"classes", first.levels},
                                       {"probabilities", target_probabilities(first, advice)}}));
  }
  return Json::object(members);
}

void print_belief(const Problem& problem, const Advice& advice) {
  Index likeliest = 0;
  const double greatest = advice.probabilities.maxCoeff(&likeliest);
  fmt::print(
      "Readings: {}. Effective scenarios: {:.1f} of {}. The likeliest, on line {}, has {:.1f}%.\n",
      problem.readings.size(), 1 / advice.probabilities.squaredNorm(), advice.probabilities.size(),
      at(problem.lines, likeliest), 100 * greatest);
  if (problem.targets && !problem.targets->are_numbers) {
    const Categories& classes = problem.targets->first;
    const double share = target_probabilities(classes, advice).maxCoeff(&likeliest);
    fmt::print("The likeliest class, {}, has {:.1f}%.\n", in_quotes(at(classes.levels, likeliest)),
               100 * share);
  }
  fmt::print("\n");
}

void print_leaders(const Problem& problem, const infolith::Choice& choice) {
  const auto nats = [&](Index k) { return at(choice.estimates, k).information; };
  const std::vector<Index> order = highest(indices_below(std::ssize(choice.estimates)), nats);
  const auto row_of = [&](Index k) -> std::vector<std::string> {
    return {candidate_name(problem, k), fmt::format("{:.3f}", nats(k)),
            fmt::format("{:.3f}", at(choice.estimates, k).standard_error),
            bar(nats(k) / std::max(nats(order.front()), 1e-3))};
  };
  print_table({"measurement", "nats", "error", ""}, mapped(order, row_of));
}

}  // namespace

void print_advice(const Settings& settings, const Problem& problem, const Advice& advice) {
  if (const double left = 1 / advice.probabilities.squaredNorm();
      left < 5 && left < 0.1 * static_cast<double>(problem.lines.size())) {
    warn(
        "the readings leave about {:.1f} scenarios; if the truth may lie between the table's rows, "
        "simulate more near them",
        left);
  }
  if (problem.targets && is_saturated(advice)) {
    warn(
        "the rows are too few for what these measurements show, so the information is unreliable, "
        "and mostly too low; add runs");
  }
  if (advised_information(advice) < 1e-3) {
    note("no measurement would add much, so the choice hardly matters");
  }
  write_report(settings.report, "Measure next: " + listed(advised_names(problem, advice)),
               plots_of(problem, advice));
  if (settings.json) {
    print_json(advice_json(problem, advice));
    return;
  }
  print_belief(problem, advice);
  print_leaders(problem, advice.choice);
  const std::vector<std::string> names = mapped(advised_names(problem, advice), printable);
  fmt::print("\nMeasure next: {} ({:.3f} nats", fmt::join(names, ", "),
             advised_information(advice));
  if (!advice.batch) {
    fmt::print("; the best with probability {:.2f}", advice.choice.probability_best);
  } else if (advice.batch->upper_bound) {
    fmt::print("; no {} give more than about {:.3f}", settings.count, *advice.batch->upper_bound);
  }
  fmt::print(").\n");
}

}  // namespace next_experiment
