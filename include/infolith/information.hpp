#pragma once

#include <infolith/information/mutual_information.hpp>
#include <infolith/information/nested_information.hpp>
#include <infolith/information/sample_information.hpp>
#include <infolith/model.hpp>
#include <infolith/robust.hpp>
