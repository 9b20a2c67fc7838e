#pragma once

#include <infolith/core/bytes.hpp>
#include <infolith/core/errors.hpp>
#include <infolith/core/executor.hpp>
#include <infolith/core/log_space.hpp>
#include <infolith/core/progress.hpp>
#include <infolith/core/random.hpp>
#include <infolith/core/types.hpp>
#include <infolith/detail/numeric/values.hpp>
