#pragma once

#include <Eigen/LU>

#include <infolith/projection.hpp>

#include "support/catch.hpp"

namespace infolith::test {

using Indices = std::vector<Index>;
using Cell = ProbabilityTable::Cell;
using Eigen::MatrixXd;
using Eigen::VectorXd;

inline VectorXd random_weights(Index count, Rng& rng) {
  return (1.5 * detail::normal_vector(count, rng)).array().exp();
}

inline ProbabilityTable random_table(Rng& rng) { return {{2, 3, 2, 3}, random_weights(36, rng)}; }

inline MatrixXd random_definite(Index size, Rng& rng) {
  const MatrixXd factor = detail::normal_matrix(size, size + 2, rng);
  return factor.lazyProduct(factor.transpose());
}

/// One Gaussian in each of the three ways to give it.
inline std::vector<Gaussian> all_forms(const VectorXd& mean, const MatrixXd& covariance) {
  const MatrixXd precision = covariance.inverse();
  return {Gaussian::from_covariance(mean, covariance), Gaussian::from_precision(mean, precision),
          Gaussian::from_precision(mean, Eigen::SparseMatrix<double>(precision.sparseView()))};
}

inline double normal_log_density(const VectorXd& offset, const MatrixXd& covariance) {
  return -0.5 *
         (offset.dot(MatrixXd(covariance.inverse()) * offset) + std::log(covariance.determinant()) +
          static_cast<double>(offset.size()) * detail::log_two_pi);
}

inline std::vector<Indices> all_supports(Index dimension, Index size) {
  std::vector<Indices> supports;
  for (Index mask = 0; mask < Index{1} << dimension; ++mask) {
    Indices support;
    for (Index j = 0; j < dimension; ++j) {
      if (((mask >> j) & 1) == 1) {
        support.push_back(j);
      }
    }
    if (std::ssize(support) == size) {
      supports.push_back(support);
    }
  }
  return supports;
}

inline double distance(const MatrixXd& a, const MatrixXd& b) {
  return (a - b).cwiseAbs().maxCoeff();
}

}  // namespace infolith::test
