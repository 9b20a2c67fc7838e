#pragma once

// Sparse Bayesian regression: which few variables matter.

#include <infolith/regression/graph_priors.hpp>
#include <infolith/regression/intervals.hpp>
#include <infolith/regression/outcomes.hpp>
#include <infolith/regression/saving.hpp>
#include <infolith/regression/sparse_regression.hpp>
#include <infolith/regression/spike_and_slab.hpp>
#include <infolith/regression/support_posterior.hpp>
