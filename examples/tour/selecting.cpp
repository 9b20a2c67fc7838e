#include <cmath>

#include <infolith/regression/intervals.hpp>
#include <infolith/regression/support_posterior.hpp>

#include "support/output.hpp"
#include "tour/halves.hpp"

namespace tour {

void which_variables_matter(il::Rng& rng) {
  const Eigen::MatrixXd X = Eigen::MatrixXd::NullaryExpr(100, 2000, [&] { return rng.normal(); });
  const Eigen::VectorXd noise = Eigen::VectorXd::NullaryExpr(100, [&] { return rng.normal(); });
  const Eigen::VectorXd y = 3 * X.col(7) - 2 * X.col(420) + 1.5 * X.col(1999) + 0.5 * noise;

  const il::SupportPosterior posterior = il::support_posterior(X, y, rng);
  const il::RegressionIntervals intervals = il::credible_intervals(posterior);

  fmt::print(
      "\nWhich few variables matter?\n\n"
      "From 100 rows and 2000 columns, with y = 3 x7 - 2 x420 + 1.5 x1999 + noise:\n\n");
  programs::TextRows rows;
  for (const il::Index column : posterior.discoveries(0.01)) {
    const double coefficient = posterior.coefficients[column];
    rows.push_back(
        {fmt::format("x{}", column),
         fmt::format("{:.3f}", posterior.inclusion_probabilities[column]),
         fmt::format("{:.2f}", coefficient),
         fmt::format("[{:.2f}, {:.2f}]", intervals.lower[column], intervals.upper[column]),
         programs::bar(std::abs(coefficient) / 3.2)});
  }
  programs::print_table({"column", "probability", "coefficient", "95% interval", ""}, rows);
}

}  // namespace tour
