#include "plan_and_project/study.hpp"

#include <numeric>

#include "support/draws.hpp"
#include "support/flags.hpp"
#include "support/json.hpp"
#include "support/output.hpp"

namespace plan_and_project {
namespace {

constexpr Index candidate_rows = 2000;
constexpr Index coefficient_count = 60;
constexpr Index support_size = 4;

std::vector<Index> distinct_draws(Index count, Index total, infolith::Rng& rng) {
  std::vector<Index> all(static_cast<std::size_t>(total));
  std::iota(all.begin(), all.end(), Index{0});
  for (Index last = total - 1; last > 0; --last) {
    std::swap(programs::at(all, last), programs::at(all, rng.below(last + 1)));
  }
  return {all.begin(), all.begin() + count};
}

Eigen::ArrayXd as_numbers(const std::vector<Index>& counts) {
  return Eigen::ArrayX<Index>::Map(counts.data(), std::ssize(counts)).cast<double>();
}

}  // namespace

Settings read_settings(int argc, char** argv) {
  Settings settings;
  programs::Flags flags(
      "Plans which rows of a sparse linear model to measure, projects the posterior to a sparse "
      "one, and counts the rows that it takes to find the true coefficients.");
  flags.option("--trials", settings.trials, "Simulated studies", programs::between(2, 100'000));
  flags.option("--correlation", settings.correlation,
               "The share of a row's variance that lies in five patterns common to all rows",
               programs::between(0, 0.99));
  flags.option("--seed", settings.seed, "Of the simulation", programs::at_least(0));
  flags.flag("--json", settings.json, "Print JSON");
  flags.parse(argc, argv);
  return settings;
}

Study simulate_study(const Settings& settings, infolith::Rng& rng) {
  using programs::normal_matrix;
  constexpr Index patterns = 5;
  const Eigen::MatrixXd common = normal_matrix(patterns, coefficient_count, rng);
  const Eigen::MatrixXd loadings = normal_matrix(candidate_rows, patterns, rng);
  Study study{.rows = normal_matrix(candidate_rows, coefficient_count, rng),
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

std::vector<Index> random_order(const Study& study, Index count, infolith::Rng& rng) {
  return distinct_draws(count, study.rows.rows(), rng);
}

void print_comparison(const Settings& settings, const std::vector<Index>& planned,
                      const std::vector<Index>& random) {
  const double of_planned = as_numbers(planned).mean();
  const double of_random = as_numbers(random).mean();
  const Eigen::ArrayXd saved = as_numbers(random) - as_numbers(planned);
  const double error =
      std::sqrt((saved - saved.mean()).square().mean() / static_cast<double>(saved.size() - 1));
  if (settings.json) {
    programs::print_json(programs::Json::object(
        {{"planned", of_planned}, {"random", of_random}, {"standard_error", error}}));
    return;
  }
  fmt::print("Rows needed to find the {} coefficients of {} that are not 0, over {} studies\n\n",
             support_size, coefficient_count, settings.trials);
  const auto line = [&](const char* name, double mean) {
    return std::vector<std::string>{name, fmt::format("{:.1f}", mean),
                                    programs::bar(mean / std::max(of_planned, of_random))};
  };
  programs::print_table({"rows", "mean", ""},
                        {line("planned", of_planned), line("random", of_random)});
  fmt::print("\nPlanning saves {:.1f} rows, with a standard error of {:.1f}.\n", saved.mean(),
             error);
}

}  // namespace plan_and_project
