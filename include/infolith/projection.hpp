#pragma once

#include <infolith/projection/condition.hpp>
#include <infolith/projection/divergence.hpp>
#include <infolith/projection/finite.hpp>
#include <infolith/projection/gaussian.hpp>
#include <infolith/projection/moments.hpp>
#include <infolith/projection/product_density.hpp>
#include <infolith/projection/sparse_projection.hpp>
#include <infolith/projection/truncated.hpp>
