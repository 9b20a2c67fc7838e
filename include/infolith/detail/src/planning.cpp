// The part of the compiled engine that updates beliefs and chooses actions.

#include <infolith/detail/belief/fitted_observation.ipp>
#include <infolith/detail/belief/posterior_shape.ipp>
#include <infolith/detail/belief/saved_belief.ipp>
#include <infolith/detail/belief/saved_state.ipp>
#include <infolith/detail/belief/summaries.ipp>
#include <infolith/detail/belief/update.ipp>
#include <infolith/detail/policy/policy.ipp>
#include <infolith/detail/search/batch.ipp>
#include <infolith/detail/search/choose.ipp>
#include <infolith/detail/search/paper_procedure.ipp>
#include <infolith/detail/search/probability_largest.ipp>
