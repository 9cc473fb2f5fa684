#pragma once

#include "parallel/run.hpp"
#include "solver/transport.hpp"

namespace otdist {

/// Collective. min <C, P> over the couplings of the matrix's weights. The plan is a vertex, with
/// fewer entries than the matrix has lines, and lies on `matrix` itself, which is not one made by
/// `CostMatrix::within`. The accuracy's scale is positive.
Transport solve_exact(const CostMatrix& matrix, const Accuracy& accuracy, Run& run);

}  // namespace otdist
