#pragma once

#include <cmath>

#include <infolith/detail/numeric/contiguous.hpp>

namespace infolith::detail {

/// No pivot is allowed below this share of its diagonal entry, where rounding would decide its
/// sign.
inline constexpr double least_pivot = 1e-13;

/// The factor L of a matrix A = L Lᵀ that gains and loses one row and column at a time.
class Cholesky {
 public:
  using Vector = Eigen::VectorXd;
  using Matrix = Columns;

  Cholesky() = default;

  explicit Cholesky(const Matrix& matrix) {
    for (Index column = 0; column < matrix.cols(); ++column) {
      append(matrix.col(column).head(column + 1));
    }
  }

  [[nodiscard]] Index size() const { return std::ssize(rows_); }
  [[nodiscard]] const Vector& row(Index index) const { return at(rows_, index); }
  [[nodiscard]] double log_pivot(Index index) const { return 2 * std::log(row(index)(index)); }

  [[nodiscard]] double log_determinant() const {
    double sum = 0;
    for (Index index = 0; index < size(); ++index) {
      sum += log_pivot(index);
    }
    return sum;
  }

  /// Adds a last row of A, given up to its diagonal. Returns the pivot as it was before flooring.
  double append(Vector entries) {
    const Index last = size();
    solve_lower(entries);
    const double pivot = entries(last) - sum_of_squares(entries.head(last));
    // A negative pivot shows how large the rounding is, and a smaller one would amplify it.
    entries(last) = std::sqrt(std::max({pivot, -16 * pivot, least_pivot * entries(last)}));
    rows_.push_back(std::move(entries));
    return pivot;
  }

  /// Takes a row and column out of A. Givens rotations make the factor triangular again.
  void remove(Index index) {
    rows_.erase(rows_.begin() + index);
    for (Index column = index; column < size(); ++column) {
      Vector& top = at(rows_, column);
      const double length = std::hypot(top(column), top(column + 1));
      const double cosine = top(column) / length;
      const double sine = top(column + 1) / length;
      for (Index below = column; below < size(); ++below) {
        Vector& entries = at(rows_, below);
        const double left = entries(column);
        entries(column) = cosine * left + sine * entries(column + 1);
        entries(column + 1) = cosine * entries(column + 1) - sine * left;
      }
      top.conservativeResize(column + 1);
    }
  }

  /// Multiplies the first `size()` values by L⁻¹.
  void solve_lower(Eigen::Ref<Vector> values) const {
    for (Index index = 0; index < size(); ++index) {
      const Vector& entries = row(index);
      values(index) =
          (values(index) - dot(entries.head(index), values.head(index))) / entries(index);
    }
  }

  /// The same for each column.
  [[nodiscard]] Matrix whitened(Matrix sides) const {
    for (Index side = 0; side < sides.cols(); ++side) {
      solve_lower(sides.col(side));
    }
    return sides;
  }

  /// Multiplies the values by L⁻ᵀ, of the leading block that has their size.
  void solve_upper(Eigen::Ref<Vector> values) const {
    for (Index index = values.size() - 1; index >= 0; --index) {
      values(index) /= row(index)(index);
      add_scaled(values.head(index), -values(index), row(index).head(index));
    }
  }

  /// One column of A⁻¹.
  [[nodiscard]] Vector inverse_column(Index index) const {
    Vector column = Vector::Zero(size());
    column(index) = 1;
    solve_lower(column);
    solve_upper(column);
    return column;
  }

  [[nodiscard]] Matrix inverse() const {
    Matrix result(size(), size());
    for (Index column = 0; column < size(); ++column) {
      result.col(column) = inverse_column(column);
      for (Index above = 0; above < column; ++above) {
        result(column, above) = result(above, column);
      }
    }
    return result;
  }

 private:
  std::vector<Vector> rows_;
};

}  // namespace infolith::detail
