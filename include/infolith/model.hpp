#pragma once

#include <infolith/core.hpp>
#include <infolith/model/additive_likelihood.hpp>
#include <infolith/model/combined_likelihoods.hpp>
#include <infolith/model/count_likelihoods.hpp>
#include <infolith/model/covariance.hpp>
#include <infolith/model/ensemble.hpp>
#include <infolith/model/gaussian_likelihood.hpp>
#include <infolith/model/independent_prior.hpp>
#include <infolith/model/likelihood.hpp>
#include <infolith/model/model_likelihood.hpp>
#include <infolith/model/multivariate_normal.hpp>
#include <infolith/model/prior.hpp>
#include <infolith/model/scenarios.hpp>
#include <infolith/model/target.hpp>
