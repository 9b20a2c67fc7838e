#pragma once

#include <tuple>

#include <infolith/projection/finite.hpp>
#include <infolith/projection/gaussian.hpp>
#include <infolith/projection/product_density.hpp>

namespace infolith {

/// A distribution whose points have numbered coordinates.
template <class P>
concept JointDistribution = std::same_as<P, Gaussian> || std::same_as<P, ProductDensity> ||
    (FiniteDistribution<P>&& detail::Values<LatentOf<P>>);

namespace detail {

/// The number of coordinates, which all points must share.
template <JointDistribution P>
[[nodiscard]] Index coordinate_count(const Checks& check, const P& p) {
  if constexpr (FinitePrior<P>) {
    const auto& points = p.points();
    const Index dimension = std::ssize(*std::begin(points));
    for (const auto& point : points) {
      check.size("every point", std::ssize(point), dimension);
    }
    return dimension;
  } else {
    return p.dimension();
  }
}

/// One default for each coordinate, from none (all 0), one for all, or one each.
[[nodiscard]] inline Eigen::VectorXd checked_defaults(const Checks& check, Index dimension,
                                                      const Eigen::VectorXd& defaults) {
  check.all_finite("defaults", defaults);
  if (defaults.size() <= 1) {
    return Eigen::VectorXd::Constant(dimension, defaults.sum());
  }
  check.size("defaults", defaults.size(), dimension);
  return defaults;
}

[[nodiscard]] inline FixedCoordinates outside_support(const Checks& check,
                                                      const std::vector<Index>& support,
                                                      const Eigen::VectorXd& defaults) {
  const std::vector<bool> inside = coordinate_mask(check, defaults.size(), support);
  Indices outside = indices_of({0, defaults.size()});
  std::erase_if(outside, [&](Index j) { return at(inside, j); });
  return {outside, entries_at(defaults, outside)};
}

}  // namespace detail

/// `p` given that `coordinates` have `values`, as a `Projection` of the same dimension and kind.
/// @throws std::invalid_argument if those values are impossible.
template <JointDistribution P, detail::Values Values = std::vector<double>>
[[nodiscard]] auto condition(const P& p, const std::vector<Index>& coordinates,
                             const Values& values) {
  const detail::Checks check{"condition"};
  std::ignore = detail::coordinate_mask(check, detail::coordinate_count(check, p), coordinates);
  const detail::FixedCoordinates fixed{coordinates, detail::as_vector(check, "values", values)};
  check.size("values", fixed.values.size(), std::ssize(coordinates));
  check.all_finite("values", fixed.values);
  return detail::fix_coordinates(check, p, fixed);
}

/// `p` restricted to the points that equal `defaults` outside `support`. The defaults are all 0 if
/// none is given; a single one serves every coordinate.
/// @throws std::invalid_argument if there are no such points.
template <JointDistribution P, detail::Values Values = std::vector<double>>
[[nodiscard]] auto restrict_to_coordinates(const P& p, const std::vector<Index>& support,
                                           const Values& defaults = {}) {
  const detail::Checks check{"restrict_to_coordinates"};
  const Eigen::VectorXd all = detail::checked_defaults(
      check, detail::coordinate_count(check, p), detail::as_vector(check, "defaults", defaults));
  return detail::fix_coordinates(check, p, detail::outside_support(check, support, all));
}

}  // namespace infolith
