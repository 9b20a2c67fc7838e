// Both halves together: plan which rows of a linear model to measure, then project the posterior
// onto a few coefficients. Planned rows find the true ones sooner than random rows do.

#include <infolith/projection/sparse_projection.hpp>
#include <infolith/selection.hpp>

#include "plan_and_project/study.hpp"

namespace {

namespace il = infolith;
using namespace plan_and_project;

/// The order in which to measure: each row tells the most about the coefficients, given the rows
/// before it. The prior is standard normal, so the rows themselves are the readings' factor.
std::vector<Index> planned_order(const Study& study, Index count) {
  const auto information = il::GaussianSensorInformation::from_factor(study.rows, study.noise);
  return il::greedy_select(information, study.rows.rows(), {.count = count}).items;
}

/// How many rows it takes until the best sparse projection of the posterior has the true support.
double rows_to_recover(const Study& study, const std::vector<Index>& order, il::Rng& rng) {
  const Index size = study.rows.cols();
  Eigen::MatrixXd precision = Eigen::MatrixXd::Identity(size, size);
  Eigen::VectorXd shift = Eigen::VectorXd::Zero(size);
  double measured = 0;
  for (const Index row : order) {
    const Eigen::VectorXd scaled = study.rows.row(row) / study.noise;
    precision.noalias() += scaled * scaled.transpose();
    shift += scaled * (study.measure(row, rng) / study.noise);
    ++measured;

    const auto posterior = il::Gaussian::from_natural(shift, precision);
    const auto sparse = il::sparse_projection(posterior, {.support_size = support_size});
    if (sparse.support == study.support) {
      break;
    }
  }
  return measured;
}

}  // namespace

int main(int argc, char** argv) {
  return programs::run([&] {
    const Settings settings = read_settings(argc, argv);
    il::Rng rng{static_cast<std::uint64_t>(settings.seed)};
    Eigen::ArrayXd planned(settings.trials);
    Eigen::ArrayXd random(settings.trials);
    for (Index trial = 0; trial < settings.trials; ++trial) {
      const Study study = simulate_study(settings, rng);
      planned[trial] = rows_to_recover(study, planned_order(study, most_rows), rng);
      random[trial] = rows_to_recover(study, distinct_draws(most_rows, candidate_rows, rng), rng);
    }
    print_comparison(settings, planned, random);
  });
}
