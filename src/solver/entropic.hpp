#pragma once

#include "parallel/run.hpp"
#include "solver/transport.hpp"

namespace otdist {

/// Collective. min <C, P> + ε KL(P | a ⊗ b) over the couplings of the matrix's weights, for ε > 0.
Transport solve_entropic(const CostMatrix& matrix, double epsilon, const Accuracy& accuracy,
                         Run& run);

}  // namespace otdist
