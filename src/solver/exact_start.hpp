#pragma once

#include <memory>

#include "solver/exact_basis.hpp"
#include "solver/search.hpp"
#include "solver/transport.hpp"

// The entropic plan at a small ε is nearly the exact one, and all ranks and threads help find it.
namespace otdist {

/// Below this ε the entropic plan has nothing more to tell, even in two dimensions.
double finest_epsilon(const CostMatrix& matrix, double scale);

/// Collective. `first_guess` at an ε that suits exact transport.
Guess coarse_guess(const CostMatrix& matrix, const Accuracy& accuracy, IterationBudget& budget);

/// Collective. A search whose ε is so small that rows are down to two or three entries each.
std::unique_ptr<Search> warm_up(const CostMatrix& matrix, Guess guess, const Accuracy& accuracy,
                                IterationBudget& budget);

/// Collective. A basis on the entries that hold a fair share of a line in the entropic `plan`.
/// Shifts the plan's `potentials` to where that basis wants them.
Basis first_basis(const SparsePlan& plan, Potentials& potentials, Run& run);

}  // namespace otdist
