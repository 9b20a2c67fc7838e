#include <cmath>
#include <vector>

#include <boost/math/distributions/uniform.hpp>

#include <infolith/information/mutual_information.hpp>
#include <infolith/model/gaussian_likelihood.hpp>
#include <infolith/planning/best_action.hpp>
#include <infolith/planning/particle_belief.hpp>

#include "support/output.hpp"
#include "tour/halves.hpp"

namespace tour {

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

}  // namespace tour
