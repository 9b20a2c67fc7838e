// The part of the compiled engine that samples the posterior over supports.

#include <infolith/detail/regression/posterior/draws.ipp>
#include <infolith/detail/regression/sampler/support_posterior.ipp>
