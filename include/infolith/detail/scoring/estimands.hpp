#pragma once

// What the library estimates, for a latent x, its target t and an outcome y. Each formula is linear
// in the log densities, so it takes those of one outcome, or their means over a posterior, or their
// means over everything, which are entropies with the sign reversed.

#include <infolith/detail/problem/source.hpp>

namespace infolith::detail {

struct OutcomeLogs {
  double given_latent = 0;  ///< log p(y | x)
  double given_target = 0;  ///< log p(y | t)
  double marginal = 0;      ///< log p(y)
};

/// I(x; y) = E[log p(y | x) - log p(y)]
[[nodiscard]] inline double latent_information(const OutcomeLogs& logs) {
  return logs.given_latent - logs.marginal;
}

/// I(t; y) = E[log p(y | t) - log p(y)]
[[nodiscard]] inline double target_information(const OutcomeLogs& logs) {
  return logs.given_target - logs.marginal;
}

/// I(x; y | t) = E[log p(y | x) - log p(y | t)]
[[nodiscard]] inline double remaining_information(const OutcomeLogs& logs) {
  return logs.given_latent - logs.given_target;
}

[[nodiscard]] inline double information_about(Subject subject, const OutcomeLogs& logs) {
  if (subject == Subject::latent) {
    return latent_information(logs);
  }
  return subject == Subject::target ? target_information(logs) : remaining_information(logs);
}

}  // namespace infolith::detail
