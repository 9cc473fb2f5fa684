#pragma once

#include "solver/search.hpp"

namespace otdist {

/// Collective. Potentials for `matrix` at about `epsilon`, for a fraction of the price of a sweep:
/// from a few hundred of its points, then eight times as many, and so on. `scale` is a typical
/// cost.
Guess first_guess(const CostMatrix& matrix, double epsilon, double scale, Precision precision,
                  IterationBudget& budget);

/// For a symmetric matrix: the potentials at which each point keeps its weight to itself. They are
/// never too low, and are right where points lie far apart.
Guess diagonal_guess(const CostMatrix& matrix, double epsilon);

}  // namespace otdist
