#pragma once

// Zheng, Pacheco and Fisher (2018), Prop. 4.

#include <algorithm>
#include <cmath>

#include <boost/math/quadrature/gauss.hpp>

#include <infolith/detail/numeric/normal.hpp>
#include <infolith/detail/numeric/values.hpp>

namespace infolith {
namespace detail {

/// Independent normal variables, some of which may have no spread.
template <class Real = double>
class IndependentNormals {
  static constexpr double reach = 8;  // standard deviations that hold all but 1e-15

 public:
  /// Means are kept relative to that of `index`, which the results are about.
  IndependentNormals(const Eigen::ArrayXd& means, Eigen::ArrayXd deviations, Index index)
      : means_(means - means[index]),
        deviations_(std::move(deviations)),
        index_(index),
        floor_((means_ - reach * deviations_).maxCoeff()) {}

  [[nodiscard]] double probability_largest() const {
    const double own = deviations_[index_];
    if (own == 0) {
      const auto ties = static_cast<double>((deviations_ == 0 && means_ == 0).count());
      return floor_ > 0 ? 0 : all_below(0, index_) / ties;
    }
    const auto density = [&](Real t) {
      return std::exp(-0.5 * (t / own) * (t / own) - 0.5 * log_two_pi) / own * all_below(t, index_);
    };
    return std::min(1.0, integrate(density, reach * own, own));
  }

  /// The mean of the greatest variable, less that of the one at `index`.
  [[nodiscard]] double expected_shortfall() const {
    const auto exceeds = [&](Real t) { return 1 - all_below(t, -1); };
    const double ceiling = (means_ + reach * deviations_).maxCoeff();
    return std::max(0.0, floor_ + integrate(exceeds, ceiling, deviations_.maxCoeff()));
  }

 private:
  /// For t at or above the floor.
  [[nodiscard]] double all_below(double t, Index except) const {
    double product = 1;
    for (Index k = 0; k < means_.size() && product > 1e-16; ++k) {
      if (k != except && t < means_[k] + reach * deviations_[k]) {
        product *= normal_cdf((t - means_[k]) / deviations_[k]);
      }
    }
    return product > 1e-16 ? product : 0;
  }

  /// Any variable that matters makes its step within 16 of its deviations above the floor, so
  /// panels that widen geometrically from there resolve them all.
  template <class Integrand>
  [[nodiscard]] double integrate(const Integrand& integrand, double end, double widest) const {
    const auto matters = means_ + reach * deviations_ > floor_;
    const double narrowest =
        std::max(matters.select(deviations_, widest).minCoeff(), 1e-13 * widest);
    double sum = 0;
    for (double begin = floor_; begin < end;) {
      const double width = 2 * std::min(std::max((begin - floor_) / reach, narrowest), widest);
      const double next = std::min(std::max(begin + width, std::nextafter(begin, end)), end);
      sum += boost::math::quadrature::gauss<Real, 10>::integrate(integrand, begin, next);
      begin = next;
    }
    return sum;
  }

  Eigen::ArrayXd means_;
  Eigen::ArrayXd deviations_;
  Index index_;
  double floor_;  // the greatest variable is surely above it
};

}  // namespace detail

/// The probability that, of independent normal estimates, the one at `index` is the largest. Exact
/// ties share it. For estimates on common random numbers, use `best_action`'s `probability_best`.
/// @throws std::invalid_argument unless the lists are finite and of one length, with errors >= 0.
template <detail::Values Means, detail::Values Errors>
[[nodiscard]] double probability_largest(const Means& means, const Errors& standard_errors,
                                         Index index) {
  const detail::Checks check{"probability_largest"};
  const Eigen::ArrayXd centres = detail::as_vector(check, "means", means).array();
  const Eigen::ArrayXd errors =
      detail::as_vector(check, "standard_errors", standard_errors).array();
  check.size("standard_errors", errors.size(), centres.size());
  check.index("index", index, centres.size());
  check.all_finite("means", centres);
  for (const double error : errors) {
    check.non_negative("every standard error", error);
  }
  const double unit = std::max({centres.abs().maxCoeff(), errors.maxCoeff(), 1e-300});
  const double scale = std::exp2(-std::ceil(std::log2(unit)));  // exact, and nothing overflows
  return detail::IndependentNormals<>(scale * centres, scale * errors, index).probability_largest();
}

}  // namespace infolith
