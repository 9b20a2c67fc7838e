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
        factor_(detail::covariance_factor(check, covariance)),
        diagonal_(factor_.isDiagonal(0)) {
    check.size("mean", mean_.size(), factor_.rows());
    check.all_finite("mean", mean_);
    log_normaliser_ = -0.5 * detail::log_two_pi * static_cast<double>(mean_.size()) -
                      factor_.diagonal().array().log().sum();
  }

  [[nodiscard]] Eigen::VectorXd sample(Rng& rng) const {
    return from_standard(detail::normal_vector(mean_.size(), rng));
  }

  [[nodiscard]] double log_density(const Eigen::VectorXd& x) const {
    check.size("x", x.size(), mean_.size());
    if (diagonal_) {
      return log_normaliser_ - 0.5 * (x - mean_).cwiseQuotient(factor_.diagonal()).squaredNorm();
    }
    Eigen::VectorXd residual = x - mean_;
    detail::solve_lower(factor_, residual);
    return log_normaliser_ - 0.5 * residual.squaredNorm();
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

  /// mean + L z, from the last row up so that z's storage serves for the result.
  [[nodiscard]] Eigen::VectorXd from_standard(Eigen::VectorXd z) const {
    for (Index k = z.size() - 1; k >= 0; --k) {
      z[k] = mean_[k] +
             (diagonal_ ? factor_(k, k) * z[k] : factor_.row(k).head(k + 1).dot(z.head(k + 1)));
    }
    return z;
  }

  Eigen::VectorXd mean_;
  Eigen::MatrixXd covariance_;
  Eigen::MatrixXd factor_;
  bool diagonal_;
  double log_normaliser_ = 0;
};

}  // namespace infolith
