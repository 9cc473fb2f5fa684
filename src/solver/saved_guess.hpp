#pragma once

#include <optional>
#include <string>

#include "solver/search.hpp"

// A solver's state in the run's checkpoint, unless `name` is empty. A resumed solver sweeps again
// before it bounds anything, so saved potentials cannot make an answer wrong.
namespace otdist {

/// Collective. Also saves, if it is time.
void keep_guess(const Guess& guess, const CostMatrix& matrix, const std::string& name, Run& run);

/// Collective. What `keep_guess` kept, on any number of ranks.
std::optional<Guess> recall_guess(const CostMatrix& matrix, const std::string& name, Run& run);

}  // namespace otdist
