#pragma once

// Fits for the drivers that study accuracy and size. Prints the fit's seconds, the process's peak
// memory in bytes, and the size of the support.
//   study [WORD...]                    on the driver's arrays; see common.py for the words
//   study generate ROWS COLUMNS SIZE [WORD...]

#include <chrono>
#include <iostream>
#include <set>

#include <sys/resource.h>

#include <infolith/regression.hpp>

#include "support/arrays.hpp"

namespace bench {

namespace il = infolith;

struct Study {
  Eigen::MatrixXd x;
  Eigen::VectorXd y;
  il::Index size = 0;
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

inline std::vector<il::SparseModel> fit(const Study& study, const std::set<std::string>& words) {
  if (words.contains("spike")) {
    const il::SpikeAndSlabFit whole = il::spike_and_slab(study.x, study.y);
    return {whole.projected(study.size), whole.thresholded(), whole};
  }
  return {il::sparse_regression(study.x, study.y, options_for(words, study))};
}

inline void run_study(const std::vector<std::string>& arguments) {
  const std::set<std::string> words(arguments.begin(), arguments.end());
  const auto number = [&](std::size_t index) { return std::stol(arguments.at(index)); };
  const Study study = words.contains("generate")
                          ? generate(number(1), number(2), number(3))
                          : Study{load("x"), load("y"), static_cast<il::Index>(load("size")(0, 0))};
  const auto start = std::chrono::steady_clock::now();
  const std::vector<il::SparseModel> models = fit(study, words);
  const std::chrono::duration<double> seconds = std::chrono::steady_clock::now() - start;
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  std::cout << seconds.count() << ' ' << 1024 * usage.ru_maxrss << ' ' << models[0].support.size()
            << '\n';

  Eigen::MatrixXd results(study.x.cols() + 1, std::ssize(models));
  il::Index column = 0;
  for (const il::SparseModel& model : models) {
    results.col(column++) << model.coefficients, model.intercept;
  }
  save("models", results);
}

}  // namespace bench
