// Lexicase events where passing or failing each case is all there is to know.
#pragma once

#include "selection/selection.hpp"

namespace lexiclique {

// `passes` must be complete. The order of cases is uniform.
void run_pass_fail_events(const Elite& passes, const Duplicates& duplicates, Draws draws,
                          Runtime& runtime);

}  // namespace lexiclique
