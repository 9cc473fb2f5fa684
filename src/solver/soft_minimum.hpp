#pragma once

#include "cost/sweeper.hpp"
#include "solver/vectors.hpp"

namespace otdist {

/// Collective. The row potentials at which every row of the plan has its weight, given the column
/// potentials: f_i = −ε log Σ_j b_j exp((g_j − C_ij) / ε). Both are pieces.
Vector soft_minimum(const CostMatrix& matrix, Format format, const Vector& column_potentials,
                    double epsilon, UnsolvedPairs unsolved, Run& run);

}  // namespace otdist
