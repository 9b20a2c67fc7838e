#pragma once

// Combinations of statistics that keep apart what differs in size. Where one coordinate or one far
// point dominates several statistics, their covariance would lose everything else to rounding.

#include <algorithm>
#include <cmath>

#include <infolith/detail/numeric/contiguous.hpp>
#include <infolith/detail/numeric/filled.hpp>

namespace infolith::detail {

/// The least, the lower quartile and the greatest of the magnitudes that are not 0, if any.
struct Magnitudes {
  double least = 0;
  double quartile = 0;
  double greatest = 0;
};

[[nodiscard]] inline Magnitudes magnitudes_of(const Columns& matrix, Index column) {
  std::vector<double> sizes;
  for (Index row = 0; row < matrix.rows(); ++row) {
    if (matrix(row, column) != 0) {
      sizes.push_back(std::abs(matrix(row, column)));
    }
  }
  if (sizes.empty()) {
    return {};
  }
  const auto quartile = sizes.begin() + std::ssize(sizes) / 4;
  std::nth_element(sizes.begin(), quartile, sizes.end());
  return {*std::min_element(sizes.begin(), quartile + 1), *quartile,
          *std::max_element(quartile, sizes.end())};
}

/// Columns of terms, and the combination of the original columns that each is.
struct Combinations {
  Columns terms;
  Columns basis;

  /// Starts the basis, with each column of `terms` in its own unit.
  void divide_by(const Eigen::VectorXd& units) {
    basis = Columns::Identity(terms.cols(), terms.cols());
    for (Index column = 0; column < terms.cols(); ++column) {
      divide(column, units[column]);
    }
  }

  void divide(Index column, double unit) {
    terms.col(column) /= unit;
    basis.col(column) /= unit;
  }

  /// Gaussian elimination with complete pivoting, while any term times its row's weight exceeds
  /// `ordinary`. A term counts as 0 only if it cancels to the rounding of its own parts, which no
  /// choice of units can change. Returns the multipliers of the new columns that equal `lambda`.
  Eigen::VectorXd eliminate_above(double ordinary, const Eigen::VectorXd& weights,
                                  Eigen::VectorXd lambda) {
    Indices open = indices_of({0, terms.cols()});
    Columns parts;  // the greatest magnitude that went into each term
    while (true) {
      const auto [row, pivot] = greatest_above(ordinary, weights, open);
      if (pivot < 0) {
        return lambda;
      }
      if (parts.size() == 0) {
        parts = terms.cwiseAbs();
      }
      std::erase(open, pivot);
      for (const Index column : open) {
        if (terms(row, column) != 0) {
          lambda[pivot] += lambda[column] * subtract(pivot, column, row, parts);
        }
      }
    }
  }

 private:
  struct Place {
    Index row = -1;
    Index column = -1;
  };

  [[nodiscard]] Place greatest_above(double size, const Eigen::VectorXd& weights,
                                     const Indices& columns) const {
    Place place;
    for (const Index column : columns) {
      for (Index row = 0; row < terms.rows(); ++row) {
        if (const double term = std::abs(terms(row, column)) * weights[row]; term > size) {
          size = term;
          place = {row, column};
        }
      }
    }
    return place;
  }

  [[nodiscard]] static double unless_rounding(double rest, double parts) {
    return std::abs(rest) > 64 * epsilon * parts ? rest : 0;
  }

  /// Takes the multiple of column `pivot` from `column` that clears it in `row`, and returns it.
  double subtract(Index pivot, Index column, Index row, Columns& parts) {
    const double factor = terms(row, column) / terms(row, pivot);
    const double factor_parts = std::max(parts(row, column), std::abs(factor) * parts(row, pivot)) /
                                std::abs(terms(row, pivot));
    for (Index i = 0; i < terms.rows(); ++i) {
      parts(i, column) = std::max({parts(i, column), std::abs(factor) * parts(i, pivot),
                                   factor_parts * std::abs(terms(i, pivot))});
      terms(i, column) =
          unless_rounding(terms(i, column) - factor * terms(i, pivot), parts(i, column));
    }
    for (Index k = 0; k < basis.rows(); ++k) {
      basis(k, column) =
          unless_rounding(basis(k, column) - factor * basis(k, pivot), std::abs(basis(k, column)));
    }
    return factor;
  }
};

}  // namespace infolith::detail
