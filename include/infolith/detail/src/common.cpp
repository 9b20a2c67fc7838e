// The part of the compiled engine that the other parts rest on: selection, the robust mean, saved
// files, and the check of the compiler's flags.

#include <infolith/detail/archive/archive.ipp>
#include <infolith/detail/numeric/partial_cholesky.ipp>
#include <infolith/detail/objectives/witnesses.ipp>
#include <infolith/detail/robust/catoni_root.ipp>
#include <infolith/detail/robust/robust_mean.ipp>
#include <infolith/detail/selection/select.ipp>

bool infolith::detail::engine_built_with_the_same_flags(
    VectorInstructions* /*instructions*/, EigenAlignment<EIGEN_MAX_ALIGN_BYTES>* /*alignment*/) {
  return true;
}
