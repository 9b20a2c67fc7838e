// The part of the compiled engine that projects distributions.

#include <infolith/detail/projection/gaussian.ipp>
#include <infolith/detail/projection/gaussian_form.ipp>
#include <infolith/detail/projection/moments.ipp>
#include <infolith/detail/projection/sparse_projection.ipp>

namespace infolith::detail {

template SharedForm covariance_form(const Checks&, Eigen::MatrixXd);
template SharedForm precision_form(const Checks&, Eigen::MatrixXd);
template SharedForm precision_form(const Checks&, Eigen::SparseMatrix<double>);

}  // namespace infolith::detail
