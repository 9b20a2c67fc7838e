#pragma once

#include <infolith/model/ensemble.hpp>

namespace infolith::detail {

INFOLITH_ENGINE Eigen::VectorXd checked_shares(const Checks& check, std::string_view name,
                                               Eigen::VectorXd weights) {
  check.weights(name, weights);
  if (std::abs(weights.sum() - 1) > 1e-14) {
    weights /= weights.maxCoeff();  // so that the sum neither overflows nor is subnormal
    weights /= weights.sum();
  }
  return weights;
}

}  // namespace infolith::detail
