#pragma once

// What a program needs that reads a table and prints a result.

#include <optional>
#include <string>
#include <vector>

#include "support/flags.hpp"
#include "support/output.hpp"
#include "support/plots.hpp"
#include "support/table.hpp"
#include "support/text.hpp"
