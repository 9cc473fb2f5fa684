#pragma once

#include <optional>

#include "solver/scaling.hpp"
#include "solver/transport.hpp"

namespace otdist {

/// `solve_entropic` for a matrix that `StoredCosts` suit. None if its bounds stay apart.
std::optional<Transport> solve_stored_entropic(const CostMatrix& matrix, double epsilon,
                                               const Accuracy& accuracy, IterationBudget& budget);

}  // namespace otdist
