#pragma once

#include <infolith/selection/check_objective.hpp>
#include <infolith/selection/facility_location.hpp>
#include <infolith/selection/gaussian_objectives.hpp>
#include <infolith/selection/greedy_select.hpp>
