#pragma once

#include <infolith/model.hpp>
#include <infolith/planning/batch.hpp>
#include <infolith/planning/best_action.hpp>
#include <infolith/planning/best_columns.hpp>
#include <infolith/planning/box.hpp>
#include <infolith/planning/design.hpp>
#include <infolith/planning/look_ahead.hpp>
#include <infolith/planning/model_belief.hpp>
#include <infolith/planning/nested_best_action.hpp>
#include <infolith/planning/particle_belief.hpp>
#include <infolith/planning/planner.hpp>
#include <infolith/planning/policy.hpp>
#include <infolith/planning/probability_largest.hpp>
#include <infolith/planning/saving.hpp>
