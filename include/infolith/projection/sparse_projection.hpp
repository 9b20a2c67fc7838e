#pragma once

#include <algorithm>
#include <vector>

#include <infolith/detail/projection/support_objectives.hpp>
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

[[nodiscard]] inline SelectionOptions support_search(const Checks& check, Index dimension,
                                                     const SparseProjectionOptions& options) {
  check.at_least("support_size", options.support_size, 0);
  const std::vector<bool> forced = coordinate_mask(check, dimension, options.forced);
  check.at_most("the number of forced coordinates", std::ssize(options.forced),
                options.support_size);
  for (const Index j : options.forbidden) {
    check.index("a forbidden coordinate", j, dimension);
    check.that(!at(forced, j), "coordinate ", j, " is both forced and forbidden");
  }
  return {.count = options.support_size,
          .forced = options.forced,
          .forbidden = options.forbidden,
          .swaps = options.swaps,
          .executor = options.executor,
          .progress = options.progress};
}

/// J is additive, so the coordinates that are least likely at their defaults are best.
[[nodiscard]] inline std::vector<Index> best_support(const Checks& check, const ProductDensity& p,
                                                     const Eigen::VectorXd& defaults,
                                                     const SelectionOptions& search) {
  const SelectionConstraints constraints(check, p.dimension(), search);
  std::vector<RankedUnit> ranked;
  for (const Index j : constraints.candidates()) {
    ranked.push_back({-ProductParts::of(p).log_density(check, j, defaults[j]), j});
  }
  const auto end = ranked.begin() + std::min(constraints.after_forced().count, std::ssize(ranked));
  std::nth_element(ranked.begin(), end, ranked.end(),
                   [](const RankedUnit& a, const RankedUnit& b) { return b < a; });
  std::vector<Index> support = constraints.forced();
  std::transform(ranked.begin(), end, std::back_inserter(support),
                 [](const RankedUnit& entry) { return entry.unit; });
  return support;
}

template <std::same_as<Gaussian> P>
[[nodiscard]] std::vector<Index> best_support(const Checks& check, const P& p,
                                              const Eigen::VectorXd& defaults,
                                              SelectionOptions search) {
  const GaussianParts& parts = GaussianParts::of(p);
  const std::vector<Index> positions = parts.positions();
  const std::vector<bool> forced = coordinate_mask(check, p.dimension(), search.forced);
  for (Index j = 0; j < p.dimension(); ++j) {
    if (at(positions, j) < 0 && !at(forced, j)) {
      (parts.mean[j] == defaults[j] ? search.forbidden : search.forced).push_back(j);
    }
  }
  const GaussianSupport objective(check, parts, defaults);
  return select_items(check, objective, p.dimension(), search).items;
}

/// The best of the plain search and of searches that start from the heaviest patterns.
template <FiniteDistribution P>
[[nodiscard]] std::vector<Index> best_support(const Checks& check, const P& p,
                                              const Eigen::VectorXd& defaults,
                                              const SelectionOptions& search) {
  std::vector<bool> forbidden(to_size(defaults.size()), false);
  for (const Index j : search.forbidden) {
    at(forbidden, j) = true;
  }
  const SupportPatterns patterns = support_patterns(p, defaults, *search.count, forbidden);
  const PatternSupport objective(patterns, defaults.size());
  Selection best = select_items(check, objective, defaults.size(), search);

  std::vector<Index> forced = search.forced;
  std::sort(forced.begin(), forced.end());
  std::vector<std::pair<double, std::vector<Index>>> starts{{-infinity, forced}};
  for (const auto& [pattern, weight] : patterns) {
    std::vector<Index> start;
    std::set_union(pattern.begin(), pattern.end(), forced.begin(), forced.end(),
                   std::back_inserter(start));
    if (std::ssize(start) <= *search.count) {
      starts.emplace_back(-weight, std::move(start));
    }
  }
  const auto end = starts.begin() + std::min<Index>(8, std::ssize(starts));
  std::partial_sort(starts.begin(), end, starts.end());
  for (auto start = starts.begin(); start != end; ++start) {
    SelectionOptions seeded = search;
    seeded.forced = grow_by_patterns(patterns, start->second, *search.count);
    if (Selection other = select_items(check, objective, defaults.size(), seeded);
        other.value > best.value * (1 + 1e-12)) {
      best = std::move(other);
    }
  }
  return best.items;
}

}  // namespace detail

/// The projection of `p` onto the points that leave their defaults in at most `support_size`
/// coordinates, with the support s chosen to maximise J(s) = log p(all others are at their
/// defaults). For a product density sorting finds the best; otherwise the search is greedy.
/// @throws std::invalid_argument if no support of that size has a positive probability or density.
template <JointDistribution P>
[[nodiscard]] auto sparse_projection(const P& p, const SparseProjectionOptions& options) {
  const detail::Checks check{"sparse_projection"};
  const Index dimension = detail::coordinate_count(check, p);
  const Eigen::VectorXd defaults = detail::checked_defaults(
      check, dimension, detail::as_vector(check, "defaults", options.defaults));
  std::vector<Index> support =
      detail::best_support(check, p, defaults, detail::support_search(check, dimension, options));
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
[[nodiscard]] SparseSupport sparse_projection(Objective&& log_probability, Index dimension,
                                              const SparseProjectionOptions& options) {
  const detail::Checks check{"sparse_projection"};
  detail::check_item_count(check, dimension);
  check.that(options.defaults.empty(), "defaults must be empty, since J has them built in");
  Selection found = detail::select_items(check, log_probability, dimension,
                                         detail::support_search(check, dimension, options));
  std::sort(found.items.begin(), found.items.end());
  return {std::move(found.items), -found.value};
}

}  // namespace infolith
