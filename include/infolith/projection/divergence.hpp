#pragma once

// KL(q || p) in nats, where it has a closed form. It is +infinity where q has mass and p has none.

#include <infolith/detail/model/boost_distribution.hpp>
#include <infolith/projection/finite.hpp>
#include <infolith/projection/gaussian.hpp>

namespace infolith {
namespace detail {

[[nodiscard]] inline double relative_entropy_term(double q, double p) {
  return q > 0 ? q * (std::log(q) - std::log(p)) : 0;
}

[[nodiscard]] inline double normal_divergence(double shift, double q_deviation,
                                              double p_deviation) {
  const double ratio = q_deviation / p_deviation;
  return 0.5 * (std::pow(shift / p_deviation, 2) + ratio * ratio - 1) - std::log(ratio);
}

template <class Q, class P>
void check_same_points(const Checks& check, const Q& q, const P& p) {
  if constexpr (std::same_as<Q, ProbabilityTable> && std::same_as<P, ProbabilityTable>) {
    check.that(q.shape() == p.shape(), "the tables must have one shape");
  } else if constexpr (std::equality_comparable<LatentOf<Q>>) {
    const auto& points = p.points();
    for_each_possible(q, [&](Index position, const auto& point) {
      const auto& other = std::begin(points)[position];
      bool same_size = true;
      if constexpr (EigenDense<LatentOf<Q>>) {
        same_size = point.rows() == other.rows() && point.cols() == other.cols();
      }
      check.that(same_size && point == other, "q and p must list the same points, but differ at ",
                 position);
    });
  }
}

}  // namespace detail

/// For two tables of one shape, or two weightings of one list of points, such as a projection and
/// its source.
/// @throws std::invalid_argument if the points differ.
template <FiniteDistribution Q, FiniteDistribution P>
[[nodiscard]] double kl_divergence(const Q& q, const P& p) {
  const detail::Checks check{"kl_divergence"};
  const Eigen::VectorXd& of_q = q.weights();
  const Eigen::VectorXd& of_p = p.weights();
  check.size("the weights of q", of_q.size(), of_p.size());
  detail::check_same_points(check, q, p);
  double sum = 0;
  for (Index i = 0; i < of_q.size(); ++i) {
    sum += detail::relative_entropy_term(of_q[i], of_p[i]);
  }
  return std::max(sum, 0.0);
}

/// For two Boost.Math distributions of one family: normal, lognormal, exponential, gamma, beta,
/// uniform, Bernoulli or Poisson.
template <detail::BoostDistribution D>
[[nodiscard]] double kl_divergence(const D& q, const D& p) {
  namespace bm = boost::math;
  using detail::is_family;
  using detail::log_gamma;
  using detail::relative_entropy_term;
  if constexpr (is_family<D, bm::normal_distribution>) {
    return detail::normal_divergence(q.mean() - p.mean(), q.scale(), p.scale());
  } else if constexpr (is_family<D, bm::lognormal_distribution>) {
    return detail::normal_divergence(q.location() - p.location(), q.scale(), p.scale());
  } else if constexpr (is_family<D, bm::exponential_distribution>) {
    return std::log(q.lambda() / p.lambda()) + p.lambda() / q.lambda() - 1;
  } else if constexpr (is_family<D, bm::gamma_distribution>) {
    const double ratio = q.scale() / p.scale();
    return (q.shape() - p.shape()) * detail::digamma(q.shape()) - log_gamma(q.shape()) +
           log_gamma(p.shape()) - p.shape() * std::log(ratio) + q.shape() * (ratio - 1);
  } else if constexpr (is_family<D, bm::beta_distribution>) {
    const auto term = [](auto of_q, auto of_p) {
      return log_gamma(of_p) - log_gamma(of_q) + (of_q - of_p) * detail::digamma(of_q);
    };
    return term(q.alpha(), p.alpha()) + term(q.beta(), p.beta()) -
           term(q.alpha() + q.beta(), p.alpha() + p.beta());
  } else if constexpr (is_family<D, bm::uniform_distribution>) {
    const bool inside = p.lower() <= q.lower() && q.upper() <= p.upper();
    return inside ? std::log((p.upper() - p.lower()) / (q.upper() - q.lower())) : detail::infinity;
  } else if constexpr (is_family<D, bm::bernoulli_distribution>) {
    return relative_entropy_term(q.success_fraction(), p.success_fraction()) +
           relative_entropy_term(1 - q.success_fraction(), 1 - p.success_fraction());
  } else {
    static_assert(is_family<D, bm::poisson_distribution>,
                  "infolith: kl_divergence has no closed form for this family");
    return relative_entropy_term(q.mean(), p.mean()) + p.mean() - q.mean();
  }
}

/// For two products of such distributions, given as the lists of their factors.
template <detail::BoostDistribution D>
[[nodiscard]] double kl_divergence(const std::vector<D>& q, const std::vector<D>& p) {
  detail::Checks{"kl_divergence"}.size("q", std::ssize(q), std::ssize(p));
  double sum = 0;
  for (std::size_t j = 0; j < q.size(); ++j) {
    sum += kl_divergence(q[j], p[j]);
  }
  return sum;
}

}  // namespace infolith
