#pragma once

#include <cmath>

#include <Eigen/QR>

#include <infolith/detail/density/gauss_transform.hpp>
#include <infolith/detail/routes/estimation.hpp>
#include <infolith/model/gaussian_likelihood.hpp>

namespace infolith::detail {

template <class Channel>
concept LinearGaussianChannel = std::same_as<typename Channel::Family, GaussianNoise> &&
    requires(const Channel& channel) {
  channel.likelihood().model().linear_map(channel.action());
};

/// I = log det(1 + B^T B) / 2, where B maps the prior's standard coordinates to the noise's.
template <LinearGaussianChannel Channel, NormalPrior Prior, class Matrix = PointColumns<double>>
void closed_form(const Channel& channel, const Prior& prior, Estimation& estimation) {
  const Checks check{channel.function()};
  const Matrix map = channel.likelihood().model().linear_map(channel.action());
  const Matrix root = covariance_factor(check, Matrix(prior.normal_covariance()));
  check.that(map.cols() == root.rows(), "the linear map must have ", root.rows(),
             " columns, one for each coordinate of the latent, but has ", map.cols());
  if (!map.allFinite()) {
    throw_model_fault(check.function(), "the linear map must be finite");
  }
  Matrix whitened = map.lazyProduct(root);
  channel.family().whiten_columns(whitened);

  // A QR factorisation of [B; 1] keeps the digits that forming B^T B would lose.
  Matrix stacked(whitened.rows() + root.rows(), root.rows());
  stacked << whitened, Matrix::Identity(root.rows(), root.rows());
  const Eigen::ColPivHouseholderQR<Matrix> factors(stacked);
  const double value = factors.matrixQR().diagonal().array().abs().log().sum();
  const double rounding = 1e-12 * (1 + value);
  estimation.spend({1, 0});
  estimation.offer({value, 0, value - rounding, value + rounding, true}, Route::closed_form);
}

}  // namespace infolith::detail
