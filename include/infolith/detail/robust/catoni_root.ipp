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

}  // namespace infolith::detail
