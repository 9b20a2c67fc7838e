#pragma once

#include <map>

#include <infolith/projection/condition.hpp>
#include <infolith/selection/greedy_select.hpp>

namespace infolith {

struct SparseProjectionOptions {
  Index support_size = 1;  ///< Cut to the number of coordinates that may be chosen.
  /// Where the other coordinates are held: at 0 if empty, one value for all, or one for each.
  std::vector<double> defaults{};
  std::vector<Index> forced{};
  std::vector<Index> forbidden{};
  bool swaps = true;                       ///< Follow a greedy search with exchanges.
  Executor executor = Executor::serial();  ///< Any other calls the user's J concurrently.
  ProgressCallback progress{};
};

/// J need be neither monotone nor submodular, so a search comes with no guarantee.
struct SparseSupport {
  std::vector<Index> support{};  ///< Ascending.
  double cost = 0;               ///< -J(support), in nats.
  bool proven_optimal = false;   ///< No other support of this size costs less.
};

template <class Distribution>
struct SparseProjection : SparseSupport {
  Distribution distribution;
};

namespace detail {

/// The probability of each set of coordinates that are away from their defaults.
using SupportPatterns = std::map<Indices, double>;

/// Checks the options, and returns them as those of `greedy_select`.
[[nodiscard]] INFOLITH_ENGINE SelectionOptions
support_search(const Checks& check, Index dimension, const SparseProjectionOptions& options);

[[nodiscard]] INFOLITH_ENGINE Indices best_support(const Checks& check, const ProductDensity& p,
                                                   const Eigen::VectorXd& defaults,
                                                   const SelectionOptions& search);
[[nodiscard]] INFOLITH_ENGINE Indices best_support(const Checks& check, const Gaussian& p,
                                                   const Eigen::VectorXd& defaults,
                                                   SelectionOptions search);
[[nodiscard]] INFOLITH_ENGINE Indices best_patterns(const Checks& check,
                                                    const SupportPatterns& patterns,
                                                    Index dimension,
                                                    const SelectionOptions& search);

/// Only patterns that fit in the count, and avoid the forbidden coordinates, can ever matter.
template <FiniteDistribution P>
[[nodiscard]] Indices best_support(const Checks& check, const P& p, const Eigen::VectorXd& defaults,
                                   const SelectionOptions& search) {
  std::vector<bool> forbidden(to_size(defaults.size()), false);
  for (const Index j : search.forbidden) {
    at(forbidden, j) = true;
  }
  const Eigen::VectorXd& weights = p.weights();
  SupportPatterns patterns;
  std::vector<Index> away;
  for_each_possible(p, [&](Index position, const auto& point) {
    away.clear();
    for (Index j = 0; j < defaults.size(); ++j) {
      if (!coordinate_equals(point, j, defaults[j])) {
        away.push_back(j);
        if (at(forbidden, j) || std::ssize(away) > *search.count) {
          return;
        }
      }
    }
    patterns[away] += weights[position];
  });
  return best_patterns(check, patterns, defaults.size(), search);
}

}  // namespace detail

/// The projection of `p` onto the points that leave their defaults in at most `support_size`
/// coordinates, with the support s chosen to maximise J(s) = log p(all others are at their
/// defaults). For a product density sorting finds the best; otherwise the search is greedy.
/// @throws std::invalid_argument if no support of that size has a positive probability or density.
template <JointDistribution P>
[[nodiscard]] INFOLITH_FRONT auto sparse_projection(const P& p,
                                                    const SparseProjectionOptions& options) {
  const detail::Checks check{"sparse_projection"};
  const Index dimension = detail::coordinate_count(check, p);
  const Eigen::VectorXd defaults = detail::checked_defaults(
      check, dimension, detail::as_vector(check, "defaults", options.defaults));
  std::vector<Index> support = detail::best_support(
      check, p, defaults, detail::support_search(check, dimension, detail::for_this_file(options)));
  std::sort(support.begin(), support.end());
  auto result =
      detail::fix_coordinates(check, p, detail::outside_support(check, support, defaults));
  return SparseProjection<decltype(result.distribution)>{
      {std::move(support), result.cost, std::same_as<P, ProductDensity>},
      std::move(result.distribution)};
}

/// The same search for the user's own J, which is any objective that `greedy_select` takes.
/// @throws std::invalid_argument if `defaults` is set, since J has them built in.
template <class Objective>
[[nodiscard]] INFOLITH_FRONT SparseSupport sparse_projection(
    Objective&& log_probability, Index dimension, const SparseProjectionOptions& options) {
  const detail::Checks check{"sparse_projection"};
  detail::check_item_count(check, dimension);
  check.that(options.defaults.empty(), "defaults must be empty, since J has them built in");
  Selection found = detail::select_items(
      check, log_probability, dimension,
      detail::support_search(check, dimension, detail::for_this_file(options)));
  std::sort(found.items.begin(), found.items.end());
  return {std::move(found.items), -found.value};
}

}  // namespace infolith

#ifndef INFOLITH_SEPARATE_COMPILATION
#include <infolith/detail/projection/sparse_projection.ipp>
#endif
