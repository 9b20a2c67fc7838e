#pragma once

// A normal distribution fitted to some of a cloud's columns.

#include <algorithm>
#include <cmath>
#include <vector>

#include <infolith/detail/numeric/contiguous.hpp>

namespace infolith::detail {

[[nodiscard]] inline double inner(const double* a, const double* b, Index size) {
  double sum = 0;
  for (Index k = 0; k < size; ++k) {
    sum += a[k] * b[k];
  }
  return sum;
}

/// A lower triangular matrix in blocks of rows, which makes a product with one vector fast.
class LowerBlocks {
 public:
  /// It reads only the lower triangle.
  explicit LowerBlocks(const Columns& matrix) : size_(matrix.rows()) {
    for (Index first = 0; first < size_; first += height) {
      for (Index column = 0; column < std::min(first + height, size_); ++column) {
        Block& block = blocks_.emplace_back(Block::Zero());
        for (Index row = std::max(first, column); row < std::min(first + height, size_); ++row) {
          block[row - first] = matrix(row, column);
        }
      }
    }
  }

  /// Writes the product to `out`, which must not overlap `values`.
  void times(const double* values, double* out) const {
    const Block* block = blocks_.data();
    for (Index first = 0; first < size_; first += height) {
      const Index last = std::min(first + height, size_);
      Block sum = Block::Zero();
      for (Index column = 0; column < last; ++column) {
        sum += *block++ * values[column];
      }
      for (Index row = 0; row < height; ++row) {
        if (first + row < last) {
          out[first + row] = sum[row];
        }
      }
    }
  }

 private:
  static constexpr Index height = 8;
  using Block = Eigen::Array<double, height, 1>;

  Index size_;
  std::vector<Block> blocks_;
};

/// The mean of some columns, and the lower triangle of their covariance.
struct CellMoments {
  CellMoments(const Columns& points, IndexSpan members)
      : count(static_cast<double>(members.size())),
        mean(to_size(points.rows())),
        covariance(Columns::Zero(points.rows(), points.rows())) {
    Columns offsets(std::ssize(members), points.rows());
    for (Index j = 0; j < points.rows(); ++j) {
      double sum = 0;
      for (Index k = 0; k < offsets.rows(); ++k) {
        sum += offsets(k, j) = points(j, at(members, k));
      }
      at(mean, j) = sum /= count;
      for (Index k = 0; k < offsets.rows(); ++k) {
        offsets(k, j) -= sum;
      }
      for (Index k = 0; k <= j; ++k) {
        covariance(j, k) = dot(offsets.col(j), offsets.col(k)) / count;
      }
    }
  }

  double count;
  std::vector<double> mean;
  Columns covariance;
};

/// A covariance by its Cholesky factor L.
class CellShape {
 public:
  /// The covariance is multiplied by `inflation`, and its correlations by 1 - `shrinkage`.
  explicit CellShape(Columns covariance, double inflation = 1, double shrinkage = 0)
      : factor_(factored(std::move(covariance), inflation, shrinkage)),
        forward_(factor_),
        backward_(inverse()) {}

  [[nodiscard]] Index size() const { return factor_.rows(); }
  /// False if the points spanned too few dimensions, so that the factor is partly made up.
  [[nodiscard]] bool is_regular() const { return regular_; }
  /// log det L.
  [[nodiscard]] double log_volume() const { return log_volume_; }

  /// Writes L times `white`.
  void colour(const double* white, double* out) const { forward_.times(white, out); }

  /// Writes L⁻¹ (point - mean) to the start of `work`, and returns its squared length.
  double whiten(const double* point, const std::vector<double>& mean,
                std::vector<double>& work) const {
    work.resize(2 * mean.size());
    double* offset = work.data() + size();
    for (Index k = 0; k < size(); ++k) {
      offset[k] = point[k] - at(mean, k);
    }
    backward_.times(offset, work.data());
    return inner(work.data(), work.data(), size());
  }

  /// Multiplies by L⁻ᵀ, which turns a direction among whitened points into one among the points.
  void unwhiten_direction(double* values) const {
    for (Index j = size() - 1; j >= 0; --j) {
      const double* below = &factor_(j, j) + 1;
      values[j] = (values[j] - inner(below, values + j + 1, size() - j - 1)) / factor_(j, j);
    }
  }

 private:
  [[nodiscard]] Columns factored(Columns matrix, double inflation, double shrinkage) {
    constexpr double least_share = 1e-14;  // of a variance; below it rounding decides a pivot
    for (Index j = 0; j < matrix.rows(); ++j) {
      double* column = &matrix(0, j);
      const double variance = column[j] *= inflation;
      for (Index k = j + 1; k < matrix.rows(); ++k) {
        column[k] *= inflation * (1 - shrinkage);
      }
      for (Index earlier = 0; earlier < j; ++earlier) {
        for (Index k = j; k < matrix.rows(); ++k) {
          column[k] -= matrix(j, earlier) * matrix(k, earlier);
        }
      }
      if (!(column[j] > least_share * variance)) {
        std::fill(column + j, column + matrix.rows(), 0.0);
        column[j] = variance > 0 ? least_share * variance : 1;
        regular_ = false;
      }
      const double root = std::sqrt(column[j]);
      for (Index k = j; k < matrix.rows(); ++k) {
        column[k] /= root;
      }
      log_volume_ += std::log(root);
    }
    return matrix;
  }

  [[nodiscard]] Columns inverse() const {
    Columns result = Columns::Zero(size(), size());
    for (Index side = 0; side < size(); ++side) {
      double* column = &result(0, side);
      column[side] = 1;
      for (Index j = side; j < size(); ++j) {
        const double value = column[j] /= factor_(j, j);
        for (Index k = j + 1; k < size(); ++k) {
          column[k] -= value * factor_(k, j);
        }
      }
    }
    return result;
  }

  double log_volume_ = 0;
  bool regular_ = true;
  Columns factor_;
  LowerBlocks forward_;
  LowerBlocks backward_;
};

}  // namespace infolith::detail
