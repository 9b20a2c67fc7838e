// The part of the compiled engine that fits regressions.

#include <infolith/detail/regression/data/cross_products.ipp>
#include <infolith/detail/regression/data/dense_design.ipp>
#include <infolith/detail/regression/data/split_design.ipp>
#include <infolith/detail/regression/posterior/intervals.ipp>
#include <infolith/detail/regression/posterior/mean_field.ipp>
#include <infolith/detail/regression/posterior/predictions.ipp>
#include <infolith/detail/regression/prior/laplacian.ipp>
#include <infolith/detail/regression/prior/precision.ipp>
#include <infolith/detail/regression/sparse_regression.ipp>

template class infolith::detail::regression::StridedDesign<double>;
template class infolith::detail::regression::StridedDesign<float>;
