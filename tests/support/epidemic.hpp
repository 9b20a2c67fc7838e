#pragma once

// A stochastic epidemic among 500 people, which has no density.

#include <array>
#include <cmath>

#include <Eigen/Core>

#include <infolith/core/random.hpp>

namespace infolith::test {

inline constexpr std::array<double, 8> epidemic_days{2, 5, 8, 12, 16, 24, 40, 60};
/// In nats, from histograms of a million runs, which read a few hundredths low.
inline constexpr std::array<double, 8> about_infection{0.15, 0.52, 0.66, 0.57,
                                                       0.41, 0.21, 0.16, 0.12};
inline constexpr std::array<double, 8> about_both_rates{0.15, 0.58, 0.88, 1.08,
                                                        1.15, 1.19, 1.13, 0.82};

/// A row for each run: the rates of infection and of recovery, and the noisy count on each day.
inline Eigen::MatrixXd epidemic_runs(Index runs, Rng& rng) {
  Eigen::MatrixXd table(runs, 2 + std::ssize(epidemic_days));
  for (Index run = 0; run < runs; ++run) {
    const double infection = table(run, 0) = 0.5 * std::exp(0.5 * rng.normal());
    const double recovery = table(run, 1) = 0.1 * std::exp(0.5 * rng.normal());
    double susceptible = 498;
    double infected = 2;
    const auto wait = [&] {
      return -std::log(rng.uniform()) / (infected * (infection * susceptible / 500 + recovery));
    };
    double next = wait();
    Index column = 2;
    for (const double day : epidemic_days) {
      while (infected > 0 && next < day) {
        const double spread = infection * susceptible / 500;
        const bool infects = rng.uniform() * (spread + recovery) < spread;
        susceptible -= infects ? 1 : 0;
        infected += infects ? 1 : -1;
        next += wait();
      }
      table(run, column++) = infected + 5 * rng.normal();
    }
  }
  return table;
}

}  // namespace infolith::test
