#pragma once

#include <span>

#include <infolith/core/random.hpp>
#include <infolith/detail/numeric/normal.hpp>
#include <infolith/detail/numeric/values.hpp>
#include <infolith/model/covariance.hpp>

namespace infolith {

/// A normal prior over `Eigen::VectorXd`.
class MultivariateNormal {
 public:
  /// @throws std::invalid_argument unless the covariance is positive definite and of mean's size.
  template <detail::Values Mean, class Derived>
  MultivariateNormal(const Mean& mean, const Eigen::MatrixBase<Derived>& covariance)
      : mean_(detail::as_vector(check, "mean", mean)),
        covariance_(covariance.template cast<double>()),
        factor_(detail::covariance_factor(check, covariance_)),
        diagonal_(detail::is_diagonal(factor_)) {
    check.size("mean", mean_.size(), factor_.rows());
    check.all_finite("mean", mean_);
    for (Index k = 0; k < mean_.size(); ++k) {
      log_normaliser_ -= std::log(factor_(k, k)) + 0.5 * detail::log_two_pi;
    }
  }

  [[nodiscard]] Eigen::VectorXd sample(Rng& rng) const {
    return from_standard(detail::normal_vector(mean_.size(), rng));
  }

  [[nodiscard]] double log_density(const Eigen::VectorXd& x) const {
    check.size("x", x.size(), mean_.size());
    double squares = 0;
    if (diagonal_) {
      for (Index k = 0; k < x.size(); ++k) {
        squares += std::pow((x[k] - mean_[k]) / factor_(k, k), 2);
      }
    } else {
      Eigen::VectorXd residual = x - mean_;
      detail::solve_lower(factor_, residual.data());
      squares =
          std::inner_product(residual.data(), residual.data() + x.size(), residual.data(), 0.0);
    }
    return log_normaliser_ - 0.5 * squares;
  }

  [[nodiscard]] Index uniform_count() const { return mean_.size(); }

  [[nodiscard]] Eigen::VectorXd from_uniforms(std::span<const double> uniforms) const {
    check.size("uniforms", std::ssize(uniforms), mean_.size());
    Eigen::VectorXd standard(mean_.size());
    std::transform(uniforms.begin(), uniforms.end(), standard.data(), detail::normal_quantile);
    return from_standard(std::move(standard));
  }

  [[nodiscard]] const Eigen::VectorXd& mean() const { return mean_; }
  [[nodiscard]] const Eigen::MatrixXd& normal_covariance() const { return covariance_; }

 private:
  static constexpr detail::Checks check{"MultivariateNormal"};

  /// mean + L z, from the last column back so that z's storage serves for the result.
  [[nodiscard]] Eigen::VectorXd from_standard(Eigen::VectorXd z) const {
    for (Index k = z.size() - 1; k >= 0; --k) {
      const double standard = z[k];
      z[k] = mean_[k] + factor_(k, k) * standard;
      for (Index below = k + 1; !diagonal_ && below < z.size(); ++below) {
        z[below] += factor_(below, k) * standard;
      }
    }
    return z;
  }

  Eigen::VectorXd mean_;
  Eigen::MatrixXd covariance_;
  detail::Columns factor_;
  bool diagonal_;
  double log_normaliser_ = 0;
};

}  // namespace infolith
