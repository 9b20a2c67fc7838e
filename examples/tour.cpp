// A tour of both halves of the library, on simulated data.

#include <cmath>
#include <vector>

#include <boost/math/distributions/uniform.hpp>

#include <infolith/information.hpp>
#include <infolith/planning.hpp>
#include <infolith/regression.hpp>

#include "support/flags.hpp"
#include "support/output.hpp"

namespace {

namespace il = infolith;

void what_to_measure_next(il::Rng& rng) {
  const boost::math::uniform rate(0.05, 1);
  const auto thermometer = il::gaussian_likelihood(
      [](double k, double minutes) { return 20 + 70 * std::exp(-k * minutes); }, 3.0);
  const std::vector<double> minutes{0.5, 1, 2, 4, 8, 16, 32};

  fmt::print(
      "What should I measure next?\n\n"
      "A drink cools at an unknown rate. One reading of a rough thermometer tells:\n\n");
  programs::TextRows rows;
  for (const double time : minutes) {
    const auto information =
        il::mutual_information(rate, thermometer, time, rng, {.tolerance = 0.005});
    rows.push_back({fmt::format("{}", time), fmt::format("{:.3f}", information.value),
                    fmt::format("[{:.3f}, {:.3f}]", information.lower, information.upper),
                    programs::bar(information.value / 2)});
  }
  programs::print_table({"minutes", "nats", "95% interval", ""}, rows);

  const double true_rate = 0.13;
  fmt::print("\nChoose, observe, update, repeat. The true rate is {}:\n\n", true_rate);
  rows.clear();
  il::ParticleBelief<double> belief{rate, rng, {.particles = 2000}};
  for (int step = 1; step <= 5; ++step) {
    const auto choice = il::best_action(belief, thermometer, minutes, rng);
    const double time = minutes[static_cast<std::size_t>(choice.index)];
    const double reading = thermometer.sample(true_rate, time, rng);
    belief.update(thermometer, time, reading, rng);
    rows.push_back({fmt::format("{}", time), fmt::format("{:.0f}%", 100 * choice.probability_best),
                    fmt::format("{:.1f}", reading), fmt::format("{:.3f}", belief.mean())});
  }
  programs::print_table({"minutes", "sure it is best", "reading", "estimated rate"}, rows);
}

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

}  // namespace

int main(int argc, char** argv) {
  return programs::run([&] {
    programs::Flags("A short tour of infolith on simulated data.").parse(argc, argv);
    il::Rng rng{42};
    what_to_measure_next(rng);
    which_variables_matter(rng);
  });
}
