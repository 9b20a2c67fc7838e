#pragma once

#include <infolith/detail/regression/data/kernels.hpp>

namespace infolith::detail::regression {

/// Columns of equal length, wherever they are stored.
using ColumnList = std::vector<const double*>;

/// The log likelihood near some linear predictors η. Its second derivative is
/// -(diag(curvatures) - CᵀC), where C is 0 if the rows are independent.
struct Slope {
  double log_likelihood = 0;
  Vector gradient{};
  Vector curvatures{};
  std::function<Matrix(const ColumnList&)> coupling{};  ///< C times some columns, if it is not 0.

  /// The negative second derivative along each pair of `columns`.
  [[nodiscard]] Matrix information(const ColumnList& columns) const {
    const Index width = std::ssize(columns);
    Matrix sums = Matrix::Zero(width, width);
    if (coupling) {
      add_self_product(coupling(columns), sums, Executor::serial());
      sums *= -1;
    }
    const Vector roots = curvatures.cwiseSqrt();
    const Chunks bands{roots.size(), 504};
    Matrix block;
    for (Index index = 0; index < bands.count(); ++index) {
      const Chunk band = bands[index];
      block.resize(band.size, width);
      for (Index column = 0; column < width; ++column) {
        Vector::Map(&block(0, column), band.size) =
            Vector::Map(at(columns, column) + band.begin, band.size)
                .cwiseProduct(Vector::Map(&roots(band.begin), band.size));
      }
      add_self_product(block, sums, Executor::serial());
    }
    return sums;
  }
};

/// One kind of outcome with its observed values. A row's weight is how many times it counts.
class Outcome {
 public:
  virtual ~Outcome() = default;

  /// The log likelihood is measured from that of a perfect fit, so -2 times it is the deviance.
  [[nodiscard]] virtual Slope slope(const Vector& predictors, const Vector& weights) const = 0;

  /// The log likelihood of a perfect fit.
  [[nodiscard]] virtual double best_log_likelihood(const Vector& /*weights*/) const { return 0; }

  /// Whether the coupling does little more than centre the columns.
  [[nodiscard]] virtual bool is_nearly_diagonal() const { return true; }

  /// Values by which the rows are spread evenly over the folds. For counts they are log rates.
  [[nodiscard]] virtual Vector fold_keys() const = 0;

  /// How many observations, each with a residual of its own, a row of this weight stands for.
  [[nodiscard]] virtual double copies(double weight) const { return weight; }

  /// Where Newton's method starts the intercept.
  [[nodiscard]] virtual double first_intercept(const Vector& /*weights*/) const { return 0; }

  /// How many times more the outcomes vary than the likelihood says. `free_rows` are the rows less
  /// the parameters that were fitted.
  [[nodiscard]] virtual std::optional<double> dispersion(const Slope& /*slope*/,
                                                         const Vector& /*weights*/,
                                                         double /*free_rows*/) const {
    return {};
  }
};

/// `offsets`, or zeros.
[[nodiscard]] inline Vector checked_offsets(const Checks& check, const Vector& offsets,
                                            Index rows) {
  if (offsets.size() == 0) {
    return Vector::Zero(rows);
  }
  check.size("offsets", offsets.size(), rows);
  check.all_finite("offsets", offsets);
  return offsets;
}

}  // namespace infolith::detail::regression
