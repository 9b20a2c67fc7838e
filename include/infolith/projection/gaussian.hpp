#pragma once

#include <numeric>
#include <vector>

#include <infolith/detail/projection/gaussian_forms.hpp>
#include <infolith/model/multivariate_normal.hpp>
#include <infolith/projection/result.hpp>

namespace infolith {

class Gaussian;

namespace detail {

/// A Gaussian over all coordinates, of which only `free` vary. `form` is null if none does.
struct GaussianParts {
  Eigen::VectorXd mean;
  std::vector<Index> free;
  SharedForm form;

  [[nodiscard]] static const GaussianParts& of(const Gaussian& gaussian);
  [[nodiscard]] Gaussian assembled() &&;

  /// Each coordinate's position in `free`, or -1.
  [[nodiscard]] std::vector<Index> positions() const {
    std::vector<Index> result(to_size(mean.size()), -1);
    for (Index position = 0; position < std::ssize(free); ++position) {
      at(result, at(free, position)) = position;
    }
    return result;
  }

  [[nodiscard]] Eigen::VectorXd covariance_times(const Eigen::VectorXd& x) const {
    Eigen::VectorXd result = Eigen::VectorXd::Zero(mean.size());
    if (form) {
      result(free) = form->covariance_times(x(free));
    }
    return result;
  }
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
    Gaussian result = with_mean(detail::as_vector(check, "mean", mean), covariance);
    check.symmetric("the covariance", covariance.eval());
    result.parts_.form = std::make_shared<detail::CovarianceForm<detail::DoubleMatrixFor<Derived>>>(
        check, covariance.template cast<double>());
    return result;
  }

  /// The precision is dense or sparse; a sparse one is never made dense.
  template <detail::Values Mean = std::vector<double>, class Derived>
  [[nodiscard]] static Gaussian from_precision(const Mean& mean,
                                               const Eigen::EigenBase<Derived>& precision) {
    Gaussian result = with_mean(detail::as_vector(check, "mean", mean), precision);
    result.parts_.form = detail::precision_form(check, precision.derived());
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
  [[nodiscard]] Eigen::MatrixXd covariance(const std::vector<Index>& coordinates) const {
    std::ignore = detail::coordinate_mask(check, dimension(), coordinates);
    Eigen::MatrixXd result(std::ssize(coordinates), std::ssize(coordinates));
    for (Index k = 0; k < result.cols(); ++k) {
      const Index coordinate = detail::at(coordinates, k);
      result.col(k) =
          parts_.covariance_times(Eigen::VectorXd::Unit(dimension(), coordinate))(coordinates);
    }
    return result;
  }
  [[nodiscard]] Eigen::MatrixXd covariance() const { return covariance(all(dimension())); }

  [[nodiscard]] Eigen::VectorXd sample(Rng& rng) const {
    Eigen::VectorXd x = mean();
    if (parts_.form) {
      x(parts_.free) +=
          parts_.form->from_standard(detail::normal_vector(std::ssize(parts_.free), rng));
    }
    return x;
  }

  /// Over the free coordinates; -infinity if a held one is not at its value.
  [[nodiscard]] double log_density(const Eigen::VectorXd& x) const {
    check.size("x", x.size(), dimension());
    Eigen::VectorXd offset = x - mean();
    const Eigen::VectorXd varying = offset(parts_.free);
    offset(parts_.free).setZero();
    if (!offset.isZero(0)) {
      return -detail::infinity;
    }
    return parts_.form ? parts_.form->log_density(varying) : 0;
  }

 private:
  friend struct detail::GaussianParts;
  static constexpr detail::Checks check{"Gaussian"};

  explicit Gaussian(detail::GaussianParts parts) : parts_(std::move(parts)) {}

  [[nodiscard]] static std::vector<Index> all(Index count) {
    std::vector<Index> coordinates(detail::to_size(count));
    std::iota(coordinates.begin(), coordinates.end(), Index{0});
    return coordinates;
  }

  template <class Matrix>
  [[nodiscard]] static Gaussian with_mean(const Eigen::VectorXd& mean, const Matrix& matrix) {
    check.at_least("the size of mean", mean.size(), 1);
    check.all_finite("mean", mean);
    check.that(matrix.rows() == mean.size() && matrix.cols() == mean.size(), "the matrix must be ",
               mean.size(), " x ", mean.size(), ", but is ", matrix.rows(), " x ", matrix.cols());
    return Gaussian(detail::GaussianParts{mean, all(mean.size()), nullptr});
  }

  detail::GaussianParts parts_;
};

namespace detail {

inline const GaussianParts& GaussianParts::of(const Gaussian& gaussian) { return gaussian.parts_; }
inline Gaussian GaussianParts::assembled() && { return Gaussian(std::move(*this)); }

[[nodiscard]] inline Index coordinate_count(const Checks& /*check*/, const Gaussian& p) {
  return p.dimension();
}

[[nodiscard]] inline Projection<Gaussian> fix_coordinates(const Checks& check, const Gaussian& p,
                                                          const FixedCoordinates& fixed) {
  const GaussianParts& old = GaussianParts::of(p);
  const std::vector<Index> positions = old.positions();
  for (Index k = 0; k < fixed.values.size(); ++k) {
    const Index j = at(fixed.coordinates, k);
    check.that(at(positions, j) >= 0 || old.mean[j] == fixed.values[k], "coordinate ", j,
               " is already held at ", old.mean[j], ", so ", fixed.values[k], " is impossible");
  }
  GaussianParts parts{old.mean, {}, nullptr};
  parts.mean(fixed.coordinates) = fixed.values;
  const std::vector<bool> is_given = coordinate_mask(check, p.dimension(), fixed.coordinates);
  std::vector<Index> kept;
  std::vector<Index> given;
  for (const Index j : old.free) {
    (at(is_given, j) ? given : kept).push_back(at(positions, j));
    if (!at(is_given, j)) {
      parts.free.push_back(j);
    }
  }
  if (given.empty()) {
    return {p, 0};
  }
  const Eigen::VectorXd offset = parts.mean(old.free) - old.mean(old.free);
  if (kept.empty()) {
    return {std::move(parts).assembled(), -old.form->log_density(offset)};
  }
  const ConditionalForm conditional = old.form->given(check, kept, given, offset);
  parts.mean(parts.free) += conditional.shift;
  parts.form = conditional.form;
  return {std::move(parts).assembled(), -conditional.log_marginal};
}

}  // namespace detail
}  // namespace infolith
