#pragma once

#include "solver/balance.hpp"
#include "solver/sketch.hpp"

namespace otdist {

/// Collective. What each bound allows for the rounding of exponents and sums, beyond the doubt in
/// the costs.
double rounding_allowance(const Sketch& sketch);

/// Collective. A lower bound on the entropic cost, from the potentials of the sweep.
double dual_bound(const Sketch& sketch);

/// Collective. The same from other potentials, which is good while they are near those of the
/// sweep or the remainder is slight.
double dual_bound(const Sketch& sketch, Potentials potentials);

/// Collective. About how much more than the optimum the closed plan will cost, if the optimum is
/// `gain` above the sweep's potentials and the bounds should end `width` apart.
double closing_loss(const Sketch& sketch, double gain, double width);

/// A plan with the right marginals: a share of the sketch's remainder as it was swept, the
/// candidates balanced to supply the rest, and a trace of independent coupling for what they miss.
struct ClosedPlan {
  SparsePlan candidates;
  Potentials potentials;
  double remainder_mass = 0;
  double marginal_error = 0;  ///< L1, before that trace is added.
  double needed_error = 0;    ///< What that should have been at most.
  double upper_bound = 0;     ///< On its entropic cost.
  double linear_cost = 0;
};

/// Collective. Starts from `potentials`, and spends the effort that bounds `width` apart need.
/// `largest_error` is the marginal error that will do, and `depth` is as in `BalanceGoal`.
ClosedPlan close_plan(const Sketch& sketch, Potentials potentials, double largest_error,
                      double depth, double width, IterationBudget& budget);

}  // namespace otdist
