#pragma once

#include <boost/math/special_functions/digamma.hpp>

#include <infolith/projection/divergence.hpp>

namespace infolith {

INFOLITH_ENGINE double detail::digamma(double x) { return boost::math::digamma(x); }

INFOLITH_ENGINE double kl_divergence(const Gaussian& q, const Gaussian& p) {
  detail::Checks{"kl_divergence"}.size("the mean of q", q.dimension(), p.dimension());
  const detail::GaussianParts& from = detail::PartsAccess::of(q);
  const detail::GaussianParts& to = detail::PartsAccess::of(p);
  if (from.free != to.free) {
    return detail::infinity;
  }
  double sum = q.log_density(q.mean()) - p.log_density(q.mean());
  const Index size = from.form == to.form ? 0 : std::ssize(from.free);
  for (Index j = 0; j < size; ++j) {  // half of tr(precision of p x covariance of q - I)
    const Eigen::VectorXd column = from.form->covariance_times(Eigen::VectorXd::Unit(size, j));
    sum += 0.5 * (to.form->precision_times(column)[j] - 1);
  }
  return std::max(sum, 0.0);
}

}  // namespace infolith
