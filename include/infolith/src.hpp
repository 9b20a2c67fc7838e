#pragma once

// The engine, compiled once. Define INFOLITH_SEPARATE_COMPILATION for the whole program, and
// include this header in one of its files. The CMake target infolith::compiled does both.

#ifndef INFOLITH_SEPARATE_COMPILATION
#error "infolith: <infolith/src.hpp> needs -DINFOLITH_SEPARATE_COMPILATION in every file"
#endif

#include <infolith/detail/src/box.cpp>
#include <infolith/detail/src/common.cpp>
#include <infolith/detail/src/information.cpp>
#include <infolith/detail/src/outcomes.cpp>
#include <infolith/detail/src/planning.cpp>
#include <infolith/detail/src/projection.cpp>
#include <infolith/detail/src/regression.cpp>
#include <infolith/detail/src/samples.cpp>
#include <infolith/detail/src/supports.cpp>
