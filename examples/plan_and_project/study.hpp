#pragma once

#include <vector>

#include <infolith/core/random.hpp>

#include "support/flags.hpp"
#include "support/output.hpp"
#include "support/plots.hpp"

namespace plan_and_project {

using namespace programs;

inline constexpr Index candidate_rows = 2000;
inline constexpr Index coefficient_count = 60;
inline constexpr Index support_size = 4;

/// A trial that has not recovered the support by then counts as needing this many rows.
inline constexpr Index most_rows = 200;

struct Settings {
  Index trials = 50;
  double correlation = 0.9;
  Index seed = 1;
  bool json = false;
  std::string report;
};

/// A catalogue of possible measurements, and a sparse truth that the planner does not see.
struct Study {
  Eigen::MatrixXd rows;  ///< All of length 1, so that none is simply louder than another.
  double noise = 0;
  std::vector<Index> support;
  Eigen::VectorXd coefficients;

  [[nodiscard]] double measure(Index row, infolith::Rng& rng) const {
    return rows.row(row).dot(coefficients) + noise * rng.normal();
  }
};

/// `count` of the numbers below `total`, in random order.
inline std::vector<Index> distinct_draws(Index count, Index total, infolith::Rng& rng) {
  std::vector<Index> all = indices_below(total);
  for (Index last = total - 1; last > 0; --last) {
    std::swap(at(all, last), at(all, rng.below(last + 1)));
  }
  return {all.begin(), all.begin() + count};
}

inline Settings read_settings(int argc, char** argv) {
  Settings settings;
  Flags flags(
      "Plans which rows of a sparse linear model to measure, projects the posterior to a sparse "
      "one, and counts the rows that it takes to find the true coefficients.");
  flags.option("--trials", settings.trials, "Simulated studies", between(2, 100'000));
  flags.option("--correlation", settings.correlation,
               "The share of a row's variance that lies in five patterns common to all rows",
               between(0, 0.99));
  flags.option("--seed", settings.seed, "Of the simulation", at_least(0));
  flags.output(settings.json, settings.report);
  flags.parse(argc, argv);
  return settings;
}

inline Study simulate_study(const Settings& settings, infolith::Rng& rng) {
  const auto normal_matrix = [&](Index rows, Index columns) -> Eigen::MatrixXd {
    return Eigen::MatrixXd::NullaryExpr(rows, columns, [&] { return rng.normal(); });
  };
  constexpr Index patterns = 5;
  const Eigen::MatrixXd common = normal_matrix(patterns, coefficient_count);
  const Eigen::MatrixXd loadings = normal_matrix(candidate_rows, patterns);
  Study study{.rows = normal_matrix(candidate_rows, coefficient_count),
              .noise = 0.05,
              .support = distinct_draws(support_size, coefficient_count, rng),
              .coefficients = Eigen::VectorXd::Zero(coefficient_count)};
  study.rows *= std::sqrt(1 - settings.correlation);
  study.rows += std::sqrt(settings.correlation / patterns) * loadings.lazyProduct(common);
  study.rows.rowwise().normalize();
  std::sort(study.support.begin(), study.support.end());
  for (const Index j : study.support) {
    study.coefficients[j] = rng.uniform() < 0.5 ? -1 : 1;
  }
  return study;
}

/// The share of the studies that needed at most so many rows.
inline Series recovery_of(const std::string& name, const Eigen::ArrayXd& needed) {
  Series series{name};
  for (Index count = 0; count <= std::min(static_cast<Index>(needed.maxCoeff()), most_rows - 1);
       ++count) {
    const auto rows = static_cast<double>(count);
    series.points.push_back({rows, (needed <= rows).cast<double>().mean()});
  }
  return series;
}

inline void print_comparison(const Settings& settings, const Eigen::ArrayXd& planned,
                             const Eigen::ArrayXd& random) {
  const double of_planned = planned.mean();
  const double of_random = random.mean();
  const Eigen::ArrayXd saved = random - planned;
  const double error =
      std::sqrt((saved - saved.mean()).square().mean() / static_cast<double>(saved.size() - 1));
  const std::vector<Plot> plots{{"recovery",
                                 "How soon the true coefficients are found",
                                 "Higher is better.",
                                 "rows measured",
                                 "share of the studies",
                                 {recovery_of("planned", planned), recovery_of("random", random)}}};
  write_report(settings.report, "Planned rows against random ones", plots);
  if (settings.json) {
    print_json(Json::object({{"planned", of_planned},
                             {"random", of_random},
                             {"standard_error", error},
                             {"plots", json_of(plots)}}));
    return;
  }
  fmt::print("Rows needed to find the {} coefficients of {} that are not 0, over {} studies\n\n",
             support_size, coefficient_count, settings.trials);
  const auto line = [&](const char* name, double mean) {
    return std::vector<std::string>{name, fmt::format("{:.1f}", mean),
                                    bar(mean / std::max(of_planned, of_random))};
  };
  print_table({"rows", "mean", ""}, {line("planned", of_planned), line("random", of_random)});
  fmt::print("\nPlanning saves {:.1f} rows, with a standard error of {:.1f}.\n", saved.mean(),
             error);
}

}  // namespace plan_and_project
