// The part of the compiled engine that estimates information.

#include <infolith/detail/density/mixture.ipp>
#include <infolith/detail/model/covariance.ipp>
#include <infolith/detail/model/weights.ipp>
#include <infolith/detail/problem/problem.ipp>
#include <infolith/detail/routes/estimate.ipp>
#include <infolith/detail/routes/nested_estimate.ipp>
