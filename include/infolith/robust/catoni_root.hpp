#pragma once

#include <infolith/core/random.hpp>
#include <infolith/detail/numeric/values.hpp>

namespace infolith {
namespace detail {

using ValuesView = Eigen::Ref<const Eigen::VectorXd>;

/// Catoni's mean with the paper's alpha and the sample variance.
[[nodiscard]] INFOLITH_ENGINE double paper_catoni_mean(const Eigen::ArrayXd& terms);

[[nodiscard]] INFOLITH_ENGINE double catoni_root_of(const ValuesView& values, double alpha);
[[nodiscard]] INFOLITH_ENGINE double catoni_root_of(const ValuesView& values,
                                                    const ValuesView& weights, double alpha);

}  // namespace detail

/// Catoni's estimate of a mean: the one root m of sum psi(alpha (value - m)) = 0.
/// `values` is any contiguous range or Eigen vector.
/// @throws std::invalid_argument if there are no values, one is not finite, or alpha <= 0.
template <detail::Values Values>
[[nodiscard]] double catoni_root(const Values& values, double alpha) {
  const detail::Checks check{"catoni_root"};
  check.positive("alpha", alpha);
  return detail::catoni_root_of(detail::as_vector(check, "values", values), alpha);
}

/// The root of sum weight psi(alpha (value - m)) = 0.
/// @throws std::invalid_argument also unless each value has a finite weight >= 0, not all 0.
template <detail::Values Values, detail::Values Weights>
[[nodiscard]] double catoni_root(const Values& values, const Weights& weights, double alpha) {
  const detail::Checks check{"catoni_root"};
  check.positive("alpha", alpha);
  return detail::catoni_root_of(detail::as_vector(check, "values", values),
                                detail::as_vector(check, "weights", weights), alpha);
}

}  // namespace infolith

#ifndef INFOLITH_SEPARATE_COMPILATION
#include <infolith/detail/robust/catoni_root.ipp>
#endif
