#pragma once

#include <infolith/detail/numeric/partial_cholesky.hpp>
#include <infolith/detail/numeric/values.hpp>
#include <infolith/detail/selection/state.hpp>

namespace infolith {
namespace detail {

/// An objective whose gain is a function of the item's next Cholesky pivot.
template <double (*gain_at)(double remaining, double ridge)>
class PivotObjective {
 public:
  [[nodiscard]] bool submodular() const { return true; }
  [[nodiscard]] Index item_count() const { return cholesky_.size(); }
  [[nodiscard]] double value() const { return value_; }
  [[nodiscard]] double gain(Index item) const {
    const double remaining = cholesky_.remaining(item);
    return gain_at(remaining, cholesky_.ridge(item));
  }
  [[nodiscard]] double group_gain(Items items) const { return group(items).value_; }

  void add(Index item) {
    const double gained = gain(item);
    const double margin = item_margin(item);
    cholesky_.eliminate(item);
    value_ += gained;
    margin_ += margin;
  }

  /// How far the true value, or the true gain of some items, may lie above the computed one.
  friend double lost_to_rounding(const PivotObjective& objective) { return objective.margin_; }
  friend double lost_to_rounding(const PivotObjective& objective, Items items) {
    if (!objective.cholesky_.may_cancel()) {
      return 0;
    }
    return items.size() == 1 ? objective.item_margin(items[0]) : objective.group(items).margin_;
  }

 protected:
  explicit PivotObjective(SelectedCholesky cholesky) : cholesky_(std::move(cholesky)) {}

 private:
  /// A remaining diagonal that counts as 0 may be as large as its doubt, and be off by as much
  /// again.
  [[nodiscard]] double item_margin(Index item) const {
    const double remaining = cholesky_.remaining(item);
    const double doubt = 2 * cholesky_.doubt(item);
    const double ridge = cholesky_.ridge(item);
    const bool negligible = !cholesky_.may_cancel() || doubt <= 1e-10 * (remaining + ridge);
    return negligible ? 0 : gain_at(remaining + doubt, ridge) - gain_at(remaining, ridge);
  }

  [[nodiscard]] PivotObjective group(Items items) const {
    PivotObjective result(cholesky_.restricted(items));
    for (Index member = 0; member < result.item_count(); ++member) {
      result.add(member);
    }
    return result;
  }

  SelectedCholesky cholesky_;
  double value_ = 0;
  double margin_ = 0;
};

inline double log_pivot(double remaining, double ridge) { return std::log(remaining + ridge); }

/// The ratio overflows long before its logarithm does.
inline double pivot_information(double remaining, double ridge) {
  const double ratio = remaining / ridge;
  return ratio < infinity ? 0.5 * std::log1p(ratio) : (std::log(remaining) - std::log(ridge)) / 2;
}

}  // namespace detail

struct LogDeterminantOptions {
  double ridge = 1;  ///< Added to the diagonal. From 1 up, the objective is monotone.
};

/// The objective log det(K + ridge I) on the chosen rows and columns of a positive semidefinite
/// kernel K, which rewards diverse items. It is submodular. A stored matrix is referred to, so it
/// must outlive the objective; a temporary is kept. Entries are checked as they are read.
class LogDeterminant : public detail::PivotObjective<detail::log_pivot> {
 public:
  /// @throws std::invalid_argument unless `kernel` is square and the ridge is at least 0.
  template <detail::EigenDense Matrix>
  // NOLINTNEXTLINE(bugprone-forwarding-reference-overload): the concept rules out a copy
  explicit LogDeterminant(Matrix&& kernel, const LogDeterminantOptions& options = {})
      : LogDeterminant(detail::source_of_matrix(
                           checks, "kernel", detail::strided_matrix(std::forward<Matrix>(kernel))),
                       options) {}

  /// The kernel F F' of a matrix F with a row for each item. The kernel is never formed.
  template <detail::EigenDense Matrix>
  [[nodiscard]] static LogDeterminant from_factor(Matrix&& factor,
                                                  const LogDeterminantOptions& options = {}) {
    return {detail::source_of_factor(detail::strided_matrix(std::forward<Matrix>(factor))),
            options};
  }

  [[nodiscard]] bool monotone() const { return monotone_; }

 private:
  static constexpr detail::Checks checks{"LogDeterminant"};

  LogDeterminant(const detail::SymmetricSource& kernel, const LogDeterminantOptions& options)
      : PivotObjective(
            {checks, "kernel", kernel, Eigen::VectorXd::Constant(kernel.size, options.ridge)}),
        monotone_(options.ridge >= 1) {
    checks.non_negative("ridge", options.ridge);
  }

  bool monotone_;
};

/// The objective "nats that the chosen sensors' readings give about a Gaussian field", where each
/// reading adds independent Gaussian noise. It is monotone and submodular. Matrices are held and
/// checked as in `LogDeterminant`.
class GaussianSensorInformation : public detail::PivotObjective<detail::pivot_information> {
 public:
  /// `covariance` is that of the noiseless readings. `noise` is one standard deviation for all
  /// sensors, or a vector with one for each.
  /// @throws std::invalid_argument unless `covariance` is square and the noise is positive.
  template <detail::EigenDense Matrix, class Noise>
  GaussianSensorInformation(Matrix&& covariance, const Noise& noise)
      : PivotObjective(factorise(
            detail::source_of_matrix(checks, "covariance",
                                     detail::strided_matrix(std::forward<Matrix>(covariance))),
            noise)) {}

  /// Sensors that read F z for a standard normal z; F has a row for each sensor. For readings A x
  /// of a latent with covariance L L', pass A L. The covariance F F' is never formed.
  template <detail::EigenDense Matrix, class Noise>
  [[nodiscard]] static GaussianSensorInformation from_factor(Matrix&& factor, const Noise& noise) {
    return GaussianSensorInformation(factorise(
        detail::source_of_factor(detail::strided_matrix(std::forward<Matrix>(factor))), noise));
  }

  [[nodiscard]] bool monotone() const { return true; }

 private:
  static constexpr detail::Checks checks{"GaussianSensorInformation"};

  explicit GaussianSensorInformation(detail::SelectedCholesky cholesky)
      : PivotObjective(std::move(cholesky)) {}

  template <class Noise>
  [[nodiscard]] static detail::SelectedCholesky factorise(const detail::SymmetricSource& source,
                                                          const Noise& noise) {
    Eigen::VectorXd deviations;
    if constexpr (detail::Arithmetic<Noise>) {
      deviations.setConstant(source.size, static_cast<double>(noise));
    } else {
      deviations = detail::as_vector(checks, "noise", noise);
    }
    checks.size("noise", deviations.size(), source.size);
    for (const double deviation : deviations) {
      checks.positive("noise", deviation);
      checks.positive("the square of noise", deviation * deviation);
    }
    return {checks, "covariance", source, deviations.cwiseAbs2()};
  }
};

}  // namespace infolith
