#pragma once

#include <infolith/robust/catoni_root.hpp>
#include <infolith/robust/half_widths.hpp>
#include <infolith/robust/robust_mean.hpp>
