#pragma once

// Everything but mpi.hpp. A program compiles faster with only the headers that it uses.

#include <infolith/core.hpp>
#include <infolith/information.hpp>
#include <infolith/model.hpp>
#include <infolith/planning.hpp>
#include <infolith/projection.hpp>
#include <infolith/regression.hpp>
#include <infolith/robust.hpp>
#include <infolith/selection.hpp>
