#pragma once

#include <infolith/detail/projection/gaussian_form.hpp>
#include <infolith/model/multivariate_normal.hpp>
#include <infolith/projection/result.hpp>

namespace infolith {

namespace detail {

/// A Gaussian over all coordinates, of which only `free` vary. `form` is null if none does.
struct GaussianParts {
  Eigen::VectorXd mean;
  std::vector<Index> free;
  SharedForm form;

  [[nodiscard]] INFOLITH_ENGINE Eigen::VectorXd covariance_times(const Eigen::VectorXd& x) const;
  /// Each coordinate's position in `free`, or -1.
  [[nodiscard]] Indices positions() const { return positions_in(free, mean.size()); }
};

}  // namespace detail

/// A multivariate normal that projections keep normal. Conditioning holds coordinates at their
/// values instead of removing them, so indices keep their meaning. It is a prior over
/// `Eigen::VectorXd`, and cheap to copy.
class Gaussian {
 public:
  /// @throws std::invalid_argument unless the matrix is positive definite and fits the vector.
  template <detail::Values Mean = std::vector<double>, class Derived>
  [[nodiscard]] static Gaussian from_covariance(const Mean& mean,
                                                const Eigen::MatrixBase<Derived>& covariance) {
    Gaussian result =
        with_mean(detail::as_vector(check, "mean", mean), covariance.rows(), covariance.cols());
    result.parts_.form = detail::covariance_form(
        check, detail::checked_symmetric(check, "the covariance", covariance));
    return result;
  }

  /// The precision is dense or sparse; a sparse one is never made dense.
  template <detail::Values Mean = std::vector<double>, class Derived>
  [[nodiscard]] static Gaussian from_precision(const Mean& mean,
                                               const Eigen::EigenBase<Derived>& precision) {
    Gaussian result =
        with_mean(detail::as_vector(check, "mean", mean), precision.rows(), precision.cols());
    result.parts_.form = detail::precision_form(
        check, detail::checked_symmetric(check, "the precision", precision.derived()));
    return result;
  }

  /// From the precision times the mean, which is how a linear model's posterior comes.
  template <detail::Values Shift = std::vector<double>, class Derived>
  [[nodiscard]] static Gaussian from_natural(const Shift& precision_times_mean,
                                             const Eigen::EigenBase<Derived>& precision) {
    Gaussian result = from_precision(precision_times_mean, precision);
    result.parts_.mean = result.parts_.covariance_times(result.parts_.mean);
    return result;
  }

  template <std::same_as<MultivariateNormal> Normal>
  explicit Gaussian(const Normal& normal)
      : Gaussian(from_covariance(normal.mean(), normal.normal_covariance())) {}

  [[nodiscard]] Index dimension() const { return parts_.mean.size(); }
  [[nodiscard]] const Eigen::VectorXd& mean() const { return parts_.mean; }
  /// The coordinates that vary, ascending.
  [[nodiscard]] const std::vector<Index>& free_coordinates() const { return parts_.free; }

  /// The dense covariance of the listed coordinates. Those that are held have 0.
  [[nodiscard]] INFOLITH_ENGINE Eigen::MatrixXd covariance(
      const std::vector<Index>& coordinates) const;
  [[nodiscard]] Eigen::MatrixXd covariance() const {
    return covariance(detail::indices_of({0, dimension()}));
  }

  [[nodiscard]] INFOLITH_ENGINE Eigen::VectorXd sample(Rng& rng) const;

  /// Over the free coordinates; -infinity if a held one is not at its value.
  [[nodiscard]] INFOLITH_ENGINE double log_density(const Eigen::VectorXd& x) const;

 private:
  friend struct detail::PartsAccess;
  static constexpr detail::Checks check{"Gaussian"};

  explicit Gaussian(detail::GaussianParts parts) : parts_(std::move(parts)) {}

  [[nodiscard]] INFOLITH_ENGINE static Gaussian with_mean(const Eigen::VectorXd& mean, Index rows,
                                                          Index columns);

  detail::GaussianParts parts_;
};

/// KL(q || p) in nats. It is +infinity unless they hold the same coordinates at the same values.
[[nodiscard]] INFOLITH_ENGINE double kl_divergence(const Gaussian& q, const Gaussian& p);

namespace detail {

[[nodiscard]] INFOLITH_ENGINE Projection<Gaussian> fix_coordinates(const Checks& check,
                                                                   const Gaussian& p,
                                                                   const FixedCoordinates& fixed);

}  // namespace detail
}  // namespace infolith

#ifndef INFOLITH_SEPARATE_COMPILATION
#include <infolith/detail/projection/gaussian.ipp>
#endif
