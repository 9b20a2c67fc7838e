// The part of the compiled engine that estimates information.

#include <infolith/detail/config.hpp>

bool infolith::detail::engine_built_with_the_same_flags(
    VectorInstructions* /*instructions*/, EigenAlignment<EIGEN_MAX_ALIGN_BYTES>* /*alignment*/) {
  return true;
}
