#pragma once

// Sums of densities over stored predictions: the inner loop of every estimator.

#include <functional>
#include <span>

#include <infolith/detail/density/block_sums.hpp>
#include <infolith/detail/problem/calls.hpp>

namespace infolith::detail {

/// Gaussian predictions as the kernel takes them: in units of constant noise, or with the
/// reciprocals of varying standard deviations.
struct GaussPoints {
  Columns centres{};
  Columns precisions{};      ///< Empty for constant noise.
  Eigen::VectorXd origin{};  ///< What was taken off each prediction before it was rescaled.
};

[[nodiscard]] INFOLITH_ENGINE GaussPoints gauss_points(const GaussianChannel& channel,
                                                       const Store& predictions);

/// Predictions or outcomes, less `origin`, in units of the noise if that is constant.
[[nodiscard]] INFOLITH_ENGINE Columns standardised(const GaussianChannel& channel,
                                                   const Columns& points,
                                                   const Eigen::VectorXd& origin);

/// Maps outcomes y to sum_j w_j prod(precision_j) exp(-|(y - centre_j) precision_j|^2 / 2).
using GaussSums = std::function<BlockSums(const Columns& outcomes, bool with_entropies)>;

/// Sums of Gaussian densities at one action, on the `device` if there is one and they are long.
/// Log weights are finite, or absent for weights of 1.
[[nodiscard]] INFOLITH_ENGINE GaussSums gauss_sums(const GaussPoints& points,
                                                   const Eigen::ArrayXd& log_weights, Index blocks,
                                                   const SharedDevice& device = {});

/// Maps outcomes y to the sums of w_j p(y | prediction_j) over blocks of the predictions. It is
/// serial and thread-safe, and refers to its channel.
using Mixture = std::function<BlockSums(const Store& outcomes)>;

/// For any likelihood, one outcome at a time.
[[nodiscard]] INFOLITH_ENGINE Mixture direct_mixture(const Channel& channel, Stored predictions,
                                                     Eigen::ArrayXd log_weights = {},
                                                     Index blocks = 1);

/// By the Gauss transform where the noise is Gaussian, and otherwise directly.
[[nodiscard]] INFOLITH_ENGINE Mixture mixture_of(const Channel& channel, Stored predictions,
                                                 Eigen::ArrayXd log_weights, Index blocks,
                                                 const SharedDevice& device = {});

/// log sum exp, to a relative error of 2e-9 in the sum. None of `logs` is NaN or +infinity.
[[nodiscard]] INFOLITH_ENGINE double log_total(const Eigen::ArrayXd& logs);

}  // namespace infolith::detail

#ifndef INFOLITH_SEPARATE_COMPILATION
#include <infolith/detail/density/mixture.ipp>
#endif
