#pragma once

#include <cmath>

#include <Eigen/Jacobi>

#include <infolith/detail/problem/calls.hpp>
#include <infolith/detail/problem/structure.hpp>
#include <infolith/detail/routes/estimation.hpp>

namespace infolith::detail {

/// I = log det(1 + B^T B) / 2, where B maps the prior's standard coordinates to the noise's.
inline void closed_form(const Measurement& measurement, Estimation& estimation) {
  const Checks& check = measurement.check();
  const Columns map = measurement.structure.linear_map();
  const Columns root = covariance_factor(check, measurement.structure.prior_covariance());
  check.that(map.cols() == root.rows(), "the linear map must have ", root.rows(),
             " columns, one for each coordinate of the latent, but has ", map.cols());
  if (!map.allFinite()) {
    throw_model_fault(check.function(), "the linear map must be finite");
  }
  // A QR factorisation of [B; 1], by Givens rotations, keeps the digits that B^T B would lose.
  const Index size = root.rows();
  Columns whitened = Columns::Zero(map.rows(), size);
  for (Index k = 0; k < size; ++k) {
    for (Index j = k; j < size; ++j) {
      whitened.col(k) += root(j, k) * map.col(j);
    }
  }
  as_gaussian(measurement.channel).noise->whiten(whitened.data(), map.rows(), size);
  Columns factor =
      Columns::Identity(size, size + 1);  // R^T, and the row that is being rotated into it
  for (Index row = 0; row < map.rows(); ++row) {
    for (Index k = 0; k < size; ++k) {
      factor(k, size) = whitened(row, k);
    }
    for (Index k = 0; k < size; ++k) {
      Eigen::JacobiRotation<double> rotation;
      rotation.makeGivens(factor(k, k), factor(k, size));
      factor.applyOnTheRight(k, size, rotation);
    }
  }
  double value = 0;
  for (Index k = 0; k < size; ++k) {
    value += std::log(std::abs(factor(k, k)));
  }
  const double rounding = 1e-12 * (1 + value);
  estimation.spend({1, 0});
  estimation.offer({value, 0, value - rounding, value + rounding, true}, Route::closed_form);
}

}  // namespace infolith::detail
