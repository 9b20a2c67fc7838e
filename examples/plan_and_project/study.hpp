#pragma once

#include <vector>

#include <infolith/core/random.hpp>

#include "support/messages.hpp"

namespace plan_and_project {

using infolith::Index;

/// A trial that has not recovered the support by then counts as needing this many rows.
inline constexpr Index most_rows = 200;

struct Settings {
  Index trials = 50;
  double correlation = 0.9;
  Index seed = 1;
  bool json = false;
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

[[nodiscard]] Settings read_settings(int argc, char** argv);
[[nodiscard]] Study simulate_study(const Settings& settings, infolith::Rng& rng);
[[nodiscard]] std::vector<Index> random_order(const Study& study, Index count, infolith::Rng& rng);
void print_comparison(const Settings& settings, const std::vector<Index>& planned,
                      const std::vector<Index>& random);

}  // namespace plan_and_project
