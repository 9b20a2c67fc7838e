#pragma once

#include <algorithm>
#include <cmath>
#include <initializer_list>
#include <limits>

#include <infolith/model/prior.hpp>

namespace infolith {

/// A prior over positive shares that sum to 1, whose means are in proportion to the concentrations.
/// Its latent is an Eigen vector of their size. Its density is one over all shares but the last.
template <int Size = Eigen::Dynamic>
class Dirichlet {
 public:
  using Shares = Eigen::Vector<double, Size>;

  /// @throws std::invalid_argument unless there are two or more, all positive and finite.
  template <detail::Values Values>
  explicit Dirichlet(const Values& concentrations) {
    const auto given = detail::as_vector(check, "concentrations", concentrations);
    check.at_least("the number of concentrations", given.size(), 2);
    check.size("concentrations", given.size(), Size == Eigen::Dynamic ? given.size() : Size);
    concentrations_ = given;
    for (const double concentration : concentrations_) {
      check.positive("every concentration", concentration);
      log_normaliser_ -= detail::log_gamma(concentration);
    }
    log_normaliser_ += detail::log_gamma(concentrations_.sum());
  }

  Dirichlet(std::initializer_list<double> concentrations)
      : Dirichlet(std::span(concentrations.begin(), concentrations.size())) {}

  /// In logarithms, since with small concentrations all the gamma variates may underflow.
  [[nodiscard]] Shares sample(Rng& rng) const {
    Shares shares = concentrations_;
    for (double& share : shares) {
      share = detail::log_gamma_draw(share, rng);
    }
    const double greatest = *std::max_element(shares.begin(), shares.end());
    for (double& share : shares) {
      share = std::exp(share - greatest);
    }
    const double total = shares.sum();
    for (double& share : shares) {
      share = std::max(share / total, std::numeric_limits<double>::min());
    }
    return shares;
  }

  [[nodiscard]] double log_density(const Shares& shares) const {
    constexpr double rounding = 1e-6;  // shares may have been typed, or held as floats
    check.size("the shares", shares.size(), concentrations_.size());
    if (std::abs(shares.sum() - 1) > rounding) {
      return -detail::infinity;
    }
    double sum = log_normaliser_;
    for (Index k = 0; k < shares.size(); ++k) {
      if (shares[k] <= 0) {
        return -detail::infinity;
      }
      sum += concentrations_[k] == 1 ? 0 : (concentrations_[k] - 1) * std::log(shares[k]);
    }
    return sum;
  }

 private:
  static constexpr detail::Checks check{"Dirichlet"};

  Shares concentrations_;
  double log_normaliser_ = 0;
};

template <detail::EigenDense Vector>
Dirichlet(const Vector&) -> Dirichlet<Vector::SizeAtCompileTime>;

}  // namespace infolith
