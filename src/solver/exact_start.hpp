#pragma once

#include <memory>

#include "solver/exact_basis.hpp"
#include "solver/search.hpp"
#include "solver/transport.hpp"

// The entropic plan at a small ε is nearly the exact one, and all ranks and threads help find it.
namespace otdist {

/// Collective. `first_guess` at an ε that suits exact transport.
Guess coarse_guess(const CostMatrix& matrix, const Accuracy& accuracy, IterationBudget& budget);

/// Collective. A search whose ε is so small that rows are down to two or three entries each.
std::unique_ptr<Search> warm_up(const CostMatrix& matrix, Guess guess, const Accuracy& accuracy,
                                IterationBudget& budget);

/// Collective. A basis on the entries that hold a fair share of a line in the search's plan. Shifts
/// the search's potentials to where that basis wants them.
Basis first_basis(Search& search, Run& run);

}  // namespace otdist
