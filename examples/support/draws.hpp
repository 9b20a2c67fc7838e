#pragma once

#include <infolith/core/random.hpp>

namespace programs {

/// Standard normal draws, column by column.
[[nodiscard]] inline Eigen::MatrixXd normal_matrix(Eigen::Index rows, Eigen::Index columns,
                                                   infolith::Rng& rng) {
  Eigen::MatrixXd draws(rows, columns);
  std::generate_n(draws.data(), draws.size(), [&] { return rng.normal(); });
  return draws;
}

}  // namespace programs
