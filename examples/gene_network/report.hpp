#pragma once

#include "gene_network/network.hpp"
#include "support/experiment.hpp"

namespace genes {

/// A row of `scores` for each step of one trial.
using Record = Eigen::ArrayX4d;

/// How well the edges' probabilities match the truth: the mean squared error over all ordered pairs
/// of genes, the area under the ROC curve, and the average precision. Last comes the clamped gene,
/// counted from 1, or 0 for none.
inline Eigen::Array4d scores(Index action, const Edges& probabilities, const Graph& graph) {
  const Edges truth = edges_of(graph);
  const Edges absent = Edges::Ones() - Edges::Identity() - truth;
  double roc_area = 0;
  double precision = 0;
  for (Index k = 0; k < truth.size(); ++k) {
    const Edges above = (probabilities.array() > probabilities(k)).cast<double>();
    const Edges reached = (probabilities.array() >= probabilities(k)).cast<double>();
    const double share = truth(k) / truth.sum();
    const double hits = reached.cwiseProduct(truth).sum();
    roc_area += share * (1 - (above + reached).cwiseProduct(absent).sum() / 2 / absent.sum());
    precision += share * hits / (hits + reached.cwiseProduct(absent).sum());
  }
  const double error = (probabilities - truth).squaredNorm() / (truth.sum() + absent.sum());
  return {error, roc_area, precision, static_cast<double>((action + 1) % (gene_count + 1))};
}

inline void compare(int argc, char** argv, const std::vector<programs::Contestant>& contestants) {
  const programs::Experiment experiment(
      argc, argv, "Learns a gene network by choosing which gene to knock out.", {4, 5}, {50, 20});
  const auto measures = experiment.run(contestants);
  const auto mean = [](const programs::Curves& curves, Index step) {
    return fmt::format("{:.3f}", curves.mean()[step]);
  };
  experiment.print(
      {{"edge_error", "Squared error of the edges' probabilities: mean", measures[0]},
       {"roc_area", "Area under the ROC curve: mean", measures[1]},
       {"precision_recall_area", "Area under the precision-recall curve: mean", measures[2]},
       {"clamped", "", measures[3]}},
      mean);
}

}  // namespace genes
