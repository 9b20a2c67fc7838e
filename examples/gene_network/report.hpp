#pragma once

#include <array>
#include <functional>
#include <string>
#include <vector>

#include "gene_network/network.hpp"
#include "support/experiment.hpp"

namespace genes {

/// How well the edges' probabilities match the truth after each step of one trial.
struct Record {
  Eigen::ArrayXd error;  ///< The mean squared error over all ordered pairs of genes.
  Eigen::ArrayXd roc_area;
  Eigen::ArrayXd precision_recall_area;  ///< As the average precision.
  Eigen::ArrayXd clamped;                ///< The gene, counted from 1, or 0 for none.

  explicit Record(Index steps)
      : error(steps), roc_area(steps), precision_recall_area(steps), clamped(steps) {}

  void add(Index step, Index action, const Edges& probabilities, const Graph& graph) {
    const Edges truth = edges_of(graph);
    const Edges absent = Edges::Ones() - Edges::Identity() - truth;
    error[step] = (probabilities - truth).squaredNorm() / (truth.sum() + absent.sum());
    roc_area[step] = precision_recall_area[step] = 0;
    for (Index k = 0; k < truth.size(); ++k) {
      const Edges above = (probabilities.array() > probabilities(k)).cast<double>();
      const Edges reached = (probabilities.array() >= probabilities(k)).cast<double>();
      const double share = truth(k) / truth.sum();
      const double hits = reached.cwiseProduct(truth).sum();
      roc_area[step] +=
          share * (1 - (above + reached).cwiseProduct(absent).sum() / 2 / absent.sum());
      precision_recall_area[step] += share * hits / (hits + reached.cwiseProduct(absent).sum());
    }
    clamped[step] = static_cast<double>((action + 1) % (gene_count + 1));
  }
};

struct Contestant {
  std::string name;
  std::function<Record(Index steps, Rng rng)> loop;
};

inline void compare(int argc, char** argv, const std::vector<Contestant>& contestants) {
  const programs::Experiment experiment = programs::parse_experiment(
      argc, argv, "Learns a gene network by choosing which gene to knock out.", {4, 5}, {50, 20});
  struct Measure {
    std::string key;
    std::string title;  // none if it is not printed
    Eigen::ArrayXd Record::*member;
    std::vector<programs::Curves> curves{};
  };
  std::array measures{
      Measure{"edge_error", "Squared error of the edges' probabilities", &Record::error},
      Measure{"roc_area", "Area under the ROC curve", &Record::roc_area},
      Measure{"precision_recall_area", "Area under the precision-recall curve",
              &Record::precision_recall_area},
      Measure{"clamped", "", &Record::clamped}};
  for (const Contestant& contestant : contestants) {
    const std::vector<Record> records = experiment.run(
        contestant.name, [&](Rng rng) { return contestant.loop(experiment.steps, rng); });
    for (Measure& measure : measures) {
      measure.curves.emplace_back(contestant.name, records, measure.member);
    }
  }
  std::vector<programs::Json::Member> results;
  for (const Measure& measure : measures) {
    if (experiment.json) {
      results.emplace_back(measure.key, programs::json_by_planner(measure.curves));
    } else if (!measure.title.empty()) {
      programs::print_curves(fmt::format("{}: mean of {} trials", measure.title, experiment.trials),
                             measure.curves, programs::mean_cell);
    }
  }
  if (experiment.json) {
    programs::print_json(programs::Json::object(results));
  }
}

}  // namespace genes
