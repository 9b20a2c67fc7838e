#pragma once

// The tour's two halves, each in a file of its own so that they compile side by side.

#include <infolith/core/random.hpp>

namespace tour {

namespace il = infolith;

void what_to_measure_next(il::Rng& rng);
void which_variables_matter(il::Rng& rng);

}  // namespace tour
