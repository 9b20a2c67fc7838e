#pragma once

#include <infolith/model/truncated_prior.hpp>
#include <infolith/projection/result.hpp>

namespace infolith {

/// A Boost.Math distribution restricted to an interval.
/// @throws std::invalid_argument if the interval's probability is 0, or below about 1e-308.
template <detail::BoostDistribution Base>
[[nodiscard]] Projection<Truncated<Base>> restrict_to(const Base& p, const Interval& interval) {
  const Truncated<Base> restricted(p, interval, detail::Checks{"restrict_to"});
  return {restricted, -std::log(restricted.probability())};
}

template <class Base>
[[nodiscard]] Projection<Truncated<Base>> restrict_to(const Truncated<Base>& p,
                                                      const Interval& interval) {
  const Interval common{std::max(interval.lower, p.interval().lower),
                        std::min(interval.upper, p.interval().upper)};
  detail::Checks{"restrict_to"}.that(common.lower <= common.upper, "the interval [", interval.lower,
                                     ", ", interval.upper, "] has probability 0");
  const Truncated<Base> restricted(p.base(), common, detail::Checks{"restrict_to"});
  return {restricted, std::log(p.probability()) - std::log(restricted.probability())};
}

}  // namespace infolith
