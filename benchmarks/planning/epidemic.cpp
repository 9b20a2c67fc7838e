// The day on which to count an epidemic, from ten tables of 2000 runs.

#include "support/epidemic.hpp"

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <vector>

#include <infolith/planning.hpp>

int main() {
  namespace il = infolith;
  constexpr int seeds = 10;
  const std::vector<il::Index> days{0, 1, 2, 3, 4, 5, 6, 7};
  std::puts("| Target | Mean error | Greatest error | Chose day 8 |\n|---|---|---|---|");
  for (const il::Index rates : {1, 2}) {
    const auto& truths = rates == 1 ? il::test::about_infection : il::test::about_both_rates;
    double sum = 0;
    double greatest = 0;
    int eighths = 0;
    for (int seed = 0; seed < seeds; ++seed) {
      il::Rng rng = il::Rng::stream(1, seed);
      const Eigen::MatrixXd runs = il::test::epidemic_runs(2000, rng);
      const auto target = [&](il::Index row) -> Eigen::VectorXd {
        return runs.row(row).head(rates);
      };
      const auto entry =
          il::simulator([&](il::Index row, il::Index day, il::Rng&) { return runs(row, 2 + day); });
      const il::Choice choice = il::best_action(
          il::with_target(il::as_sample(il::Scenarios(runs)), target), entry, days, rng);
      eighths += choice.index == 2 ? 1 : 0;
      for (std::size_t day = 0; day < days.size(); ++day) {
        const double error = std::abs(choice.estimates[day].information - truths[day]);
        sum += error;
        greatest = std::max(greatest, error);
      }
    }
    std::printf("| %s | %.3f | %.3f | %d of %d |\n",
                rates == 1 ? "The rate of infection" : "Both rates", sum / (8 * seeds), greatest,
                eighths, seeds);
  }
}
