#pragma once

#include <infolith/detail/robust/influence.hpp>
#include <infolith/robust/catoni_root.hpp>

namespace infolith::detail {

INFOLITH_ENGINE double catoni_root_of(const ValuesView& values, double alpha) {
  return solve_catoni(checked_sample(Checks{"catoni_root"}, values), alpha);
}

INFOLITH_ENGINE double catoni_root_of(const ValuesView& values, const ValuesView& weights,
                                      double alpha) {
  return solve_catoni(checked_weighted(Checks{"catoni_root"}, values, weights).sample(), alpha);
}

INFOLITH_ENGINE double paper_catoni_mean(const Eigen::ArrayXd& terms) {
  const Sample sample{{terms.data(), to_size(terms.size())}};
  const double alpha = std::sqrt(2 / sample.effective_size()) / sample.deviation();
  return std::isfinite(alpha) && alpha > 0 ? solve_catoni(sample, alpha) : sample.mean();
}

}  // namespace infolith::detail
