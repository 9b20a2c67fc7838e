// The part of the compiled engine for selection and the robust mean.

#include <infolith/detail/numeric/partial_cholesky.ipp>
#include <infolith/detail/objectives/witnesses.ipp>
#include <infolith/detail/robust/catoni_root.ipp>
#include <infolith/detail/robust/robust_mean.ipp>
#include <infolith/detail/selection/select.ipp>
