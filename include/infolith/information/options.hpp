#pragma once

#include <array>
#include <optional>
#include <string_view>

#include <infolith/core/executor.hpp>
#include <infolith/information/intervals.hpp>

namespace infolith {

/// A way to compute information. What each needs from the model is in the guide to routes.
enum class Route {
  automatic,    ///< Only as an option: let the library choose.
  closed_form,  ///< A linear model with a normal prior and constant Gaussian noise.
  outcome_sum,  ///< An exact sum over a countable outcome.
  grid,         ///< Binning and convolution, for additive noise on one or two outputs.
  finite_sum,   ///< Sampled outcomes, each with an exact sum over a finite prior.
  nested,       ///< Nested sampling from the prior.
  multilevel,   ///< Antithetic multilevel Monte Carlo.
  laplace,      ///< Importance sampling from Laplace fits to each posterior.
  proposal,     ///< Importance sampling from the user's proposal.
  samples,      ///< Mixtures fitted to simulated outcomes, for a simulator or a declared sample.
};

/// The enumerator's own spelling.
[[nodiscard]] constexpr std::string_view to_string(Route route) {
  constexpr std::array<std::string_view, 10> names{
      "automatic", "closed_form", "outcome_sum", "grid",     "finite_sum",
      "nested",    "multilevel",  "laplace",     "proposal", "samples"};
  return names.at(static_cast<std::size_t>(route));
}

struct MutualInformationOptions {
  double tolerance = 0.01;  ///< In nats, bias included.
  double confidence = 0.95;
  /// The most calls to the model, or to a custom likelihood's `log_density`.
  Index max_evaluations = 500'000'000;
  /// The most densities taken from stored predictions, which call no model. By default 2e10 for
  /// Gaussian noise and 1e9 otherwise: a few seconds.
  std::optional<Index> max_pairs{};
  Route route = Route::automatic;
  bool sobol = true;  ///< Use randomised Sobol points where the prior has a quantile function.
  Executor executor{};
  ProgressCallback progress{};
};

struct MutualInformation : Information {
  /// `lower` and `upper` are both within the tolerance of `value`. They hold either way.
  bool converged = false;
  Route route = Route::automatic;  ///< The route that gave the answer.
  bool sobol = false;              ///< Whether that route used Sobol points.
  Index evaluations = 0;           ///< Spent on all routes tried, as `max_evaluations` counts.
  Index pairs = 0;                 ///< The same for `max_pairs`.
  /// The value may not be the one meant: the fit to the samples is poor, or a real target tells the
  /// points of a finite prior apart one by one. See `as_sample`.
  bool saturated = false;
};

}  // namespace infolith
