// The part of the compiled engine that fits other outcomes than measurements, and bounds.

#include <infolith/detail/regression/newton/bounded.ipp>
#include <infolith/detail/regression/newton/classes.ipp>
#include <infolith/detail/regression/newton/outcomes.ipp>
#include <infolith/detail/regression/sampler/outcome_posterior.ipp>
