#pragma once

// Fits for the drivers that study accuracy and size. Prints the fit's seconds, the process's peak
// memory in bytes before and after it, and whether it converged.
//   study [WORD...]                    on the driver's arrays; see common.py for the words
//   study generate ROWS COLUMNS SIZE [WORD...]

#include <chrono>
#include <iostream>
#include <set>

#include <infolith/regression.hpp>

#include "support/arrays.hpp"
#include "support/memory.hpp"

namespace bench {

namespace il = infolith;

struct Study {
  Eigen::MatrixXd x;
  Eigen::VectorXd y;
  il::Index size = 0;
  Eigen::VectorXd event{};
};

inline Study generate(il::Index rows, il::Index columns, il::Index size) {
  il::Rng rng{1};
  Study study{il::detail::normal_matrix(rows, columns, rng), il::detail::normal_vector(rows, rng),
              size};
  for (il::Index effect = 0; effect < size; ++effect) {
    study.y += (0.5 + rng.uniform()) * study.x.col(effect * (columns / size));
  }
  return study;
}

inline il::RegressionOptions options_for(const std::set<std::string>& words, const Study& study) {
  il::RegressionOptions options;
  if (words.contains("sized") || words.contains("fixed")) {
    options.support_size = study.size;
  }
  if (words.contains("fixed")) {
    options.noise_variance = 1;
    options.prior_precision = 1;
  }
  if (words.contains("coordinates")) {
    options.prior_precision = il::voxel_prior(load("coordinates"));
  }
  if (words.contains("edges")) {
    const Eigen::MatrixXd pairs = load("edges");
    std::vector<il::GraphEdge> edges;
    for (const auto& pair : pairs.rowwise()) {
      edges.push_back({static_cast<il::Index>(pair(0)), static_cast<il::Index>(pair(1))});
    }
    options.prior_precision = il::graph_prior(study.x.cols(), edges);
  }
  if (words.contains("runs")) {
    const Eigen::VectorXd runs = load("runs");
    options.row_groups.assign(runs.begin(), runs.end());
  }
  if (words.contains("greedy") || words.contains("swaps")) {
    options.search = words.contains("greedy") ? il::Search::greedy : il::Search::swaps;
  }
  return options;
}

inline il::Family family_for(const std::set<std::string>& words) {
  return words.contains("logistic")  ? il::Family::logistic
         : words.contains("poisson") ? il::Family::poisson
         : words.contains("cox")     ? il::Family::cox
                                     : il::Family::gaussian;
}

inline std::vector<il::SparseModel> fit(const Study& study, const std::set<std::string>& words) {
  if (words.contains("spike")) {
    const il::SpikeAndSlabFit whole = il::spike_and_slab(study.x, study.y);
    return {whole.projected(study.size), whole.thresholded(), whole};
  }
  const il::RegressionOptions options = options_for(words, study);
  switch (family_for(words)) {
    case il::Family::logistic:
      return {il::logistic_regression(study.x, study.y, options)};
    case il::Family::poisson:
      return {il::poisson_regression(study.x, study.y, options)};
    case il::Family::cox:
      return {il::cox_regression(study.x, study.y, study.event, options)};
    default:
      return {il::sparse_regression(study.x, study.y, options)};
  }
}

inline il::SupportPosterior sample(const Study& study, const std::set<std::string>& words) {
  const il::RegressionOptions options = options_for(words, study);
  il::Rng rng{1};
  return il::support_posterior(study.x, study.y, rng,
                               {.prior_precision = options.prior_precision,
                                .family = family_for(words),
                                .event = study.event});
}

/// For each column: its probability, its interval, the number of its credible set or 0, and whether
/// it is a discovery at 0.1.
inline void save_findings(const il::SupportPosterior& posterior) {
  const il::RegressionIntervals intervals = il::credible_intervals(posterior);
  Eigen::MatrixXd findings = Eigen::MatrixXd::Zero(intervals.value.size(), 5);
  findings.leftCols(3) << posterior.inclusion_probabilities, intervals.lower, intervals.upper;
  double number = 0;
  for (const il::CredibleSet& set : posterior.credible_sets) {
    findings(set.columns, 3).setConstant(++number);
  }
  findings(posterior.discoveries(0.1), 4).setOnes();
  save("findings", findings);
}

inline void run_study(const std::vector<std::string>& arguments) {
  const std::set<std::string> words(arguments.begin(), arguments.end());
  const auto number = [&](std::size_t index) { return std::stol(arguments.at(index)); };
  Study study = words.contains("generate")
                    ? generate(number(1), number(2), number(3))
                    : Study{load("x"), load("y"), static_cast<il::Index>(load("size")(0, 0))};
  if (words.contains("event")) {
    study.event = load("event");
  }
  const double before = peak_megabytes();
  const auto start = std::chrono::steady_clock::now();
  std::optional<il::SupportPosterior> posterior;
  if (words.contains("posterior")) {
    posterior = sample(study, words);
  }
  const std::vector<il::SparseModel> models =
      posterior ? std::vector{il::SparseModel{{}, posterior->coefficients, posterior->intercept}}
                : fit(study, words);
  const std::chrono::duration<double> seconds = std::chrono::steady_clock::now() - start;
  std::cout << seconds.count() << ' ' << 0x1p20 * before << ' ' << 0x1p20 * peak_megabytes() << ' '
            << (!posterior || posterior->converged) << '\n';
  if (posterior) {
    save_findings(*posterior);
  }

  Eigen::MatrixXd results(study.x.cols() + 1, std::ssize(models));
  il::Index column = 0;
  for (const il::SparseModel& model : models) {
    results.col(column++) << model.coefficients, model.intercept;
  }
  save("models", results);
}

}  // namespace bench
