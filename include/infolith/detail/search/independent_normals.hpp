#pragma once

// Zheng, Pacheco and Fisher (2018), Prop. 4.

#include <algorithm>
#include <cmath>
#include <functional>

#include <infolith/detail/numeric/normal.hpp>

namespace infolith::detail {

/// Independent normal variables, some of which may have no spread.
class IndependentNormals {
  static constexpr double reach = 8;  // standard deviations that hold all but 1e-15
  /// The positive nodes of the ten-point rule, with their weights. Boost's header is slow to parse.
  static constexpr double gauss_legendre[5][2] = {{0.14887433898163121, 0.29552422471475287},
                                                  {0.43339539412924719, 0.26926671930999636},
                                                  {0.67940956829902441, 0.21908636251598204},
                                                  {0.86506336668898451, 0.14945134915058059},
                                                  {0.97390652851717172, 0.06667134430868814}};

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
    const auto density = [&](double t) {
      return std::exp(-0.5 * (t / own) * (t / own) - 0.5 * log_two_pi) / own * all_below(t, index_);
    };
    return std::min(1.0, integrate(density, reach * own, own));
  }

  /// The mean of the greatest variable, less that of the one at `index`.
  [[nodiscard]] double expected_shortfall() const {
    const auto exceeds = [&](double t) { return 1 - all_below(t, -1); };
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
  [[nodiscard]] double integrate(const std::function<double(double)>& integrand, double end,
                                 double widest) const {
    double narrowest = widest;
    for (Index k = 0; k < means_.size(); ++k) {
      if (means_[k] + reach * deviations_[k] > floor_) {
        narrowest = std::clamp(deviations_[k], std::min(1e-13 * widest, narrowest), narrowest);
      }
    }
    double sum = 0;
    for (double begin = floor_; begin < end;) {
      const double width = 2 * std::min(std::max((begin - floor_) / reach, narrowest), widest);
      const double next = std::min(std::max(begin + width, std::nextafter(begin, end)), end);
      const double half = (next - begin) / 2;
      for (const auto& [node, weight] : gauss_legendre) {
        sum += half * weight *
               (integrand(begin + half * (1 - node)) + integrand(begin + half * (1 + node)));
      }
      begin = next;
    }
    return sum;
  }

  Eigen::ArrayXd means_;
  Eigen::ArrayXd deviations_;
  Index index_;
  double floor_;  // the greatest variable is surely above it
};

}  // namespace infolith::detail
